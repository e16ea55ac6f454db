// The GPU's records, as rows. Each function fills one row from the checked record at `at`.
import type { Batch } from '../../model/batch';
import type { DecodingContext } from './decoding';
import { GpuTimes } from './gpu-times';
import {
  CopyCell,
  cellsOf,
  DispatchCell,
  detailOf,
  HostMemory,
  KernelCopyCell,
  MemoryCell,
  WorkCell,
  wideAt,
} from './layout';

const times = new GpuTimes();

function fillWork(
  { names, operationNames, agentOfNode }: DecodingContext,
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
