import type { Agent } from '../../model/agent';
import { type AnyBatch, type Batch, createBatch, type Table } from '../../model/batch';
import { NO_CODE } from '../../model/code';
import type { Names } from '../../model/names';
import type { Operation } from '../../model/operation';
import type { ProcessView } from '../../model/process-view';
import type { Stacks } from '../../model/stacks/stacks';
import type { Clock } from './clock';
import type { Machine } from './facts/agent-facts';
import { Fact } from './facts/facts';
import type { OperationTable } from './facts/operation-table';
import type { ProcessFacts } from './facts/process-facts';
import { detailOf, FactType, LaunchedCell, RecordType, wideAt } from './layout';
import { RecordWalker } from './records';
import { type DecodingContext, fillCall, fillCopy, fillDispatch, fillMemory } from './rows';

export type Happening =
  /** The one row of `batch`, which is valid until the next. */
  | { readonly what: 'begun' | 'ended'; readonly batch: Batch<'calls'> }
  | { readonly what: 'work'; readonly table: Table; readonly batch: AnyBatch }
  | {
      readonly what: 'enqueued';
      readonly time: number;
      readonly id: number;
      readonly kernel: number;
      readonly correlation: number;
      readonly stream: number;
      readonly stack: number;
    }
  | { readonly what: 'load' | 'unload' | 'kernel'; readonly id: number }
  | {
      readonly what: 'stream';
      readonly time: number;
      readonly created: boolean;
      readonly id: number;
      readonly handle: bigint;
    };

/** Records that one thread of a running process wrote in a row. They are valid until the next such. */
export interface Followed {
  readonly process: ProcessView;
  readonly thread: number;
  /** Undefined after the last. */
  next(): Happening | undefined;
}

const CODE_FACTS = new Map<FactType, 'load' | 'unload' | 'kernel'>([
  [FactType.CodeObject, 'load'],
  [FactType.CodeUnloaded, 'unload'],
  [FactType.Kernel, 'kernel'],
]);

/** Holds the record that was decoded last, in its table's batch. All processes of a journal share one. */
export class DecodedRow {
  readonly calls = createBatch('calls', 1);
  readonly dispatches = createBatch('dispatches', 1);
  readonly copies = createBatch('copies', 1);
  readonly memory = createBatch('memory', 1);

  constructor() {
    this.calls.length = 1;
  }
}

/** What is known so far of a process that is still writing. */
export class FollowedProcess implements ProcessView {
  readonly pid: number;
  readonly operations: readonly Operation[];
  readonly names: Names;
  readonly stacks: Stacks;
  agents: readonly Agent[] = [];
  codeObjects = NO_CODE.codeObjects;
  kernels = NO_CODE.kernels;
  hostFunctions = NO_CODE.hostFunctions;

  private context: DecodingContext;
  /** The facts' revision when the agents and the code were last made. */
  private revision = 0;

  constructor(
    private readonly facts: ProcessFacts,
    operations: OperationTable,
    clock: Clock,
    private readonly row: DecodedRow,
  ) {
    const { names, identity } = facts;
    [this.pid, this.operations, this.names] = [identity.pid, operations.list, names];
    this.stacks = facts.stacks;
    const operationNames = new Uint32Array(operations.list.length);
    this.context = {
      clock,
      names,
      stacks: facts.stacks,
      operations,
      operationNames,
      kernelNames: new Map(),
      agentOfNode: new Map(),
    };
  }

  get originNs(): bigint {
    return this.context.clock.originNs;
  }

  /** Brings the agents and the code up to the facts that were read. */
  catchUp(machine: () => Machine): void {
    if (this.revision === this.facts.revision) return;
    this.revision = this.facts.revision;
    const { agents, agentOfNode } = this.facts.agents.finish(machine());
    const { codeObjects, kernels, hostFunctions } = this.facts.code.finish(this.context.clock, agentOfNode);
    Object.assign(this, { agents, codeObjects, kernels, hostFunctions });
    this.context = { ...this.context, agentOfNode };
  }

  /** `bytes` are checked records, and are overwritten. */
  decode(bytes: Buffer, thread: number): Followed {
    this.row.calls.bytes = bytes;
    const records = RecordWalker.of(bytes);
    return { process: this, thread, next: () => this.decodeNext(records, thread) };
  }

  private decodeNext(records: RecordWalker, thread: number): Happening | undefined {
    let happening: Happening | undefined;
    while (!happening && records.next()) happening = this.decodeRecord(records, thread);
    return happening;
  }

  private decodeRecord(records: RecordWalker, thread: number): Happening | undefined {
    const { context } = this;
    const { cells, at } = records;
    switch (records.type) {
      case RecordType.Fact:
        return this.decodeFact(records.detail, records.bytes);
      case RecordType.Entered:
      case RecordType.RangeStarted:
        fillCall(context, this.row.calls, 0, records, thread);
        return { what: 'begun', batch: this.row.calls };
      case RecordType.Call:
      case RecordType.CallWithoutResult:
      case RecordType.Marker:
        fillCall(context, this.row.calls, 0, records, thread);
        return { what: 'ended', batch: this.row.calls };
      case RecordType.Launched:
        return this.decodeLaunch(cells, at);
      case RecordType.Dispatch:
        fillDispatch(context, this.row.dispatches, 0, cells, at);
        return { what: 'work', table: 'dispatches', batch: this.row.dispatches };
      case RecordType.Copy:
        fillCopy(context, this.row.copies, 0, cells, at);
        return { what: 'work', table: 'copies', batch: this.row.copies };
      case RecordType.Memory:
        fillMemory(context, this.row.memory, 0, cells, at);
        return { what: 'work', table: 'memory', batch: this.row.memory };
      default:
        return undefined;
    }
  }

  private decodeLaunch(cells: Uint32Array, at: number): Happening | undefined {
    if (this.operations[detailOf(cells[at])].domain !== 'KERNEL_DISPATCH') return undefined;
    return {
      what: 'enqueued',
      time: this.context.clock.timeAt(cells, at + LaunchedCell.Enqueued),
      id: wideAt(cells, at + LaunchedCell.Id),
      kernel: cells[at + LaunchedCell.Kernel],
      correlation: wideAt(cells, at + LaunchedCell.Correlation),
      stream: cells[at + LaunchedCell.Stream],
      stack: cells[at + LaunchedCell.InRangeAndStack] >>> 1,
    };
  }

  private decodeFact(type: FactType, record: Buffer): Happening | undefined {
    const fact = Fact.parse(record) as Fact;
    const what = CODE_FACTS.get(type);
    if (what) return { what, id: fact.number(0) };
    if (type !== FactType.Stream) return undefined;
    const time = this.context.clock.timeAt(fact.stamp(0), 0);
    return {
      what: 'stream',
      time,
      created: fact.number(1) > 0,
      id: fact.number(2),
      handle: BigInt(fact.number(3)),
    };
  }
}
