// Finds which calls and ranges a process was in during the idle gaps that its work ended.

import { groupBy } from '../../base/group-by';
import { entryOf } from '../../base/memoized';
import type { LibraryCalls } from '../calls/library-calls';
import { drains, Role } from '../calls/roles';
import { type GpuTime, overlapOf } from '../gpu/gpu-time';
import type { SpanRows } from '../job/exchanges';
import { type Site, Stakes } from '../lines/sites';
import { type Subject, subjectOfKey } from '../subjects';
import type { Group } from '../totals/name-groups';
import { firstAfter, type Gap, type HostCall, LONG_GAP_NS } from './gaps';

/** The gaps of one GPU that one process ended, in the order of time. */
export interface Idleness {
  readonly gpu: GpuTime;
  readonly gaps: readonly Gap[];
}

/** Takes the gaps out of `gpus`. The result is by the index of their subject. */
export function takeIdleness(gpus: readonly GpuTime[], subjects: readonly Subject[]): Idleness[][] {
  const all = subjects.map((): Idleness[] => []);
  for (const gpu of gpus) {
    for (const [subject, gaps] of groupBy(gpu.gaps.kept, ({ thread }) => subjectOfKey(thread)))
      all[subject].push({ gpu, gaps });
    gpu.gaps.kept = [];
  }
  return all;
}

/** Gaps of one GPU that concern one thread. It takes times of the analysis. */
export class ThreadGaps {
  /** The last search's result, and the times for which it holds. That saves most calls a search. */
  private found = 0;
  private foundFrom = Number.POSITIVE_INFINITY;
  private foundTo = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly gaps: readonly Gap[],
    /** Whether this thread's work ended the gaps. If not, it is the main thread, and a worker's did. */
    private readonly isOwn: boolean,
  ) {}

  /** `share` is how much of that time went to `call`. */
  addCall(start: number, end: number, call: HostCall, site?: Site, share = 1): void {
    const { gaps, isOwn } = this;
    for (let at = this.seek(start); at < gaps.length && gaps[at].start <= end; at++) {
      const gap = gaps[at];
      const ns = isOwn ? share * overlapOf(start, end, gap.start, gap.end) : 0;
      if (ns === 0 && !drains(call.role)) continue;
      const time = gap.timeIn(call);
      time.ns += ns;
      if (call.role === Role.Free && end > gap.end) time.waitedNs += ns;
      // A wait that outlasts a gap is not what kept the host from ending it.
      if (!site || (call.role === Role.Wait && end > gap.end)) continue;
      time.stakes ??= new Stakes();
      time.stakes.add(site, ns);
    }
  }

  addRange(start: number, end: number, range: Group): void {
    if (range.isRest) return;
    const { gaps } = this;
    for (let at = this.seek(start); at < gaps.length && gaps[at].start < end; at++) {
      const gap = gaps[at];
      if (end - start >= gap.rangeNs || overlapOf(start, end, gap.start, gap.end) < gap.ns / 2) continue;
      gap.range = range;
      gap.rangeNs = end - start;
    }
  }

  private seek(time: number): number {
    if (time >= this.foundFrom && time < this.foundTo) return this.found;
    const { gaps } = this;
    const at = firstAfter(gaps, time);
    this.found = at;
    this.foundFrom = at > 0 ? gaps[at - 1].end : Number.NEGATIVE_INFINITY;
    this.foundTo = at < gaps.length ? gaps[at].end : Number.POSITIVE_INFINITY;
    return at;
  }
}

/**
 * A gap concerns the thread that ended it, or the one that this thread works for if it is a library's own. It also
 * concerns the main thread, whose ranges tell what a worker's launches are part of, as in PyTorch's backward pass.
 */
export function gapsByThread(
  { process }: Subject,
  idleness: readonly Idleness[],
  libraryCalls: LibraryCalls,
): Map<number, ThreadGaps[]> {
  const main = process.threads.includes(process.pid) ? process.pid : process.threads.find((it) => it > 0);
  // Work that does not tell its thread is taken for the main one's.
  const ownerOf = ({ thread }: Gap): number =>
    libraryCalls.callerOf(thread % 2 ** 32) ?? (thread % 2 ** 32 || (main ?? 0));
  const byThread = new Map<number, ThreadGaps[]>();
  function add(thread: number, gaps: readonly Gap[], isOwn: boolean): void {
    entryOf(byThread, thread, () => []).push(new ThreadGaps(gaps, isOwn));
  }
  for (const { gaps } of idleness) {
    for (const [thread, own] of groupBy(gaps, ownerOf)) add(thread, own, true);
    const ofWorkers = gaps.filter((gap) => ownerOf(gap) !== main);
    if (main !== undefined && ofWorkers.length > 0) add(main, ofWorkers, false);
  }
  return byThread;
}

const POLLING: HostCall = {
  name: 'a loop that polls MPI',
  role: Role.Library,
  durations: { count: Number.POSITIVE_INFINITY },
};

/**
 * Counts the time between the tests of an MPI polling loop as waiting. The tests' own time is counted under their
 * names.
 */
export function addPolling(
  gaps: ReadonlyMap<number, readonly ThreadGaps[]>,
  { length, start, end, thread, calledNs }: SpanRows,
  shiftNs: number,
): void {
  for (let row = 0; row < length; row++) {
    const share = 1 - calledNs[row] / (end[row] - start[row]);
    if (!(share > 0)) continue;
    for (const ofGpu of gaps.get(thread[row]) ?? [])
      ofGpu.addCall(start[row] + shiftNs, end[row] + shiftNs, POLLING, undefined, share);
  }
}

/**
 * Marks the long gaps without any call: the work that ended them was queued before. The process's launches must be
 * traced.
 */
export function markQueued(idleness: readonly Idleness[]): void {
  for (const gap of idleness.flatMap(({ gaps }) => gaps)) {
    if (gap.calls || gap.ns < LONG_GAP_NS) continue;
    gap.wasQueued = true;
    gap.range = undefined;
  }
}

/** Some idle time, and where the host spent it. */
export class HostTime {
  ns = 0;
  /** The number of gaps. */
  count = 0;
  readonly inCalls = new Map<HostCall, number>();
  readonly inRanges = new Map<Group, number>();
  /** The time by the line of the launch that ended each gap. */
  readonly endedBy = new Stakes();
  /** The time by the line of the call that `causesOf` blames. */
  readonly calledAt = new Stakes();

  add({ range, site }: Gap, ns: number, call?: HostCall): void {
    this.ns += ns;
    this.endedBy.add(site, ns);
    if (range) addTo(this.inRanges, range, ns);
    if (call) addTo(this.inCalls, call, ns);
  }

  merge(other: HostTime, factor = 1): this {
    this.ns += factor * other.ns;
    this.count += factor * other.count;
    this.endedBy.merge(other.endedBy, factor);
    this.calledAt.merge(other.calledAt, factor);
    for (const [call, ns] of other.inCalls) addTo(this.inCalls, call, factor * ns);
    for (const [range, ns] of other.inRanges) addTo(this.inRanges, range, factor * ns);
    return this;
  }
}

function addTo<Key>(times: Map<Key, number>, key: Key, ns: number): void {
  times.set(key, (times.get(key) ?? 0) + ns);
}

/** The largest first. */
export const ranked = <Key>(times: ReadonlyMap<Key, number>): [Key, number][] =>
  [...times].sort(([, a], [, b]) => b - a);
