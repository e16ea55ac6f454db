import { BATCH_ROWS, type Batch } from '../../model/batch';
import type { DecodingContext } from './decoding';
import { ancestorAt, CallCell, cellsOf, correlationAt, detailOf, RecordType, typeOf } from './layout';

export function decodeCalls(
  { clock, names, operations, operationNames, agentOfNode }: DecodingContext,
  batch: Batch<'calls'>,
  cells: Uint32Array,
  from: number,
  wanted: number,
  thread: number,
): number {
  let row = 0;
  let at = from;
  for (let size = 0; at < cells.length && row < BATCH_ROWS; at += size) {
    const header = cells[at];
    const type = typeOf(header);
    size = cellsOf(header) || cells.length;
    if (type < RecordType.Call || type > RecordType.Marker) continue;
    const operation = detailOf(header);
    if ((operations.domains[operation] & wanted) === 0) continue;
    const value = cells[at + CallCell.Value];
    const place = cells[at + CallCell.Place];
    const isMarker = type === RecordType.Marker;
    const start = clock.timeAt(cells, at + CallCell.Start);
    const end = clock.timeAt(cells, at + CallCell.End);
    batch.start[row] = start;
    // A thread that moved to another core can read a counter that is a few ticks behind.
    batch.end[row] = Math.max(start, end);
    batch.name[row] = isMarker ? names.ofText(value) : operationNames[operation];
    batch.thread[row] = isMarker ? place : thread;
    batch.correlation[row] = correlationAt(cells, at);
    batch.ancestor[row] = ancestorAt(cells, at);
    batch.operation[row] = operation;
    batch.stream[row] = isMarker ? 0 : place;
    batch.result[row] = type === RecordType.Call ? value | 0 : Number.NaN;
    batch.argumentsAt[row] = 4 * (at + CallCell.Arguments);
    batch.argumentsSize[row] = 4 * (size - CallCell.Arguments);
    if (size > CallCell.Arguments) {
      const texts = operations.textCells[operation];
      for (let index = 0; index < texts.length; index++) {
        const cell = at + CallCell.Arguments + texts[index];
        cells[cell] = names.ofText(cells[cell]);
      }
      if (operations.startsWithAgent[operation])
        cells[at + CallCell.Arguments] = agentOfNode.get(cells[at + CallCell.Arguments]) ?? -1;
    }
    row++;
  }
  batch.length = row;
  return at;
}
