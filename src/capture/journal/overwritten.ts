import { CallCell, LaunchedCell, RecordType, typeOf, WorkCell } from './layout';

/** Where a record says when it was written. native/addon/record_bytes.h must agree. */
const STAMP_CELLS: Partial<Record<RecordType, number>> = {
  [RecordType.Call]: CallCell.End,
  [RecordType.CallWithoutResult]: CallCell.End,
  [RecordType.Marker]: CallCell.End,
  [RecordType.RangeStarted]: CallCell.Start,
  [RecordType.Launched]: LaunchedCell.Enqueued,
  [RecordType.Dispatch]: WorkCell.SeenDone,
  [RecordType.Copy]: WorkCell.SeenDone,
  [RecordType.Memory]: WorkCell.End,
};

/**
 * Whether the record at `at` is no later than `stamp`. Threads are collected in turn, so one thread's records may
 * survive from a time whose other records are overwritten.
 */
export function isWrittenBy(stamp: Uint32Array, cells: Uint32Array, at: number): boolean {
  const cell = STAMP_CELLS[typeOf(cells[at])];
  if (cell === undefined) return false;
  const high = cells[at + cell + 1];
  return high === stamp[1] ? cells[at + cell] <= stamp[0] : high < stamp[1];
}
