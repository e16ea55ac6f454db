import { BATCH_ROWS, type Batch, type Table } from '../model/batch';
import type { Clock } from './clock';
import { decodeCalls } from './decode-calls';
import { fillCopy, fillDispatch, fillMemory } from './decode-work';
import { cellsOf, detailOf, RecordType, typeOf } from './layout';
import type { Names } from './names';
import type { OperationTable } from './operation-table';

export interface DecodingContext {
  readonly clock: Clock;
  readonly names: Names;
  readonly operations: OperationTable;
  /** The index in `names` of each operation, and of each kernel's symbol. */
  readonly operationNames: Uint32Array;
  readonly kernelNames: ReadonlyMap<number, number>;
  /** The index in `Process.agents` for each of the runtime's node numbers. */
  readonly agentOfNode: ReadonlyMap<number, number>;
}

/** Fills `batch` from one thread's checked records at `from` whose domains are `wanted`. Returns where it stopped. */
type Decode<T extends Table> = (
  context: DecodingContext,
  batch: Batch<T>,
  cells: Uint32Array,
  from: number,
  wanted: number,
  thread: number,
) => number;

function decoderOf<T extends Table>(
  type: RecordType,
  fill: (context: DecodingContext, batch: Batch<T>, row: number, cells: Uint32Array, at: number) => void,
): Decode<T> {
  return (context, batch, cells, from, wanted) => {
    const { domains } = context.operations;
    let row = 0;
    let at = from;
    for (; at < cells.length && row < BATCH_ROWS; at += cellsOf(cells[at]) || cells.length) {
      if (typeOf(cells[at]) === type && domains[detailOf(cells[at])] & wanted)
        fill(context, batch, row++, cells, at);
    }
    batch.length = row;
    return at;
  };
}

export const DECODERS: { readonly [T in Table]: Decode<T> } = {
  calls: decodeCalls,
  dispatches: decoderOf(RecordType.Dispatch, fillDispatch),
  copies: decoderOf(RecordType.Copy, fillCopy),
  memory: decoderOf(RecordType.Memory, fillMemory),
};
