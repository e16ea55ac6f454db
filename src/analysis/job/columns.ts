// A table in memory that grows by rows, and ends as plain typed arrays.

export type Columns<C extends string> = { readonly length: number } & Readonly<Record<C, Float64Array>>;

export class GrowingColumns<C extends string> {
  length = 0;
  /** Replaced as the table grows, so take it after `addRow`. */
  columns: Record<C, Float64Array>;
  private capacity = 0;

  constructor(private readonly names: readonly C[]) {
    this.columns = this.mapped(() => new Float64Array(0));
  }

  addRow(): number {
    if (this.length === this.capacity) {
      this.capacity = Math.max(64, 2 * this.capacity);
      this.columns = this.mapped((name) => {
        const larger = new Float64Array(this.capacity);
        larger.set(this.columns[name]);
        return larger;
      });
    }
    return this.length++;
  }

  /** The rows by ascending `key`. Equal ones keep their order. */
  sortedBy(key: C): Columns<C> {
    const { length, columns } = this;
    const keys = columns[key];
    let isSorted = true;
    for (let row = 1; row < length && isSorted; row++) isSorted = keys[row - 1] <= keys[row];
    if (isSorted) return { length, ...this.mapped((name) => columns[name].slice(0, length)) };
    const order = new Uint32Array(length).map((_, row) => row).sort((a, b) => keys[a] - keys[b] || a - b);
    const sorted = this.mapped((name) => {
      const [from, to] = [columns[name], new Float64Array(length)];
      for (let row = 0; row < length; row++) to[row] = from[order[row]];
      return to;
    });
    return { length, ...sorted };
  }

  private mapped(make: (name: C) => Float64Array): Record<C, Float64Array> {
    return Object.fromEntries(this.names.map((name) => [name, make(name)])) as Record<C, Float64Array>;
  }
}
