import type { ScratchFile } from '../base/files/scratch-file';
import { BATCH_ROWS, type Batch, type Column, createBatch, TABLES, type Table } from '../model/batch';

/** The cells that a record has. The others are unknown. */
export type Cells<T extends Table> = Partial<Record<Column<T>, number>>;

interface Chunk {
  readonly offset: number;
  readonly rows: number;
  readonly argumentBytes: number;
}

/** The rows of one domain, in a scratch file: for each batch its columns, and then its arguments. */
export class TableSpool<T extends Table> {
  count = 0;
  private readonly columns: readonly Column<T>[];
  private readonly chunks: Chunk[] = [];
  private waiting: Cells<T>[] = [];
  private arguments: Uint8Array[] = [];
  private argumentBytes = 0;

  constructor(
    readonly table: T,
    private readonly file: ScratchFile,
  ) {
    this.columns = TABLES[table];
  }

  add(cells: Cells<T>): void {
    this.count++;
    if (this.waiting.push(cells) === BATCH_ROWS) this.flush();
  }

  /** For the row that is added next. Returns its `argumentsAt`. */
  addArguments(bytes: Uint8Array): number {
    this.arguments.push(bytes);
    this.argumentBytes += bytes.length;
    return this.argumentBytes - bytes.length;
  }

  flush(): void {
    const { waiting, columns, argumentBytes } = this;
    const rows = waiting.length;
    if (rows === 0) return;
    const cells = new Float64Array(columns.length * rows);
    for (const [index, column] of columns.entries()) {
      for (let row = 0; row < rows; row++) cells[index * rows + row] = waiting[row][column] ?? Number.NaN;
    }
    this.chunks.push({ offset: this.file.write(cells), rows, argumentBytes });
    this.file.write(Buffer.concat(this.arguments));
    [this.waiting, this.arguments, this.argumentBytes] = [[], [], 0];
  }

  /** With `keepChanges`, what the caller did to a batch is written back. */
  *read(keepChanges = false): Generator<Batch<T>> {
    const { columns, file, chunks } = this;
    const batch = createBatch(this.table, chunks[0]?.rows ?? 0);
    const cells = new Float64Array(columns.length * batch.start.length);
    for (const { offset, rows, argumentBytes } of chunks) {
      const used = cells.subarray(0, columns.length * rows);
      file.read(used, offset);
      for (const [index, column] of columns.entries())
        batch[column].set(used.subarray(index * rows, (index + 1) * rows));
      if (batch.bytes.length < argumentBytes) batch.bytes = Buffer.alloc(2 * argumentBytes);
      file.read(batch.bytes.subarray(0, argumentBytes), offset + used.byteLength);
      batch.length = rows;
      yield batch;
      if (!keepChanges) continue;
      for (const [index, column] of columns.entries())
        used.set(batch[column].subarray(0, rows), index * rows);
      file.write(used, offset);
    }
  }
}
