// What the host was doing while a GPU idled: the calls and ranges of the thread that ended each gap.
import type { Gap, GpuTime } from './gpu-time';
import type { Subject } from './subjects';

/** Over one GPU's longest gaps. */
export class Meanwhile {
  /** Of the gaps whose thread has traced calls. */
  watchedNs = 0;
  readonly inCalls = new Map<string, number>();
  readonly inRanges = new Map<string, number>();
}

/** The gaps of one GPU that one thread ended. */
export class GapWatch {
  readonly gaps: Gap[] = [];
  private cursor = 0;

  constructor(readonly meanwhile: Meanwhile) {}

  /** Calls come nearly in order, so the search begins where the last one stopped. */
  add(start: number, end: number, name: string, isRange: boolean): void {
    const { gaps } = this;
    let at = this.cursor;
    while (at > 0 && gaps[at - 1].end > start) at--;
    while (at < gaps.length && gaps[at].end <= start) at++;
    this.cursor = at;
    let ns = 0;
    for (; at < gaps.length && gaps[at].start < end; at++)
      ns += Math.min(end, gaps[at].end) - Math.max(start, gaps[at].start);
    if (ns === 0) return;
    const times = isRange ? this.meanwhile.inRanges : this.meanwhile.inCalls;
    times.set(name, (times.get(name) ?? 0) + ns);
  }
}

export interface Watches {
  /** By `threadKey`. */
  readonly byThread: ReadonlyMap<number, readonly GapWatch[]>;
  readonly byGpu: ReadonlyMap<GpuTime, Meanwhile>;
}

export function watchGaps(gpus: readonly GpuTime[], subjects: readonly Subject[]): Watches {
  const byThread = new Map<number, GapWatch[]>();
  const byGpu = new Map(gpus.map((gpu) => [gpu, new Meanwhile()]));
  for (const [{ longGaps }, meanwhile] of byGpu) {
    for (const gap of longGaps.longest.toSorted((a, b) => a.start - b.start)) {
      const { counts } = subjects[Math.floor(gap.thread / 2 ** 32)].process;
      const watches = byThread.get(gap.thread) ?? [];
      byThread.set(gap.thread, watches);
      if (watches.at(-1)?.meanwhile !== meanwhile) watches.push(new GapWatch(meanwhile));
      watches[watches.length - 1].gaps.push(gap);
      if (gap.thread % 2 ** 32 > 0 && (counts.has('HIP_API') || counts.has('HSA_API')))
        meanwhile.watchedNs += gap.end - gap.start;
    }
  }
  return { byThread, byGpu };
}
