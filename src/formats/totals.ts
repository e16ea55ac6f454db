// Opens the files that have totals and no timeline.

import { basename } from 'node:path';
import { groupBy } from '../base/group-by';
import type { Totals } from '../model/totals';
import { readTotals } from './csv/read-totals';
import { statsNameOf } from './csv/stats-name';
import { runOfTotals } from './run-file/read';

/** One for each prefix. */
export async function openTotals(paths: readonly string[], note: (text: string) => void): Promise<Totals[]> {
  const byPrefix = groupBy(paths, (path) => path.slice(0, -basename(path).length) + statsNameOf(path).stem);
  const all: Totals[] = [];
  for (const [prefix, files] of byPrefix)
    all.push({ rows: await readTotals(files, note), run: await runOfTotals(prefix, files) });
  return all;
}
