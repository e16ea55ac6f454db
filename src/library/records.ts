// Turns the model's rows and tables into the library's plain objects. Each type of record is one object literal
// with all its fields spelled out: spreading shared fields into it would take most of the time.
import { demangle } from '../base/addon/demangle';
import type { AnyBatch, Batch, Table } from '../model/batch';
import { type HostFunction, SYMBOL_SUFFIX } from '../model/code';
import type { Operation } from '../model/operation';
import type { ProcessView } from '../model/process-view';
import { callbackKind } from './sources';
import { publicStacks } from './stacks';
import type {
  CallRecord,
  CodeObjectRecord,
  CopyRecord,
  DispatchRecord,
  MarkerRecord,
  MemoryRecord,
  StackFrame,
  SymbolRecord,
  TraceEvent,
  TraceRecord,
} from './types';
import { CallValues } from './values';

/** What the records of one operation share. */
interface RecordTemplate {
  readonly kind: string;
  readonly operation: string;
  readonly isMarker: boolean;
  readonly values: CallValues;
}

/** Cached by operation, since the processes of one capture share their operations. */
const templates = new WeakMap<Operation, RecordTemplate>();

function templateOf(operation: Operation): RecordTemplate {
  const kind = callbackKind(operation);
  const template = templates.get(operation) ?? {
    kind,
    operation: operation.name,
    isMarker: kind === 'MARKER_CORE_RANGE_API' && operation.name !== 'roctxGetThreadId',
    values: new CallValues(operation),
  };
  templates.set(operation, template);
  return template;
}

const known = (cell: number): number | undefined => (Number.isNaN(cell) ? undefined : cell);

const TIME = new BigUint64Array(1);
const TIME_HALVES = new Uint32Array(TIME.buffer);

/** Makes the records of one process. */
export class Records {
  /** By operation, for those that were met. */
  private readonly templates: RecordTemplate[] = [];
  private readonly kernelNames = new Map<number, string>();
  private hostFunctions?: { readonly from: unknown; readonly byKernel: ReadonlyMap<number, HostFunction> };
  private readonly originLow: number;
  private readonly originHigh: number;
  private readonly stackAt?: (index: number) => readonly StackFrame[];
  private viewed?: Buffer;
  private view: DataView = new DataView(new ArrayBuffer(0));

  constructor(private readonly process: ProcessView) {
    this.originLow = Number(process.originNs & 0xffffffffn);
    this.originHigh = Number(process.originNs >> 32n);
    this.stackAt = process.stacks && publicStacks(process.stacks);
  }

  ofRow(table: Table, batch: AnyBatch, row: number): TraceRecord {
    const stack = batch.stack[row];
    if (table === 'calls') return this.withStack(this.call(batch as Batch<'calls'>, row), stack);
    if (table === 'dispatches')
      return this.withStack(this.dispatch(batch as Batch<'dispatches'>, row), stack);
    if (table === 'copies') return this.withStack(this.copy(batch as Batch<'copies'>, row), stack);
    return this.withStack(this.memory(batch as Batch<'memory'>, row), stack);
  }

  /** Gives the record itself its `stack`, if `index` names one. */
  withStack<T extends TraceEvent | TraceRecord>(record: T, index: number): T {
    if (!(index > 0)) return record;
    const stack = this.stackAt?.(index);
    return stack?.length ? Object.assign(record, { stack }) : record;
  }

  call(batch: Batch<'calls'>, row: number): CallRecord | MarkerRecord {
    const { kind, operation, isMarker, values } = this.templateAt(batch, row);
    const { pid, names } = this.process;
    const threadId = batch.thread[row];
    const correlationId = batch.correlation[row];
    const startNs = this.time(batch.start[row]);
    const endNs = this.time(batch.end[row]);
    const ancestorId = batch.ancestor[row];
    if (isMarker) {
      const message = names.at(batch.name[row]);
      return {
        type: 'marker',
        kind,
        operation,
        pid,
        threadId,
        correlationId,
        startNs,
        endNs,
        ancestorId,
        message,
      };
    }
    const view = this.viewOf(batch.bytes);
    return {
      type: 'call',
      kind,
      operation,
      pid,
      threadId,
      correlationId,
      startNs,
      endNs,
      ancestorId,
      args: values.args(batch, row, view, names),
      outputs: values.outputs(batch, row, view, names),
      result: values.result(batch, row, view, names),
    };
  }

  /** The record of a code object's load or unload. Undefined if that has not happened. */
  codeObject(codeObjectId: number, action: 'load' | 'unload'): CodeObjectRecord | undefined {
    const object = this.process.codeObjects.get(codeObjectId);
    const time = action === 'load' ? object?.loadedNs : object?.unloadedNs;
    if (!object || time === undefined) return undefined;
    return {
      type: 'codeObject',
      kind: 'CODE_OBJECT',
      operation: 'CODE_OBJECT_LOAD',
      pid: this.process.pid,
      action,
      timeNs: this.time(time),
      codeObjectId,
      agentId: this.agentId(object.agent),
      uri: object.uri,
    };
  }

  /** The kernel's own, and that of its function on the host if it has one. */
  *symbols(kernelId: number): Generator<SymbolRecord> {
    const { pid, kernels, codeObjects } = this.process;
    const kernel = kernels.get(kernelId);
    // A CSV file names its kernels, and tells nothing of their loading.
    if (!kernel || Number.isNaN(kernel.kernelObject)) return;
    const timeNs = this.time(codeObjects.get(kernel.codeObject)?.loadedNs ?? 0);
    const registered = (side: string, symbol: string, address: number): SymbolRecord => ({
      type: 'symbol',
      kind: 'CODE_OBJECT',
      operation: `CODE_OBJECT_${side}_KERNEL_SYMBOL_REGISTER`,
      pid,
      timeNs,
      codeObjectId: kernel.codeObject,
      kernelId,
      symbol,
      address: BigInt(address),
    });
    yield registered('DEVICE', kernel.symbol, kernel.kernelObject);
    const host = this.hostFunctionOf(kernelId);
    if (host) yield registered('HOST', host.symbol, host.address);
  }

  /** Empty for a kernel that was not loaded through an executable. */
  kernelName(kernelId: number): string {
    let name = this.kernelNames.get(kernelId);
    if (name === undefined) {
      const symbol = this.process.kernels.get(kernelId)?.symbol;
      if (symbol === undefined) return '';
      const stem = symbol.endsWith(SYMBOL_SUFFIX) ? symbol.slice(0, -SYMBOL_SUFFIX.length) : symbol;
      name = demangle([stem]).get(stem) ?? stem;
      this.kernelNames.set(kernelId, name);
    }
    return name;
  }

  /** Adds the origin in halves, since `BigInt(ns)` and a sum of bigints each cost more than the rest of a record. */
  time(ns: number): bigint {
    const low = this.originLow + ns;
    TIME_HALVES[0] = low;
    TIME_HALVES[1] = this.originHigh + Math.floor(low / 2 ** 32);
    return TIME[0];
  }

  private dispatch(batch: Batch<'dispatches'>, row: number): DispatchRecord {
    const { kind, operation } = this.templateAt(batch, row);
    return {
      type: 'dispatch',
      kind,
      operation,
      pid: this.process.pid,
      threadId: batch.thread[row],
      correlationId: batch.correlation[row],
      startNs: this.time(batch.start[row]),
      endNs: this.time(batch.end[row]),
      agentId: this.agentId(batch.agent[row]),
      streamId: batch.stream[row],
      dispatchId: batch.id[row],
      queueId: batch.queue[row],
      kernelId: batch.kernel[row],
      kernelName: this.kernelName(batch.kernel[row]) || this.process.names.at(batch.name[row]),
      grid: { x: batch.gridX[row], y: batch.gridY[row], z: batch.gridZ[row] },
      workgroup: { x: batch.workgroupX[row], y: batch.workgroupY[row], z: batch.workgroupZ[row] },
      privateBytes: batch.privateBytes[row],
      groupBytes: batch.groupBytes[row],
    };
  }

  private copy(batch: Batch<'copies'>, row: number): CopyRecord {
    const { kind, operation } = this.templateAt(batch, row);
    return {
      type: 'copy',
      kind,
      operation,
      pid: this.process.pid,
      threadId: batch.thread[row],
      correlationId: batch.correlation[row],
      startNs: this.time(batch.start[row]),
      endNs: this.time(batch.end[row]),
      agentId: this.agentId(batch.agent[row]),
      streamId: batch.stream[row],
      sourceAgentId: this.agentId(batch.sourceAgent[row]),
      bytes: known(batch.size[row]),
    };
  }

  private memory(batch: Batch<'memory'>, row: number): MemoryRecord {
    const { kind, operation } = this.templateAt(batch, row);
    return {
      type: 'memory',
      kind,
      operation,
      pid: this.process.pid,
      threadId: batch.thread[row],
      correlationId: batch.correlation[row],
      startNs: this.time(batch.start[row]),
      endNs: this.time(batch.end[row]),
      agentId: this.agentId(batch.agent[row]),
      streamId: batch.stream[row],
      address: Number.isNaN(batch.address[row]) ? undefined : BigInt(batch.address[row]),
      bytes: known(batch.size[row]),
    };
  }

  private templateAt(batch: AnyBatch, row: number): RecordTemplate {
    const id = batch.operation[row] | 0;
    this.templates[id] ??= templateOf(this.process.operations[id]);
    return this.templates[id];
  }

  private viewOf(bytes: Buffer): DataView {
    if (bytes !== this.viewed) {
      this.viewed = bytes;
      this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    }
    return this.view;
  }

  private agentId(index: number): number | undefined {
    return this.process.agents[index]?.logicalId;
  }

  /** A running process's table is replaced whenever it loads code. */
  private hostFunctionOf(kernelId: number): HostFunction | undefined {
    const from = this.process.hostFunctions;
    if (this.hostFunctions?.from !== from)
      this.hostFunctions = { from, byKernel: new Map([...from.values()].map((host) => [host.kernel, host])) };
    return this.hostFunctions.byKernel.get(kernelId);
  }
}
