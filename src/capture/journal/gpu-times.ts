import type { Clock } from './clock';
import { WorkCell } from './layout';

/** How much longer than the host saw it take a piece of work may be, as the two clocks differ in rate. */
const RATE_ERROR = 1.02;
const READING_ERROR_NS = 10_000;
/** Far more than the runtime's conversion of times drifts. */
export const LARGE_SHIFT_NS = 10_000_000;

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
    // The GPU's clock drifts from the host's. As in rocprofv3, the work keeps its length and moves: back to
    // before it was seen done, then forward to after it was submitted.
    const fitted = Math.max(Math.min(start, seenDone - length), enqueued);
    const shift = Math.abs(fitted - start);
    // The runtime turns two stamps that were never written into one far-off time.
    const isPossible =
      length > 0
        ? length <= (seenDone - enqueued) * RATE_ERROR + READING_ERROR_NS
        : length === 0 && shift <= LARGE_SHIFT_NS;
    const isTimed = start > 0 && isPossible;
    this.enqueued = enqueued;
    this.start = isTimed ? fitted : enqueued;
    this.end = isTimed ? Math.min(fitted + length, Number.MAX_SAFE_INTEGER) : enqueued;
    this.shift = isTimed ? shift : 0;
    return isTimed;
  }
}
