// Each GPU's busy and idle time: the union of the work that any process gave it.

import type { GapSample, Successor } from '../idle/gaps';
import type { Site } from '../lines/sites';
import type { Span } from '../steps/steady';
import type { Hardware } from '../subjects';

export enum WorkClass {
  Kernel,
  Copy,
  Collective,
  /** A kernel that needs no launch of its own. */
  GraphKernel,
}
const SORTS = 4;

const SUCCESSORS: Readonly<Record<WorkClass, Successor>> = {
  [WorkClass.Kernel]: 'kernel',
  [WorkClass.Copy]: 'copy',
  [WorkClass.Collective]: 'other',
  [WorkClass.GraphKernel]: 'other',
};

/** For how long two spans overlap. Negative if they lie apart. */
export const overlapOf = (start: number, end: number, from: number, to: number): number =>
  Math.min(end, to) - Math.max(start, from);

export class Occupancy {
  spanNs = 0;
  busyNs = 0;
  /** By `WorkClass`, the time in which any work of that class ran. */
  readonly timeOf = new Float64Array(SORTS);

  get idleNs(): number {
    return this.spanNs - this.busyNs;
  }
}

/** One GPU's time. The inherited figures cover the time in which any of its processes was in its steady state. */
export class GpuTime extends Occupancy {
  /** The same figures for the whole run, from the first work to the last. */
  readonly whole = new Occupancy();
  private busyUntil = 0;
  private readonly until = new Float64Array(SORTS).fill(Number.NEGATIVE_INFINITY);
  private run = -1;
  /** For how long the GPU has done nothing but copy. */
  private copyNs = 0;
  /** The first of `steady` that work still to come may reach. */
  private next = 0;

  constructor(
    readonly hardware: Hardware,
    /** The steady states, which are in order and do not overlap. */
    readonly steady: readonly Span[],
    readonly gaps: GapSample,
  ) {
    super();
  }

  /** Work must come by start. The time between two runs is no part of the span. */
  add(start: number, end: number, work: WorkClass, thread: number, run: number, site?: Site): void {
    if (run !== this.run) {
      this.run = run;
      this.busyUntil = start;
    }
    const { busyUntil, until, whole, steady } = this;
    const sort = work === WorkClass.GraphKernel ? WorkClass.Kernel : work;
    const busyFrom = Math.max(start, busyUntil);
    const sortFrom = Math.max(start, until[sort]);
    whole.spanNs += Math.max(0, end - busyUntil);
    whole.busyNs += Math.max(0, end - busyFrom);
    whole.timeOf[sort] += Math.max(0, end - sortFrom);
    for (let i = this.next; i < steady.length && steady[i].fromNs < end; i++) {
      const { fromNs, toNs } = steady[i];
      if (overlapOf(busyUntil, start, fromNs, toNs) > 0)
        this.gaps.add(
          Math.max(busyUntil, fromNs),
          Math.min(start, toNs),
          thread,
          SUCCESSORS[work],
          busyUntil > fromNs ? this.copyNs : 0,
          site,
        );
      this.spanNs += Math.max(0, overlapOf(busyUntil, end, fromNs, toNs));
      this.busyNs += Math.max(0, overlapOf(busyFrom, end, fromNs, toNs));
      this.timeOf[sort] += Math.max(0, overlapOf(sortFrom, end, fromNs, toNs));
      if (toNs <= start) this.next = i + 1;
    }
    if (end > busyUntil) {
      this.copyNs = work === WorkClass.Copy ? end - busyFrom + (start > busyUntil ? 0 : this.copyNs) : 0;
      this.busyUntil = end;
    }
    if (end > until[sort]) until[sort] = end;
  }
}
