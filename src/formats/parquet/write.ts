// A Parquet file for each table of a process. All are written, even if empty, so that one pattern reads any job.
import { StepIndex } from '../../analysis/steps/step-index';
import type { ByteWriter } from '../../base/bytes/byte-writer';
import { BATCH_ROWS, type Batch, type Table } from '../../model/batch';
import type { Domain } from '../../model/operation';
import type { Process } from '../../model/trace';
import { nameKernels } from '../../model/views/kernel-names';
import type { Writer } from '../output-options';
import { PARQUET_TABLES } from '../registry';
import type { Columns } from './columns';
import { CallValues, COMMUNICATING } from './communication';
import { writeAgents, writeProcess, writeSteps, writeUnfinished } from './facts';
import { RecordColumns } from './records';
import { TableFile } from './table-file';

type Outs = Readonly<Record<(typeof PARQUET_TABLES)[number], ByteWriter>>;

export const writeParquet: Writer = (process, files, { options, trace, tmpFolder, unfiltered = process }) => {
  const names = PARQUET_TABLES.map((table) => `${table}.parquet`);
  files.refuseStream(names[0]);
  // Filters must not move the steps.
  const choice = { range: options.stepRange };
  const steps = new StepIndex(nameKernels(unfiltered, options.kernelNames), choice, tmpFolder);
  const of = new RecordColumns(process, trace, steps);
  files.writeAll(names, (writers) => {
    const outs = Object.fromEntries(PARQUET_TABLES.map((table, i) => [table, writers[i]])) as Outs;
    writeTable(outs.kernels, process, 'dispatches', of.kernels(), (batch) => of.placeWork(batch));
    writeTable(outs.copies, process, 'copies', of.copies(), (batch) => of.placeWork(batch));
    writeTable(outs.memory, process, 'memory', of.memory(), (batch) => of.placeCalls(batch));
    writeCalls(outs, of);
    writeSteps(outs.steps, of);
    writeAgents(outs.agents, of);
    writeUnfinished(outs.unfinished, of);
    writeProcess(outs.processes, of);
  });
};

function writeTable<T extends Table>(
  out: ByteWriter,
  process: Process,
  table: T,
  columns: Columns<Batch<T>>,
  place: (batch: Batch<T>) => void,
): void {
  const file = new TableFile(out, columns);
  for (const batch of process.read(table)) {
    place(batch);
    file.add(batch);
  }
  file.finish();
}

/** One pass over the calls feeds three files. */
function writeCalls(outs: Outs, of: RecordColumns): void {
  const { process } = of;
  const values = new CallValues(process);
  const part = (out: ByteWriter, columns: Columns<Batch<'calls'>>, has: (domain: Domain) => boolean) => ({
    file: new TableFile(out, columns),
    wanted: Uint8Array.from(process.operations, ({ domain }) => Number(has(domain))),
  });
  const isCall = (domain: Domain): boolean => domain !== 'MARKER_API';
  const calls = part(outs.calls, of.calls(), isCall);
  const ranges = part(outs.ranges, of.ranges(), (domain) => domain === 'MARKER_API');
  const communication = part(outs.communication, of.communication(values.columns), (domain) =>
    COMMUNICATING.includes(domain),
  );
  const parts = [calls, ranges, communication];
  const chosen = new Int32Array(BATCH_ROWS);
  for (const batch of process.read('calls')) {
    of.placeCalls(batch);
    for (const it of parts) {
      const rows = chosen.subarray(0, choose(batch, it.wanted, chosen));
      if (it === communication) values.read(batch, rows);
      it.file.add(batch, rows);
    }
  }
  for (const { file } of parts) file.finish();
}

/** Lists the rows whose operation is wanted, and returns how many they are. */
function choose({ length, operation }: Batch<'calls'>, wanted: Uint8Array, rows: Int32Array): number {
  let count = 0;
  for (let row = 0; row < length; row++) if (wanted[operation[row] | 0]) rows[count++] = row;
  return count;
}
