import { tmpdir } from 'node:os';
import { type AlignedRun, alignTrace, clocksByPart, errorOf, onClock } from '../analysis/clocks/align';
import { memoized } from '../base/memoized';
import { openTraces } from '../formats/read';
import { basisOf } from '../formats/writing/clock-basis';
import { type AnyBatch, TABLES, type Table } from '../model/batch';
import { READ_ONLY_KINDS } from '../model/catalog/read-only';
import { byProcess } from '../model/job/run-id';
import { partsOf } from '../model/joined';
import { TABLE_OF_DOMAIN } from '../model/operation';
import { verdictOf } from '../model/outcome/verdict';
import type { Process, Trace } from '../model/trace';
import { TracingError, typedError } from './errors';
import { getKind } from './kinds';
import { Records } from './records';
import { callbackKind } from './sources';
import type { TraceRecord, Verdict } from './types';

export interface SavedTrace {
  readonly verdict: Verdict;
  /** What was passed over, for people. */
  readonly notes: readonly string[];
  /** Only for several hosts, whose records are on one clock: what that rests on, and the most that it can be off. */
  readonly clocks?: { readonly basis: string; readonly errorNs?: number };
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

/** Opens a capture, a rocpd database, a results JSON, a PyTorch trace, a CSV file, or a folder of them. Close it after. */
export async function openTrace(path: string): Promise<SavedTrace> {
  let trace: Trace;
  let notes: readonly string[];
  let runs: AlignedRun[];
  try {
    ({ trace, notes } = await openTraces([path]));
    runs = alignTrace(trace, tmpdir());
    // Without exchanges or wall clocks nothing ties the hosts, so their times stay as they are.
    if (runs.some(({ fit, clocks }) => !fit && clocks.some((it) => it.unixOffsetNs === undefined))) runs = [];
  } catch (error) {
    throw typedError('CANNOT_READ', error);
  }
  let isOpen = true;
  const clockOf = clocksByPart(runs);
  const stretches = byProcess(
    partsOf(trace).flatMap((part) => {
      const clock = clockOf.get(part);
      return (clock ? onClock(part, clock) : part).processes.map((process) => ({ part, process }));
    }),
  );

  // Throws once the trace is closed, since its descriptor may belong to another file by then.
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
      const told = new Set<string>();
      for (const [index, { process }] of stretches.flatMap((all) => [...all.entries()])) {
        if (index === 0) told.clear();
        const records = new Records(process);
        for (const record of isWanted('CODE_OBJECT') ? codeOf(process, records, told) : []) {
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
    notes,
    ...(new Set(clockOf.values()).size > 1 && { clocks: { basis: basisOf(runs), errorNs: errorOf(runs) } }),
    processes: stretches.map(
      ([
        {
          process: { pid, hostname, command },
        },
      ]) => ({ pid, hostname, command }),
    ),
    records(kinds) {
      const names = kinds?.map(savedKindName);
      return read((kind) => names?.includes(kind) ?? true);
    },
    close() {
      if (isOpen) trace.close();
      isOpen = false;
    },
  };
}

/** Other tools' traces also have kinds that cannot be traced, and so are not listed. */
function savedKindName(kind: string | number): string {
  const name = String(kind).toUpperCase();
  return READ_ONLY_KINDS.has(name) ? name : getKind(kind).name;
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

/** Each snapshot of a process has its code again, so this passes over what was `told`. */
function* codeOf(
  { codeObjects, kernels }: Process,
  records: Records,
  told: Set<string>,
): Generator<TraceRecord> {
  const isNew = (key: string): boolean => told.size < told.add(key).size;
  const changes = (action: 'load' | 'unload'): TraceRecord[] =>
    [...codeObjects.keys()].flatMap((id) => {
      const record = records.codeObject(id, action);
      return record && isNew(`${action} ${id}`) ? record : [];
    });
  yield* changes('load');
  for (const id of kernels.keys()) if (isNew(`${id}`)) yield* records.symbols(id);
  yield* changes('unload');
}
