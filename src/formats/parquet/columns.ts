// What a table's columns are: a type, and a number for each row. NaN is null.
import { Memo } from '../../base/memo';
import { BATCH_ROWS } from '../../model/batch';

/** At most `BATCH_ROWS` rows, in columns. */
export interface Rows {
  readonly length: number;
}

/** One number for all rows of the table, or a function that gives a batch's numbers. */
export type Cells<B> = number | ((batch: B) => Float64Array);

export type ColumnType =
  /** Each value is `base` plus its cell, which keeps times exact beyond 2^53. */
  | { readonly type: 'integer'; readonly base: bigint }
  | { readonly type: 'boolean' }
  /** Each cell stands for a text. An empty one is null. */
  | { readonly type: 'text'; readonly textOf: (cell: number) => string | undefined };

export type Column<B> = ColumnType & { readonly cells: Cells<B> };

/** By name. */
export type Columns<B> = Readonly<Record<string, Column<B>>>;

export const NULL: number = Number.NaN;

export const integer = <B>(cells: Cells<B>, base = 0n): Column<B> => ({ type: 'integer', cells, base });

export const boolean = <B>(cells: Cells<B>): Column<B> => ({ type: 'boolean', cells });

export const text = <B>(cells: Cells<B>, textOf: (cell: number) => string | undefined): Column<B> => ({
  type: 'text',
  cells,
  textOf,
});

export const fixedText = <B>(value: string | undefined): Column<B> => text(0, () => value);

/** A batch's cells are copied before the next column's are made, so all can use one array. */
const scratch = new Float64Array(BATCH_ROWS);

/** For a column that is worked out. `fill` has the loop, so that V8 compiles one for each column. */
export function computed<B>(fill: (batch: B, cells: Float64Array) => void): (batch: B) => Float64Array {
  return (batch) => {
    fill(batch, scratch);
    return scratch;
  };
}

/** A column that maps each row's id to a number. `numberOf` is called once for each id. */
export function lookedUp<B extends Rows>(
  idsOf: (batch: B) => Float64Array,
  numberOf: (id: number) => number | null | undefined,
): Cells<B> {
  const numbers = new Memo((id) => numberOf(id) ?? NULL);
  return computed((batch, cells) => {
    const ids = idsOf(batch);
    for (let row = 0; row < batch.length; row++) cells[row] = numbers.get(ids[row]);
  });
}

/** For ids that count from 1, where 0 means none. */
export function unlessZero<B extends Rows>(idsOf: (batch: B) => Float64Array): Cells<B> {
  return computed((batch, cells) => {
    const ids = idsOf(batch);
    for (let row = 0; row < batch.length; row++) cells[row] = ids[row] || NULL;
  });
}
