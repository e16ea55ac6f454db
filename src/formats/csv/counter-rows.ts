import type { TraceColumns } from './read-rows';

const WORD_BITS = 32;

/** Tells the first row of each dispatch, in a file that has a row for each of its counters. */
export class CounterRows {
  /** By process, a bit for each dispatch id. */
  private readonly seen = new Map<string, Map<number, number>>();

  isFirst({ numbersGpus, guid, process, dispatch }: TraceColumns): boolean {
    const id = dispatch.number();
    if (Number.isNaN(id)) dispatch.require();
    // rocprofiler-compute strings its passes together, each under a new GUID, and numbers their dispatches alike.
    const owner = numbersGpus ? '' : guid.word() || process.word();
    const words = this.seen.get(owner) ?? new Map<number, number>();
    const [at, bit] = [Math.floor(id / WORD_BITS), 1 << (id % WORD_BITS)];
    const word = words.get(at) ?? 0;
    if (word & bit) return false;
    this.seen.set(owner, words.set(at, word | bit));
    return true;
  }
}
