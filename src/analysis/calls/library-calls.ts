// Tells the calls that a library such as RCCL makes from those that the program makes.
import type { Batch } from '../../model/batch';
import type { Process } from '../../model/trace';
import { isLibrary } from './roles';

interface Call {
  readonly start: number;
  readonly end: number;
  readonly correlation: number;
}

/** The outermost calls that one process made into the libraries above HIP. */
export class LibraryCalls {
  /** A thread's calls are in the order of time, and do not overlap. */
  private readonly byThread = new Map<number, Call[]>();
  /** For each thread, the other threads whose library calls enclose all of its own calls. */
  private readonly served = new Map<number, number[]>();

  constructor(process: Process) {
    const domains = [...process.counts.keys()].filter(isLibrary);
    if (domains.length === 0) return;
    this.gather(process.read('calls', domains));
    if (process.threads.length > 1) this.findHelpers(process.read('calls', [...domains, 'HIP_API']));
  }

  /** Whether a library made this call. Times decide, since not every input names a call's ancestor. */
  made(thread: number, start: number, end: number, correlation: number): boolean {
    const around = this.byThread.size > 0 && this.around(thread, start, end);
    if (!around) return false;
    return around.start !== start || around.end !== end || !Object.is(around.correlation, correlation);
  }

  /** The program's thread that a thread works for, if it is a library's own. RCCL connects on such threads. */
  callerOf(thread: number): number | undefined {
    return this.served.get(thread)?.find((other) => !this.served.get(other)?.length);
  }

  private gather(batches: Iterable<Batch<'calls'>>): void {
    for (const { length, thread, start, end, correlation } of batches) {
      for (let row = 0; row < length; row++) {
        const calls = this.byThread.get(thread[row]) ?? [];
        calls.push({ start: start[row], end: end[row], correlation: correlation[row] });
        this.byThread.set(thread[row], calls);
      }
    }
    for (const [thread, calls] of this.byThread) this.byThread.set(thread, outermost(calls));
  }

  private findHelpers(batches: Iterable<Batch<'calls'>>): void {
    for (const { length, thread, start, end } of batches) {
      for (let row = 0; row < length; row++) {
        const others =
          this.served.get(thread[row]) ?? [...this.byThread.keys()].filter((other) => other !== thread[row]);
        if (others.length === 0 && this.served.has(thread[row])) continue;
        this.served.set(
          thread[row],
          others.filter((other) => this.around(other, start[row], end[row])),
        );
      }
    }
  }

  private around(thread: number, start: number, end: number): Call | undefined {
    const calls = this.byThread.get(thread);
    if (!calls) return undefined;
    let [low, high] = [0, calls.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (calls[middle].start <= start) low = middle + 1;
      else high = middle;
    }
    return low > 0 && end <= calls[low - 1].end ? calls[low - 1] : undefined;
  }
}

function outermost(calls: Call[]): Call[] {
  calls.sort((a, b) => a.start - b.start || b.end - a.end || a.correlation - b.correlation);
  let covered = Number.NEGATIVE_INFINITY;
  return calls.filter(({ end }) => {
    const isOuter = end > covered;
    if (isOuter) covered = end;
    return isOuter;
  });
}
