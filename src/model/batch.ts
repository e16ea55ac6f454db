/**
 * Records travel in batches of columns, so that no object is made per record.
 *
 * Every cell is a double, and NaN means unknown. Times are nanoseconds after `Process.originNs`,
 * which keeps them exact though the clock itself passes 2^53.
 */
export const TABLES = {
  /** API calls, marks (start = end) and ranges. */
  calls: [
    'start',
    'end',
    /** Index into `Process.names`: the function's name, or a marker's message. */
    'name',
    'thread',
    'correlation',
    /** The innermost call or range that was open on the thread at entry, else 0. */
    'ancestor',
    /** Index into `Process.operations`. */
    'operation',
    'stream',
    /** The low 32 bits of the return value, signed. A wider value is whole among the arguments. */
    'result',
    /** Where the arguments lie in `Batch.bytes`; see `arguments.ts`. A size of 0 means not kept. */
    'argumentsAt',
    'argumentsSize',
  ],
} as const;

export type Table = keyof typeof TABLES;
export type Column<T extends Table> = (typeof TABLES)[T][number];

/** Only rows below `length` count. A reader reuses its batch, so copy what must outlive a step. */
export type Batch<T extends Table> = Readonly<Record<Column<T>, Float64Array>> & {
  length: number;
  bytes: Buffer;
};

export const BATCH_ROWS = 2048;

export function createBatch<T extends Table>(table: T, rows: number = BATCH_ROWS): Batch<T> {
  const columns = TABLES[table].map((column) => [column, new Float64Array(rows)]);
  return Object.fromEntries([...columns, ['length', 0], ['bytes', Buffer.alloc(0)]]);
}
