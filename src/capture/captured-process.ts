import { type Batch, createBatch, type Table } from '../model/batch';
import type { Process } from '../model/trace';
import type { CaptureFile } from './capture-file';
import type { Clock } from './clock';
import { type DecodingContext, decodeCalls } from './decode-calls';
import { cellsIn, MAX_PAYLOAD_BYTES } from './layout';
import type { OperationTable } from './operation-table';
import type { ProcessIndex } from './process-index';

/** A process whose records are decoded from the file each time that they are read. */
export function capturedProcess(
  file: CaptureFile,
  index: ProcessIndex,
  operations: OperationTable,
  clock: Clock,
): Process {
  const { names } = index;
  const operationNames = Uint32Array.from(operations.list, ({ name }, id) =>
    index.counts[id] ? names.intern(name) : 0,
  );
  const context: DecodingContext = { clock, names, operations, operationNames };

  function* read<T extends Table>(table: T): Generator<Batch<T>> {
    const batch = createBatch<Table>(table);
    batch.bytes = Buffer.allocUnsafeSlow(MAX_PAYLOAD_BYTES);
    for (const { offset, bytes, thread } of index.extents) {
      const records = batch.bytes.subarray(0, bytes);
      file.readInto(records, offset);
      const cells = cellsIn(records);
      for (let at = 0; at < cells.length; ) {
        at = decodeCalls(context, batch, cells, at, thread);
        if (batch.length > 0) yield batch as Batch<T>;
      }
    }
  }

  const timeOf = (stamp: Uint32Array | undefined): number => (stamp ? clock.timeAt(stamp, 0) : 0);
  const stamps = [index.start, index.exit, ...index.lastStamps.values()];
  return {
    ...index.identity,
    originNs: clock.originNs,
    startNs: timeOf(index.start),
    endNs: stamps.reduce((latest, stamp) => Math.max(latest, timeOf(stamp)), 0),
    operations: operations.list,
    names: names.list,
    threads: [...index.threads].sort((a, b) => a - b),
    counts: index.countsByDomain(),
    unfinished: index.unfinished(clock),
    read,
  };
}
