// Ten times as much of each thing, through a whole run with statistics, CSV and Perfetto.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildApp } from '../../support/apps.js';
import { medianOf, timeCommand } from '../commands.js';
import { expectRecords, fewerRepeats, type Group, interleave } from '../measure.js';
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
  return rows;
};
