import { BATCH_ROWS, type Batch, createBatch, TABLES, type Table } from '../../model/batch';
import type { BlockFile } from '../../store/blocks';
import { type RowBlock, readTable, TableWriter } from '../../store/tables';
import type { Operations } from './operations';

/** A batch starts small, since one CSV file may hold thousands of processes. */
const FIRST_ROWS = 8;

/** The records of one domain while they are read: full blocks in the store, and a batch that is being filled. */
export class DomainRows<T extends Table> {
  blocks: RowBlock[] = [];
  count = 0;
  /** Row `length` is the next record's. It is there, and all its cells are unknown. */
  batch: Batch<T>;
  private argumentBytes = 0;

  constructor(
    readonly table: T,
    private readonly file: BlockFile,
    private readonly operations: Operations,
  ) {
    this.batch = createBatch(table, FIRST_ROWS);
    this.clear();
  }

  /** Gives the next record, a call, its arguments. */
  setArguments(values: Uint8Array | undefined): void {
    const batch = this.batch as Batch<'calls'>;
    batch.argumentsAt[batch.length] = this.argumentBytes;
    batch.argumentsSize[batch.length] = values ? values.length : 0;
    if (!values) return;
    const end = this.argumentBytes + values.length;
    if (end > batch.bytes.length) batch.bytes = Buffer.concat([batch.bytes], 2 * end);
    batch.bytes.set(values, this.argumentBytes);
    this.argumentBytes = end;
  }

  /** Keeps the next record. */
  advance(): void {
    const { batch } = this;
    this.count++;
    if (++batch.length < batch.start.length) return;
    if (batch.length === BATCH_ROWS) this.flush();
    else this.grow();
  }

  /** Makes the cells of the next record unknown again. */
  discard(): void {
    for (const column of this.columnsOf(this.batch)) column[this.batch.length] = Number.NaN;
  }

  /** The rows that were flushed. */
  read(): Iterable<Batch<T>> {
    const { table, file, blocks } = this;
    return readTable({ table, file, blocks, operations: this.operations.list });
  }

  flush(): void {
    this.blocks.push(...this.write([this.batch]));
    this.clear();
  }

  write(batches: Iterable<Batch<T>>): RowBlock[] {
    const writer = new TableWriter(this.table, this.file, this.operations.list);
    for (const batch of batches) writer.add(batch);
    writer.flush();
    return writer.blocks;
  }

  private clear(): void {
    for (const column of this.columnsOf(this.batch)) column.fill(Number.NaN);
    this.batch.length = this.argumentBytes = 0;
  }

  private grow(): void {
    const { length, bytes } = this.batch;
    const full = this.columnsOf(this.batch);
    this.batch = Object.assign(createBatch(this.table, Math.min(8 * length, BATCH_ROWS)), { length, bytes });
    for (const [index, column] of this.columnsOf(this.batch).entries())
      column.fill(Number.NaN).set(full[index]);
  }

  private columnsOf(batch: Batch<T>): Float64Array[] {
    return TABLES[this.table].map(
      (name) => (batch as Batch<Table> & Record<typeof name, Float64Array>)[name],
    );
  }
}
