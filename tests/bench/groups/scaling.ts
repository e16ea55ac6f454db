// Ten times as much of each thing, through a whole run with statistics, CSV and Perfetto; and more ranks to merge.
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildApp } from '../../support/apps.js';
import { FORMAT_CHECKS, type Format } from '../checks.js';
import { medianOf, timeCli, timeCommand } from '../commands.js';
import { decoderOf, expectedOf, recordDecoder } from '../decoder.js';
import {
  expectRecords,
  fewerRepeats,
  type Group,
  inScratchFolder,
  interleave,
  type Scale,
} from '../measure.js';
import type { Row } from '../report.js';
import { underOurs } from '../tracers/ours.js';

/** The program's arguments, for the whole of each case or for a `part` of it. */
function casesOf(million: number, isQuick = false) {
  const [ranges, many] = [million / 1000, isQuick ? 10 : 1000];
  return {
    records: (part: number) => [1, 1, 10, (10 * million) / part],
    threads: (part: number) => [1, many / part, 10, ranges],
    processes: (part: number) => [many / part, 1, 10, ranges],
    'distinct names': (part: number) => [1, 1, million / part, million / part],
  };
}

/** Each rank is a run of the same program. */
function mergeRows(scale: Scale): Promise<Row[]> {
  return inScratchFolder(async (scratch) => {
    const [few, many] = scale.isQuick ? [2, 4] : [32, 256];
    const runs: Awaited<ReturnType<typeof recordDecoder>>[] = [];
    while (runs.length < many)
      runs.push(await recordDecoder(decoderOf(scale.million / 100), mkdtempSync(`${scratch}/run`)));
    const [run] = runs;
    const merge = (ranks: number, format: Format) => async (folder: string) => {
      const inputs = join(scratch, `${ranks}`);
      mkdirSync(inputs, { recursive: true });
      for (let rank = 0; rank < ranks; rank++)
        copyFileSync(runs[rank].capture, join(inputs, `${rank}.capture`));
      const usage = await timeCli(['merge', inputs, '-d', folder, '-f', format]);
      await FORMAT_CHECKS[format](
        folder,
        expectedOf({ records: ranks * run.records, launches: ranks * run.launches }),
      );
      return usage;
    };
    const rows: Row[] = [];
    for (const format of ['pftrace', 'otf2', 'rocpd'] as const) {
      const samples = await interleave(
        { ...scale, repeats: 1 },
        { many: merge(many, format), few: merge(few, format) },
      );
      rows.push({
        measure: `\`merge -f ${format}\`, per record of 256 ranks of 10,000`,
        unit: 'ns',
        ours: medianOf(samples.many, many * run.records),
        beside: 'of 32 ranks',
        other: medianOf(samples.few, few * run.records),
        target: { atMost: 1.1 },
      });
    }
    return rows;
  });
}

export const scaling: Group = async (scale) => {
  const app = await buildApp('../bench/programs/many', { link: ['roctx'] });
  const timed = (counts: number[]) => async (folder: string) => {
    const manifest = join(folder, 'manifest.json');
    const flags = ['--marker-trace', '--stats', '--manifest', manifest, '-f', 'csv', 'pftrace'];
    const times = await timeCommand([...underOurs(flags, folder), app, ...counts.map(String)]);
    const processes: { counts: { MARKER_API: number } }[] = JSON.parse(
      readFileSync(manifest, 'utf8'),
    ).processes;
    expectRecords(
      'rocprof-ts',
      processes.reduce((sum, { counts }) => sum + counts.MARKER_API, 0),
      counts[0] * counts[1] * counts[3],
    );
    return times;
  };
  const rows: Row[] = [];
  for (const [name, countsOf] of Object.entries(casesOf(scale.million, scale.isQuick))) {
    const samples = await interleave(fewerRepeats(scale), {
      large: timed(countsOf(1)),
      small: timed(countsOf(10)),
    });
    rows.push({
      measure: `Ten times the ${name}`,
      unit: 'ms',
      ours: medianOf(samples.large),
      beside: 'a tenth',
      other: medianOf(samples.small),
      target: { atMost: 11 },
    });
  }
  return [...rows, ...(await mergeRows(scale))];
};
