// What the host was doing while a GPU idled: the calls and ranges of the thread that ended each gap.
import { type Gap, type GpuTime, overlapOf } from './gpu-time';
import type { Group } from './name-groups';
import type { Subject } from './subjects';

/** How much of one GPU's longest gaps the host spent in each function and range. */
export class IdleAttribution {
  /** The length of the gaps whose thread has traced calls. */
  tracedNs = 0;
  readonly inCalls = new Map<string, number>();
  readonly inRanges = new Map<Group, number>();
}

/** The gaps of one GPU that one thread ended, in the order of time. */
export class ThreadGaps {
  readonly gaps: Gap[] = [];
  private cursor = 0;

  constructor(readonly attribution: IdleAttribution) {}

  addCall(start: number, end: number, name: string): void {
    const ns = this.overlap(start, end);
    if (ns !== 0) addTo(this.attribution.inCalls, name, ns);
  }

  addRange(start: number, end: number, range: Group): void {
    const ns = this.overlap(start, end);
    if (ns !== 0) addTo(this.attribution.inRanges, range, ns);
  }

  /** Calls come nearly in order, so the search begins where the last one stopped. */
  private overlap(start: number, end: number): number {
    const { gaps } = this;
    let at = this.cursor;
    while (at > 0 && gaps[at - 1].end > start) at--;
    while (at < gaps.length && gaps[at].end <= start) at++;
    this.cursor = at;
    let ns = 0;
    for (; at < gaps.length && gaps[at].start < end; at++)
      ns += overlapOf(start, end, gaps[at].start, gaps[at].end);
    return ns;
  }
}

function addTo<Key>(times: Map<Key, number>, key: Key, ns: number): void {
  times.set(key, (times.get(key) ?? 0) + ns);
}

export interface IdleGaps {
  /** By `threadKey`, with an entry for each GPU. */
  readonly byThread: ReadonlyMap<number, readonly ThreadGaps[]>;
  readonly byGpu: ReadonlyMap<GpuTime, IdleAttribution>;
}

export function idleGapsOf(gpus: readonly GpuTime[], subjects: readonly Subject[]): IdleGaps {
  const byThread = new Map<number, ThreadGaps[]>();
  const byGpu = new Map(gpus.map((gpu) => [gpu, new IdleAttribution()]));
  for (const [{ longGaps }, attribution] of byGpu) {
    for (const gap of longGaps.longest.toSorted((a, b) => a.start - b.start)) {
      const { counts } = subjects[Math.floor(gap.thread / 2 ** 32)].process;
      const ofThread = byThread.get(gap.thread) ?? [];
      byThread.set(gap.thread, ofThread);
      if (ofThread.at(-1)?.attribution !== attribution) ofThread.push(new ThreadGaps(attribution));
      ofThread[ofThread.length - 1].gaps.push(gap);
      if (
        gap.thread % 2 ** 32 > 0 &&
        (counts.has('HIP_API') || counts.has('CUDA_API') || counts.has('HSA_API'))
      )
        attribution.tracedNs += gap.end - gap.start;
    }
  }
  return { byThread, byGpu };
}
