import { ScratchFile } from '../base/files/scratch-file';
import { precedes, Rows } from './rows';

/** Merging holds one such block of every run. */
const BLOCK_ROWS = 512;

/** Where one sorted run is being read. */
interface Cursor {
  readonly block: Rows;
  row: number;
  /** Of the next block in the file. */
  offset: number;
  unread: number;
}

/** Sorted runs in a nameless file, and their merge. */
export class Spill {
  private readonly file: ScratchFile;
  private readonly runs: Cursor[] = [];

  constructor(
    folder: string,
    private readonly width: number,
  ) {
    this.file = new ScratchFile(folder);
  }

  close(): void {
    this.file.close();
  }

  addRun(rows: Rows, order: Uint32Array): void {
    const block = new Rows(this.width, BLOCK_ROWS);
    this.runs.push({ block, row: 0, offset: this.file.size, unread: rows.length });
    for (let from = 0; from < rows.length; from += BLOCK_ROWS) {
      block.gather(rows, order, from);
      this.file.write(block.cells);
    }
  }

  /** Refills `out` with the next rows in order, and yields each time that it is full or the last. */
  *merge(out: Rows): Generator<void> {
    // Kept sorted, latest first. Runs seldom overlap, so the last one mostly stays the last.
    const waiting: Cursor[] = [];
    for (const run of this.runs) this.requeue(waiting, this.load(run));
    out.length = 0;
    for (let first = waiting.pop(); first; first = waiting.pop()) {
      const { block, row } = first;
      const rival = waiting.at(-1);
      const limit = Math.min(block.length, row + out.capacity - out.length);
      let to = row + 1;
      while (to < limit && !(rival && precedes(rival.block, rival.row, block, to))) to++;
      out.append(block.columns, row, to);
      first.row = to;
      if (to < block.length) this.requeue(waiting, first);
      else if (first.unread > 0) this.requeue(waiting, this.load(first));
      if (out.length < out.capacity && waiting.length > 0) continue;
      yield;
      out.length = 0;
    }
  }

  private requeue(waiting: Cursor[], run: Cursor): void {
    let at = waiting.length;
    for (; at > 0 && precedes(waiting[at - 1].block, waiting[at - 1].row, run.block, run.row); at--) {
      waiting[at] = waiting[at - 1];
    }
    waiting[at] = run;
  }

  private load(run: Cursor): Cursor {
    const { cells } = run.block;
    this.file.read(cells, run.offset);
    run.offset += cells.byteLength;
    run.block.length = Math.min(BLOCK_ROWS, run.unread);
    run.unread -= run.block.length;
    run.row = 0;
    return run;
  }
}
