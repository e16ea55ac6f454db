// Picks what to compare of one kernel: each rank with itself, on the grids that both sides launched.
import type { KernelTiming, Series } from '../../analysis/figures';
import { type Pair, type Sample, sampleOf } from '../../analysis/noise/noise';
import { keyOf, mergedSeries, pooled, timeOf } from '../../analysis/noise/series';
import { groupBy } from '../../base/group-by';

/** The grids in common must hold this share of one side's time. Else the kernel is launched in another way now. */
const ENOUGH = 0.9;
/**
 * This many grids in common are enough too. A server has more grids than a baseline keeps, and other ones in each run.
 */
const MANY_GRIDS = 4;

export interface Match {
  /** Null for all ranks together. */
  readonly rank: number | null;
  readonly pair: Pair;
  /** Set if the sides have other grids or shapes, so that all launches count as one. */
  readonly isPooled?: boolean;
}

/** Each side has an entry for each of its runs. */
export function matchesOf(base: readonly KernelTiming[], next: readonly KernelTiming[]): Match[] {
  const lists = [...base, ...next].map(({ series }) => series ?? []);
  if (lists.some(({ length }) => length === 0))
    return [{ rank: null, pair: [base.map(sampleOf), next.map(sampleOf)] }];
  const sides = (samples: readonly Sample[]): Pair => [
    samples.slice(0, base.length),
    samples.slice(base.length),
  ];
  const byRank = lists.map((series) => groupBy(series, ([rank]) => rank));
  const ranks = [...byRank[0].keys()].filter((rank) => byRank.every((run) => run.has(rank)));
  return (ranks.length > 0 ? ranks : [null]).map((rank) => {
    const runs = lists.map((all, i) =>
      ranks.length > 0 ? (byRank[i].get(rank) as Series[]) : mergedSeries(all, false),
    );
    const alike = onSameGrids(runs, base.length);
    return { rank, pair: sides(alike ?? runs.map((series) => pooled(series))), isPooled: !alike };
  });
}

/** Every run is weighed by the launches of the first, so that another mix of grids changes nothing. */
function onSameGrids(runs: readonly Series[][], baseCount: number): Sample[] | undefined {
  const byKey = runs.map((series) => new Map(series.map((it) => [keyOf(it), it])));
  const keys = [...byKey[0].keys()].filter((key) => byKey.every((run) => run.has(key)));
  const common = byKey.map((run) => keys.map((key) => run.get(key) as Series));
  const sum = (series: readonly Series[]): number => series.reduce((ns, it) => ns + timeOf(it), 0);
  const covers = runs.map(
    (all, i) => keys.length >= MANY_GRIDS || (keys.length > 0 && sum(common[i]) >= ENOUGH * sum(all)),
  );
  if (covers.slice(0, baseCount).includes(false) && covers.slice(baseCount).includes(false)) return undefined;
  const weights = common[0].map(([, , , launches]) => launches);
  return common.map((series) => pooled(series, weights));
}
