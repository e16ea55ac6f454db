import { memoized } from '../../base/memoized';
import { WORD } from '../../model/arguments';
import type { Batch, Table } from '../../model/batch';
import { NO_CODE } from '../../model/code';
import {
  DOMAINS,
  type Domain,
  isApiCall,
  isFramework,
  isFree,
  type Operation,
  TABLE_OF_DOMAIN,
} from '../../model/operation';
import type { Stacks } from '../../model/stacks/stacks';
import type { Identity, Process } from '../../model/trace';
import { NameTable } from '../../store/names';
import { readTable, type StoredTable } from '../../store/tables';
import { hasMessage } from '../rocprofv3/external-ids';
import { type ArgumentReader, argumentReader } from '../rocprofv3/read-arguments';
import { Causes } from './causes';
import { DomainRows } from './domain-rows';
import { FrameStacks } from './frame-stacks';
import { GraphFinder, launchesGraph } from './graphs';
import { Operations } from './operations';
import type { Reading } from './reader';
import { flawOf, StoredTimes } from './stored-times';
import { Timestamp } from './timestamp';

/** What a reader knows of a process, apart from its records. */
type ProcessDetails = Partial<
  Identity & Pick<Process, 'fate' | 'agents' | 'givenNames' | 'stacks' | keyof typeof NO_CODE>
>;

export const NOBODY: Identity = {
  ...{ hostname: '', pid: 0, parentPid: 0, groupId: 0, sessionId: 0, siblings: 1 },
  ...{ command: [], cwd: '', environment: {} },
};

/** What the records of one operation share. A reader fills row `length` of `rows.batch`, and then calls `add`. */
export interface RecordType {
  readonly id: number;
  readonly operation: Operation;
  readonly rows: DomainRows<Table>;
  readonly hasMessage: boolean;
  readonly isFree: boolean;
  readonly isFramework: boolean;
  /** Absent if nobody needs them. */
  readonly readArguments?: ArgumentReader;
  /** The operation's, as an index into `names`, once a record has used it. */
  name: number;
}

/** Makes a `Process` of records that are read once, in any order. They wait in the store, so memory stays flat. */
export class ProcessBuilder {
  readonly threads = new Set<number>();
  /** The times of the next record, which the reader sets. */
  readonly start = new Timestamp();
  readonly end = new Timestamp();
  private readonly types = new Map<number, RecordType>();
  private readonly domains = new Map<Domain, DomainRows<Table>>();
  /** Of the allocations that are not freed yet, by address. Scratch goes by queue. */
  private readonly held = { sizes: new Map<number, number>(), agents: new Map<number, number>() };
  private readonly scratchSizes = new Map<number, number>();
  private readonly namedWords = new Uint32Array(32);
  private readonly namedBytes = memoized(
    (words: number) => new Uint8Array(this.namedWords.buffer, 0, 4 * words),
  );
  private readonly times = new StoredTimes(this.domains);
  private readonly impossible = { count: 0, first: '' };
  private lastThread = 0;
  private lacksAncestors = false;
  /** Only its cause tells whether a kernel or copy of no length is untimed. */
  private mayHaveUntimed = false;

  constructor(
    private readonly reading: Reading,
    readonly operations: Operations = new Operations(false),
    readonly names: NameTable = new NameTable(reading.file),
  ) {}

  typeOf(id: number): RecordType {
    return this.types.get(id) ?? this.addType(id);
  }

  /** Texts are read in any case: they become names, whose order breaks ties in statistics. */
  readsArguments(operation: Operation): boolean {
    const isNeeded = this.reading.needs.argumentsOf?.(operation) ?? true;
    return isNeeded || operation.parameters.some(({ type }) => type.kind === 'text');
  }

  /** Makes a timestamp part of the process's life, and returns its cell. */
  time(timestamp: Timestamp): number {
    return this.times.ofMoment(timestamp);
  }

  /** Keeps the row that the reader has filled, if its times are possible. It is named after its operation unless it has a `name`. */
  add(type: RecordType, thread: number, correlation: number, stream: number, values?: Uint8Array): void {
    const { start, end } = this;
    const { rows } = type;
    const { batch, table } = rows;
    const row = batch.length;
    if (type.isFramework && values) batch.name[row] = firstText(values);
    if (Number.isNaN(batch.name[row])) {
      if (type.name < 0) type.name = this.names.intern(type.operation.name);
      batch.name[row] = type.name;
    }
    const flaw = flawOf(start, end);
    if (flaw) {
      this.leaveOut(flaw, batch.name[row]);
      rows.discard();
      return;
    }
    batch.operation[row] = type.id;
    this.times.put(batch, start, end);
    batch.thread[row] = thread;
    batch.correlation[row] = correlation;
    batch.stream[row] = stream;
    if (thread && thread !== this.lastThread) {
      this.threads.add(thread);
      this.lastThread = thread;
    }
    if (table === 'calls') {
      rows.setArguments(values);
      this.lacksAncestors ||= Number.isNaN(batch.ancestor[row]);
    } else if (table === 'memory') {
      this.pair(type, batch, row);
    } else if (batch.start[row] === batch.end[row]) {
      this.mayHaveUntimed = true;
    }
    rows.advance();
  }

  /**
   * Keeps an operator, a collective or a Python frame. `values` has one for each of its parameters: a count, or a text
   * as its index into `names`. Of two rows with the same times, the lower id is the outer.
   */
  addNamed(type: RecordType, thread: number, correlation: number, values: readonly number[]): void {
    const { parameters } = type.operation;
    const words = this.namedWords;
    let at = 0;
    for (let i = 0; i < parameters.length; i++) {
      if (parameters[i].type.kind === 'text') {
        // No file has a string's address. Any but 0 says that it is there.
        words[at++] = 1;
        words[at++] = 0;
      }
      words[at++] = values[i];
      words[at++] = values[i] / 2 ** 32;
    }
    this.add(type, thread, correlation, 0, this.namedBytes(at));
  }

  /** Lets a reader complete the records of a domain with what it learnt after them. */
  amend(domain: Domain, complete: (batch: Batch<Table>) => void): void {
    const rows = this.domains.get(domain);
    if (!rows) return;
    rows.flush();
    const batches = this.reader(0)(rows.table, [domain]);
    function* completed(): Generator<Batch<Table>> {
      for (const batch of batches) {
        complete(batch);
        yield batch;
      }
    }
    rows.blocks = rows.write(completed());
  }

  finish(description: ProcessDetails): Process {
    for (const rows of this.domains.values()) rows.flush();
    const { times, impossible } = this;
    times.settle((flaw, name) => this.leaveOut(flaw, name));
    if (impossible.count > 0) this.reading.leftOut(impossible);
    if (this.reading.needs.causes !== false || this.mayHaveUntimed) this.addCauses();
    if (this.reading.needs.graphs) this.addGraphs();
    const stacks = description.stacks ?? this.addFrameStacks();
    const counts = DOMAINS.map((domain) => [domain, this.domains.get(domain)?.count ?? 0] as const);
    return {
      ...{ ...NOBODY, ...NO_CODE, fate: { how: 'unknown' }, agents: [], ...description },
      originNs: times.base.toBigInt() + BigInt(times.earliest),
      startNs: 0,
      endNs: times.latest - times.earliest,
      operations: this.operations.list,
      names: this.names,
      ...(stacks && { stacks }),
      threads: [...this.threads].sort((a, b) => a - b),
      counts: new Map(counts.filter(([, count]) => count > 0)),
      unfinished: [],
      read: this.reader(times.earliest),
    };
  }

  private leaveOut(flaw: string, name: number): void {
    if (this.impossible.count++ === 0)
      this.impossible.first = `'${this.names.at(name).slice(0, 60)}' ${flaw}`;
  }

  private addType(id: number): RecordType {
    const operation = this.operations.list[id];
    const { domain } = operation;
    const { file } = this.reading;
    const rows = this.domains.get(domain) ?? new DomainRows(TABLE_OF_DOMAIN[domain], file, this.operations);
    const type = {
      id,
      operation,
      rows,
      hasMessage: hasMessage(operation),
      isFree: isFree(operation),
      isFramework: isFramework(operation),
      readArguments: this.readsArguments(operation) ? argumentReader(operation, this.names) : undefined,
      name: -1,
    };
    this.domains.set(domain, rows);
    this.types.set(id, type);
    return type;
  }

  /** No format gives a free the agent and size of its allocation. */
  private pair({ operation, isFree }: RecordType, batch: Batch<'memory'>, row: number): void {
    const carry = (held: Map<number, number>, key: number, column: Float64Array): void => {
      if (!isFree) return void held.set(key, column[row]);
      column[row] = held.get(key) ?? Number.NaN;
      held.delete(key);
    };
    if (operation.domain === 'SCRATCH_MEMORY') {
      carry(this.scratchSizes, batch.queue[row], batch.size);
    } else {
      carry(this.held.sizes, batch.address[row], batch.size);
      carry(this.held.agents, batch.address[row], batch.agent);
    }
  }

  /** Writes again the tables whose records lack their causes. */
  private addCauses(): void {
    const addsAncestors = this.lacksAncestors && this.reading.needs.ancestors !== false;
    const lacking = [...this.domains].filter(([, { table }]) => table !== 'calls' || addsAncestors);
    if (lacking.length === 0) return;
    const read = this.reader(0);
    const count = [...this.domains.values()].reduce((sum, rows) => sum + rows.count, 0);
    // Operators and frames are only ever ancestors.
    const nesting = DOMAINS.filter((domain) => addsAncestors || !isFramework({ domain }));
    const causes = new Causes(read('calls', nesting), count, this.operations.list, this.reading.tmpFolder);
    try {
      for (const [domain, rows] of lacking)
        rows.blocks = rows.write(causes.completed(rows.table, read(rows.table, [domain])));
    } finally {
      causes.close();
    }
  }

  /** Writes again the API calls and GPU work, if Python frames give them stacks. */
  private addFrameStacks(): Stacks | undefined {
    const { needs, tmpFolder } = this.reading;
    if (needs.causes === false || !this.domains.get('PYTHON_FRAME')?.count) return undefined;
    const found = new FrameStacks(this.reader(0), this.operations.list, this.names, tmpFolder);
    try {
      for (const [domain, { table }] of this.domains)
        if (table !== 'calls' || isApiCall({ domain })) this.amend(domain, (batch) => found.complete(batch));
      return found.stacks.length > 1 ? found.stacks : undefined;
    } finally {
      found.close();
    }
  }

  /** Writes again the kernels and copies, with their graphs. */
  private addGraphs(): void {
    const launches = [...this.types.values()].filter(({ operation }) => launchesGraph(operation));
    if (launches.length === 0) return;
    const read = this.reader(0);
    const domains = [...new Set(launches.map(({ operation }) => operation.domain))];
    const graphs = new GraphFinder(read('calls', domains), this.operations.list, this.reading.tmpFolder);
    try {
      for (const table of ['dispatches', 'copies'] as const) graphs.survey(read(table));
      if (!graphs.isNeeded) return;
      for (const [domain, rows] of this.domains) {
        if (rows.table === 'dispatches' || rows.table === 'copies')
          rows.blocks = rows.write(graphs.completed(read<Table>(rows.table, [domain])));
      }
    } finally {
      graphs.close();
    }
  }

  private reader(origin: number): Process['read'] {
    const { file } = this.reading;
    const tables = DOMAINS.flatMap((domain): [Domain, StoredTable<Table>][] => {
      const rows = this.domains.get(domain);
      const operations = this.operations.list;
      return rows ? [[domain, { table: rows.table, file, blocks: rows.blocks, operations }]] : [];
    });
    return readerOf(tables, origin);
  }
}

/** Gives times from `origin`. It is no method, so that a process does not keep its builder alive. */
function readerOf(tables: readonly [Domain, StoredTable<Table>][], origin: number): Process['read'] {
  return function* read<T extends Table>(table: T, domains = DOMAINS): Generator<Batch<T>> {
    for (const [domain, stored] of tables) {
      if (stored.table !== table || !domains.includes(domain)) continue;
      for (const batch of readTable(stored as StoredTable<T>)) {
        for (const times of [batch.start, batch.end, (batch as Partial<Batch<'copies'>>).enqueued])
          if (times && origin) subtract(times, batch.length, origin);
        // The index of one domain knows nothing of the next.
        batch.laterStart = undefined;
        yield batch;
      }
    }
  };
}

/** The index into `names` of a call's first argument. */
function firstText(values: Uint8Array): number {
  return values[WORD] | (values[WORD + 1] << 8) | (values[WORD + 2] << 16) | (values[WORD + 3] << 24);
}

function subtract(times: Float64Array, length: number, origin: number): void {
  for (let row = 0; row < length; row++) times[row] -= origin;
}
