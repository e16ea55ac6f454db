import { type Batch, type Column, createBatch, TABLES, type Table } from '../batch';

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
