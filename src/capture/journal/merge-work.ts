// A kernel or copy is written by whichever thread first sees it done, so one stream's work lies in several
// rings. Their extents are merged by the GPU's end times, to give an upload before the download that follows it.
import { type Batch, createBatch } from '../../model/batch';
import type { Extent } from './extents';
import { gpuEndAt, RecordType } from './layout';
import { RecordWalker } from './records';
import { type DecodingContext, fillCopy, fillDispatch } from './rows';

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
  private copy = new Uint32Array();
  records = new RecordWalker(this.copy);
  /** Of the record that it is at. */
  end = 0.5;

  constructor(private readonly type: RecordType) {}

  /** Like `advance`, returns whether there is a record. */
  load({ cells, from }: Extent): boolean {
    const length = cells.length - from;
    if (this.copy.length < length) this.copy = new Uint32Array(2 ** Math.ceil(Math.log2(length)));
    this.copy.set(cells.subarray(from));
    this.records = new RecordWalker(this.copy.subarray(0, length));
    return this.advance();
  }

  advance(): boolean {
    const { records, type } = this;
    while (records.next()) {
      if (records.type !== type) continue;
      this.end = gpuEndAt(records.cells, records.at);
      return true;
    }
    return false;
  }
}

export function* mergeWork<T extends QueuedTable>(
  context: DecodingContext,
  table: T,
  extents: Iterator<Extent, undefined>,
  capacity: number,
): Generator<Batch<T>> {
  const { type, fill } = QUEUED[table] as { type: RecordType; fill: Fill<T> };
  const batch = createBatch(table, capacity);
  const open: Cursor[] = [];
  const spare: Cursor[] = [];
  let next = extents.next().value;

  function fillBatch(): number {
    let row = 0;
    while (row < capacity && (next || open.length > 0)) {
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
        fill(context, batch, row++, cursor.records.cells, cursor.records.at);
        if (cursor.advance()) continue;
        open.splice(first, 1);
        spare.push(cursor);
      }
    }
    return row;
  }

  for (batch.length = fillBatch(); batch.length > 0; batch.length = fillBatch()) yield batch;
}
