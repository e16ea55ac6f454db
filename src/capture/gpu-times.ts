import type { Clock } from './clock';
import { WorkCell } from './layout';

/** How much longer than the host saw it take a piece of work may be, as the two clocks differ in rate. */
const RATE_ERROR = 1.02;
const READING_ERROR_NS = 10_000;

/**
 * A kernel's or copy's times on the host's clock. The host stamps when it submitted the work and when it saw
 * it done, and the GPU's times must fit between those. One object serves every record.
 */
export class GpuTimes {
  enqueued = 0.5;
  start = 0.5;
  end = 0.5;
  /** How far the work was moved to fit. */
  shift = 0.5;

  /** Returns false if a time is missing or impossible. The work then starts and ends at `enqueued`. */
  read(clock: Clock, cells: Uint32Array, at: number): boolean {
    const enqueued = clock.timeAt(cells, at + WorkCell.Enqueued);
    const seenDone = clock.timeAt(cells, at + WorkCell.SeenDone);
    const start = clock.bootTimeAt(cells, at + WorkCell.Start);
    const length = clock.bootTimeAt(cells, at + WorkCell.End) - start;
    const isTimed =
      start > 0 && length >= 0 && length <= (seenDone - enqueued) * RATE_ERROR + READING_ERROR_NS;
    this.enqueued = enqueued;
    // The GPU's clock drifts from the host's. As in rocprofv3, the work keeps its length and moves: back to
    // before it was seen done, then forward to after it was submitted.
    this.start = isTimed ? Math.max(Math.min(start, seenDone - length), enqueued) : enqueued;
    this.end = isTimed ? Math.min(this.start + length, Number.MAX_SAFE_INTEGER) : enqueued;
    this.shift = isTimed ? Math.abs(this.start - start) : 0;
    return isTimed;
  }
}
