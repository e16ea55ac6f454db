import { UserError } from '../../base/errors';
import { memoized } from '../../base/memoized';
import type { Agent } from '../../model/agent';
import type { Table } from '../../model/batch';
import { frameworkOperation } from '../../model/catalog/read-only';
import type { Kernel } from '../../model/code';
import { type Domain, isEvent, isFramework } from '../../model/operation';
import type { Identity, Process } from '../../model/trace';
import { ProcessBuilder, type RecordType } from '../reading/builder';
import type { Reading } from '../reading/reader';
import { Timestamp } from '../reading/timestamp';
import type { Printed } from '../rocprofv3/read-arguments';
import { byId, readKernel } from '../rocprofv3/read-objects';
import { numbersGpus, withoutClone } from './columns';
import { EVENT_COLUMNS } from './events';
import { MPI_COLUMNS } from './mpi';
import type { CsvAgents } from './read-agents';
import type { Column, CsvRow } from './row';

const NO_ARGUMENTS: readonly Printed[] = [];
const VERSION_2_DOMAINS = new Map<string, Domain>([
  ['HIP_API_DOMAIN', 'HIP_API'],
  ['HSA_API_DOMAIN', 'HSA_API'],
]);

/** The columns of a trace, in the layouts of ROCm 6 and 7, and of the older tools. */
export function traceColumnsOf(row: CsvRow) {
  const column = (name: string, other?: string): Column =>
    other && !row.column(name).exists ? row.column(other) : row.column(name);
  return {
    row,
    guid: column('Guid'),
    domain: column('Domain'),
    kind: column('Kind'),
    function: column('Function'),
    operation: column('Operation'),
    direction: column('Direction'),
    process: column('Process_Id'),
    thread: column('Thread_Id'),
    correlation: column('Correlation_Id'),
    stream: column('Stream_Id'),
    queue: column('Queue_Id'),
    start: column('Start_Timestamp'),
    end: column('End_Timestamp'),
    agent: column('Agent_Id'),
    gpu: column('GPU_ID'),
    numbersGpus: numbersGpus(row.header.columns),
    submitted: column('DispatchNs'),
    completed: column('CompleteNs'),
    counter: column('Counter_Name', 'Counter_Value'),
    sourceAgent: column('Source_Agent_Id'),
    destinationAgent: column('Destination_Agent_Id'),
    dispatch: column('Dispatch_Id'),
    kernel: column('Kernel_Id'),
    kernelName: column('Kernel_Name'),
    groupBytes: column('Group_Segment_Size'),
    privateBytes: column('Scratch_Size'),
    workgroupX: column('Workgroup_Size_X', 'Workgroup_Size'),
    workgroupY: column('Workgroup_Size_Y'),
    workgroupZ: column('Workgroup_Size_Z'),
    gridX: column('Grid_Size_X', 'Grid_Size'),
    gridY: column('Grid_Size_Y'),
    gridZ: column('Grid_Size_Z'),
    /** Such a file has only the products of a grid's and a workgroup's sides. */
    isFlat: column('Grid_Size').exists && !column('Grid_Size_X').exists,
    address: column('Address'),
    startingAddress: column('Starting_Address'),
    size: column('Allocation_Size'),
    flags: column('Alloc_Flags'),
    mpi: new Map(MPI_COLUMNS.map((name) => [name.toLowerCase(), column(name)])),
  };
}

export type TraceColumns = ReturnType<typeof traceColumnsOf>;

/** The rows of one process. */
export class CsvProcess {
  readonly builder: ProcessBuilder;
  private readonly kernels = new Map<number, Kernel>();
  /** The kind that was last accepted, and how its row spelt it. */
  private last = { word: '', table: '', kind: '' };
  /** By kind and then by name, the functions that rows have named. A marker's message is no function's name. */
  private readonly functions = memoized((_kind: string) => new Map<string, RecordType>());
  private dispatchType?: RecordType;
  private readonly symbolOf = memoized(withoutClone);
  private readonly gpuOf = memoized((number: number) => this.agents.indexOf(`GPU ${number}`));
  private readonly moment = new Timestamp();

  constructor(
    private readonly pid: number,
    private readonly agents: CsvAgents,
    private readonly reading: Reading,
  ) {
    this.builder = new ProcessBuilder(reading);
  }

  add(columns: TraceColumns): void {
    const { sort } = columns.row.header;
    if (sort === 'calls') this.addCall(columns);
    else if (sort === 'dispatches') this.addDispatch(columns);
    else if (sort === 'copies') this.addCopy(columns);
    else this.addMemory(columns);
  }

  finish(identity: Partial<Identity>): Process {
    const pid = this.pid || identity.pid || 0;
    return this.builder.finish({
      ...identity,
      pid,
      agents: this.agents.list,
      kernels: byId([...this.kernels]),
    });
  }

  private addCall(columns: TraceColumns): void {
    const { builder } = this;
    const kind = this.version2Kind(columns) ?? this.kindIn(columns.domain, 'calls');
    if (!kind) return;
    const name = columns.function.text();
    if (isFramework({ domain: kind as Domain })) return void this.addFramework(kind, name, columns);
    const functions = this.functions(kind);
    let type = functions.get(name);
    if (!type) {
      type = builder.typeOf(builder.operations.ofCall(kind, name, columns.start.equals(columns.end)));
      if (!type.hasMessage) functions.set(name, type);
    }
    const { batch } = type.rows;
    const printed = this.argumentsIn(type, columns);
    if (type.hasMessage) batch.name[batch.length] = builder.names.intern(name);
    this.put(type, columns, type.readArguments?.(printed));
  }

  /** rocprofv2 names only the runtime, so the function tells which of its tables a call is of. */
  private version2Kind(columns: TraceColumns): string | undefined {
    const domain = VERSION_2_DOMAINS.get(columns.domain.word());
    if (!domain) return undefined;
    const { operations } = this.builder;
    const name = columns.function.text();
    const id = domain === 'HIP_API' ? operations.ofRuntimeCall(name) : operations.named(name, domain);
    return id === undefined ? 'HSA_AMD_EXT_API' : operations.list[id].kind;
  }

  private addFramework(kind: string, name: string, columns: TraceColumns): void {
    const { builder } = this;
    const texts = [name, ...(EVENT_COLUMNS[kind as Domain] ?? []).map((it) => columns.row.column(it).text())];
    const operation = frameworkOperation(kind, texts.findLastIndex((text) => text !== '') + 1);
    const type = builder.typeOf(builder.operations.of(operation));
    this.put(type, columns, type.readArguments?.(operation.parameters.map((_, i) => ({ value: texts[i] }))));
  }

  private argumentsIn({ operation }: RecordType, { row, mpi }: TraceColumns): readonly Printed[] {
    if (operation.domain === 'MPI_API')
      return operation.parameters.map(({ name }) => ({ value: mpiValue(mpi.get(name)) }));
    if (!isEvent(operation)) return NO_ARGUMENTS;
    return (EVENT_COLUMNS[operation.domain] ?? []).map((name) => ({
      value:
        name === 'Agent_Id' ? `${this.agents.indexOf(row.column(name).word())}` : row.column(name).text(),
    }));
  }

  private addDispatch(columns: TraceColumns): void {
    const { builder } = this;
    if (columns.kind.exists && !this.kindIn(columns.kind, 'dispatches')) return;
    const text = columns.kernelName.text();
    if (!text.trim()) columns.kernelName.require();
    const name = builder.names.intern(columns.numbersGpus ? this.symbolOf(text) : text);
    const kernel = columns.kernel.exists ? columns.kernel.number() : name + 1;
    const groupBytes = columns.groupBytes.number();
    if (!this.kernels.has(kernel)) this.kernels.set(kernel, kernelIn(columns, builder.names.at(name)));
    this.dispatchType ??= builder.typeOf(
      builder.operations.idOf('KERNEL_DISPATCH', 'KERNEL_DISPATCH_COMPLETE'),
    );
    const type = this.dispatchType;
    const { batch } = type.rows;
    const row = batch.length;
    batch.name[row] = name;
    batch.kernel[row] = kernel;
    batch.groupBytes[row] = groupBytes;
    batch.agent[row] = columns.numbersGpus
      ? this.gpuIn(columns)
      : this.agents.indexOf(columns.agent.word(), 'GPU');
    batch.id[row] = columns.dispatch.number();
    batch.privateBytes[row] = columns.privateBytes.number();
    batch.workgroupX[row] = columns.workgroupX.number();
    batch.workgroupY[row] = columns.workgroupY.number();
    batch.workgroupZ[row] = columns.workgroupZ.number();
    batch.gridX[row] = columns.gridX.number();
    batch.gridY[row] = columns.gridY.number();
    batch.gridZ[row] = columns.gridZ.number();
    if (columns.isFlat)
      batch.workgroupY[row] = batch.workgroupZ[row] = batch.gridY[row] = batch.gridZ[row] = 1;
    batch.queue[row] = columns.queue.number();
    if (columns.submitted.exists) batch.enqueued[row] = this.submission(columns);
    this.put(type, columns);
  }

  private gpuIn({ gpu }: TraceColumns): number {
    const number = gpu.number();
    if (Number.isNaN(number)) gpu.require();
    return this.gpuOf(number);
  }

  /** NaN unless the host's two times enclose the GPU's: rocprofv2 writes 0, and rocprofiler-compute mixes passes. */
  private submission({ row, submitted, completed, start }: TraceColumns): number {
    const begin = start.number();
    if (!(submitted.number() > 0 && submitted.number() <= begin && begin <= completed.number()))
      return Number.NaN;
    return this.builder.time(row.readTimestamp(submitted, this.moment));
  }

  private addCopy(columns: TraceColumns): void {
    const { builder, agents } = this;
    columns.direction.require();
    const direction = columns.direction
      .word()
      .toUpperCase()
      .replace(/^MEMORY_COPY_/, '');
    const [from, to] = direction
      .split('_TO_')
      .map((side): Agent['type'] => (side === 'DEVICE' ? 'GPU' : 'CPU'));
    const type = builder.typeOf(builder.operations.idOf('MEMORY_COPY', `MEMORY_COPY_${direction}`));
    const { batch } = type.rows;
    batch.sourceAgent[batch.length] = agents.indexOf(columns.sourceAgent.word(), from);
    batch.agent[batch.length] = agents.indexOf(columns.destinationAgent.word(), to);
    this.put(type, columns);
  }

  private addMemory(columns: TraceColumns): void {
    const { builder } = this;
    const kind = this.kindIn(columns.kind, 'memory');
    if (!kind) return;
    const operation = columns.operation.word().toUpperCase();
    const isScratch = kind === 'SCRATCH_MEMORY';
    // `rocpd convert` lists scratch memory among the allocations, and again in its own file.
    if (!isScratch && operation.startsWith('SCRATCH_MEMORY_')) return;
    const type = builder.typeOf(builder.operations.idOf(kind, operation));
    if (!isScratch) columns.address.require(columns.startingAddress);
    if (!isScratch) columns.size.require();
    // ROCm 6 gives a free the agent 0.
    const label = type.isFree && !isScratch ? '' : columns.agent.word();
    const { batch } = type.rows;
    const row = batch.length;
    batch.agent[row] = this.agents.indexOf(label, isScratch ? 'GPU' : undefined);
    batch.size[row] = columns.size.number();
    batch.address[row] = (columns.address.exists ? columns.address : columns.startingAddress).number();
    batch.flags[row] = columns.flags.number();
    batch.queue[row] = columns.queue.number();
    this.put(type, columns);
  }

  /** Undefined for a kind that is no part of a trace. */
  private kindIn(column: Column, table: Table): string | undefined {
    const word = column.word();
    if (word === this.last.word && table === this.last.table) return this.last.kind;
    const kind = word.toUpperCase().replace('GRAPH LAUNCH', 'GRAPH_LAUNCH');
    if (this.builder.operations.knows(kind, table)) {
      this.last = { word, table, kind };
      return kind;
    }
    if (!/^[A-Z\d]+(_[A-Z\d]+)+$/.test(kind))
      throw new UserError(
        `${column.name} '${kind.slice(0, 40)}' is not a kind of record. Use the file as it was written.`,
      );
    this.reading.note(`the ${kind} records are passed over: they are no part of a trace.`);
    return undefined;
  }

  private put(type: RecordType, columns: TraceColumns, values?: Buffer): void {
    const { builder } = this;
    const thread = columns.thread.number();
    const correlation = columns.correlation.number();
    const stream = columns.stream.number();
    columns.row.readTimestamp(columns.start, builder.start);
    columns.row.readTimestamp(columns.end, builder.end);
    if (columns.row.mayBeCut && builder.end.since(builder.start) < 0)
      throw new UserError('it ends before it starts. The file may be cut short: copy it again.');
    builder.add(type, thread, correlation, stream, values);
  }
}

/** -1 stands for no rank or tag. */
const mpiValue = (column?: Column): string | undefined => (column?.word() === '-1' ? '-1' : column?.digits());

function kernelIn({ row, groupBytes }: TraceColumns, name: string): Kernel {
  const blockBytes = row.column('LDS_Block_Size');
  return {
    ...readKernel({ kernel_name: name }),
    groupBytes: (blockBytes.exists ? blockBytes : groupBytes).number(),
    vgprs: row.column('VGPR_Count').number(),
    accumVgprs: row.column('Accum_VGPR_Count').number(),
    sgprs: row.column('SGPR_Count').number(),
  };
}
