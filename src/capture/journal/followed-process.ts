import { tmpdir } from 'node:os';
import type { Agent } from '../../model/agent';
import { type AnyBatch, type Batch, createBatch, type Table } from '../../model/batch';
import { NO_CODE } from '../../model/code';
import type { Names } from '../../model/names';
import type { Operation } from '../../model/operation';
import type { ProcessView } from '../../model/process-view';
import type { Identity } from '../../model/trace';
import { BlockFile } from '../../store/blocks';
import type { Machine } from './agent-facts';
import type { Clock } from './clock';
import { decodeCalls } from './decode-calls';
import { fillCopy, fillDispatch, fillMemory } from './decode-work';
import type { DecodingContext } from './decoding';
import { Fact } from './facts';
import { cellsIn, cellsOf, detailOf, FactType, LaunchedCell, RecordType, typeOf, wideAt } from './layout';
import type { OperationTable } from './operation-table';
import { ProcessFacts } from './process-facts';

type Happening =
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
    }
  | { readonly what: 'load' | 'unload' | 'kernel'; readonly id: number }
  | {
      readonly what: 'stream';
      readonly time: number;
      readonly created: boolean;
      readonly id: number;
      readonly handle: bigint;
    };

/** One record of a running process, and the thread that wrote it. */
export interface Followed {
  readonly process: ProcessView;
  readonly thread: number;
  readonly happening: Happening;
}

const EVERY_DOMAIN = -1;
const CODE_FACTS = new Map<FactType, 'load' | 'unload' | 'kernel'>([
  [FactType.CodeObject, 'load'],
  [FactType.CodeUnloaded, 'unload'],
  [FactType.Kernel, 'kernel'],
]);

/** What is known so far of a process that is still writing. */
export class FollowedProcess implements ProcessView {
  readonly facts: ProcessFacts;
  readonly pid: number;
  readonly operations: readonly Operation[];
  readonly names: Names;
  agents: readonly Agent[] = [];
  codeObjects = NO_CODE.codeObjects;
  kernels = NO_CODE.kernels;
  hostFunctions = NO_CODE.hostFunctions;

  private context: DecodingContext;
  private isStale = false;
  private readonly calls = createBatch('calls', 1);
  private readonly dispatches = createBatch('dispatches', 1);
  private readonly copies = createBatch('copies', 1);
  private readonly memory = createBatch('memory', 1);

  constructor(identity: Identity, operations: OperationTable, clock: Clock) {
    this.facts = new ProcessFacts(identity, new BlockFile(tmpdir()));
    const { names } = this.facts;
    [this.pid, this.operations, this.names] = [identity.pid, operations.list, names];
    const operationNames = new Uint32Array(operations.list.length);
    this.context = {
      clock,
      names,
      operations,
      operationNames,
      kernelNames: new Map(),
      agentOfNode: new Map(),
    };
  }

  get originNs(): bigint {
    return this.context.clock.originNs;
  }

  /** Returns how many bytes of `records` make sense. The program may have scribbled on the rest. */
  readFacts(records: Buffer): number {
    const cells = cellsIn(records);
    let at = 0;
    for (let size = 0; at < cells.length; at += size) {
      const [type, detail] = [typeOf(cells[at]), detailOf(cells[at])];
      size = cellsOf(cells[at]);
      if (size === 0 || at + size > cells.length) break;
      if (type === RecordType.Fact) {
        const fact = Fact.parse(records.subarray(4 * at, 4 * (at + size)));
        if (!fact) break;
        this.facts.add(detail, fact);
        this.isStale ||= detail === FactType.Agent || CODE_FACTS.has(detail);
      } else if (!this.context.operations.fits(type, detail, size)) break;
    }
    return 4 * at;
  }

  /** Brings the agents and the code up to the facts that were read. */
  catchUp(machine: () => Machine): void {
    if (!this.isStale) return;
    this.isStale = false;
    const { agents, agentOfNode } = this.facts.agents.finish(machine());
    const { codeObjects, kernels, hostFunctions } = this.facts.code.finish(this.context.clock, agentOfNode);
    Object.assign(this, { agents, codeObjects, kernels, hostFunctions });
    this.context = { ...this.context, agentOfNode };
  }

  /** `records` have passed `readFacts`, and are overwritten. */
  *decode(records: Buffer, thread: number): Generator<Followed> {
    const cells = cellsIn(records);
    this.calls.bytes = records;
    for (let at = 0; at < cells.length; at += cellsOf(cells[at])) {
      const happening =
        typeOf(cells[at]) === RecordType.Fact
          ? this.decodeFact(detailOf(cells[at]), records.subarray(4 * at, 4 * (at + cellsOf(cells[at]))))
          : this.decodeRecord(cells, at, thread);
      if (happening) yield { process: this, thread, happening };
    }
  }

  private decodeRecord(cells: Uint32Array, at: number, thread: number): Happening | undefined {
    const { context } = this;
    switch (typeOf(cells[at])) {
      case RecordType.Entered:
        return this.decodeCall('begun', retyped(cells, at, RecordType.CallWithoutResult), at, thread);
      case RecordType.RangeStarted:
        return this.decodeCall('begun', retyped(cells, at, RecordType.Marker), at, thread);
      case RecordType.Launched:
        return this.decodeLaunch(cells, at);
      case RecordType.Dispatch:
        fillDispatch(context, this.dispatches, 0, cells, at);
        return { what: 'work', table: 'dispatches', batch: this.dispatches };
      case RecordType.Copy:
        fillCopy(context, this.copies, 0, cells, at);
        return { what: 'work', table: 'copies', batch: this.copies };
      case RecordType.Memory:
        fillMemory(context, this.memory, 0, cells, at);
        return { what: 'work', table: 'memory', batch: this.memory };
      default:
        return this.decodeCall('ended', cells, at, thread);
    }
  }

  private decodeCall(
    what: 'begun' | 'ended',
    cells: Uint32Array,
    at: number,
    thread: number,
  ): Happening | undefined {
    const batch = this.calls;
    decodeCalls(this.context, batch, cells.subarray(0, at + cellsOf(cells[at])), at, EVERY_DOMAIN, thread);
    return batch.length > 0 ? { what, batch } : undefined;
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

/** The record of a beginning has the layout of that of an end, so one decoder serves both. */
function retyped(cells: Uint32Array, at: number, type: RecordType): Uint32Array {
  cells[at] = (cells[at] & 0x0fffffff) | (type << 28);
  return cells;
}
