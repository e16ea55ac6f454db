import { memoized } from '../../base/memoized';
import { NumberSet } from '../../base/number-set';
import type { TraceColumns } from './read-rows';

/** Tells the first row of each dispatch, in a file that has a row for each of its counters. */
export class CounterRows {
  /** By process, the dispatch ids that were seen. */
  private readonly seenBy = memoized((_owner: string) => new NumberSet());

  isFirst({ numbersGpus, guid, process, dispatch }: TraceColumns): boolean {
    const id = dispatch.number();
    if (Number.isNaN(id)) dispatch.require();
    // rocprofiler-compute strings its passes together, each under a new GUID, and numbers their dispatches alike.
    const owner = numbersGpus ? '' : guid.word() || process.word();
    const seen = this.seenBy(owner);
    if (seen.has(id)) return false;
    seen.add(id);
    return true;
  }
}
