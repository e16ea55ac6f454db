// Fills batches with the records that a thread writes itself. Kernels and copies are merged: see `merge-work.ts`.
import { BATCH_ROWS, type Batch, type Table } from '../../model/batch';
import { RecordType } from './layout';
import type { RecordWalker } from './records';
import { type DecodingContext, fillCall, fillMemory } from './rows';

/** Fills `batch` with the next of one thread's checked records whose domains are `wanted`, until it is full. */
export type Decode<T extends Table> = (
  context: DecodingContext,
  batch: Batch<T>,
  records: RecordWalker,
  wanted: number,
  thread: number,
) => void;

const decodeCalls: Decode<'calls'> = (context, batch, records, wanted, thread) => {
  const { domains } = context.operations;
  let row = 0;
  while (row < BATCH_ROWS && records.next()) {
    const { type } = records;
    const isCall =
      type === RecordType.Call || type === RecordType.CallWithoutResult || type === RecordType.Marker;
    if (isCall && domains[records.detail] & wanted) fillCall(context, batch, row++, records, thread);
  }
  batch.length = row;
};

const decodeMemory: Decode<'memory'> = (context, batch, records, wanted) => {
  const { domains } = context.operations;
  let row = 0;
  while (row < BATCH_ROWS && records.next()) {
    if (records.type === RecordType.Memory && domains[records.detail] & wanted)
      fillMemory(context, batch, row++, records.cells, records.at);
  }
  batch.length = row;
};

export const DECODERS = { calls: decodeCalls, memory: decodeMemory };
