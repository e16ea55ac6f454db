import { closeSync, readSync, writeSync } from 'node:fs';
import { openScratchFile } from '../../io/draft';
import { blaming } from '../../io/output-error';

/** The tags of `flow_ids` and `terminating_flow_ids`. */
const TAIL = 0x02f9;
const HEAD = 0x0381;
export const ARROW_BYTES = 10;

const PAGE_CELLS = 1024;
const PAGE_BYTES = 4 * PAGE_CELLS;
const PAGES = 1024;

/**
 * The arrows from calls to their GPU work. Slices that share a flow id are drawn as a chain, so each
 * arrow has an id of its own: its cause's correlation id, and its number among that cause's arrows.
 *
 * All are counted first, then the tails are laid, then the heads. The counts are in pages, and those
 * that do not fit in memory wait in a file.
 */
export class Arrows {
  private readonly counts = new Uint32Array(PAGES * PAGE_CELLS);
  private readonly loaded = new Float64Array(PAGES).fill(-1);
  /** For each page in the file, where it is. */
  private readonly stored = new Map<number, number>();
  private lastCause = 0;
  private fd?: number;

  /** `salt` sets one process's ids apart from another's. */
  constructor(
    private readonly salt: number,
    private readonly tmpFolder: string,
  ) {}

  add(cause: number): void {
    if (!(cause > 0)) return;
    if (cause > this.lastCause) this.lastCause = cause;
    this.counts[this.cellOf(cause)]++;
  }

  countFrom(cause: number): number {
    return cause > 0 && cause <= this.lastCause ? this.counts[this.cellOf(cause)] : 0;
  }

  putTails(view: DataView, at: number, cause: number, count: number): number {
    for (let index = 0; index < count; index++) this.put(view, at + index * ARROW_BYTES, TAIL, cause, index);
    return at + count * ARROW_BYTES;
  }

  putHead(view: DataView, at: number, cause: number): number {
    if (!(cause > 0)) return at;
    this.put(view, at, HEAD, cause, --this.counts[this.cellOf(cause)]);
    return at + ARROW_BYTES;
  }

  close(): void {
    if (this.fd !== undefined) closeSync(this.fd);
  }

  private put(view: DataView, at: number, tag: number, cause: number, index: number): void {
    view.setUint16(at, tag, true);
    view.setUint32(at + 2, cause, true);
    view.setUint32(at + 6, (this.salt << 4) + index + (Math.floor(cause / 2 ** 32) << 26), true);
  }

  private cellOf(cause: number): number {
    const page = Math.floor(cause / PAGE_CELLS);
    const slot = page & (PAGES - 1);
    if (this.loaded[slot] !== page) this.swap(slot, page);
    return slot * PAGE_CELLS + (cause & (PAGE_CELLS - 1));
  }

  private swap(slot: number, page: number): void {
    const { stored, tmpFolder } = this;
    const cells = this.counts.subarray(slot * PAGE_CELLS, (slot + 1) * PAGE_CELLS);
    const leaving = this.loaded[slot];
    this.loaded[slot] = page;
    if (leaving < 0) return;
    blaming(`a temporary file in ${tmpFolder} (--tmp-dir moves it)`, () => {
      this.fd ??= openScratchFile(tmpFolder);
      const place = stored.get(leaving) ?? stored.size * PAGE_BYTES;
      stored.set(leaving, place);
      for (let done = 0; done < PAGE_BYTES; )
        done += writeSync(this.fd, cells, done, PAGE_BYTES - done, place + done);
      if (stored.has(page)) readSync(this.fd, cells, 0, PAGE_BYTES, stored.get(page) as number);
      else cells.fill(0);
    });
  }
}
