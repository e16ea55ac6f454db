// Compares ranks round by round. A round takes all ranks equally long, so the rank with the most work of its own holds
// the others up. A rank that arrives late only because it waited for another is not blamed.
import { upperMedian } from '../../base/median';
import type { Rounds } from './waits';

/** A rank is behind in a round if that holds the others up for this share of it. */
const BEHIND = 0.05;
/** A rank also counts as last if it is behind by this share of the last rank's delay. */
const AS_LATE = 0.75;

export interface Runner {
  readonly rounds: Rounds;
  /** False for a rank without GPU work among others with some. Its waits leave no GPU idle. */
  readonly counts: boolean;
}

/**
 * The arrays are indexed by runner, unless said otherwise. Each rank is measured against the median of the others that
 * count.
 */
export interface Race {
  /** The numbers of the rounds that all runners have. */
  readonly numbers: Uint32Array;
  readonly spanNs: number;
  /** The sum of each round's shortest wait. */
  readonly leastWaitNs: number;
  /** By round: who was last, or -1, and by how much. */
  readonly last: Int32Array;
  readonly lastByNs: Float64Array;
  /** In how many rounds it was last. */
  readonly lastIn: Uint32Array;
  /**
   * Its own work beyond the others'. `behindNs` sums only the rounds with more, and `netNs` subtracts those with less.
   */
  readonly behindNs: Float64Array;
  readonly netNs: Float64Array;
  readonly waitNs: Float64Array;
  /** The length of its own rounds. */
  readonly tookNs: Float64Array;
  /** How much longer the others waited. */
  readonly sparedNs: Float64Array;
}

export function raceOf(runners: readonly Runner[], leftOut?: ReadonlySet<number>): Race {
  const numbers = runners
    .map(({ rounds }) => rounds.numbers)
    .reduce(commonTo)
    .filter((it) => !leftOut?.has(it));
  const byRunner = (): Float64Array => new Float64Array(runners.length);
  const [behindNs, netNs, waitNs, tookNs, ownNs, lengths, lead] = Array.from({ length: 7 }, byRunner);
  const [last, lastByNs] = [new Int32Array(numbers.length).fill(-1), new Float64Array(numbers.length)];
  const [lastIn, next] = [new Uint32Array(runners.length), new Uint32Array(runners.length)];
  const median = new MedianOfOthers(runners);
  let [spanNs, leastWaitNs] = [0, 0];
  for (let round = 0; round < numbers.length; round++) {
    let leastNs = Number.POSITIVE_INFINITY;
    for (let i = 0; i < runners.length; i++) {
      const { rounds } = runners[i];
      while (rounds.numbers[next[i]] < numbers[round]) next[i]++;
      lengths[i] = rounds.lengthNs[next[i]];
      tookNs[i] += lengths[i];
      ownNs[i] = lengths[i] - rounds.waitNs[next[i]];
      waitNs[i] += rounds.waitNs[next[i]];
      leastNs = Math.min(leastNs, rounds.waitNs[next[i]]);
    }
    leastWaitNs += leastNs;
    const lengthNs = upperMedian(lengths);
    spanNs += lengthNs;
    median.excessOf(ownNs, lead);
    let latest = 0;
    for (let i = 0; i < runners.length; i++) {
      netNs[i] += lead[i];
      behindNs[i] += Math.max(0, lead[i]);
      if (lead[i] > lead[latest]) latest = i;
    }
    if (!(lead[latest] > BEHIND * lengthNs)) continue;
    last[round] = latest;
    lastByNs[round] = lead[latest];
    for (let i = 0; i < runners.length; i++) if (lead[i] >= AS_LATE * lead[latest]) lastIn[i]++;
  }
  const sparedNs = byRunner();
  median.excessOf(
    waitNs.map((ns) => -ns),
    sparedNs,
  );
  return { numbers, spanNs, leastWaitNs, last, lastByNs, lastIn, behindNs, netNs, waitNs, tookNs, sparedNs };
}

function commonTo(first: Uint32Array, second: Uint32Array): Uint32Array {
  let at = 0;
  return first.filter((number) => {
    while (second[at] < number) at++;
    return second[at] === number;
  });
}

class MedianOfOthers {
  private readonly counted: readonly number[];
  private readonly sorted: Float64Array;

  constructor(private readonly runners: readonly Runner[]) {
    this.counted = [...runners.keys()].filter((i) => runners[i].counts);
    this.sorted = new Float64Array(this.counted.length);
  }

  /** Fills `excess` with how far each value lies above the upper median of the others. */
  excessOf(values: Float64Array, excess: Float64Array): void {
    const { runners, counted, sorted } = this;
    for (let at = 0; at < counted.length; at++) sorted[at] = values[counted[at]];
    sorted.sort();
    for (let i = 0; i < runners.length; i++) {
      const others = sorted.length - Number(runners[i].counts);
      const middle = others >> 1;
      const isBelow = runners[i].counts && values[i] <= sorted[middle];
      excess[i] = others > 0 ? values[i] - sorted[middle + Number(isBelow)] : 0;
    }
  }
}
