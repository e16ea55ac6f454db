// The commands that read saved traces: report, the JSON reader, and merge.
import { copyFileSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { medianOf, timeCli, type Usage } from '../commands.js';
import { ON_ONE_CORE } from '../exporters.js';
import {
  expectRecords,
  fewerRepeats,
  type Group,
  inScratchFolder,
  interleave,
  type Scale,
} from '../measure.js';
import { type MixedCapture, mixedCapture } from '../mixed-capture.js';
import type { Row } from '../report.js';

async function report(path: string, { records }: MixedCapture, wrapper?: readonly string[]): Promise<Usage> {
  const usage = await timeCli(['report', path, '--json'], wrapper);
  expectRecords('report', JSON.parse(usage.stdout).records, records);
  return usage;
}

function reportRows(scale: Scale): Promise<Row[]> {
  return inScratchFolder(async (scratch) => {
    const capture = await mixedCapture(scratch, 10 * scale.million, { spanningRange: true });
    const samples = await interleave(fewerRepeats(scale), {
      report: () => report(capture.path, capture, ON_ONE_CORE),
      csv: (folder) => timeCli(['convert', capture.path, '-d', folder], ON_ONE_CORE),
    });
    const peak = Math.max(...samples.report.map(({ peakMib }) => peakMib));
    return [
      {
        measure: '`report`, per mixed record of 10 million',
        unit: 'ns',
        ours: medianOf(samples.report, capture.records),
        beside: '`convert` to CSV',
        other: medianOf(samples.csv, capture.records),
        target: { atMost: 1 },
      },
      {
        measure: 'Its peak memory',
        unit: 'MiB',
        ours: peak,
        beside: 'the limit',
        other: 300,
        target: { atMost: 1 },
      },
    ];
  });
}

/** A mixed record takes some 450 bytes of JSON. */
async function jsonRow({ million }: Scale): Promise<Row> {
  const read = (records: number) =>
    inScratchFolder(async (folder) => {
      const capture = await mixedCapture(folder, records);
      await timeCli(['convert', capture.path, '-d', folder, '-o', 'big', '-f', 'json']);
      const path = join(folder, 'big_results.json');
      return { ...(await report(path, capture)), mb: Math.round(statSync(path).size / 1e6) };
    });
  const [small, large] = [await read(0.45 * million), await read(4.5 * million)];
  return {
    measure: `\`report\` peak memory on ${large.mb} MB of JSON, read in ${(large.wall / 1e9).toFixed(0)} s`,
    unit: 'MiB',
    ours: large.peakMib,
    beside: `on ${small.mb} MB`,
    other: small.peakMib,
    target: { atMost: 1.2 },
  };
}

/** Each rank is a copy of one capture. */
function mergeRows(scale: Scale): Promise<Row[]> {
  return inScratchFolder(async (scratch) => {
    const capture = await mixedCapture(scratch, scale.million / 100);
    const [few, many] = scale.isQuick ? [2, 4] : [32, 256];
    const merge = (ranks: number, format: string) => {
      const inputs = join(scratch, `${ranks}`);
      mkdirSync(inputs, { recursive: true });
      for (let rank = 0; rank < ranks; rank++) copyFileSync(capture.path, join(inputs, `${rank}.capture`));
      return (folder: string) => timeCli(['merge', inputs, '-d', folder, '-f', format]);
    };
    const rows: Row[] = [];
    for (const format of ['pftrace', 'otf2', 'rocpd']) {
      const samples = await interleave(
        { ...scale, repeats: 1 },
        { many: merge(many, format), few: merge(few, format) },
      );
      rows.push({
        measure: `\`merge -f ${format}\`, per record of 256 ranks of 10,000`,
        unit: 'ns',
        ours: medianOf(samples.many, many * capture.records),
        beside: 'of 32 ranks',
        other: medianOf(samples.few, few * capture.records),
        target: { atMost: 1.1 },
      });
    }
    return rows;
  });
}

export const analysis: Group = async (scale) => [
  ...(await reportRows(scale)),
  await jsonRow(scale),
  ...(await mergeRows(scale)),
];
