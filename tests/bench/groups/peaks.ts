// The peak memory of each command, on very many names and on very many processes. Peaks hardly vary, so each is
// taken once.
import { join } from 'node:path';
import { buildApp } from '../../support/apps.js';
import {
  type Command,
  convertTo,
  DIFF,
  type Expected,
  FORMAT_CHECKS,
  FORMAT_NAMES,
  FORMATS,
  MERGE,
  QUERY,
  REPORT,
  SUMMARY,
  TO_PARQUET,
} from '../checks.js';
import { timeCli, timeCommand } from '../commands.js';
import { decoderOf, expectedOf, recordDecoder } from '../decoder.js';
import { inScratchFolder, type Scale } from '../measure.js';
import type { Row } from '../report.js';
import { underOurs } from '../tracers/ours.js';

const LIMIT_MIB = 250;

const COMMANDS: Record<string, Command> = {
  ...Object.fromEntries(
    FORMATS.map((format) => [`\`convert\` to ${FORMAT_NAMES[format]}`, convertTo(format)]),
  ),
  '`convert` to Parquet': TO_PARQUET,
  '`-S`': SUMMARY,
  '`report`': REPORT,
  '`diff`': DIFF,
  '`query`': QUERY,
  '`merge`': MERGE,
};

function peaksOf(what: string, processes: number, ranges: number): Promise<Row[]> {
  const total = processes * ranges;
  const expected: Expected = { records: total, sort: 'ranges', name: 'step ', named: total };
  const row = (name: string, peakMib: number): Row => ({
    measure: `Peak memory of ${name}, ${what}`,
    unit: 'MiB',
    ours: peakMib,
    beside: 'the limit',
    other: LIMIT_MIB,
    target: { atMost: 1 },
  });
  return inScratchFolder(async (scratch) => {
    const many = await buildApp('../bench/programs/many', { link: ['roctx'] });
    const counts = [processes, 1, ranges, ranges].map(String);
    const run = await timeCommand([...underOurs(['--marker-trace'], scratch), many, ...counts]);
    await FORMAT_CHECKS.csv(scratch, expected);
    const rows = [row('the run', run.peakMib)];
    for (const [name, { words, check }] of Object.entries(COMMANDS)) {
      await inScratchFolder(async (folder) => {
        const { peakMib, stdout } = await timeCli(
          words(join(scratch, 'run_results.capture'), folder, expected),
        );
        await check(folder, expected, stdout);
        rows.push(row(name, peakMib));
      });
    }
    return rows;
  });
}

/** The run has a step for each thousand records. */
function longReportRow(records: number): Promise<Row> {
  return inScratchFolder(async (scratch) => {
    const run = await recordDecoder(decoderOf(records), scratch);
    const expected = expectedOf(run);
    const { peakMib, stdout } = await timeCli(REPORT.words(run.capture, scratch, expected));
    await REPORT.check(scratch, expected, stdout);
    const measure = 'Peak memory of `report`, 10 million records in steps';
    return { measure, unit: 'MiB', ours: peakMib, beside: 'the limit', other: 300, target: { atMost: 1 } };
  });
}

async function parquetGrowthRow(million: number): Promise<Row> {
  const peakOf = (records: number): Promise<number> =>
    inScratchFolder(async (scratch) => {
      const run = await recordDecoder(decoderOf(records), scratch);
      const { peakMib, stdout } = await timeCli(TO_PARQUET.words(run.capture, scratch, expectedOf(run)));
      await TO_PARQUET.check(scratch, expectedOf(run), stdout);
      return peakMib;
    });
  return {
    measure: 'Peak memory of `convert` to Parquet, 10 million records',
    unit: 'MiB',
    ours: await peakOf(10 * million),
    beside: 'a million',
    other: await peakOf(million),
    target: { atMost: 1.5 },
  };
}

export const peaks = async ({ million, isQuick }: Scale): Promise<Row[]> => [
  ...(await peaksOf('a million distinct names', 1, million)),
  ...(await peaksOf('3,000 processes', isQuick ? 3 : 3000, 10)),
  await longReportRow(10 * million),
  await parquetGrowthRow(million),
];
