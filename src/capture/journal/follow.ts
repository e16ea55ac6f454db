// Gives a journal's records while it is being written, each as soon as it is settled.
import { DecodedRow, type Followed, FollowedProcess } from './followed-process';
import type { CheckedRecords, Journal } from './journal';
import { MAX_PAYLOAD_BYTES } from './layout';
import type { ProcessIndex } from './process-index';

export class JournalFollower {
  private readonly processes = new Map<ProcessIndex, FollowedProcess>();
  private readonly buffer = Buffer.allocUnsafeSlow(MAX_PAYLOAD_BYTES);
  private readonly row = new DecodedRow();
  /** What is still to be decoded, oldest first. */
  private readonly held: CheckedRecords[] = [];

  constructor(private readonly journal: Journal) {}

  /** What is new, with each thread's records in the order of their writing. `isWhole` if no more will come. */
  *advance(isWhole: boolean): Generator<Followed> {
    for (const records of this.journal.advance()) {
      if (records) this.held.push(records);
      else yield* this.release(this.journal.settled);
    }
    if (isWhole) yield* this.release(Number.POSITIVE_INFINITY);
  }

  private *release(before: number): Generator<Followed> {
    const { journal, held } = this;
    const due = held.splice(0, held.findLastIndex(({ offset }) => offset < before) + 1);
    for (const { process: index, thread, offset, bytes } of due) {
      const process =
        this.processes.get(index) ??
        new FollowedProcess(index.facts, journal.operations, journal.clock, this.row);
      this.processes.set(index, process);
      process.catchUp(() => journal.machine());
      const records = this.buffer.subarray(0, bytes);
      journal.file.readInto(records, offset);
      yield process.decode(records, thread);
    }
  }
}
