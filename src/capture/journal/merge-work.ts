// A kernel or copy is written by whichever thread first sees it done, so one stream's work lies in several
// rings. Their extents are merged by the GPU's end times, to give an upload before the download that follows it.
import { BATCH_ROWS, type Batch, createBatch } from '../../model/batch';
import { fillCopy, fillDispatch } from './decode-work';
import type { DecodingContext } from './decoding';
import type { Extent } from './extents';
import { cellsOf, gpuEndAt, RecordType, typeOf } from './layout';

const QUEUED = {
  dispatches: { type: RecordType.Dispatch, fill: fillDispatch },
  copies: { type: RecordType.Copy, fill: fillCopy },
};

type QueuedTable = keyof typeof QUEUED;
type Fill<T extends QueuedTable> = (
  context: DecodingContext,
  batch: Batch<T>,
  row: number,
  cells: Uint32Array,
  at: number,
) => void;

/** Bounds memory. Where more extents overlap in time, the order is only approximate. */
const MAX_OPEN_EXTENTS = 16;

/** A place among the records of one type, in a copy of an extent. */
class Cursor {
  cells = new Uint32Array();
  at = 0;
  /** Of the record at `at`. */
  end = 0.5;
  private length = 0;

  constructor(private readonly type: RecordType) {}

  /** Like `advance`, returns whether there is a record. */
  load({ cells, from }: Extent): boolean {
    this.length = cells.length - from;
    if (this.cells.length < this.length) this.cells = new Uint32Array(2 ** Math.ceil(Math.log2(this.length)));
    this.cells.set(cells.subarray(from));
    return this.seek(0);
  }

  advance(): boolean {
    return this.seek(this.at + (cellsOf(this.cells[this.at]) || this.length));
  }

  private seek(from: number): boolean {
    const { cells, type, length } = this;
    let at = from;
    while (at < length && typeOf(cells[at]) !== type) at += cellsOf(cells[at]) || length;
    if (at >= length) return false;
    this.at = at;
    this.end = gpuEndAt(cells, at);
    return true;
  }
}

export function* mergeWork<T extends QueuedTable>(
  context: DecodingContext,
  table: T,
  extents: Iterator<Extent, undefined>,
): Generator<Batch<T>> {
  const { type, fill } = QUEUED[table] as { type: RecordType; fill: Fill<T> };
  const batch = createBatch(table);
  const open: Cursor[] = [];
  const spare: Cursor[] = [];
  let next = extents.next().value;

  function fillBatch(): number {
    let row = 0;
    while (row < BATCH_ROWS && (next || open.length > 0)) {
      let first = 0;
      for (let i = 1; i < open.length; i++) if (open[i].end < open[first].end) first = i;
      if (
        next &&
        (open.length === 0 || (next.workEndsFrom < open[first].end && open.length < MAX_OPEN_EXTENTS))
      ) {
        const cursor = spare.pop() ?? new Cursor(type);
        (cursor.load(next) ? open : spare).push(cursor);
        next = extents.next().value;
      } else {
        const cursor = open[first];
        fill(context, batch, row++, cursor.cells, cursor.at);
        if (cursor.advance()) continue;
        open.splice(first, 1);
        spare.push(cursor);
      }
    }
    return row;
  }

  for (batch.length = fillBatch(); batch.length > 0; batch.length = fillBatch()) yield batch;
}
