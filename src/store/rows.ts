/** The columns that decide the order: by start, then the longer first, then the one that began first. */
export const KEYS = ['start', 'end', 'correlation'] as const;

/** Rows in columns of equal capacity, the first of which are the `KEYS`. */
export class Rows {
  length = 0;
  /** All columns, one after the other. */
  readonly cells: Float64Array;
  readonly columns: Float64Array[];
  readonly start: Float64Array;
  readonly end: Float64Array;
  readonly correlation: Float64Array;

  constructor(
    width: number,
    readonly capacity: number,
  ) {
    this.cells = new Float64Array(width * capacity);
    this.columns = Array.from({ length: width }, (_, index) =>
      this.cells.subarray(index * capacity, (index + 1) * capacity),
    );
    [this.start, this.end, this.correlation] = this.columns;
  }

  /** Adds rows `from` up to `to` of `source`. A column that it lacks becomes unknown. */
  append(source: readonly (Float64Array | undefined)[], from: number, to: number): void {
    const { columns, length } = this;
    for (let index = 0; index < columns.length; index++) {
      const target = columns[index];
      const column = source[index];
      if (column === undefined) target.fill(Number.NaN, length, length + to - from);
      else if (to - from > 32) target.set(column.subarray(from, to), length);
      else for (let row = from; row < to; row++) target[length + row - from] = column[row];
    }
    this.length += to - from;
  }

  /** Becomes the rows of `source` that `order` lists from `from` on, as many as fit. */
  gather(source: Rows, order: Uint32Array, from: number): void {
    const count = Math.min(this.capacity, source.length - from);
    for (let index = 0; index < this.columns.length; index++) {
      const target = this.columns[index];
      const column = source.columns[index];
      for (let row = 0; row < count; row++) target[row] = column[order[from + row]];
    }
    this.length = count;
  }
}

/** Whether row `a` of `first` comes before row `b` of `second`. */
export function precedes(first: Rows, a: number, second: Rows, b: number): boolean {
  if (first.start[a] !== second.start[b]) return first.start[a] < second.start[b];
  if (first.end[a] !== second.end[b]) return first.end[a] > second.end[b];
  return first.correlation[a] < second.correlation[b];
}
