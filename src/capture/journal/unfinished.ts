import { type Operation, TABLE_OF_DOMAIN } from '../../model/operation';
import type { UnfinishedCall } from '../../model/trace';
import type { Clock } from './clock';
import type { JournalNames } from './facts/names';
import {
  CallCell,
  cellsIn,
  correlationAt,
  detailOf,
  FrameCell,
  LaunchedCell,
  RecordType,
  typeOf,
  WorkCell,
  wideAt,
} from './layout';
import { UnpairedIds } from './unpaired-ids';

export interface OpenSpan {
  readonly operation: number;
  /** A range's text id, or a dispatch's kernel id. */
  readonly subject: number;
  /** The text id of the range that GPU work was launched in. */
  readonly rangeText?: number;
  readonly stack?: number;
  readonly thread: number;
  readonly correlation: number;
  readonly startLow: number;
  readonly startHigh: number;
}

/** What began and never ended: calls and pushed ranges from the stacks, the rest by pairing records. */
export class Unfinished {
  /** Keyed so that each counts once, since a flight recorder can hold a frame twice. */
  private readonly frames = new Map<string, OpenSpan>();
  /**
   * An end, from another thread's ring, can come before its beginning. Ranges, dispatches and copies each number
   * from 1, so their keys are interleaved.
   */
  private readonly unpaired = new UnpairedIds<OpenSpan>();

  constructor(private readonly operations: readonly Operation[]) {}

  /** Returns false at a frame that makes no sense. */
  addFrames(payload: Buffer, thread: number): boolean {
    const cells = cellsIn(payload);
    for (let at = 0; at + FrameCell.Size <= cells.length; at += FrameCell.Size) {
      const operation = cells[at + FrameCell.Operation];
      const correlation = wideAt(cells, at + FrameCell.Correlation);
      if (TABLE_OF_DOMAIN[this.operations[operation]?.domain] !== 'calls' || correlation === 0) return false;
      const [startLow, startHigh] = cells.subarray(at + FrameCell.Start);
      const isRange = this.operations[operation].domain === 'MARKER_API';
      this.frames.set(`${thread} ${operation} ${correlation}`, {
        operation,
        subject: isRange ? cells[at + FrameCell.Text] : 0,
        stack: isRange ? 0 : cells[at + FrameCell.Text],
        thread,
        correlation,
        startLow,
        startHigh,
      });
    }
    return true;
  }

  /** Either record of a start/stop range. */
  addRange(cells: Uint32Array, at: number): void {
    const correlation = correlationAt(cells, at);
    if (typeOf(cells[at]) !== RecordType.RangeStarted) this.unpaired.add(3 * correlation);
    else {
      this.unpaired.add(3 * correlation, {
        operation: detailOf(cells[at]),
        subject: cells[at + CallCell.Value],
        thread: cells[at + CallCell.Place],
        correlation,
        startLow: cells[at + CallCell.Start],
        startHigh: cells[at + CallCell.Start + 1],
      });
    }
  }

  /** Either record of a dispatch or copy. */
  addWork(cells: Uint32Array, at: number): void {
    const operation = detailOf(cells[at]);
    const series = this.operations[operation].domain === 'KERNEL_DISPATCH' ? 1 : 2;
    if (typeOf(cells[at]) !== RecordType.Launched)
      this.unpaired.add(3 * wideAt(cells, at + WorkCell.Id) + series);
    else {
      this.unpaired.add(3 * wideAt(cells, at + LaunchedCell.Id) + series, {
        operation,
        subject: cells[at + LaunchedCell.Kernel],
        rangeText:
          cells[at + LaunchedCell.InRangeAndStack] & 1 ? cells[at + LaunchedCell.RangeText] : undefined,
        stack: cells[at + LaunchedCell.InRangeAndStack] >>> 1,
        thread: cells[at + LaunchedCell.Thread],
        correlation: wideAt(cells, at + LaunchedCell.Correlation),
        startLow: cells[at + LaunchedCell.Enqueued],
        startHigh: cells[at + LaunchedCell.Enqueued + 1],
      });
    }
  }

  list(
    clock: Clock,
    names: JournalNames,
    nameOf: (operation: Operation, subject: number) => string,
  ): UnfinishedCall[] {
    return [...this.frames.values(), ...this.unpaired.values()]
      .map(({ operation: id, subject, rangeText, stack, thread, correlation, startLow, startHigh }) => {
        const operation = this.operations[id];
        const startNs = clock.timeAt(Uint32Array.of(startLow, startHigh), 0);
        const rangeName = rangeText === undefined ? undefined : names.at(names.ofText(rangeText));
        return {
          operation,
          name: nameOf(operation, subject),
          rangeName,
          thread,
          correlation,
          startNs,
          ...(stack && { stack }),
        };
      })
      .sort((a, b) => a.thread - b.thread || a.startNs - b.startNs);
  }
}
