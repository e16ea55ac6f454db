import { BATCH_ROWS, type Batch, type Table } from '../model/batch';
import type { Clock } from './clock';
import { decodeCalls } from './decode-calls';
import { fillCopy, fillDispatch, fillMemory } from './decode-work';
import { cellsOf, RecordType, typeOf } from './layout';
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

/** Fills `batch` from one thread's checked records at `from`, until it is full. Returns where it stopped. */
type Decode<T extends Table> = (
  context: DecodingContext,
  batch: Batch<T>,
  cells: Uint32Array,
  from: number,
  thread: number,
) => number;

interface Decoder<T extends Table> {
  /** A bit for each `RecordType` that belongs to the table. */
  readonly types: number;
  readonly decode: Decode<T>;
}

function decoderOf<T extends Table>(
  type: RecordType,
  fill: (context: DecodingContext, batch: Batch<T>, row: number, cells: Uint32Array, at: number) => void,
): Decoder<T> {
  const decode: Decode<T> = (context, batch, cells, from) => {
    let row = 0;
    let at = from;
    for (; at < cells.length && row < BATCH_ROWS; at += cellsOf(cells[at]) || cells.length) {
      if (typeOf(cells[at]) === type) fill(context, batch, row++, cells, at);
    }
    batch.length = row;
    return at;
  };
  return { types: 1 << type, decode };
}

export const DECODERS: { readonly [T in Table]: Decoder<T> } = {
  calls: {
    types: (1 << RecordType.Call) | (1 << RecordType.CallWithoutResult) | (1 << RecordType.Marker),
    decode: decodeCalls,
  },
  dispatches: decoderOf(RecordType.Dispatch, fillDispatch),
  copies: decoderOf(RecordType.Copy, fillCopy),
  memory: decoderOf(RecordType.Memory, fillMemory),
};
