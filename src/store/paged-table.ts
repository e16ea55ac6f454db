import { ScratchFile } from '../base/files/scratch-file';

const PAGE_ROWS = 256;
/** Ids have gaps, so a page may hold only this many. */
const SPARSE_PAGE_ROWS = 8;
const MEMORY_BYTES = 8 << 20;
/** A reader may count a second series of ids from here. It starts in the middle slot, out of the way of the first. */
const HIGH_IDS = 2 ** 32;

/**
 * A row of numbers for each id, at first all 0. Ids that are used together lie close together, so only some
 * pages are in memory and the rest wait in a file.
 */
export class PagedTable {
  readonly cells: Float64Array;
  /** The bytes of `cells` as each page was loaded. A page that was only read need not be written. */
  private unchanged?: Buffer;
  /** The page in each slot. */
  private readonly loaded: Float64Array;
  /** For each page in the file, where it is. */
  private readonly stored = new Map<number, number>();
  private readonly file: ScratchFile;

  /** `rows` is how many ids there are, if that is known. A small table is quicker to make. */
  constructor(
    private readonly width: number,
    tmpFolder: string,
    rows: number = Number.POSITIVE_INFINITY,
  ) {
    const mostPages = Math.min(MEMORY_BYTES / 8 / PAGE_ROWS / width, 2 + rows / SPARSE_PAGE_ROWS);
    const slots = 2 ** Math.floor(Math.log2(mostPages));
    this.cells = new Float64Array(slots * PAGE_ROWS * width);
    this.loaded = new Float64Array(slots).fill(-1);
    this.file = new ScratchFile(tmpFolder);
  }

  /** Where in `cells` the row of a whole number from 0 begins. It holds until the next call. */
  rowOf(id: number): number {
    const page = Math.floor(id / PAGE_ROWS);
    const slots = this.loaded.length;
    const slot = (id < HIGH_IDS ? page : page + (slots >> 1)) & (slots - 1);
    if (this.loaded[slot] !== page) this.swap(slot, page);
    return (slot * PAGE_ROWS + (id & (PAGE_ROWS - 1))) * this.width;
  }

  close(): void {
    this.file.close();
  }

  private swap(slot: number, page: number): void {
    const { stored, file, width } = this;
    const cells = this.cells.subarray(slot * PAGE_ROWS * width, (slot + 1) * PAGE_ROWS * width);
    const leaving = this.loaded[slot];
    this.loaded[slot] = page;
    if (leaving < 0) return;
    const bytes = new Uint8Array(cells.buffer, cells.byteOffset, cells.byteLength);
    this.unchanged ??= Buffer.alloc(this.cells.byteLength);
    const unchanged = this.unchanged.subarray(cells.byteOffset, cells.byteOffset + cells.byteLength);
    if (!unchanged.equals(bytes)) stored.set(leaving, file.write(cells, stored.get(leaving)));
    const offset = stored.get(page);
    if (offset === undefined) cells.fill(0);
    else file.read(cells, offset);
    unchanged.set(bytes);
  }
}
