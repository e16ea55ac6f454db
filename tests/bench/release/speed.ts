// The size of a kept capture, and the time of all that reads one. Each release records its own.
import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '../../setup/cache.mjs';
import { type Command, convertTo, DIFF, FORMAT_NAMES, FORMATS, QUERY, REPORT, SUMMARY } from '../checks.js';
import { medianOf, timeCommand, type Usage } from '../commands.js';
import {
  type DecoderRun,
  decoder,
  decoderEnvironment,
  decoderOf,
  expectedOf,
  recordDecoder,
} from '../decoder.js';
import { expectRecords, inScratchFolder, type Scale } from '../measure.js';
import type { Row } from '../report.js';
import { BESIDE_FIRST, cliOfSide, inTurns, type Side } from './sides.js';

/** One release, with what it has saved of its run. */
interface Subject {
  readonly cli: string;
  readonly run: DecoderRun;
  /** A folder for each format that is read back. */
  readonly saved: string;
}

interface Case {
  readonly name: string;
  /** How many times as fast it must be on a million records. */
  readonly speedUp: number;
  time(subject: Subject, folder: string): Promise<Usage>;
}

const READ_BACK = ['json', 'csv', 'rocpd'] as const;
const CONVERT_SPEED_UPS = { csv: 2, json: 2, pftrace: 2, otf2: 2, chrome: 3, rocpd: 1.3 };

const command =
  ({ words, check }: Command, inputOf = ({ run }: Subject) => run.capture): Case['time'] =>
  async (subject, folder) => {
    const expected = expectedOf(subject.run);
    const usage = await timeCommand([subject.cli, ...words(inputOf(subject), folder, expected)]);
    await check(folder, expected, usage.stdout);
    return usage;
  };

/** `words` are for programs/library.mjs, which must be given each of the run's launches. */
async function timeLibrary(cli: string, words: readonly string[], run: DecoderRun): Promise<Usage> {
  const script = [join(projectRoot, 'tests/bench/programs/library.mjs'), join(cli, '../../dist/index.cjs')];
  const usage = await timeCommand([process.execPath, ...script, ...words], { env: decoderEnvironment() });
  const { kernels, launches } = JSON.parse(usage.stdout);
  for (const found of [kernels, launches]) expectRecords('The library', found, run.launches);
  return usage;
}

const CASES: Case[] = [
  ...FORMATS.map((format) => ({
    name: `\`convert\` to ${FORMAT_NAMES[format]}`,
    speedUp: CONVERT_SPEED_UPS[format],
    time: command(convertTo(format)),
  })),
  { name: '`-S`', speedUp: 5, time: command(SUMMARY) },
  { name: '`report`', speedUp: 1, time: command(REPORT) },
  { name: '`diff`', speedUp: 1, time: command(DIFF) },
  ...READ_BACK.map((format) => ({
    name: `Reading ${FORMAT_NAMES[format]}, for \`-S\``,
    speedUp: 5,
    time: command(SUMMARY, ({ saved }) => join(saved, format)),
  })),
  { name: '`query` of kernels', speedUp: 3, time: command(QUERY) },
  {
    name: '`records()`',
    speedUp: 3,
    time: ({ cli, run }) => timeLibrary(cli, ['records', run.capture], run),
  },
  {
    name: 'Live callbacks, with the program',
    speedUp: 3,
    time: ({ cli, run }) => timeLibrary(cli, ['live', ...run.command], run),
  },
];

async function prepare(cli: string, records: number, saved: string): Promise<Subject> {
  mkdirSync(saved);
  const run = await recordDecoder(decoderOf(records), saved, cli);
  for (const format of READ_BACK)
    await timeCommand([cli, 'convert', run.capture, '-d', join(saved, format), '-f', format]);
  return { cli, run, saved };
}

/** On a small run, the target is only that nothing is slower. */
export function speedRows(scale: Scale, size: 'a million' | '2,000'): Promise<Row[]> {
  const isSmall = size === '2,000';
  return inScratchFolder(async (scratch) => {
    const subjectOf = (side: Side) =>
      prepare(cliOfSide(scale, side), isSmall ? 2000 : scale.million, join(scratch, side));
    const subjects = { ours: await subjectOf('ours'), first: await subjectOf('first') };
    const rows: Row[] = [];
    for (const { name, speedUp, time } of CASES) {
      const { ours, first } = await inTurns(scale, (side, folder) => time(subjects[side], folder));
      rows.push({
        ...BESIDE_FIRST,
        measure: `${name}, ${size} records`,
        unit: 'ms',
        ours: medianOf(ours),
        other: medianOf(first),
        target: isSmall ? { atMost: 1 } : { timesBelow: speedUp },
      });
    }
    return rows;
  });
}

/** The whole file counts, with its fixed part. Sizes hardly vary, so each is taken once. */
export async function sizeRows(scale: Scale): Promise<Row[]> {
  const { ours, first } = await inTurns({ ...scale, repeats: 1 }, async (side, folder) => {
    const cli = cliOfSide(scale, side);
    const run = await recordDecoder([decoder, `-${scale.million / 5}`], folder, cli);
    await timeLibrary(cli, ['records', run.capture], run);
    return statSync(run.capture).size / run.launches;
  });
  const row = {
    measure: 'A kept capture, for a launch with its kernel and arguments',
    unit: 'bytes',
    ours: ours[0],
  };
  return [
    { ...row, beside: 'the limit', other: 16, target: { atMost: 1 } },
    { ...row, ...BESIDE_FIRST, other: first[0] },
  ];
}
