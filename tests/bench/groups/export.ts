// Every format's speed, size and memory, on an equal mix of launches, copies and synchronises.
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Output } from '../../../src/formats/registry.js';
import { timeCli } from '../commands.js';
import { buildExporter, type ExportTimes, ON_ONE_CORE, timeFprintf } from '../exporters.js';
import {
  fewerRepeats,
  type Group,
  inScratchFolder,
  interleave,
  median,
  medianTimes,
  type Scale,
  type Times,
} from '../measure.js';
import { type MixedCapture, mixedCapture } from '../mixed-capture.js';
import type { Row } from '../report.js';

const MILLIONS_TIMED = 2;
const FORMATS = { csv: 'CSV', json: 'JSON', pftrace: 'Perfetto', otf2: 'OTF2', rocpd: 'rocpd' };
/** Without rocpd, which alone takes longer than all of these. */
const TOGETHER = ['csv', 'json', 'pftrace', 'otf2'];

const bytesOf = (files: readonly string[]): number =>
  files.reduce((sum, file) => sum + statSync(file).size, 0);
const filesIn = (folder: string): string[] => readdirSync(folder).map((name) => join(folder, name));

const convert = (
  { path }: MixedCapture,
  formats: readonly string[],
  folder: string,
  wrapper?: readonly string[],
) => timeCli(['convert', path, '-d', folder, '-f', ...formats], wrapper);

async function speeds(scale: Scale, capture: MixedCapture, scratch: string): Promise<Row[]> {
  const timeExport = await buildExporter(scratch);
  await timeExport(capture.path, scratch, 'csv');
  const csvFiles = filesIn(scratch).filter((file) => file.endsWith('_trace.csv'));
  const ours = (output: Output) => async (folder: string) => ({
    ...(await timeExport(capture.path, folder, output)),
    bytes: bytesOf(filesIn(folder)),
  });
  const samples = await interleave<string, Times & Partial<ExportTimes> & { bytes: number }>(scale, {
    fprintf: async (folder) => ({ ...(await timeFprintf(csvFiles, folder)), bytes: bytesOf(csvFiles) }),
    ...Object.fromEntries(
      (['csv', 'json', 'pftrace', 'otf2', 'summary'] as const).map((output) => [output, ours(output)]),
    ),
  });
  const perKb = (name: string): Times => {
    const { cpu, wall } = medianTimes(samples[name]);
    const kbPerRecord = samples[name][0].bytes / 1000 / capture.records;
    return { cpu: cpu / kbPerRecord, wall: wall / kbPerRecord };
  };
  const beside = { unit: 'ns', beside: 'C++ `fprintf`', other: medianTimes(samples.fprintf) };
  const row = (what: string, times: readonly Times[], timesBelow?: number): Row => ({
    ...beside,
    measure: `${what}, per mixed record of ${MILLIONS_TIMED} million`,
    ours: medianTimes(times),
    target: timesBelow === undefined ? undefined : { timesBelow },
  });
  return [
    row('CSV export', samples.csv, 2),
    {
      ...beside,
      measure: 'JSON export, per kB',
      ours: perKb('json'),
      other: perKb('fprintf'),
      target: { timesBelow: 1 },
    },
    row('Perfetto export', samples.pftrace, 2),
    row('OTF2 export', samples.otf2, 2),
    row('Statistics', samples.summary, 10),
    row(
      'Statistics of a capture that is open already',
      samples.summary.map(({ writing }) => writing as Times),
    ),
  ];
}

async function parallel(scale: Scale, capture: MixedCapture): Promise<Row> {
  const samples = await interleave(scale, {
    together: (folder) => convert(capture, TOGETHER, folder),
    inTurn: (folder) => convert(capture, TOGETHER, folder, ON_ONE_CORE),
  });
  const wallMs = (times: readonly Times[]): number => median(times.map(({ wall }) => wall / 1e6));
  return {
    measure: `CSV, JSON, Perfetto and OTF2 in parallel, wall time for ${MILLIONS_TIMED} million`,
    unit: 'ms',
    ours: wallMs(samples.together),
    beside: 'in turn, on one core',
    other: wallMs(samples.inTurn),
  };
}

/** Peaks hardly vary, so each is taken once. */
function peaks({ million }: Scale, millions: number): Promise<Row[]> {
  return inScratchFolder(async (scratch) => {
    const capture = await mixedCapture(scratch, millions * million, { spanningRange: true });
    const rows: Row[] = [];
    for (const [format, name] of Object.entries(FORMATS)) {
      const { peakMib } = await inScratchFolder((folder) => convert(capture, [format], folder));
      const measure = `${name} peak memory, ${millions} million records in one range`;
      rows.push({
        measure,
        unit: 'MiB',
        ours: peakMib,
        beside: 'the limit',
        other: 150,
        target: { atMost: 1 },
      });
    }
    return rows;
  });
}

function sliceSize({ million }: Scale): Promise<Row> {
  return inScratchFolder(async (folder) => {
    const capture = await mixedCapture(folder, million, { callsOnly: true });
    await convert(capture, ['pftrace'], folder);
    const ours = bytesOf([join(folder, 'run_results.pftrace')]) / capture.records;
    return {
      measure: 'A Perfetto API slice',
      unit: 'bytes',
      ours,
      beside: 'the limit',
      other: 120,
      target: { atMost: 1 },
    };
  });
}

export const exportGroup: Group = async (scale) => [
  ...(await inScratchFolder(async (scratch) => {
    const capture = await mixedCapture(scratch, MILLIONS_TIMED * scale.million);
    const few = fewerRepeats(scale);
    return [...(await speeds(few, capture, scratch)), await parallel(few, capture)];
  })),
  await sliceSize(scale),
  ...(await peaks(scale, 1)),
  ...(await peaks(scale, 10)),
];
