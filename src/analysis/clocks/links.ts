// What is known of the order of events on two clocks. A clock is a number, and its times count from its first process.
import { type Timescale, timeOn } from '../../model/job/retiming';

/** Pairs of ordered events: `before[i]` on the clock `from` came no later than `after[i]` on the clock `to`. */
export interface Link {
  readonly from: number;
  readonly to: number;
  readonly before: number[];
  readonly after: number[];
  /** A sample of when both left a collective, which is at nearly the same moment. */
  readonly departures: [from: number, to: number][];
}

export class Links {
  readonly all: Link[] = [];
  readonly leaving: Link[][];
  readonly entering: Link[][];
  private readonly byEnds = new Map<number, Link>();

  constructor(readonly clocks: number) {
    this.leaving = Array.from({ length: clocks }, () => []);
    this.entering = Array.from({ length: clocks }, () => []);
  }

  find(from: number, to: number): Link | undefined {
    return this.byEnds.get(from * this.clocks + to);
  }

  of(from: number, to: number): Link {
    let link = this.find(from, to);
    if (!link) {
      link = { from, to, before: [], after: [], departures: [] };
      this.byEnds.set(from * this.clocks + to, link);
      for (const list of [this.all, this.leaving[from], this.entering[to]]) list.push(link);
    }
    return link;
  }

  /** The least sum of `weightOf` on a way from `root` to each clock, or back. Infinite where there is none. */
  distances(root: number, way: 'leaving' | 'entering', weightOf: (link: Link) => number): Float64Array {
    const distances = new Float64Array(this.clocks).fill(Number.POSITIVE_INFINITY);
    distances[root] = 0;
    const open = new Set([root]);
    while (open.size > 0) {
      let nearest = -1;
      for (const clock of open) if (nearest < 0 || distances[clock] < distances[nearest]) nearest = clock;
      open.delete(nearest);
      for (const link of this[way][nearest]) {
        const other = way === 'leaving' ? link.to : link.from;
        const distance = distances[nearest] + weightOf(link);
        if (distance >= distances[other]) continue;
        distances[other] = distance;
        open.add(other);
      }
    }
    return distances;
  }
}

/**
 * Samples pairs of ordered events. In each stretch of time it keeps the pair that `scales` come nearest to reversing.
 */
export class Sieve {
  /** Whether the scales put any effect before its cause. */
  isBroken = false;

  constructor(
    readonly links: Links,
    readonly scales: readonly Timescale[],
    private readonly stretchNs: number,
    /** A pair with this much time to spare is not kept. */
    private readonly enoughNs: number,
  ) {}

  /** `before` must ascend. A pair with NaN is skipped. */
  add(from: number, to: number, before: Float64Array, after: Float64Array): void {
    const [sender, receiver] = [this.scales[from], this.scales[to]];
    let [untilNs, tightest, leastNs] = [Number.NEGATIVE_INFINITY, -1, this.enoughNs];
    for (let i = 0; i <= before.length; i++) {
      if (i === before.length || before[i] >= untilNs) {
        if (tightest >= 0) this.keep(from, to, before[tightest], after[tightest], leastNs);
        if (i === before.length) return;
        untilNs = before[i] + this.stretchNs;
        tightest = -1;
        leastNs = this.enoughNs;
      }
      const spareNs = timeOn(receiver, after[i]) - timeOn(sender, before[i]);
      if (spareNs < leastNs) {
        tightest = i;
        leastNs = spareNs;
      }
    }
  }

  keep(from: number, to: number, beforeNs: number, afterNs: number, spareNs: number): void {
    const link = this.links.of(from, to);
    link.before.push(beforeNs);
    link.after.push(afterNs);
    if (spareNs < 0) this.isBroken = true;
  }
}
