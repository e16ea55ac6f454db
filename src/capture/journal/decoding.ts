import { BATCH_ROWS, type Batch, type Table } from '../../model/batch';
import type { Clock } from './clock';
import { decodeCalls } from './decode-calls';
import { fillMemory } from './decode-work';
import { cellsOf, detailOf, RecordType, typeOf } from './layout';
import type { JournalNames } from './names';
import type { OperationTable } from './operation-table';

export interface DecodingContext {
  readonly clock: Clock;
  readonly names: JournalNames;
  readonly operations: OperationTable;
  /** The index in `names` of each operation, and of each kernel's symbol. */
  readonly operationNames: Uint32Array;
  readonly kernelNames: ReadonlyMap<number, number>;
  /** The index in `Process.agents` for each of the runtime's node numbers. */
  readonly agentOfNode: ReadonlyMap<number, number>;
}

/** Fills `batch` from one thread's checked records at `from` whose domains are `wanted`. Returns where it stopped. */
export type Decode<T extends Table> = (
  context: DecodingContext,
  batch: Batch<T>,
  cells: Uint32Array,
  from: number,
  wanted: number,
  thread: number,
) => number;

const decodeMemory: Decode<'memory'> = (context, batch, cells, from, wanted) => {
  const { domains } = context.operations;
  let row = 0;
  let at = from;
  for (; at < cells.length && row < BATCH_ROWS; at += cellsOf(cells[at]) || cells.length) {
    if (typeOf(cells[at]) === RecordType.Memory && domains[detailOf(cells[at])] & wanted)
      fillMemory(context, batch, row++, cells, at);
  }
  batch.length = row;
  return at;
};

/** For the records that a thread writes itself. Kernels and copies are merged: see `merge-work.ts`. */
export const DECODERS = { calls: decodeCalls, memory: decodeMemory };
