// Reads back what `report --json` printed.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020';
import { UserError } from '../base/errors';
import { readHead } from '../base/files/read-text';
import { SCHEMAS } from '../base/paths';
import { REPORT_FORMAT, REPORT_VERSION, type Report } from './report';

const MAX_BYTES = 256 << 20;
const AGAIN = 'Make it again with `rocprof-ts report --json`.';

/** Undefined for JSON that does not claim to be a report. */
export async function readReport(path: string): Promise<Report | undefined> {
  const bytes = await readHead(path, MAX_BYTES);
  if (!bytes.includes(`"${REPORT_FORMAT}"`)) return undefined;
  if (bytes.length > MAX_BYTES)
    throw new UserError(`${path} is above the limit of 256 MiB. Compare with the trace itself.`);
  const report = parse(path, bytes.toString());
  if (Number(report?.version) > REPORT_VERSION)
    throw new UserError(
      `${path} is a report of version ${report?.version}, and this release reads up to ${REPORT_VERSION}. Update rocprof-ts.`,
    );
  const ajv = new Ajv2020({ allowUnionTypes: true, validateSchema: false });
  if (ajv.validate<Report>(JSON.parse(readFileSync(join(SCHEMAS, 'report.schema.json'), 'utf8')), report))
    return report;
  throw new UserError(
    `${path} is not a whole report: ${ajv.errorsText(ajv.errors, { dataVar: 'report' })}. ${AGAIN}`,
  );
}

function parse(path: string, text: string): Partial<Report> | null {
  try {
    return JSON.parse(text);
  } catch (error) {
    const cause = /^<{7} /m.test(text) ? 'it holds a merge conflict' : (error as Error).message;
    throw new UserError(`${path} is not JSON: ${cause}. ${AGAIN}`);
  }
}
