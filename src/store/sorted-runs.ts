// The sorter's loops. Records come nearly in order, and for those both the sort and the merge take linear time.
// Each loop is a small function of its own, so that V8 compiles it early in a cold process.

const INSERTION_ROWS = 32;
/** From this many rows on, a call of `set` is quicker than a loop. */
const BULK_ROWS = 48;

/** Columns of equal capacity, one after the other. The keys come first. */
export class Cells {
  readonly capacity: number;

  constructor(
    readonly values: Float64Array,
    readonly width: number,
    public length: number,
  ) {
    this.capacity = (values.length / width) | 0;
  }

  static create(width: number, capacity: number): Cells {
    return new Cells(new Float64Array(width * capacity), width, 0);
  }

  column(index: number): Float64Array {
    return this.values.subarray(index * this.capacity, (index + 1) * this.capacity);
  }

  append(source: Cells, from: number, to: number): void {
    const { values, capacity, length } = this;
    const count = to - from;
    for (let column = 0; column < this.width; column++) {
      const at = column * capacity + length;
      const first = column * source.capacity + from;
      if (count >= BULK_ROWS) values.set(source.values.subarray(first, first + count), at);
      else for (let row = 0; row < count; row++) values[at + row] = source.values[first + row];
    }
    this.length += count;
  }

  /** Becomes the listed rows of `source`. */
  gather(source: Cells, rows: Int32Array): this {
    if (countStretches(rows) * BULK_ROWS <= rows.length) return this.copyStretches(source, rows);
    this.length = rows.length;
    for (let column = 0; column < this.width; column++)
      gatherColumn(this.values, column * this.capacity, source.values, column * source.capacity, rows);
    return this;
  }

  private copyStretches(source: Cells, rows: Int32Array): this {
    for (this.length = 0; this.length < rows.length; ) {
      const first = rows[this.length];
      this.append(source, first, first + stretchAt(rows, this.length));
    }
    return this;
  }
}

/** How many rows follow one another from `from` on. */
function stretchAt(rows: Int32Array, from: number): number {
  let to = from + 1;
  while (to < rows.length && rows[to] === rows[to - 1] + 1) to++;
  return to - from;
}

function countStretches(rows: Int32Array): number {
  let count = 0;
  for (let from = 0; from < rows.length; from += stretchAt(rows, from)) count++;
  return count;
}

function gatherColumn(
  target: Float64Array,
  at: number,
  source: Float64Array,
  first: number,
  rows: Int32Array,
): void {
  for (let row = 0; row < rows.length; row++) target[at + row] = source[first + rows[row]];
}

/** Negative if row `a` of `first` comes before row `b` of `second`. A descending key has the sign -1. */
function compare(first: Cells, a: number, second: Cells, b: number, signs: Int8Array): number {
  for (let key = 0; key < signs.length; key++) {
    const x = first.values[key * first.capacity + a];
    const y = second.values[key * second.capacity + b];
    if (x < y) return -signs[key];
    if (x > y) return signs[key];
    if (Number.isNaN(x) !== Number.isNaN(y)) return Number.isNaN(x) ? 1 : -1;
  }
  return 0;
}

/** Returns the row numbers in order, by a stable merge sort. */
export function sortRows(rows: Cells, signs: Int8Array): Int32Array {
  const { length } = rows;
  const order = new Int32Array(length);
  const spare = new Int32Array(length >> 1);
  for (let from = 0; from < length; from += INSERTION_ROWS)
    insert(rows, signs, order, from, Math.min(from + INSERTION_ROWS, length));
  for (let width = INSERTION_ROWS; width < length; width *= 2) {
    for (let from = 0; from + width < length; from += 2 * width)
      merge(rows, signs, order, spare, from, from + width, Math.min(from + 2 * width, length));
  }
  return order;
}

/** How many of the sorted rows have a first key below `limit`. */
export function countBelow({ values }: Cells, order: Int32Array, limit: number): number {
  let count = order.length;
  while (count > 0 && !(values[order[count - 1]] < limit)) count--;
  return count;
}

function insert(rows: Cells, signs: Int8Array, order: Int32Array, from: number, to: number): void {
  for (let row = from; row < to; row++) {
    let at = row;
    for (; at > from && compare(rows, row, rows, order[at - 1], signs) < 0; at--) order[at] = order[at - 1];
    order[at] = row;
  }
}

/** Works from the back, and moves only the rows that are out of place. */
function merge(
  rows: Cells,
  signs: Int8Array,
  order: Int32Array,
  spare: Int32Array,
  from: number,
  middle: number,
  to: number,
): void {
  let left = middle - 1;
  let moving = 0;
  for (
    ;
    middle + moving < to && compare(rows, order[middle + moving], rows, order[left], signs) < 0;
    moving++
  )
    spare[moving] = order[middle + moving];
  while (moving > 0) {
    if (left >= from && compare(rows, spare[moving - 1], rows, order[left], signs) < 0)
      order[left + moving] = order[left--];
    else order[left + moving] = spare[--moving];
  }
}

/** Sorted rows, in blocks that are not empty. */
export type Run = Generator<Cells>;

/** Where one run is being read. Of equal rows, that of the lowest `rank` comes first. */
interface Cursor {
  readonly run: Run;
  readonly rank: number;
  block: Cells;
  row: number;
}

const isBefore = (cursor: Cursor, row: number, rival: Cursor, signs: Int8Array): boolean =>
  (compare(cursor.block, row, rival.block, rival.row, signs) || cursor.rank - rival.rank) < 0;

/** Refills `out` with the next rows in order, and yields it each time that it is full or the last. */
export function* mergeRuns(runs: readonly Run[], signs: Int8Array, out: Cells): Generator<Cells> {
  // A heap with the earliest first, which a sorted list is too.
  const waiting = runs.map((run, rank): Cursor => ({ run, rank, block: run.next().value, row: 0 }));
  waiting.sort((a, b) => (isBefore(a, 0, b, signs) ? -1 : 1));
  while (waiting.length > 0) {
    out.length = 0;
    while (waiting.length > 0 && out.length < out.capacity) takeStretch(waiting, signs, out);
    yield out;
  }
}

/** Moves rows of the earliest run to `out`, until another run's turn comes. */
function takeStretch(waiting: Cursor[], signs: Int8Array, out: Cells): void {
  const first = waiting[0];
  const { block, row } = first;
  let to = Math.min(block.length, row + out.capacity - out.length);
  if (waiting.length > 1) {
    const rival = waiting[earlierChild(waiting, 0, signs)];
    if (!isBefore(first, to - 1, rival, signs)) for (to = row + 1; isBefore(first, to, rival, signs); ) to++;
  }
  out.append(block, row, to);
  first.row = to;
  if (to === block.length) {
    const next = first.run.next();
    if (next.done) {
      waiting[0] = waiting[waiting.length - 1];
      if (--waiting.length === 0) return;
    } else {
      first.block = next.value;
      first.row = 0;
    }
  }
  sinkFirst(waiting, signs);
}

function earlierChild(heap: readonly Cursor[], parent: number, signs: Int8Array): number {
  const right = 2 * parent + 2;
  return right < heap.length && isBefore(heap[right], heap[right].row, heap[right - 1], signs)
    ? right
    : right - 1;
}

function sinkFirst(heap: Cursor[], signs: Int8Array): void {
  const cursor = heap[0];
  let at = 0;
  while (2 * at + 1 < heap.length) {
    const child = earlierChild(heap, at, signs);
    if (isBefore(cursor, cursor.row, heap[child], signs)) break;
    heap[at] = heap[child];
    at = child;
  }
  heap[at] = cursor;
}
