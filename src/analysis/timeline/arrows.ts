// An arrow leads from its tail, a call or range, to its head, a kernel or copy. Its cause is the tail's correlation id.
import { PagedTable } from '../../store/paged-table';
import { Sorter } from '../../store/sorter';

/** How many arrows each cause has. They are counted first, so that a tail knows of its heads. */
export class Arrows {
  /** Only there if there are arrows, as a job may have thousands of processes. */
  private counts?: PagedTable;
  private lastCause = 0;

  /** `ids` is about how many correlation ids there are. */
  constructor(
    private readonly tmpFolder: string,
    private readonly ids?: number,
  ) {}

  /** A cause that is 0 or unknown has no arrow. */
  count(causes: Float64Array, length: number): void {
    for (let row = 0; row < length; row++) {
      const cause = causes[row];
      if (!(cause > 0)) continue;
      if (cause > this.lastCause) this.lastCause = cause;
      this.counts ??= new PagedTable(1, this.tmpFolder, this.ids);
      this.counts.cells[this.counts.rowOf(cause)]++;
    }
  }

  countFrom(cause: number): number {
    const { counts } = this;
    return counts && cause > 0 && cause <= this.lastCause ? counts.cells[counts.rowOf(cause)] : 0;
  }

  /** Numbers the heads of a counted cause, down to 0. All tails must have been drawn. */
  takeNumber(cause: number): number {
    const counts = this.counts as PagedTable;
    return --counts.cells[counts.rowOf(cause)] | 0;
  }

  close(): void {
    this.counts?.close();
  }
}

/** The tails or the heads of arrows. `place` is the format's number for where an end is drawn. */
export class ArrowEnds extends Sorter<'cause' | 'time' | 'place'> {
  constructor(tmpFolder: string) {
    super({ by: ['cause', 'time'], keep: ['place'] }, tmpFolder);
  }

  addEnd(cause: number, place: number, time: number): void {
    const row = this.addRow();
    const { columns } = this;
    columns.cause[row] = cause;
    columns.place[row] = place;
    columns.time[row] = time;
  }
}

/** For formats that write both ends of an arrow together: draws each head that has a tail, by cause and time. */
export function joinArrows(
  tails: ArrowEnds,
  heads: ArrowEnds,
  draw: (fromPlace: number, fromTime: number, toPlace: number, toTime: number) => void,
): void {
  const tailBatches = tails.sorted();
  let batch = tailBatches.next().value;
  let next = 0;
  const tail = { cause: Number.NaN, place: 0, time: Number.NaN };
  for (const { length, cause, place, time } of heads.sorted()) {
    for (let row = 0; row < length; row++) {
      while (batch && batch.cause[next] <= cause[row]) {
        tail.cause = batch.cause[next];
        tail.place = batch.place[next] | 0;
        tail.time = batch.time[next];
        if (++next < batch.length) continue;
        batch = tailBatches.next().value;
        next = 0;
      }
      if (tail.cause === cause[row]) draw(tail.place, tail.time, place[row] | 0, time[row]);
    }
  }
  tails.close();
}
