// The idle gaps of a GPU. A long trace has millions, so a sample of bounded size stands for them.

import type { Role } from '../calls/roles';
import type { Site, Stakes } from '../lines/sites';
import type { Group } from '../totals/name-groups';

/** A launch takes some microseconds. A GPU that waits longer than this waits for something else. */
export const LONG_GAP_NS = 100_000;

/** A function that the host called. */
export interface HostCall {
  readonly name: string;
  readonly role: Role;
  readonly durations: { readonly count: number };
}

/** The host's time in one function during a gap. */
export interface CallTime {
  ns: number;
  /** The part of it in frees that outlasted the gap. They only waited for work that was already queued. */
  waitedNs: number;
  /** The lines that made the calls, in the order of the calls. */
  stakes?: Stakes;
}

/** The work that ended a gap. */
export type Successor = 'kernel' | 'copy' | 'other';

export class Gap {
  /** The host's time in each function during the gap. A call that only drained the GPU has none. */
  calls?: Map<HostCall, CallTime>;
  /** Whether the work that ended it had been launched before it began, so that the host is not to blame. */
  wasQueued = false;
  /** The innermost range that the host was in for most of it, and that range's length. */
  range?: Group;
  rangeNs = Number.POSITIVE_INFINITY;

  constructor(
    readonly start: number,
    readonly end: number,
    /** The `threadKey` of whoever submitted the work that ended it. */
    readonly thread: number,
    readonly successor: Successor,
    /** How long the GPU did nothing but copy, just before. */
    readonly copyNs: number,
    /** How many gaps it stands for. */
    public weight: number,
    /** The line of the launch that ended it. */
    readonly site?: Site,
  ) {}

  get ns(): number {
    return this.end - this.start;
  }

  timeIn(call: HostCall): CallTime {
    this.calls ??= new Map();
    let time = this.calls.get(call);
    if (!time) {
      time = { ns: 0, waitedNs: 0 };
      this.calls.set(call, time);
    }
    return time;
  }
}

const KEPT_IN_ALL = 16_384;
const [LEAST_KEPT, MOST_KEPT] = [64, 2048];
/** Not a round number, so that the sample does not keep falling on one place in a loop. */
const STRIDE_FACTOR = Math.sqrt(1.1);

/** Keeps every long gap, and of the short ones one for each stride of their time. Sums of time stay true. */
export class GapSample {
  /** In the order of time. */
  kept: Gap[] = [];
  private readonly most: number;
  private strideNs = 0;
  private passedNs = 0;
  private totalNs = 0;

  /** The GPUs share one allowance of memory. */
  constructor(gpus: number) {
    this.most = Math.max(LEAST_KEPT, Math.min(MOST_KEPT, Math.floor(KEPT_IN_ALL / gpus)));
  }

  add(start: number, end: number, thread: number, successor: Successor, copyNs: number, site?: Site): void {
    const ns = end - start + copyNs;
    this.totalNs += ns;
    const weight = this.weigh(ns);
    if (weight === 0) return;
    const gap = new Gap(start, end, thread, successor, copyNs, weight, site);
    if (this.kept.push(gap) >= 2 * this.most) this.thin();
  }

  private weigh(ns: number): number {
    if (ns >= this.strideNs) return 1;
    this.passedNs += ns;
    if (this.passedNs < this.strideNs) return 0;
    this.passedNs -= this.strideNs;
    return this.strideNs / ns;
  }

  private thin(): void {
    this.strideNs = (STRIDE_FACTOR * this.totalNs) / this.most;
    this.kept = this.kept.filter((gap) => this.stays(gap));
  }

  private stays(gap: Gap): boolean {
    gap.weight *= this.weigh(gap.weight * (gap.ns + gap.copyNs));
    return gap.weight > 0;
  }
}

/** The index of the first of some gaps, in the order of time, that ends after `time`. */
export function firstAfter(gaps: readonly Gap[], time: number): number {
  let [low, high] = [0, gaps.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (gaps[middle].end <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}
