import { type AnyBatch, type Batch, type Column, createBatch, TABLES, type Table } from '../batch';
import type { Domain } from '../operation';
import type { Process } from '../trace';

/** Copies the rows that stay, so that the reader's own batch is left as it was. */
export function* keptRows<T extends Table>(
  table: T,
  batches: Iterable<Batch<T>>,
  stays: (batch: Batch<T>, row: number) => boolean,
): Generator<Batch<T>> {
  let kept = createBatch(table);
  for (const batch of batches) {
    if (kept.end.length < batch.length) kept = createBatch(table, batch.length);
    const rows: number[] = [];
    for (let row = 0; row < batch.length; row++) if (stays(batch, row)) rows.push(row);
    for (const column of TABLES[table] as readonly Column<T>[]) {
      const [from, to]: Float64Array[] = [batch[column], kept[column]];
      for (let i = 0; i < rows.length; i++) to[i] = from[rows[i]];
    }
    kept.length = rows.length;
    if (table === 'calls') kept.bytes = batch.bytes;
    if (kept.length > 0) yield kept;
  }
}

/** The counts and tallies of a view of `process` that has only the rows of `batches` in `domain`. */
export function recounted(
  process: Process,
  domain: Domain,
  batches: Iterable<AnyBatch>,
): Pick<Process, 'counts' | 'talliesOf'> {
  let count = 0;
  for (const { length } of batches) count += length;
  const counts = new Map(process.counts).set(domain, count);
  if (count === 0) counts.delete(domain);
  return { counts, talliesOf: (asked) => (asked === domain ? undefined : process.talliesOf?.(asked)) };
}
