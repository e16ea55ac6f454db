// Sets of ranks, as ranges and as text.
import { counted } from '../../base/text/text';

/** `--profile-mpi-ranks`: the first and last rank of each part. None means all. */
export type RankRanges = readonly (readonly [first: number, last: number])[];

export function rangesOf(ranks: readonly number[]): RankRanges {
  const ranges: [number, number][] = [];
  for (const rank of ranks.toSorted((a, b) => a - b)) {
    const last = ranges.at(-1);
    if (last && rank <= last[1] + 1) last[1] = rank;
    else ranges.push([rank, rank]);
  }
  return ranges;
}

/** A process without a rank is always traced. */
export function isChosenRank(rank: number | undefined, ranges: RankRanges): boolean {
  return (
    rank === undefined || ranges.length === 0 || ranges.some(([first, last]) => rank >= first && rank <= last)
  );
}

const MAX_RANKS = 1 << 20;

const LISTED_RANKS = 8;

/** Those of `count` ranks from `first` on that pass. */
export function ranksWhere(first: number, count: number, passes: (rank: number) => boolean): number[] {
  return Array.from({ length: Math.min(count, MAX_RANKS) }, (_, index) => first + index).filter(passes);
}

export function rankList(ranks: readonly number[]): string {
  return ranks.slice(0, LISTED_RANKS).join(', ') + (ranks.length > LISTED_RANKS ? ', …' : '');
}

/** Such as `rank 2`, or `3 ranks (0, 2, 5)`. */
export function ranksText(ranks: readonly number[]): string {
  return ranks.length === 1 ? `rank ${ranks[0]}` : `${counted(ranks.length, 'rank')} (${rankList(ranks)})`;
}

export function ranksIn(ranges: RankRanges): number[] {
  return ranges.flatMap(([first, last]) => ranksWhere(first, last - first + 1, () => true));
}
