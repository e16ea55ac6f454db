// Reports can group the same names differently: one has `step 1` alone and another `step N`, and a baseline of the
// first release lists every step. This gives the reports of a comparison the same groups.

import type { GroupTiming } from '../../analysis/figures';
import { Durations } from '../../analysis/totals/durations';
import { commonName, REST } from '../../analysis/totals/name-groups';
import { NO_QUANTILES } from '../of-totals';

type Rows = readonly GroupTiming[] | null;

/** `lists` are one table of each report. The names that have one key become one row in each. */
export function regrouped(lists: readonly Rows[], keyOf: (name: string) => string): Rows[] {
  // A name that one list has only in its `(all others)` row goes into that row of the other lists too.
  const cutLists = lists.flatMap((rows) =>
    rows?.some(({ rest }) => rest) ? [new Set(rows.map(({ name }) => keyOf(name)))] : [],
  );
  const names = new Map<string, string>();
  const groupsOfLists = lists.map((rows) => {
    const groups = new Map<string, GroupTiming[]>();
    for (const row of rows ?? []) {
      const own = keyOf(row.name);
      const [key, name] = cutLists.every((keys) => keys.has(own)) ? [own, row.name] : [REST, REST];
      names.set(key, commonName(names.get(key) ?? name, name));
      if (!groups.get(key)?.push(row)) groups.set(key, [row]);
    }
    return groups;
  });
  return groupsOfLists.map(
    (groups, index) =>
      lists[index] && Array.from(groups, ([key, rows]) => merged(names.get(key) as string, rows)),
  );
}

function merged(name: string, rows: readonly GroupTiming[]): GroupTiming {
  if (rows.length === 1) return { ...rows[0], name };
  if (rows.some(({ median_ns }) => !Number.isFinite(median_ns))) {
    const sum = (key: 'calls' | 'total_ns'): number =>
      rows.reduce((all, row) => all + (row[key] ?? Number.NaN), 0);
    return { name, calls: sum('calls'), total_ns: sum('total_ns'), ...NO_QUANTILES };
  }
  const durations = new Durations();
  for (const row of rows) durations.addTiming(row);
  return durations.timing(name);
}
