// Sorts rows of numbers, however many. What does not fit in memory waits in blocks, as sorted runs that are merged.
import { BATCH_ROWS } from '../model/batch';
import { BlockFile } from './blocks';
import { type PackedRun, packRun, storedRun } from './packed-runs';
import { Cells, countBelow, mergeRuns, type Run, sortRows } from './sorted-runs';

/** For the rows of all the sorters of a thread. Each takes at most a quarter of what the others have left. */
const BUDGET_BYTES = 32 << 20;
let takenBytes = 0;
/**
 * The first capacity, which is outside the budget. It is small, since a job may have thousands of processes with few
 * rows.
 */
const FIRST_ROWS = 1 << 6;
const SMALL_RUN_ROWS = 1 << 12;
/** A merge holds one such block of every run. */
const BLOCK_ROWS = 512;

export type Columns<C extends string> = Readonly<Record<C, Float64Array>> & { length: number };
/** A column that a batch lacks is unknown, so the batches of one sort may be of several tables. */
export type Unsorted<C extends string> = Partial<Record<C, Float64Array>> & { length: number };

export interface Order<C extends string> {
  /** The keys, with the first deciding first. Unknown values come last, and equal rows keep their order. */
  readonly by: readonly (C | { readonly descending: C })[];
  /** The other columns to keep. */
  readonly keep?: readonly C[];
}

/** Of two records that start together the longer comes first, so whatever encloses a record precedes it. */
export const BY_START = ['start', { descending: 'end' }, 'correlation'] as const;

/** What a sorter must give back: its share of the budget, and its file. */
interface Held {
  bytes: number;
  file: BlockFile | undefined;
}

function release(held: Held): void {
  takenBytes -= held.bytes;
  held.bytes = 0;
  held.file?.close();
  held.file = undefined;
}

/** Releases a sorter that an error left open, in a program that goes on running. */
const abandoned = new FinalizationRegistry(release);

export class Sorter<const C extends string> {
  /** Where to put the cells of a row from `addRow`. It may be another object after each `addRow`. */
  columns: Columns<C>;
  private readonly names: C[];
  private readonly signs: Int8Array;
  private rows: Cells;
  private readonly held: Held = { bytes: 0, file: undefined };
  /** What `sortedBelow` and `sorted` yield. */
  private out?: { readonly cells: Cells; readonly batch: Columns<C> };
  /** `sortedBelow` waits for this many rows, so that it does not sort the same ones over and over. */
  private worthSorting = BATCH_ROWS;
  private runs: Run[] = [];

  constructor(
    { by, keep = [] }: Order<C>,
    private readonly tmpFolder: string,
    private readonly budgetBytes: number = BUDGET_BYTES,
  ) {
    this.names = [
      ...new Set([...by.map((key) => (typeof key === 'string' ? key : key.descending)), ...keep]),
    ];
    this.signs = Int8Array.from(by, (key) => (typeof key === 'string' ? 1 : -1));
    this.rows = Cells.create(this.names.length, FIRST_ROWS);
    this.columns = this.named(this.rows);
  }

  add(batch: Unsorted<C>): void {
    const { names } = this;
    for (let from = 0; from < batch.length; ) {
      if (this.rows.length === this.rows.capacity) this.makeRoom();
      const { rows } = this;
      const to = Math.min(batch.length, from + rows.capacity - rows.length);
      for (let index = 0; index < names.length; index++) {
        const column: Float64Array | undefined = batch[names[index]];
        const at = index * rows.capacity + rows.length;
        if (column) rows.values.set(column.subarray(from, to), at);
        else rows.values.fill(Number.NaN, at, at + to - from);
      }
      rows.length += to - from;
      from = to;
    }
  }

  /** Returns the new row's index in `columns`. The caller fills in every one of its cells. */
  addRow(): number {
    if (this.rows.length === this.rows.capacity) this.makeRoom();
    return this.rows.length++;
  }

  /**
   * Yields the rows whose first key, which must ascend, is below `limit`, or keeps them for later if that is cheaper.
   * No later row may lie below `limit`. Rows that leave this way never wait on disk.
   */
  *sortedBelow(limit: number): Generator<Columns<C>> {
    const { rows } = this;
    if (this.runs.length > 0 || rows.length < this.worthSorting) return;
    const order = sortRows(rows, this.signs);
    const count = countBelow(rows, order, limit);
    yield* this.inBatches((out) => this.inBlocks(out, order.subarray(0, count)));
    const rest = Cells.create(rows.width, rows.length - count).gather(rows, order.subarray(count));
    rows.length = 0;
    rows.append(rest, 0, rest.length);
    this.worthSorting = Math.max(BATCH_ROWS, 4 * rest.length);
  }

  /** Yields one reused batch, and leaves the sorter empty. */
  *sorted(): Generator<Columns<C>> {
    const { rows, runs, signs } = this;
    try {
      if (runs.length > 0 && rows.length > 0) runs.push(this.inBlocks());
      if (runs.length > 0) yield* this.inBatches((out) => mergeRuns(runs, signs, out));
      else if (rows.length > 0) yield* this.inBatches((out) => this.inBlocks(out));
    } finally {
      this.close();
    }
  }

  /** In place of `sorted`, for `addPacked` of another sorter with the same order. All cells must be whole or unknown. */
  packed(): PackedRun {
    return packRun(this.sorted(), this.names);
  }

  addPacked(run: PackedRun): void {
    if (run.length === 0) return;
    this.held.file ??= new BlockFile(this.tmpFolder);
    this.runs.push(storedRun(run, this.names.length, this.held.file));
  }

  /** Drops the rows. Only needed if `sorted` is not called. */
  close(): void {
    this.runs = [];
    this.out = undefined;
    this.rows.length = 0;
    if (this.held.bytes > 0) this.resize(FIRST_ROWS);
    release(this.held);
    abandoned.unregister(this);
  }

  /** `fill` refills the cells that it is given, at each step. */
  private *inBatches(fill: (out: Cells) => Iterable<Cells>): Generator<Columns<C>> {
    if (!this.out) {
      const { width, length } = this.rows;
      const cells = Cells.create(width, this.runs.length > 0 ? BATCH_ROWS : Math.min(BATCH_ROWS, length));
      this.out = { cells, batch: this.named(cells) };
    }
    const { cells, batch } = this.out;
    for (const { length } of fill(cells)) {
      batch.length = length;
      yield batch;
    }
  }

  private named(cells: Cells): Columns<C> {
    const columns: Record<string, unknown> = { length: 0 };
    for (const [index, name] of this.names.entries()) columns[name] = cells.column(index);
    return columns as Columns<C>;
  }

  private makeRoom(): void {
    const { capacity, width } = this.rows;
    // An odd capacity keeps the columns from competing for the same lines of the processor's cache.
    const share = Math.floor((this.budgetBytes - takenBytes) / 4 / 8 / width) | 1;
    const { held } = this;
    if (capacity >= SMALL_RUN_ROWS && held.bytes === 0 && !held.file) abandoned.register(this, held, this);
    if (capacity < SMALL_RUN_ROWS) this.resize(8 * capacity);
    else if (held.bytes === 0 && share > capacity) this.resize(share);
    else this.spill();
  }

  private resize(capacity: number): void {
    const old = this.rows;
    this.rows = Cells.create(old.width, capacity);
    this.rows.append(old, 0, old.length);
    this.columns = this.named(this.rows);
    takenBytes -= this.held.bytes;
    this.held.bytes = capacity > SMALL_RUN_ROWS ? this.rows.values.byteLength : 0;
    takenBytes += this.held.bytes;
  }

  private *inBlocks(
    block: Cells = Cells.create(this.rows.width, BLOCK_ROWS),
    order: Int32Array = sortRows(this.rows, this.signs),
  ): Generator<Cells> {
    for (let from = 0; from < order.length; from += block.capacity)
      yield block.gather(this.rows, order.subarray(from, from + block.capacity));
  }

  private spill(): void {
    this.held.file ??= new BlockFile(this.tmpFolder);
    const { file } = this.held;
    const { rows } = this;
    const { width } = rows;
    const blocks = Array.from(this.inBlocks(), ({ values, length }) => ({
      place: file.append(new Uint8Array(values.buffer)),
      length,
    }));
    rows.length = 0;
    function* read(): Run {
      for (const { place, length } of blocks) {
        const { buffer, byteOffset } = file.read(place);
        yield new Cells(new Float64Array(buffer, byteOffset, width * BLOCK_ROWS), width, length);
      }
    }
    this.runs.push(read());
  }
}

/** The rows of `batches`, through a `Sorter`. */
export function* sortBatches<const C extends string>(
  batches: Iterable<Unsorted<NoInfer<C>>>,
  order: Order<C>,
  tmpFolder: string,
): Generator<Columns<C>> {
  const sorter = new Sorter(order, tmpFolder);
  try {
    for (const batch of batches) sorter.add(batch);
    yield* sorter.sorted();
  } finally {
    sorter.close();
  }
}
