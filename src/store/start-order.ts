import { BATCH_ROWS } from '../model/batch';
import { KEYS, Rows } from './rows';
import { RowSorter } from './sort-rows';
import { Spill } from './spill';

/** What is sorted in memory at once. */
const RUN_BYTES = 24 << 20;
/** A small process gets by with this. V8 would collect garbage after every few whole runs that it allocates. */
const FIRST_ROWS = 1 << 12;

type Key = (typeof KEYS)[number];

export type Columns<C extends string> = Readonly<Record<C | Key, Float64Array>> & { length: number };
type Unsorted<C extends string> = Pick<Columns<never>, 'start' | 'length'> &
  Partial<Record<C | Key, Float64Array>>;

/**
 * Sorts rows by start; of two that start together, the longer comes first, so whatever encloses a row precedes
 * it. Only `columns` are kept, with start, end and correlation. The batches may be of several tables: a column
 * that one lacks is NaN. What does not fit in memory goes to `tmpFolder`.
 */
export class StartOrder<C extends string> {
  private readonly names: (C | Key)[];
  private readonly mostRows: number;
  private run: Rows;
  private sorter: RowSorter;
  private spill?: Spill;

  constructor(
    columns: readonly C[],
    private readonly tmpFolder: string,
    runBytes: number = RUN_BYTES,
  ) {
    this.names = [...new Set<C | Key>([...KEYS, ...columns])];
    this.mostRows = Math.ceil(runBytes / 8 / this.names.length);
    this.run = new Rows(this.names.length, Math.min(FIRST_ROWS, this.mostRows));
    this.sorter = new RowSorter(this.run);
  }

  add(batch: Unsorted<C>): void {
    const source = this.names.map((name) => batch[name]);
    for (let from = 0; from < batch.length; ) {
      if (this.run.length === this.run.capacity) this.makeRoom();
      const { run } = this;
      const to = Math.min(batch.length, from + run.capacity - run.length);
      run.append(source, from, to);
      from = to;
    }
  }

  /** Gives up the rows that were added. More can be added afterwards. */
  *sorted(): Generator<Columns<C>> {
    const { names, run, spill } = this;
    const out = new Rows(names.length, Math.min(BATCH_ROWS, spill ? BATCH_ROWS : run.length));
    const view = Object.fromEntries([
      ...names.map((name, index) => [name, out.columns[index]]),
      ['length', 0],
    ]);
    try {
      const order = this.sorter.sort();
      spill?.addRun(run, order);
      for (const _ of spill?.merge(out) ?? gatherAll(run, order, out)) {
        view.length = out.length;
        yield view;
      }
    } finally {
      this.clear();
    }
  }

  clear(): void {
    this.spill?.close();
    this.spill = undefined;
    this.run.length = 0;
  }

  private makeRoom(): void {
    const { names, run, mostRows } = this;
    if (run.capacity < mostRows) {
      this.run = new Rows(names.length, mostRows);
      this.run.append(run.columns, 0, run.length);
      this.sorter = new RowSorter(this.run);
    } else {
      this.spill ??= new Spill(this.tmpFolder, names.length);
      this.spill.addRun(run, this.sorter.sort());
      run.length = 0;
    }
  }
}

/** The rows of `batches`, through a `StartOrder`. */
export function* inStartOrder<C extends string>(
  batches: Iterable<Unsorted<NoInfer<C>>>,
  columns: readonly C[],
  tmpFolder: string,
  runBytes?: number,
): Generator<Columns<C>> {
  const order = new StartOrder(columns, tmpFolder, runBytes);
  try {
    for (const batch of batches) order.add(batch);
    yield* order.sorted();
  } finally {
    order.clear();
  }
}

function* gatherAll(run: Rows, order: Uint32Array, out: Rows): Generator<void> {
  for (let from = 0; from < run.length; from += out.capacity) yield out.gather(run, order, from);
}
