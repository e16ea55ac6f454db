import type { CaptureFile } from './capture-file';
import { cellsIn } from './layout';

/** Checked records of one thread: the cells of the read buffer from `from` to the end of `cells`. */
export interface Extent {
  readonly cells: Uint32Array;
  readonly from: number;
  readonly thread: number;
  /** No kernel or copy in this or a later extent ends before this, on the GPU's clock. */
  readonly workEndsFrom: number;
}

const Field = { Offset: 0, Bytes: 1, Thread: 2, Domains: 3, WorkEndsFrom: 4 } as const;
const FIELDS = 5;
/** Extents that lie within this many bytes of one another are read together. */
const WINDOW_BYTES = 256 << 10;
/** Reading past more than this costs more than another system call. */
const MAX_GAP_BYTES = 16 << 10;

/** Where a process's checked records lie in the file. A slow run has millions of places, so none is an object. */
export class Extents {
  /** What a buffer for `read` has to hold. */
  bufferBytes = WINDOW_BYTES;
  private table = new Float64Array(16 * FIELDS);
  private used = 0;

  /** In the order in which they were written. `domains` are the records' `domainBits`. */
  add(offset: number, bytes: number, thread: number, domains: number, firstWorkEnd: number): void {
    if (this.used === this.table.length) {
      const table = new Float64Array(2 * this.used);
      table.set(this.table);
      this.table = table;
    }
    this.table.set([offset, bytes, thread, domains, firstWorkEnd], this.used);
    this.used += FIELDS;
    this.bufferBytes = Math.max(this.bufferBytes, bytes);
  }

  /** The bytes of the extents that begin before `offset`. */
  bytesBefore(offset: number): number {
    let bytes = 0;
    for (let at = 0; at < this.used && this.table[at + Field.Offset] < offset; at += FIELDS)
      bytes += this.table[at + Field.Bytes];
    return bytes;
  }

  has(domains: number): boolean {
    for (let at = Field.Domains; at < this.used; at += FIELDS) if (this.table[at] & domains) return true;
    return false;
  }

  /** Moves the extents that begin before `offset` to the result. */
  takeBefore(offset: number): Extents {
    const taken = new Extents();
    while (taken.used < this.used && this.table[taken.used + Field.Offset] < offset) taken.used += FIELDS;
    taken.table = this.table.slice(0, taken.used);
    taken.bufferBytes = this.bufferBytes;
    this.table.copyWithin(0, taken.used, this.used);
    this.used -= taken.used;
    return taken;
  }

  /** Reads those with any of the `wanted` domains into `buffer`. Each is valid until the next. */
  *read(file: CaptureFile, buffer: Buffer, wanted: number): Generator<Extent> {
    const { table, used } = this;
    for (let at = used - 2 * FIELDS + Field.WorkEndsFrom; at >= 0; at -= FIELDS) {
      table[at] = Math.min(table[at], table[at + FIELDS]);
    }
    const all = cellsIn(buffer);
    let [start, end] = [0, 0];
    for (let at = 0; at < used; at += FIELDS) {
      if (!(table[at + Field.Domains] & wanted)) continue;
      const offset = table[at + Field.Offset];
      if (offset >= end || offset < start) {
        [start, end] = [offset, this.endOfWindow(at, wanted)];
        file.readInto(buffer.subarray(0, end - start), start);
      }
      const from = (offset - start) >> 2;
      yield {
        cells: all.subarray(0, from + (table[at + Field.Bytes] >> 2)),
        from,
        thread: table[at + Field.Thread] | 0,
        workEndsFrom: table[at + Field.WorkEndsFrom],
      };
    }
  }

  private endOfWindow(first: number, wanted: number): number {
    const { table, used } = this;
    const start = table[first + Field.Offset];
    let end = start + table[first + Field.Bytes];
    for (
      let at = first + FIELDS;
      at < used && table[at + Field.Offset] - end <= MAX_GAP_BYTES;
      at += FIELDS
    ) {
      const next = table[at + Field.Offset] + table[at + Field.Bytes];
      if (next - start > WINDOW_BYTES || next <= end) break;
      if (table[at + Field.Domains] & wanted) end = next;
    }
    return end;
  }
}
