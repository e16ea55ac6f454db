import { UserError } from '../../base/errors';
import type { Batch, Table } from '../../model/batch';
import { NO_CODE } from '../../model/code';
import { DOMAINS, type Domain, isFree, TABLE_OF_DOMAIN } from '../../model/operation';
import type { Identity, Process } from '../../model/trace';
import type { BlockFile } from '../../store/blocks';
import { NameTable } from '../../store/names';
import { type Cells, TableSpool } from '../../store/table-spool';
import { type ArgumentReader, argumentReader } from '../rocprofv3/read-arguments';
import { Causes } from './causes';
import { Operations } from './operations';

/** What the readers of one command share. */
export interface Reading {
  readonly file: BlockFile;
  readonly tmpFolder: string;
  /** Tells the user what was passed over. The same text is said once. */
  note(text: string): void;
}

/** What a reader knows of a process, apart from its records. */
export type Description = Partial<
  Identity & Pick<Process, 'fate' | 'agents' | 'givenNames' | keyof typeof NO_CODE>
>;

export const NOBODY: Identity = {
  ...{ hostname: '', pid: 0, parentPid: 0, groupId: 0, sessionId: 0, siblings: 1 },
  ...{ command: [], cwd: '', environment: {} },
};

const LATEST_NS = 2n ** 62n;

/** Makes a `Process` of records that are read once, in any order. They wait on disk, so memory stays flat. */
export class ProcessBuilder {
  readonly threads = new Set<number>();
  private readonly spools = new Map<Domain, TableSpool<Table>>();
  private readonly argumentReaders: ArgumentReader[] = [];
  /** The allocations that are not freed yet, by address or, for scratch, by queue. */
  private readonly held = new Map<string, Cells<'memory'>>();
  /** Times count from the first one that was seen, until `finish` knows the earliest. */
  private firstSeenNs?: bigint;
  private earliest = 0;
  private latest = 0;

  constructor(
    private readonly reading: Reading,
    readonly operations: Operations = new Operations(false),
    readonly names: NameTable = new NameTable(reading.file),
  ) {}

  /** What turns an operation's printed arguments into the `values` of `add`. */
  argumentsOf(id: number): ArgumentReader {
    this.argumentReaders[id] ??= argumentReader(this.operations.list[id], this.names);
    return this.argumentReaders[id];
  }

  /** Makes a timestamp part of the process's life, and returns its cell. */
  time(ns: bigint): number {
    this.firstSeenNs ??= ns;
    const time = Number(ns - this.firstSeenNs);
    if (time < this.earliest) this.earliest = time;
    if (time > this.latest) this.latest = time;
    if (ns >= 0n && ns < LATEST_NS && this.latest - this.earliest < Number.MAX_SAFE_INTEGER) return time;
    throw new UserError(
      `the timestamp ${ns} is not within 104 days of the others, so it cannot be of this run.`,
    );
  }

  /** Takes `cells` over. The record is named after its operation unless they have a `name`. */
  add<T extends Table>(
    id: number,
    startNs: bigint,
    endNs: bigint,
    given: Cells<T>,
    values?: Uint8Array,
  ): void {
    if (endNs < startNs) throw new UserError(`it ends, at ${endNs}, before it starts, at ${startNs}.`);
    const operation = this.operations.list[id];
    const cells: Cells<Table> = given;
    const spool = this.spoolOf(operation.domain);
    cells.operation = id;
    cells.name ??= this.names.intern(operation.name);
    cells.start = this.time(startNs);
    cells.end = this.time(endNs);
    cells.argumentsAt = values ? spool.addArguments(values) : 0;
    cells.argumentsSize = values?.length ?? 0;
    if (cells.thread) this.threads.add(cells.thread);
    if (spool.table === 'memory') this.pair(cells, operation.domain, isFree(operation));
    spool.add(cells);
  }

  finish(description: Description): Process {
    const spools = DOMAINS.flatMap((domain) => {
      const spool = this.spools.get(domain);
      return spool ? [{ domain, spool }] : [];
    });
    function* read<T extends Table>(table: T, domains: readonly Domain[] = DOMAINS): Generator<Batch<T>> {
      for (const { domain, spool } of spools) {
        if (spool.table === table && domains.includes(domain)) yield* spool.read() as Iterable<Batch<T>>;
      }
    }
    for (const { spool } of spools) spool.flush();
    this.complete(read('calls'));
    return {
      ...{ ...NOBODY, ...NO_CODE, fate: { how: 'unknown' }, agents: [], ...description },
      originNs: (this.firstSeenNs ?? 0n) + BigInt(this.earliest),
      startNs: 0,
      endNs: this.latest - this.earliest,
      operations: this.operations.list,
      names: this.names,
      threads: [...this.threads].sort((a, b) => a - b),
      counts: new Map(spools.map(({ domain, spool }) => [domain, spool.count])),
      unfinished: [],
      read,
    };
  }

  private spoolOf(domain: Domain): TableSpool<Table> {
    const spool =
      this.spools.get(domain) ?? new TableSpool(TABLE_OF_DOMAIN[domain], this.reading.file.scratch);
    this.spools.set(domain, spool);
    return spool;
  }

  /** No format gives a free the agent and size of its allocation. */
  private pair(cells: Cells<'memory'>, domain: Domain, frees: boolean): void {
    const key = domain === 'SCRATCH_MEMORY' ? `queue ${cells.queue}` : `${cells.address}`;
    const allocation = this.held.get(key);
    if (!frees) return void this.held.set(key, cells);
    this.held.delete(key);
    cells.size = allocation?.size;
    if (domain !== 'SCRATCH_MEMORY') cells.agent = allocation?.agent;
  }

  /** Gives each record its cause, and its times from the earliest. */
  private complete(calls: Iterable<Batch<'calls'>>): void {
    const causes = new Causes(calls, this.operations.list, this.reading.tmpFolder);
    try {
      for (const spool of this.spools.values()) {
        for (const batch of spool.read(true)) {
          if (spool.table === 'calls') causes.completeCalls(batch);
          else causes.completeWork(batch);
          for (const times of [batch.start, batch.end, batch.enqueued]) {
            for (let row = 0; times && row < batch.length; row++) times[row] -= this.earliest;
          }
        }
      }
    } finally {
      causes.close();
    }
  }
}
