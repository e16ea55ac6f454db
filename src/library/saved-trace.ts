import { memoized } from '../base/memoized';
import { openTraces } from '../formats/read';
import { type AnyBatch, TABLES, type Table } from '../model/batch';
import { TABLE_OF_DOMAIN } from '../model/operation';
import type { Process, Trace } from '../model/trace';
import { verdictOf } from '../model/verdict';
import { TracingError, typedError } from './errors';
import { getKind } from './kinds';
import { Records } from './records';
import { callbackKind } from './sources';
import type { TraceRecord, Verdict } from './types';

export interface SavedTrace {
  readonly verdict: Verdict;
  readonly processes: readonly {
    readonly pid: number;
    readonly hostname: string;
    readonly command: readonly string[];
  }[];
  /**
   * Reads the file anew, one record at a time: all of them, or those of some kinds. They come process by
   * process, and from a capture the calls of a thread in the order in which they ended.
   */
  records(kinds?: readonly (string | number)[]): IterableIterator<TraceRecord>;
  close(): void;
}

/** Opens a capture, a rocpd database, a results JSON, a CSV file, or a folder of them. Close it when you are done. */
export async function openTrace(path: string): Promise<SavedTrace> {
  let trace: Trace;
  try {
    ({ trace } = await openTraces([path]));
  } catch (error) {
    throw typedError('CANNOT_READ', error);
  }
  let isOpen = true;

  // The descriptor's number may be another file's by now.
  function requireOpen(): void {
    if (!isOpen) throw new TracingError('CANNOT_READ', `${path} was closed. Read its records first.`);
  }

  // One generator gives every row, as each one that a record passes through adds to its cost.
  function* read(isWanted: (kind: string) => boolean): Generator<TraceRecord> {
    requireOpen();
    // Code objects come first, with more than their rows hold.
    const wantedAmong = memoized((operations: Process['operations']) =>
      operations.map((operation) => operation.kind !== 'CODE_OBJECT' && isWanted(callbackKind(operation))),
    );
    try {
      for (const process of trace.processes) {
        const records = new Records(process);
        for (const record of isWanted('CODE_OBJECT') ? codeOf(process, records) : []) {
          yield record;
          requireOpen();
        }
        const wanted = wantedAmong(process.operations);
        for (const [table, batch] of batchesOf(process, wanted)) {
          for (let row = 0; row < batch.length; row++) {
            if (!wanted[batch.operation[row] | 0]) continue;
            yield records.ofRow(table, batch, row);
            requireOpen();
          }
        }
      }
    } catch (error) {
      throw typedError('CANNOT_READ', error);
    }
  }

  return {
    verdict: verdictOf(trace),
    processes: trace.processes.map(({ pid, hostname, command }) => ({ pid, hostname, command })),
    records(kinds) {
      const names = kinds?.map((kind) => getKind(kind).name);
      return read((kind) => names?.includes(kind) ?? true);
    },
    close() {
      if (isOpen) trace.close();
      isOpen = false;
    },
  };
}

/** The batches that may hold an operation that is `wanted`. */
function* batchesOf(process: Process, wanted: readonly boolean[]): Generator<[Table, AnyBatch]> {
  const domains = [...process.counts.keys()].filter((domain) =>
    process.operations.some((operation, id) => wanted[id] && operation.domain === domain),
  );
  for (const table of Object.keys(TABLES) as Table[]) {
    if (!domains.some((domain) => TABLE_OF_DOMAIN[domain] === table)) continue;
    for (const batch of process.read(table, domains)) yield [table, batch];
  }
}

function* codeOf({ codeObjects, kernels }: Process, records: Records): Generator<TraceRecord> {
  const changes = (action: 'load' | 'unload'): TraceRecord[] =>
    [...codeObjects.keys()].flatMap((id) => records.codeObject(id, action) ?? []);
  yield* changes('load');
  for (const id of kernels.keys()) yield* records.symbols(id);
  yield* changes('unload');
}
