// Reads the fields of raw records. native/protocol explains them, and protocol.ts has its numbers.
import { CallCell, ENDS_WITH_STACK, type RecordType, WorkCell } from './protocol';

export * from './protocol';

// Records are read as 32-bit cells, the first of which is the `RecordHeader`.
export const cellsOf = (header: number): number => (header & 0xffff) * 2;
export const typeOf = (header: number): RecordType => header >>> 28;
export const detailOf = (header: number): number => (header >>> 16) & 0x7ff;
/** How many cells at the end of a call's record hold its stack. */
export const stackCellsOf = (header: number): number => (header & ENDS_WITH_STACK ? 2 : 0);

export const TWO_32 = 2 ** 32;

/** Linux has no larger id of a process or thread. */
export const MAX_PID = 1 << 22;

/** A 64-bit field that should stay below 2^53. One that does not stops there, to remain a whole number. */
export const wideAt = (cells: Uint32Array, at: number): number =>
  Math.min(cells[at] + cells[at + 1] * TWO_32, Number.MAX_SAFE_INTEGER);

/** For ordering only: after 104 days of uptime it is rounded. */
export const gpuEndAt = (cells: Uint32Array, record: number): number =>
  cells[record + WorkCell.End] + cells[record + WorkCell.End + 1] * TWO_32;

export const correlationAt = (cells: Uint32Array, record: number): number =>
  cells[record + CallCell.Correlation] + (cells[record + CallCell.HighBits] & 0xffff) * TWO_32;

export const ancestorAt = (cells: Uint32Array, record: number): number =>
  cells[record + CallCell.Ancestor] + (cells[record + CallCell.HighBits] >>> 16) * TWO_32;

/** `bytes` must start at a multiple of 4. */
export const cellsIn = (bytes: Buffer): Uint32Array =>
  new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length >> 2);
