// Finds what was made of an earlier row that had the same values. It works a column at a time, in loops that
// are small functions of their own: those run quickly, and V8 compiles them early in a cold process.
import type { ByteBuffer } from '../../base/bytes/byte-writer';
import type { Batch, Column, Table } from '../../model/batch';
import { viewOf } from './arguments';

/** So few that what is known of them stays in the L1 cache. */
export const ROWS_AT_ONCE = 256;

/** It starts small, as each of thousands of processes has its own. */
const FIRST_SLOTS = 1 << 8;
const MOST_SLOTS = 1 << 16;
const NO_COLUMN: Float64Array = new Float64Array(0);
const NO_ARGUMENTS: DataView = new DataView(new ArrayBuffer(0));

const hashes = new Int32Array(ROWS_AT_ONCE);

/**
 * An entry is a place in the caller's buffer. The row's key lies before it: the arguments if `argumentsSize` is
 * among the columns, and then the values. A new entry takes its slot from any older one.
 */
export class RowIndex<T extends Table> {
  /** The arguments of the rows that `find` last had, if they are in the key. */
  source: DataView = NO_ARGUMENTS;
  private readonly hasArguments: boolean;
  private slots = new Int32Array(FIRST_SLOTS);
  private added = 0;
  private batch?: Batch<T>;
  /** The batch's columns. The array stays the same, since V8 would compile `find` again for one of another sort. */
  private readonly values: Float64Array[] = [];
  private argumentsAt = NO_COLUMN;
  private argumentsSize = NO_COLUMN;

  constructor(private readonly columns: readonly Column<T>[]) {
    this.hasArguments = (columns as readonly string[]).includes('argumentsSize');
  }

  /** Call it before `find` for each batch. */
  use(batch: Batch<T>): void {
    for (const [i, column] of this.columns.entries()) this.values[i] = batch[column];
    if (this.hasArguments)
      ({ argumentsAt: this.argumentsAt, argumentsSize: this.argumentsSize } = batch as Batch<'calls'>);
    this.batch = batch;
    this.source = NO_ARGUMENTS;
  }

  /** Leaves the entries of `count` rows in `found` from `to` on, with 0 for a row that has none. */
  find(keys: DataView, first: number, count: number, found: Int32Array, to: number): void {
    const { values, argumentsAt, argumentsSize } = this;
    hashes.fill(0, 0, count);
    if (values.length === 0) {
      found.fill(this.slots[0], to, to + count);
      return;
    }
    for (let i = 0; i < values.length; i++) hashColumn(hashes, values[i], first, count);
    // A capture inflates a batch's arguments only when they are asked for.
    const hasArguments = this.hasArguments && isAnySet(argumentsSize, first, count);
    if (hasArguments) {
      if (this.source === NO_ARGUMENTS) this.source = viewOf((this.batch as Batch<T>).bytes);
      hashArguments(hashes, this.source, argumentsAt, argumentsSize, first, count);
    }
    readSlots(hashes, this.slots, count, found, to);
    for (let i = 0; i < values.length; i++)
      checkColumn(keys, 8 * (values.length - i), values[i], first, count, found, to);
    if (hasArguments)
      checkArguments(
        keys,
        8 * values.length,
        this.source,
        argumentsAt,
        argumentsSize,
        first,
        count,
        found,
        to,
      );
  }

  /** Lays the key of `row`, which `find` has just missed alone, and returns its entry. */
  add(keys: ByteBuffer, row: number): number {
    const { values, source } = this;
    const size = this.hasArguments ? this.argumentsSize[row] & ~3 : 0;
    // The first word keeps even an empty key's entry above 0.
    let at = keys.reserve(4 + size + 8 * values.length) + 4;
    const { view } = keys;
    for (let byte = 0; byte < size; byte += 4, at += 4)
      view.setInt32(at, source.getInt32(this.argumentsAt[row] + byte, true), true);
    for (let i = 0; i < values.length; i++, at += 8) view.setFloat64(at, values[i][row], true);
    keys.commit(at);
    if (8 * ++this.added > this.slots.length && this.slots.length < MOST_SLOTS)
      this.slots = new Int32Array(16 * this.slots.length);
    this.slots[hashes[0] >>> shiftFor(this.slots)] = at;
    return at;
  }

  clear(): void {
    this.slots.fill(0);
  }
}

/** A slot is a hash's high bits, which the multiplying mixes best. */
const shiftFor = (slots: Int32Array): number => Math.clz32(slots.length - 1);

function isAnySet(column: Float64Array, first: number, count: number): boolean {
  for (let i = 0; i < count; i++) if (column[first + i] > 0) return true;
  return false;
}

/** The factor is 2^32 over the golden ratio. With a name, the bundle would read it from memory for each row. */
function hashColumn(hashes: Int32Array, column: Float64Array, first: number, count: number): void {
  for (let i = 0; i < count; i++) hashes[i] = Math.imul(hashes[i] + (column[first + i] | 0), 0x9e3779b1);
}

function hashArguments(
  hashes: Int32Array,
  source: DataView,
  at: Float64Array,
  sizes: Float64Array,
  first: number,
  count: number,
): void {
  for (let i = 0; i < count; i++) {
    const from = at[first + i] | 0;
    const end = from + (sizes[first + i] & ~3);
    let hash = hashes[i];
    for (let byte = from; byte < end; byte += 4)
      hash = Math.imul(hash + source.getInt32(byte, true), 0x9e3779b1);
    hashes[i] = hash;
  }
}

function readSlots(
  hashes: Int32Array,
  slots: Int32Array,
  count: number,
  found: Int32Array,
  to: number,
): void {
  const shift = shiftFor(slots);
  for (let i = 0; i < count; i++) found[to + i] = slots[hashes[i] >>> shift];
}

/** An entry's value of this column lies `before` bytes before it. */
function checkColumn(
  keys: DataView,
  before: number,
  column: Float64Array,
  first: number,
  count: number,
  found: Int32Array,
  to: number,
): void {
  for (let i = 0; i < count; i++) {
    const entry = found[to + i];
    if (entry === 0) continue;
    const key = keys.getFloat64(entry - before, true);
    if (key !== column[first + i] && !Object.is(key, column[first + i])) found[to + i] = 0;
  }
}

/** An entry's arguments end `before` bytes before it. Their size is known to be the row's. */
function checkArguments(
  keys: DataView,
  before: number,
  source: DataView,
  at: Float64Array,
  sizes: Float64Array,
  first: number,
  count: number,
  found: Int32Array,
  to: number,
): void {
  for (let i = 0; i < count; i++) {
    const entry = found[to + i];
    if (entry === 0) continue;
    const from = at[first + i] | 0;
    const size = sizes[first + i] & ~3;
    let difference = 0;
    for (let byte = 0; byte < size; byte += 4)
      difference |= keys.getInt32(entry - before - size + byte, true) ^ source.getInt32(from + byte, true);
    if (difference !== 0) found[to + i] = 0;
  }
}
