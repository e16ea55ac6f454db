// Reads back what `report --json` printed.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020';
import type { Timing } from '../../analysis/figures';
import { MOST_GROUPS, NameGroups } from '../../analysis/totals/name-groups';
import { at, UserError } from '../../base/errors';
import { readText } from '../../base/files/read-text';
import { SCHEMAS } from '../../base/paths';
import { endOfValue } from '../../formats/reading/json/json-source';
import { REPORT_FORMAT, REPORT_VERSION, type Report } from '../report';

const MAX_BYTES = 256 << 20;
const AGAIN = 'Make it again with `rocprof-ts report --json`.';

const LIST_OF_NAMES = /^ {2}"(kernels|ranges)": \[\r?$/;
const FIGURES = ['calls', 'total_ns', 'p25_ns', 'median_ns', 'p75_ns', 'p99_ns'] as const;

/** Undefined for JSON that does not claim to be a report. `isRenamed` if its kernels go by their ranges' names. */
export async function readReport(path: string, isRenamed: boolean): Promise<Report | undefined> {
  const text = await textOf(path, isRenamed);
  if (!text.includes(`"${REPORT_FORMAT}"`)) return undefined;
  if (text.length > MAX_BYTES)
    throw new UserError(`${path} is above the limit of 256 MiB. Compare with the trace itself.`);
  try {
    // It refuses deep nesting, on which the parser would spend gigabytes.
    endOfValue(Buffer.from(text), 0);
  } catch (error) {
    throw at(path, error);
  }
  const report = parse(path, text) as Partial<Report> | null;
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

/** The first release wrote a line for each name, and there may be millions. A long list is grouped as it is read. */
async function textOf(path: string, isRenamed: boolean): Promise<string> {
  const decoder = new TextDecoder();
  let [text, unfinished] = ['', ''];
  let list: NameList | undefined;
  for await (const chunk of readText(path)) {
    const lines = decoder.decode(chunk, { stream: true }).split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() as string;
    for (const line of lines) {
      if (list && line.startsWith('    {"name":')) {
        list.add(line);
        continue;
      }
      text += `${list?.text() ?? ''}${line}\n`;
      const [, section] = LIST_OF_NAMES.exec(line) ?? [];
      list = section ? new NameList(path, section === 'ranges' || isRenamed) : undefined;
    }
    if (text.length + unfinished.length > MAX_BYTES) break;
  }
  return text + (list?.text() ?? '') + unfinished;
}

/** The lines of one list: as they are while they are few, and else in groups. The largest come first. */
class NameList {
  private readonly lines: string[] = [];
  private readonly groups = new NameGroups();

  constructor(
    private readonly path: string,
    private readonly areRanges: boolean,
  ) {}

  add(line: string): void {
    // This release writes at most `MOST_GROUPS` rows and one for the rest, so such a list needs no grouping.
    if (this.lines.push(line) <= MOST_GROUPS + 1 && this.groups.all.length === 0) return;
    for (const waiting of this.lines.splice(0)) {
      const row = parse(this.path, waiting.replace(/,\r?$/, '')) as Timing;
      if (
        typeof row.name !== 'string' ||
        !FIGURES.every((key) => Number.isInteger(row[key]) && row[key] >= 0)
      )
        throw new UserError(`${this.path} is not a whole report: a row lacks its name or a figure. ${AGAIN}`);
      this.groups.of(row.name, this.areRanges).durations.addTiming(row);
    }
  }

  text(): string {
    const rows = this.groups.all.map((group) =>
      JSON.stringify({ ...group.timing(), ...(group.isRange && { renamed: true }), gpu_ns: null }),
    );
    return `${this.lines.join('\n')}${rows.join()}\n`;
  }
}

function parse(path: string, text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const cause = /^<{7} /m.test(text) ? 'it holds a merge conflict' : (error as Error).message;
    throw new UserError(`${path} is not JSON: ${cause}. ${AGAIN}`);
  }
}
