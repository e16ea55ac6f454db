// Records as rows. Each function fills one row from one checked record.
import type { Batch } from '../../model/batch';
import type { Stacks } from '../../model/stacks/stacks';
import type { Clock } from './clock';
import type { JournalNames } from './facts/names';
import type { OperationTable } from './facts/operation-table';
import { GpuTimes } from './gpu-times';
import {
  ancestorAt,
  CallCell,
  CopyCell,
  cellsOf,
  correlationAt,
  DispatchCell,
  detailOf,
  HostMemory,
  KernelCopyCell,
  MemoryCell,
  RecordType,
  stackCellsOf,
  WorkCell,
  wideAt,
} from './layout';
import type { RecordWalker } from './records';

export interface DecodingContext {
  readonly clock: Clock;
  readonly names: JournalNames;
  readonly stacks: Stacks;
  readonly operations: OperationTable;
  /** The index in `names` of each operation, and of each kernel's symbol. */
  readonly operationNames: Uint32Array;
  readonly kernelNames: ReadonlyMap<number, number>;
  /** The index in `Process.agents` for each of the runtime's node numbers. */
  readonly agentOfNode: ReadonlyMap<number, number>;
}

const times = new GpuTimes();

/** A stack's fact may have been dropped. */
const knownStack = (stacks: Stacks, id: number): number => (id > 0 && id < stacks.length ? id : 0);

/** Also for a beginning, which has the layout of its end. It turns the arguments' text ids into names in place. */
export function fillCall(
  { clock, names, stacks, operations, operationNames, agentOfNode }: DecodingContext,
  batch: Batch<'calls'>,
  row: number,
  { cells, at, type, detail: operation, size }: RecordWalker,
  thread: number,
): void {
  const value = cells[at + CallCell.Value];
  const place = cells[at + CallCell.Place];
  const isMarker = type === RecordType.Marker || type === RecordType.RangeStarted;
  const start = clock.timeAt(cells, at + CallCell.Start);
  batch.start[row] = start;
  // A thread that moved to another core can read a counter that is a few ticks behind.
  batch.end[row] = Math.max(start, clock.timeAt(cells, at + CallCell.End));
  batch.name[row] = isMarker ? names.ofText(value) : operationNames[operation];
  batch.thread[row] = isMarker ? place : thread;
  batch.correlation[row] = correlationAt(cells, at);
  batch.ancestor[row] = ancestorAt(cells, at);
  batch.operation[row] = operation;
  batch.stream[row] = isMarker ? 0 : place;
  batch.result[row] = type === RecordType.Call ? value | 0 : Number.NaN;
  const first = at + CallCell.Arguments;
  const end = at + size - stackCellsOf(cells[at]);
  batch.stack[row] = end < at + size ? knownStack(stacks, cells[end]) : 0;
  batch.argumentsAt[row] = 4 * first;
  batch.argumentsSize[row] = 4 * (end - first);
  if (end === first) return;
  const texts = operations.textCells[operation];
  for (let index = 0; index < texts.length; index++)
    cells[first + texts[index]] = names.ofText(cells[first + texts[index]]);
  if (operations.startsWithAgent[operation]) cells[first] = agentOfNode.get(cells[first]) ?? -1;
}

function fillWork(
  { names, stacks, operationNames, agentOfNode }: DecodingContext,
  batch: Batch<'dispatches'> | Batch<'copies'> | Batch<'memory'>,
  row: number,
  cells: Uint32Array,
  at: number,
): void {
  const operation = detailOf(cells[at]);
  batch.operation[row] = operation;
  batch.name[row] = operationNames[operation];
  batch.thread[row] = cells[at + WorkCell.Thread];
  batch.correlation[row] = wideAt(cells, at + WorkCell.Correlation);
  batch.stream[row] = cells[at + WorkCell.Stream];
  batch.stack[row] = knownStack(stacks, cells[at + WorkCell.InHipAndStack] >>> 1);
  batch.agent[row] = agentOfNode.get(cells[at + WorkCell.Agent]) ?? Number.NaN;
  batch.call[row] = wideAt(cells, at + WorkCell.Call);
  batch.range[row] = wideAt(cells, at + WorkCell.Range);
  batch.rangeName[row] = names.ofText(cells[at + WorkCell.RangeText]);
}

function fillQueued(
  context: DecodingContext,
  batch: Batch<'dispatches'> | Batch<'copies'>,
  row: number,
  cells: Uint32Array,
  at: number,
): void {
  fillWork(context, batch, row, cells, at);
  times.read(context.clock, cells, at);
  batch.start[row] = times.start;
  batch.end[row] = times.end;
  batch.enqueued[row] = times.enqueued;
  batch.id[row] = wideAt(cells, at + WorkCell.Id);
  batch.graph[row] = cells[at + WorkCell.Graph];
  batch.node[row] = cells[at + WorkCell.Node];
}

export function fillDispatch(
  context: DecodingContext,
  batch: Batch<'dispatches'>,
  row: number,
  cells: Uint32Array,
  at: number,
): void {
  fillQueued(context, batch, row, cells, at);
  const kernel = cells[at + DispatchCell.Kernel];
  batch.kernel[row] = kernel;
  batch.name[row] = context.kernelNames.get(kernel) ?? batch.name[row];
  batch.queue[row] = wideAt(cells, at + DispatchCell.Queue);
  batch.privateBytes[row] = cells[at + DispatchCell.PrivateBytes];
  batch.groupBytes[row] = cells[at + DispatchCell.GroupBytes];
  batch.gridX[row] = cells[at + DispatchCell.Grid];
  batch.gridY[row] = cells[at + DispatchCell.Grid + 1];
  batch.gridZ[row] = cells[at + DispatchCell.Grid + 2];
  batch.workgroupX[row] = cells[at + DispatchCell.Workgroup];
  batch.workgroupY[row] = cells[at + DispatchCell.Workgroup + 1];
  batch.workgroupZ[row] = cells[at + DispatchCell.Workgroup + 2];
  if (cellsOf(cells[at]) === KernelCopyCell.Size) {
    const { agentOfNode } = context;
    batch.copyBytes[row] = wideAt(cells, at + KernelCopyCell.Bytes);
    batch.copySource[row] = agentOfNode.get(cells[at + KernelCopyCell.SourceAgent]) ?? Number.NaN;
    batch.copyDestination[row] = agentOfNode.get(cells[at + KernelCopyCell.DestinationAgent]) ?? Number.NaN;
    batch.copyPinned[row] = pinnedIf(cells[at + KernelCopyCell.HostMemory]);
  } else {
    batch.copyBytes[row] = batch.copySource[row] = Number.NaN;
    batch.copyDestination[row] = batch.copyPinned[row] = Number.NaN;
  }
}

function pinnedIf(host: HostMemory): number {
  return host === HostMemory.Pinned ? 1 : host === HostMemory.Pageable ? 0 : Number.NaN;
}

export function fillCopy(
  context: DecodingContext,
  batch: Batch<'copies'>,
  row: number,
  cells: Uint32Array,
  at: number,
): void {
  fillQueued(context, batch, row, cells, at);
  batch.sourceAgent[row] = context.agentOfNode.get(cells[at + CopyCell.SourceAgent]) ?? Number.NaN;
  batch.size[row] = wideAt(cells, at + CopyCell.Bytes);
  batch.sourceAddress[row] = wideAt(cells, at + CopyCell.Source);
  batch.destinationAddress[row] = wideAt(cells, at + CopyCell.Destination);
  batch.pinned[row] = pinnedIf(cells[at + CopyCell.HostMemory]);
}

export function fillMemory(
  context: DecodingContext,
  batch: Batch<'memory'>,
  row: number,
  cells: Uint32Array,
  at: number,
): void {
  fillWork(context, batch, row, cells, at);
  const start = context.clock.timeAt(cells, at + WorkCell.Start);
  batch.start[row] = start;
  batch.end[row] = Math.max(start, context.clock.timeAt(cells, at + WorkCell.End));
  batch.ancestor[row] = wideAt(cells, at + MemoryCell.Ancestor);
  batch.address[row] = wideAt(cells, at + MemoryCell.Address);
  batch.size[row] = wideAt(cells, at + MemoryCell.Bytes);
  batch.queue[row] = wideAt(cells, at + MemoryCell.Queue);
  batch.flags[row] = cells[at + MemoryCell.Flags];
}
