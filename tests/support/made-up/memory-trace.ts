/** Traces held in memory: from plain records, or random, for testing writers without a tracer. */

import fc from 'fast-check';
import { WORD } from '../../../src/model/arguments';
import { BATCH_ROWS, type Batch, createBatch, TABLES, type Table } from '../../../src/model/batch';
import { catalog } from '../../../src/model/catalog/catalog';
import { namesIn } from '../../../src/model/names';
import type { Domain, Operation } from '../../../src/model/operation';
import type { Identity, Process, Trace } from '../../../src/model/trace';
import { AGENTS, CODE } from './memory-machine';
import { type Cause, type Effect, type PlainGpu, randomEffect, workOf } from './memory-work';

/** For `fc.assert`: the same cases on every run. */
export const SEEDED = { seed: 20_250_801, numRuns: 100 } as const;

export interface PlainCall {
  readonly name: string;
  readonly start: number;
  readonly end: number;
  /** `HIP_API` if absent. */
  readonly domain?: Domain;
  /** The domain's usual kind if absent. */
  readonly kind?: string;
  /** The pid if absent. */
  readonly thread?: number;
  /** The call's position, from 1, if absent. */
  readonly correlation?: number;
  readonly ancestor?: number;
  readonly stream?: number;
  readonly result?: number;
  /** Its arguments by name, of which those that are absent are 0. With them, it is the catalog's function. */
  readonly passed?: Readonly<Record<string, number>>;
}

export interface PlainProcess extends Partial<Identity>, Partial<PlainGpu> {
  readonly originNs?: bigint;
  /** In the order in which they ended. */
  readonly calls?: readonly PlainCall[];
  readonly kernels?: Process['kernels'];
  /** Small batches bring out a writer's mistakes at their seams. */
  readonly batchRows?: number;
}

export function identity(overrides: Partial<Identity> = {}): Identity {
  return {
    hostname: 'node7',
    pid: 4100,
    parentPid: 4000,
    groupId: 3900,
    sessionId: 3800,
    siblings: 1,
    command: ['./app'],
    cwd: '/home/user',
    environment: {},
    ...overrides,
  };
}

export function memoryTrace(...processes: PlainProcess[]): Trace {
  return {
    launcher: identity(),
    launchedAt: new Date(0),
    settings: { sources: ['hip-runtime', 'marker', 'kernel'], file: 'run', ranks: [] },
    fate: { how: 'exited', status: 0 },
    system: {
      machineId: 'ab12',
      name: 'Linux',
      release: '6.1.0',
      version: '#1 SMP',
      hardware: 'x86_64',
      domain: '(none)',
    },
    processes: processes.map(memoryProcess),
    problems: [],
    close() {},
  };
}

export function memoryProcess(plain: PlainProcess = {}): Process {
  const {
    originNs = 0n,
    calls = [],
    dispatches = [],
    copies = [],
    memory = [],
    kernels = CODE.kernels,
    batchRows = BATCH_ROWS,
    ...overrides
  } = plain;
  const who = identity(overrides);
  const names = new Interner<string>();
  names.indexOf('', '');
  const operations = new Interner<Operation>();
  const counts = new Map<Domain, number>();
  const counted = (operation: Operation): number => {
    counts.set(operation.domain, (counts.get(operation.domain) ?? 0) + 1);
    return operations.indexOf(`${operation.kind} ${operation.name}`, operation);
  };
  const words: number[] = [];
  const callRows = calls.map((call, i) => {
    const operation = call.passed ? catalogued(call.name) : operationOf(call, operations.values.length);
    const argumentsAt = words.length * WORD;
    words.push(...operation.parameters.map(({ name }) => call.passed?.[name] ?? 0));
    return {
      argumentsAt,
      argumentsSize: words.length * WORD - argumentsAt,
      start: call.start,
      end: call.end,
      name: names.indexOf(call.name, call.name),
      thread: call.thread ?? who.pid,
      correlation: call.correlation ?? i + 1,
      ancestor: call.ancestor ?? 0,
      operation: counted(operation),
      stream: call.stream ?? 0,
      result: call.result ?? 0,
    };
  });
  const workRows = (records: PlainGpu[keyof PlainGpu]) =>
    records.map((work, i) => {
      const symbol = 'kernel' in work ? kernels.get(work.kernel ?? 0)?.symbol : undefined;
      const { name = symbol ?? work.operation, rangeName = '' } = work;
      return {
        ...{ thread: who.pid, id: i + 1, correlation: i + 1, ...work },
        name: names.indexOf(name, name),
        rangeName: names.indexOf(rangeName, rangeName),
        operation: counted(catalogued(work.operation)),
      };
    });
  const tables = {
    calls: callRows,
    dispatches: workRows(dispatches),
    copies: workRows(copies),
    memory: workRows(memory),
  };
  const rows = Object.values(tables).flat();
  const bytes = Buffer.from(BigInt64Array.from(words, BigInt).buffer);
  return {
    ...who,
    originNs,
    startNs: 0,
    fate: { how: 'exited', status: 0 },
    endNs: rows.reduce((last, { end }) => Math.max(last, end), 0),
    operations: operations.values,
    names: namesIn(names.values),
    threads: [...new Set(rows.map(({ thread }) => thread))].sort((a, b) => a - b),
    counts,
    agents: AGENTS,
    ...CODE,
    kernels,
    unfinished: [],
    read: (table, domains) => {
      const wanted = tables[table].filter(
        ({ operation }) => domains?.includes(operations.values[operation].domain) ?? true,
      );
      return batches(table, wanted, batchRows, bytes);
    },
  };
}

function operationOf({ name, domain = 'HIP_API', kind }: PlainCall, index: number): Operation {
  const isMarker = domain === 'MARKER_API';
  return {
    name: isMarker ? 'roctxThreadRangeA' : name,
    domain,
    kind: kind ?? (isMarker ? 'MARKER_CORE_RANGE_API' : 'HIP_RUNTIME_API_EXT'),
    index,
    returns: { name: 'int', kind: 'signed', bytes: 4 },
    parameters: [],
  };
}

function catalogued(name: string): Operation {
  const operation = catalog().find((it) => it.name === name);
  if (!operation) throw new Error(`schemas/api has no ${name}`);
  return operation;
}

/** Reuses one batch, as real readers do. A column that the rows lack is 0. */
function* batches<T extends Table>(
  table: T,
  rows: readonly Partial<Record<string, number>>[],
  batchRows: number,
  bytes: Buffer,
): Iterable<Batch<T>> {
  const batch = createBatch(table, batchRows);
  batch.bytes = bytes;
  for (let first = 0; first < rows.length; first += batchRows) {
    const part = rows.slice(first, first + batchRows);
    for (const column of TABLES[table] as readonly (typeof TABLES)[T][number][]) {
      batch[column].set(part.map((row) => row[column] ?? 0));
    }
    batch.length = part.length;
    yield batch;
  }
}

class Interner<T> {
  readonly values: T[] = [];
  private readonly indexes = new Map<string, number>();

  indexOf(key: string, value: T): number {
    const index = this.indexes.get(key) ?? this.values.push(value) - 1;
    this.indexes.set(key, index);
    return index;
  }
}

/** Text that tends to break formats. */
export const awkwardText: fc.Arbitrary<string> = fc.oneof(
  fc.string({ unit: fc.constantFrom(...'a1 ",\n\r\t\\\'=+-@(<&\x1bé漢🙂') }),
  fc.string({ unit: 'grapheme' }),
  fc.constantFrom('hipMalloc', 'bad \\xff byte', 'very<long>'.repeat(500)),
);

/** Nanoseconds of every magnitude up to 18 minutes, with many zeros. */
const pause = fc.oneof(fc.constant(0), fc.nat(5000), fc.nat(), fc.integer({ min: 0, max: 2 ** 40 }));

const subject = fc.oneof(
  fc.record({ name: fc.constantFrom('hipMalloc', 'hipFree', 'hipLaunchKernel') }),
  fc.constant({ name: '__hipRegisterFunction', kind: 'HIP_COMPILER_API_EXT' }),
  fc.constant({ name: 'hsa_signal_create', domain: 'HSA_API' as Domain, kind: 'HSA_CORE_API' }),
  fc.record({ name: awkwardText, domain: fc.constant<Domain>('MARKER_API') }),
);

/** After a pause, a thread ends some of its open calls and begins another, which may cause GPU work. */
const step = fc.record({ pause, thread: fc.nat(3), ends: fc.nat(3), subject, effect: randomEffect });

/** Of work that the innermost of these calls submits as it begins. */
function causeOn(stack: readonly Omit<PlainCall, 'end'>[]): Cause {
  const { start, thread, correlation, ancestor } = stack[stack.length - 1];
  const call = stack.find(({ domain }) => domain !== 'MARKER_API')?.correlation ?? 0;
  const range = stack.findLast(({ domain }) => domain === 'MARKER_API');
  return {
    start,
    thread,
    correlation,
    ancestor,
    call,
    range: range?.correlation ?? 0,
    rangeName: range?.name,
  };
}

/** A process whose calls nest properly on each thread, with ids dense from 1 in order of entry. */
export const randomProcess: fc.Arbitrary<PlainProcess & PlainGpu & { originNs: bigint; calls: PlainCall[] }> =
  fc
    .record({
      pid: fc.integer({ min: 1, max: 4_000_000 }),
      originNs: fc.oneof(fc.bigInt(0n, 10n ** 9n), fc.bigInt(2n ** 53n, 2n ** 62n)),
      batchRows: fc.integer({ min: 1, max: 20 }),
      steps: fc.array(step, { maxLength: 60, size: 'max' }),
    })
    .map(({ steps, ...process }) => {
      const calls: PlainCall[] = [];
      const stacks: Omit<PlainCall, 'end'>[][] = [[], [], [], []];
      const effects: [Cause, Effect][] = [];
      let now = 0;
      const close = (stack: Omit<PlainCall, 'end'>[], count: number): void => {
        const ended = stack.splice(Math.max(0, stack.length - count)).reverse();
        calls.push(...ended.map((call) => ({ ...call, end: now })));
      };
      for (const [i, { pause, thread, ends, subject, effect }] of steps.entries()) {
        const stack = stacks[thread];
        now += pause;
        close(stack, ends);
        const ancestor = stack.at(-1)?.correlation ?? 0;
        stack.push({ ...subject, start: now, thread: process.pid + thread, correlation: i + 1, ancestor });
        effects.push([causeOn(stack), effect]);
      }
      for (const stack of stacks) close(stack, stack.length);
      return { ...process, calls, ...workOf(effects) };
    });
