// Sorts rows of numbers, however many. What does not fit in memory waits in blocks, as sorted runs that are merged.
import { BATCH_ROWS } from '../model/batch';
import { BlockFile } from './blocks';
import { Cells, mergeRuns, type Run, sortRows } from './sorted-runs';

/** For the rows of all the sorters of a thread. Each takes at most a quarter of what the others have left. */
const BUDGET_BYTES = 32 << 20;
let takenBytes = 0;
/** Outside the budget. Small, since a job may have thousands of processes with a few rows each. */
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

export class Sorter<const C extends string> {
  /** Where to put the cells of a row from `addRow`. It may be another object after each `addRow`. */
  columns: Columns<C>;
  private readonly names: C[];
  private readonly signs: Int8Array;
  private rows: Cells;
  private taken = 0;
  private file?: BlockFile;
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

  /** Yields one reused batch, and leaves the sorter empty. */
  *sorted(): Generator<Columns<C>> {
    const { rows, runs, signs } = this;
    if (rows.length === 0) return;
    try {
      const out = Cells.create(rows.width, runs.length > 0 ? BATCH_ROWS : Math.min(BATCH_ROWS, rows.length));
      const batch = this.named(out);
      const steps = runs.length > 0 ? mergeRuns([...runs, this.inBlocks()], signs, out) : this.inBlocks(out);
      for (const { length } of steps) {
        batch.length = length;
        yield batch;
      }
    } finally {
      this.close();
    }
  }

  /** Drops the rows. Only needed if `sorted` is not called. */
  close(): void {
    this.file?.close();
    this.file = undefined;
    this.runs = [];
    this.rows.length = 0;
    if (this.taken > 0) this.resize(FIRST_ROWS);
  }

  private named({ values, capacity }: Cells): Columns<C> {
    const columns: Record<string, unknown> = { length: 0 };
    for (const [index, name] of this.names.entries())
      columns[name] = values.subarray(index * capacity, (index + 1) * capacity);
    return columns as Columns<C>;
  }

  private makeRoom(): void {
    const { capacity, width } = this.rows;
    // An odd capacity keeps the columns from competing for the same lines of the processor's cache.
    const share = Math.floor((this.budgetBytes - takenBytes) / 4 / 8 / width) | 1;
    if (capacity < SMALL_RUN_ROWS) this.resize(8 * capacity);
    else if (this.taken === 0 && share > capacity) this.resize(share);
    else this.spill();
  }

  private resize(capacity: number): void {
    const old = this.rows;
    this.rows = Cells.create(old.width, capacity);
    this.rows.append(old, 0, old.length);
    this.columns = this.named(this.rows);
    takenBytes -= this.taken;
    this.taken = capacity > SMALL_RUN_ROWS ? this.rows.values.byteLength : 0;
    takenBytes += this.taken;
  }

  private *inBlocks(block: Cells = Cells.create(this.rows.width, BLOCK_ROWS)): Generator<Cells> {
    const { rows } = this;
    const order = sortRows(rows, this.signs);
    for (let from = 0; from < rows.length; from += block.capacity) yield block.gather(rows, order, from);
  }

  private spill(): void {
    this.file ??= new BlockFile(this.tmpFolder);
    const { file, rows } = this;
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
