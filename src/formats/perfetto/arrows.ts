import { PagedTable } from '../../store/paged-table';

/** The tags of `flow_ids` and `terminating_flow_ids`. */
const TAIL = 0x02f9;
const HEAD = 0x0381;
export const ARROW_BYTES = 10;

/**
 * The arrows from calls to their GPU work. Slices that share a flow id are drawn as a chain, so each
 * arrow has an id of its own: its cause's correlation id, and its number among that cause's arrows.
 *
 * All are counted first, then the tails are laid, then the heads.
 */
export class Arrows {
  private readonly counts: PagedTable;
  private lastCause = 0;

  /** `salt` sets one process's ids apart from another's. */
  constructor(
    private readonly salt: number,
    tmpFolder: string,
  ) {
    this.counts = new PagedTable(1, tmpFolder);
  }

  add(cause: number): void {
    if (!(cause > 0)) return;
    if (cause > this.lastCause) this.lastCause = cause;
    this.counts.cells[this.counts.rowOf(cause)]++;
  }

  countFrom(cause: number): number {
    return cause > 0 && cause <= this.lastCause ? this.counts.cells[this.counts.rowOf(cause)] : 0;
  }

  putTails(view: DataView, at: number, cause: number, count: number): number {
    for (let index = 0; index < count; index++) this.put(view, at + index * ARROW_BYTES, TAIL, cause, index);
    return at + count * ARROW_BYTES;
  }

  putHead(view: DataView, at: number, cause: number): number {
    if (!(cause > 0)) return at;
    this.put(view, at, HEAD, cause, --this.counts.cells[this.counts.rowOf(cause)]);
    return at + ARROW_BYTES;
  }

  close(): void {
    this.counts.close();
  }

  private put(view: DataView, at: number, tag: number, cause: number, index: number): void {
    view.setUint16(at, tag, true);
    view.setUint32(at + 2, cause, true);
    view.setUint32(at + 6, (this.salt << 4) + index + (Math.floor(cause / 2 ** 32) << 26), true);
  }
}
