import { BATCH_ROWS } from '../model/batch';
import { KEYS, Rows } from './rows';
import { RowSorter } from './sort-rows';
import { Spill } from './spill';

/** What is sorted in memory at once. Pages that few rows never touch cost nothing. */
const RUN_BYTES = 24 << 20;

type Key = (typeof KEYS)[number];

export type Columns<C extends string> = Readonly<Record<C | Key, Float64Array>> & { length: number };

/**
 * The rows of `batches` by start; of two that start together, the longer comes first, so whatever
 * encloses a row precedes it. Only `columns` are kept, with start, end and correlation. The batches may
 * be of several tables: a column that one lacks is NaN. What does not fit in memory goes to `tmpFolder`.
 */
export function* inStartOrder<C extends string>(
  batches: Iterable<Columns<never> & Partial<Record<NoInfer<C>, Float64Array>>>,
  columns: readonly C[],
  tmpFolder: string,
  runBytes: number = RUN_BYTES,
): Generator<Columns<C>> {
  const names = [...new Set<C | Key>([...KEYS, ...columns])];
  const run = new Rows(names.length, Math.ceil(runBytes / 8 / names.length));
  const sorter = new RowSorter(run);
  const out = new Rows(names.length, BATCH_ROWS);
  const view = Object.fromEntries([...names.map((name, index) => [name, out.columns[index]]), ['length', 0]]);
  let spill: Spill | undefined;
  try {
    for (const batch of batches) {
      const source = names.map((name) => batch[name]);
      for (let from = 0; from < batch.length; ) {
        if (run.length === run.capacity) {
          spill ??= new Spill(tmpFolder, names.length);
          spill.addRun(run, sorter.sort());
          run.length = 0;
        }
        const to = Math.min(batch.length, from + run.capacity - run.length);
        run.append(source, from, to);
        from = to;
      }
    }
    const order = sorter.sort();
    spill?.addRun(run, order);
    for (const _ of spill?.merge(out) ?? gatherAll(run, order, out)) {
      view.length = out.length;
      yield view;
    }
  } finally {
    spill?.close();
  }
}

function* gatherAll(run: Rows, order: Uint32Array, out: Rows): Generator<void> {
  for (let from = 0; from < run.length; from += out.capacity) yield out.gather(run, order, from);
}
