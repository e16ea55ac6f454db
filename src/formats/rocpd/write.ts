import { verdictOf } from '../../model/outcome/verdict';
import { type Process, recordCount } from '../../model/trace';
import { alone, type MergeWriter, type WriteContext, type Writer } from '../output-options';
import { jsonText } from '../rocprofv3/json-text';
import { runObject } from '../rocprofv3/run';
import { writeCalls } from './calls';
import type { RocpdDatabase } from './database';
import { Events } from './events';
import { createFile, type ProcessRows } from './file';
import { guidOf, nodeOf } from './identity';
import { writeInfo } from './info';
import { EVERYTHING, needsOf } from './needs';
import { References } from './references';
import { MOST_INLINE_BYTES, StackColumns } from './stacks';
import { writeCopies, writeDispatches, writeMemory } from './work';

/** Writes ROCm 7's SQLite database. As in AMD's merged ones, each process has its own tables, under common views. */
export const mergeRocpd: MergeWriter = (members, files, context, basis) => {
  const { query } = context.options;
  const needs = query === undefined ? EVERYTHING : needsOf(query);
  const processes = members.map(
    ({ process, trace, label }, place): ProcessRows => ({
      guid: guidOf(trace, process, place),
      records: recordCount(process),
      hasStacks: needs.stacks && process.stacks !== undefined,
      addTo(database) {
        const metadata = {
          verdict: JSON.stringify(verdictOf(trace)),
          run: jsonText(runObject(trace, process)),
          ...(label && { label }),
          ...(basis && { clocks: basis }),
        };
        for (const [tag, value] of Object.entries(metadata)) database.add('metadata', { tag, value });
        writeProcess(database, process, { ...context, trace }, MOST_INLINE_BYTES / members.length);
      },
    }),
  );
  files.writeByPath('results.db', (path, mostBytes) => createFile(path, processes, needs, mostBytes));
};

export const writeRocpd: Writer = alone(mergeRocpd);

function writeProcess(
  database: RocpdDatabase,
  process: Process,
  context: WriteContext,
  inlineBytes: number,
): void {
  const owner = { nid: nodeOf(context.trace.system, process).id, pid: process.pid };
  const references = new References(database, process, owner);
  const stacks =
    process.stacks && database.needs.stacks
      ? new StackColumns(database, references, process.stacks, inlineBytes)
      : undefined;
  const tables = {
    database,
    process,
    owner,
    references,
    events: new Events(database, process, references, stacks),
  };
  writeInfo(tables, context);
  if (database.needs.calls) writeCalls(tables);
  writeDispatches(tables, context.options.kernelNames.rename);
  writeCopies(tables);
  writeMemory(tables);
}
