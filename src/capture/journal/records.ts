// The one walker of raw records. The program can overwrite its rings, so nothing in them is trusted until
// `nextSound` has passed it.
import { Fact } from './facts/facts';
import type { OperationTable } from './facts/operation-table';
import {
  CallCell,
  cellsIn,
  cellsOf,
  detailOf,
  LaunchedCell,
  MAX_PID,
  RecordType,
  stackCellsOf,
  typeOf,
  WorkCell,
} from './layout';

/** By type, the cell that names a thread. A call has none: its thread is that of its ring. */
const THREAD_CELLS = new Uint8Array(16);
for (const type of [RecordType.Marker, RecordType.RangeStarted]) THREAD_CELLS[type] = CallCell.Place;
for (const type of [RecordType.Dispatch, RecordType.Copy, RecordType.Memory])
  THREAD_CELLS[type] = WorkCell.Thread;
THREAD_CELLS[RecordType.Launched] = LaunchedCell.Thread;

/** Steps through the records in one thread's cells. It starts before the first. */
export class RecordWalker {
  type: RecordType = RecordType.Padding;
  /** The operation, or which fact. */
  detail = 0;
  /** In cells. */
  size = 0;
  /** The record as a fact, if `nextSound` found one. */
  fact?: Fact;

  constructor(
    readonly cells: Uint32Array,
    public at = 0,
  ) {}

  static of(records: Buffer): RecordWalker {
    return new RecordWalker(cellsIn(records));
  }

  /** Returns false at the end, or at a record that does not fit. `at` is then where the whole ones end. */
  next(): boolean {
    const { cells } = this;
    const at = this.at + this.size;
    const header = at < cells.length ? cells[at] : 0;
    const size = cellsOf(header);
    this.at = at;
    this.size = at + size <= cells.length ? size : 0;
    this.type = typeOf(header);
    this.detail = detailOf(header);
    return this.size > 0;
  }

  /** The same, but it also stops at a record whose content makes no sense. */
  nextSound(operations: OperationTable): boolean {
    if (this.next() && !this.isSound(operations)) this.size = 0;
    return this.size > 0;
  }

  /**
   * Goes from a plain call to the last of those after it whose headers have passed before, and counts them. Returns
   * their domains. It keeps its place in local variables, which is three times as fast as `nextSound`.
   */
  countLikeCalls({ callHeaders: headers, domains }: OperationTable, counts: Float64Array): number {
    const { cells } = this;
    let { at, size } = this;
    let found = 0;
    headers[this.detail] = cells[at];
    while (at + size < cells.length) {
      const header = cells[at + size];
      const operation = detailOf(header);
      if (header === 0 || header !== headers[operation] || at + size + cellsOf(header) > cells.length) break;
      at += size;
      size = cellsOf(header);
      counts[operation]++;
      found |= domains[operation];
    }
    this.at = at;
    this.size = size;
    return found;
  }

  get bytes(): Buffer {
    return Buffer.from(this.cells.buffer, this.cells.byteOffset + 4 * this.at, 4 * this.size);
  }

  private isSound(operations: OperationTable): boolean {
    const { cells, at, type, size } = this;
    // Padding reaches to the end of the ring, where a block ends too.
    if (type === RecordType.Padding) return at + size === cells.length;
    if (type === RecordType.Fact) {
      this.fact = Fact.parse(this.bytes);
      return this.fact !== undefined;
    }
    const thread = THREAD_CELLS[type];
    const stackCells = stackCellsOf(cells[at]);
    // Only a call can end with a stack.
    if (stackCells > 0 && thread > 0) return false;
    return (
      operations.fits(type, this.detail, size - stackCells) && (thread === 0 || cells[at + thread] <= MAX_PID)
    );
  }
}
