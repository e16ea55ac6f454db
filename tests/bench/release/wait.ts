// How long the command goes on after its program has ended, with the default formats.
import { join } from 'node:path';
import { FORMAT_CHECKS } from '../checks.js';
import { timeCommand } from '../commands.js';
import { type Counts, decoderEnvironment, decoderOf, expectedOf } from '../decoder.js';
import { plainLoop } from '../loop.js';
import { expectRecords, median, type Scale } from '../measure.js';
import type { Row } from '../report.js';
import { countInCsv, underOurs } from '../tracers/ours.js';
import { BESIDE_FIRST, cliOfSide, inTurns } from './sides.js';

const PACE = 200_000;
const THEN_THE_TIME = ['sh', '-c', '"$@" && date +%s%3N', 'sh'];

/** `check` gets the program's output. */
async function waitRow(
  scale: Scale,
  command: readonly string[],
  check: (folder: string, printed: Counts) => Promise<void>,
  atMost: number,
): Promise<Omit<Row, 'measure'>> {
  const { ours, first } = await inTurns(scale, async (side, folder) => {
    const traced = [...underOurs(['--runtime-trace'], folder, cliOfSide(scale, side)), ...THEN_THE_TIME];
    const { stdout } = await timeCommand([...traced, ...command], { env: decoderEnvironment() });
    const doneMs = Date.now();
    const [printed, endedMs] = stdout.split('\n');
    await check(folder, JSON.parse(printed));
    return doneMs - Number(endedMs);
  });
  return { ...BESIDE_FIRST, unit: 'ms', ours: median(ours), other: median(first), target: { atMost } };
}

const checkDecoder = (folder: string, counts: Counts) => FORMAT_CHECKS.csv(folder, expectedOf(counts));

export async function waitRows(scale: Scale): Promise<Row[]> {
  // A machine may be too slow for the pace, so the row says what was reached.
  const rates: number[] = [];
  const checkPaced = (folder: string, counts: Counts) => {
    rates.push(counts.records / counts.seconds);
    return checkDecoder(folder, counts);
  };
  const paced = await waitRow(scale, [...decoderOf(scale.million), `${PACE}`], checkPaced, 0.5);
  const calls = 3 * scale.million;
  const checkFlood = async (folder: string) =>
    expectRecords('CSV', await countInCsv(join(folder, 'run_hip_api_trace.csv'), '"hipGetDevice"'), calls);
  const rate = (Math.round(median(rates) / 1000) * 1000).toLocaleString('en-US');
  return [
    { ...paced, measure: `The wait after a million records, at ${rate} a second` },
    {
      ...(await waitRow(scale, [plainLoop, 'device', '1', `${calls}`, '0'], checkFlood, 1)),
      measure: 'The wait after a flood of 3 million calls',
    },
  ];
}

export const smallWaitRow = async (scale: Scale): Promise<Row> => ({
  ...(await waitRow(scale, decoderOf(2000), checkDecoder, 1)),
  measure: 'The wait after 2,000 records',
});
