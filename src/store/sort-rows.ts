import { precedes, type Rows } from './rows';

const INSERTION_ROWS = 16;

/** Sorts row numbers. Records come nearly in order, and for those this merge sort takes linear time. */
export class RowSorter {
  private readonly order: Uint32Array;
  private readonly spare: Uint32Array;

  constructor(private readonly rows: Rows) {
    this.order = new Uint32Array(rows.capacity);
    this.spare = new Uint32Array(rows.capacity);
  }

  sort(): Uint32Array {
    const { length } = this.rows;
    for (let from = 0; from < length; from += INSERTION_ROWS)
      this.insert(from, Math.min(from + INSERTION_ROWS, length));
    for (let width = INSERTION_ROWS; width < length; width *= 2) {
      for (let from = 0; from + width < length; from += 2 * width) {
        this.merge(from, from + width, Math.min(from + 2 * width, length));
      }
    }
    return this.order;
  }

  private insert(from: number, to: number): void {
    const { rows, order } = this;
    for (let row = from; row < to; row++) {
      let at = row;
      for (; at > from && precedes(rows, row, rows, order[at - 1]); at--) order[at] = order[at - 1];
      order[at] = row;
    }
  }

  /** Works from the back, and moves only the rows that are out of place. */
  private merge(from: number, middle: number, to: number): void {
    const { rows, order, spare } = this;
    let moving = 0;
    for (
      ;
      middle + moving < to && precedes(rows, order[middle + moving], rows, order[middle - 1]);
      moving++
    ) {
      spare[moving] = order[middle + moving];
    }
    for (let left = middle - 1; moving > 0; ) {
      if (left >= from && precedes(rows, spare[moving - 1], rows, order[left]))
        order[left + moving] = order[left--];
      else order[left + moving] = spare[--moving];
    }
  }
}
