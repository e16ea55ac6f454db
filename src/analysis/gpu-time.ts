// Each GPU's busy and idle time: the union of the work that any process gave it.
import type { Span } from './steady';
import type { Hardware } from './subjects';

export enum WorkClass {
  Kernel,
  Copy,
  Collective,
  /** A kernel that needs no launch of its own. */
  GraphKernel,
}
const SORTS = 4;

/** A launch takes some microseconds. A GPU that waits longer than this waits for something else. */
export const LONG_GAP_NS = 100_000;
/** Only this many of a GPU's idle gaps are kept, the longest. */
const KEPT_GAPS = 2048;

export interface Gap {
  readonly start: number;
  readonly end: number;
  /** The `threadKey` of whoever submitted the work that ended it. */
  readonly thread: number;
}

/** Negative for spans that lie apart. */
export const overlapOf = (start: number, end: number, from: number, to: number): number =>
  Math.min(end, to) - Math.max(start, from);

export class Occupancy {
  spanNs = 0;
  busyNs = 0;
  /** By `WorkClass`, each a union of its own. */
  readonly timeOf = new Float64Array(SORTS);

  get idleNs(): number {
    return this.spanNs - this.busyNs;
  }
}

/** Its own figures are of the steady state: the time in which any of the GPU's processes was in its own. */
export class GpuTime extends Occupancy {
  /** From the first work to the last. */
  readonly whole = new Occupancy();
  readonly longGaps = { count: 0, totalNs: 0, longest: [] as Gap[] };
  /** The short gaps before kernels that were launched one by one. */
  readonly launchGaps = { count: 0, totalNs: 0 };
  private busyUntil = 0;
  private readonly until = new Float64Array(SORTS);
  private run = -1;
  private shortestKept = 0;
  /** The first of `steady` that work still to come may reach. */
  private next = 0;

  constructor(
    readonly hardware: Hardware,
    /** In order, and apart. */
    readonly steady: readonly Span[],
  ) {
    super();
  }

  /** Work must come by start. The time between two runs is no part of the span. */
  add(start: number, end: number, work: WorkClass, thread: number, run: number): void {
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
        this.addGap(Math.max(busyUntil, fromNs), Math.min(start, toNs), work, thread);
      this.spanNs += Math.max(0, overlapOf(busyUntil, end, fromNs, toNs));
      this.busyNs += Math.max(0, overlapOf(busyFrom, end, fromNs, toNs));
      this.timeOf[sort] += Math.max(0, overlapOf(sortFrom, end, fromNs, toNs));
      if (toNs <= start) this.next = i + 1;
    }
    if (end > busyUntil) this.busyUntil = end;
    if (end > until[sort]) until[sort] = end;
  }

  keepLongestGaps(): void {
    const { longest } = this.longGaps;
    longest.sort((a, b) => b.end - b.start - (a.end - a.start)).splice(KEPT_GAPS);
    const last = longest[KEPT_GAPS - 1];
    if (last) this.shortestKept = last.end - last.start;
  }

  private addGap(start: number, end: number, work: WorkClass, thread: number): void {
    const isLong = end - start >= LONG_GAP_NS;
    if (!isLong && work !== WorkClass.Kernel) return;
    const gaps = isLong ? this.longGaps : this.launchGaps;
    gaps.count++;
    gaps.totalNs += end - start;
    if (!isLong || end - start <= this.shortestKept) return;
    if (this.longGaps.longest.push({ start, end, thread }) === 2 * KEPT_GAPS) this.keepLongestGaps();
  }
}
