// Turns the model's rows and tables into the library's plain objects.
import { demangle } from '../base/addon/demangle';
import type { AnyBatch, Batch, Table } from '../model/batch';
import { type HostFunction, SYMBOL_SUFFIX } from '../model/code';
import type { ProcessView } from '../model/process-view';
import { callbackKind } from './sources';
import type {
  CallRecord,
  CodeObjectRecord,
  CopyRecord,
  DispatchRecord,
  MarkerRecord,
  MemoryRecord,
  SymbolRecord,
  TraceRecord,
} from './types';
import { valuesOf } from './values';

type WorkBatch = Batch<'dispatches'> | Batch<'copies'> | Batch<'memory'>;
type Spanned = Pick<
  CallRecord,
  'kind' | 'operation' | 'pid' | 'threadId' | 'correlationId' | 'startNs' | 'endNs'
>;

const known = (cell: number): number | undefined => (Number.isNaN(cell) ? undefined : cell);

/** Makes the records of one process. */
export class Records {
  private readonly kernelNames = new Map<string, string>();
  private hostFunctions?: { readonly from: unknown; readonly byKernel: ReadonlyMap<number, HostFunction> };

  constructor(private readonly process: ProcessView) {}

  ofRow(table: Table, batch: AnyBatch, row: number): TraceRecord {
    if (table === 'calls') return this.call(batch as Batch<'calls'>, row);
    if (table === 'dispatches') return this.dispatch(batch as Batch<'dispatches'>, row);
    if (table === 'copies') return this.copy(batch as Batch<'copies'>, row);
    return this.memory(batch as Batch<'memory'>, row);
  }

  call(batch: Batch<'calls'>, row: number): CallRecord | MarkerRecord {
    const { process } = this;
    const [span, ancestorId] = [this.span(batch, row), batch.ancestor[row]];
    if (span.kind === 'MARKER_CORE_RANGE_API' && span.operation !== 'roctxGetThreadId')
      return { type: 'marker', ...span, ancestorId, message: process.names.at(batch.name[row]) };
    return { type: 'call', ...span, ancestorId, ...valuesOf(process, batch, row) };
  }

  /** Undefined if that has not happened to it. */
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
    if (!kernel) return;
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
    const symbol = this.process.kernels.get(kernelId)?.symbol ?? '';
    let name = this.kernelNames.get(symbol);
    if (name === undefined) {
      const stem = symbol.endsWith(SYMBOL_SUFFIX) ? symbol.slice(0, -SYMBOL_SUFFIX.length) : symbol;
      name = demangle([stem]).get(stem) ?? stem;
      this.kernelNames.set(symbol, name);
    }
    return name;
  }

  time(ns: number): bigint {
    return this.process.originNs + BigInt(ns);
  }

  private dispatch(batch: Batch<'dispatches'>, row: number): DispatchRecord {
    return {
      type: 'dispatch',
      ...this.work(batch, row),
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
    const sourceAgentId = this.agentId(batch.sourceAgent[row]);
    return { type: 'copy', ...this.work(batch, row), sourceAgentId, bytes: known(batch.size[row]) };
  }

  private memory(batch: Batch<'memory'>, row: number): MemoryRecord {
    const address = Number.isNaN(batch.address[row]) ? undefined : BigInt(batch.address[row]);
    return { type: 'memory', ...this.work(batch, row), address, bytes: known(batch.size[row]) };
  }

  private work(batch: WorkBatch, row: number): Spanned & Pick<CopyRecord, 'agentId' | 'streamId'> {
    return { ...this.span(batch, row), agentId: this.agentId(batch.agent[row]), streamId: batch.stream[row] };
  }

  private span(batch: AnyBatch, row: number): Spanned {
    const operation = this.process.operations[batch.operation[row]];
    return {
      kind: callbackKind(operation),
      operation: operation.name,
      pid: this.process.pid,
      threadId: batch.thread[row],
      correlationId: batch.correlation[row],
      startNs: this.time(batch.start[row]),
      endNs: this.time(batch.end[row]),
    };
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
