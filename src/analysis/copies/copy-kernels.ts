// The copies that HIP makes with kernels. The tracer notes what each moves. In other tools' traces, only the call that
// caused the kernel can tell.

import type { Batch } from '../../model/batch';
import { isCopyKernel } from '../../model/code';
import { PagedTable } from '../../store/paged-table';
import { Owners } from '../memory/owners';
import type { Subject } from '../subjects';
import { copyReader, Side } from './copy-arguments';

export const UNKNOWN_DIRECTION = 'unknown direction';

/** These give a program GPU memory that has no allocation record. */
const IMPORTS = /^hip(IpcOpenMem|MemImport|MemPoolImport|ExternalMemoryGet|GraphicsResourceGet)/;

/** What is kept for each call: the bytes that no record accounts for yet, and how many kernels will share them. */
enum Field {
  Source,
  Destination,
  IsCopy,
  Bytes,
  Kernels,
}

type Queued = Batch<'dispatches'> | Batch<'copies'>;

/** NaN is unknown. For the ends, see `Side`. */
interface KernelCopy {
  bytes: number;
  source: number;
  destination: number;
}

/** Finds the copy kernels of one process, and what each moved. */
export class CopyKernels {
  /** By index into `Process.names`, for the kernels that have been met. */
  private readonly isCopyName: boolean[] = [];
  private readonly ids: ReadonlySet<number>;
  private readonly copy: KernelCopy = { bytes: 0, source: 0, destination: 0 };
  /** By correlation id, and made when first needed. */
  private calls?: PagedTable;

  constructor(
    private readonly subject: Subject,
    private readonly tmpFolder: string,
  ) {
    const { kernels } = subject.process;
    const renamed = subject.isRenamed ? [...kernels] : [];
    this.ids = new Set(renamed.flatMap(([id, { symbol }]) => (id > 0 && isCopyKernel(symbol) ? [id] : [])));
  }

  has({ name, range, kernel }: Batch<'dispatches'>, row: number): boolean {
    if (this.subject.isRenamed && range[row]) return this.ids.has(kernel[row]);
    const index = name[row] | 0;
    this.isCopyName[index] ??= isCopyKernel(this.subject.process.names.at(index));
    return this.isCopyName[index];
  }

  /** What a copy kernel moved. Ask once for each row. The answer holds until the next call. */
  take(batch: Batch<'dispatches'>, row: number): Readonly<KernelCopy> {
    const { copy } = this;
    copy.bytes = batch.copyBytes[row];
    copy.source = batch.copySource[row];
    copy.destination = batch.copyDestination[row];
    if (copy.bytes >= 0) return copy;
    this.calls ??= this.readCalls();
    const { cells } = this.calls;
    const at = callOf(this.calls, batch, row);
    if (at < 0) return copy;
    const share = Math.floor(cells[at + Field.Bytes] / cells[at + Field.Kernels]--);
    cells[at + Field.Bytes] -= share;
    copy.bytes = share > 0 && Number.isSafeInteger(share) ? share : Number.NaN;
    copy.source = cells[at + Field.Source];
    copy.destination = cells[at + Field.Destination];
    return copy;
  }

  directionOf({ source, destination }: KernelCopy): string {
    const [from, to] = [this.isDevice(source), this.isDevice(destination)];
    if (from === undefined || to === undefined) return UNKNOWN_DIRECTION;
    return from ? (to ? 'device to device' : 'device to host') : to ? 'host to device' : 'host to host';
  }

  close(): void {
    this.calls?.close();
  }

  private isDevice(end: number): boolean | undefined {
    if (Number.isNaN(end)) return undefined;
    return end < 0 ? end === Side.Device : this.subject.process.agents[end].type === 'GPU';
  }

  private readCalls(): PagedTable {
    const { process } = this.subject;
    const table = new PagedTable(Field.Kernels + 1, this.tmpFolder);
    if (!this.addCalls(table)) return table;
    // One call can become several kernels, as well as copies by a DMA engine.
    const count = (batch: Queued, row: number, bytes: number, kernels: number): void => {
      const at = callOf(table, batch, row);
      if (at < 0) return;
      table.cells[at + Field.Bytes] -= bytes;
      table.cells[at + Field.Kernels] += kernels;
    };
    for (const batch of process.read('copies'))
      for (let row = 0; row < batch.length; row++) count(batch, row, batch.size[row], 0);
    for (const batch of process.read('dispatches')) {
      for (let row = 0; row < batch.length; row++) {
        const bytes = batch.copyBytes[row];
        if (this.has(batch, row)) count(batch, row, bytes || 0, bytes >= 0 ? 0 : 1);
      }
    }
    return table;
  }

  /** Returns whether any call tells of a copy. */
  private addCalls(table: PagedTable): boolean {
    const { process, part } = this.subject;
    const readers = process.operations.map(copyReader);
    const isImport = process.operations.map(({ name }) => IMPORTS.test(name));
    let owners: Owners | undefined;
    let imports = false;
    // Other domains have no reader, and passing over their rows is quicker than having them taken out.
    for (const batch of process.counts.has('HIP_API') ? process.read('calls') : []) {
      const { length, operation, correlation, start, argumentsAt, argumentsSize } = batch;
      for (let row = 0; row < length; row++) {
        imports ||= isImport[operation[row] | 0];
        const asked = readers[operation[row] | 0]?.(batch.bytes, argumentsAt[row], argumentsSize[row]);
        const id = correlation[row];
        if (!asked || !(id > 0)) continue;
        table.cells.set([asked.ends[0].side, asked.ends[1].side, 1, asked.bytes, 0], table.rowOf(id));
        owners ??= new Owners(process, this.tmpFolder);
        for (const [field, { address }] of asked.ends.entries())
          if (address > 0) owners.ask(2 * id + field, start[row], address);
      }
    }
    if (!owners) return false;
    const knowsGpuMemory =
      process.counts.has('MEMORY_ALLOCATION') && !(part.isPartial || imports || owners.hasVirtualMemory);
    owners.answer((question, owner) => {
      const at = table.rowOf(Math.floor(question / 2)) + (question % 2);
      if (owner >= 0) table.cells[at] = owner;
      else if (knowsGpuMemory && Number.isNaN(table.cells[at])) table.cells[at] = Side.Host;
    });
    return true;
  }
}

/** Where the row of the copying call lies, or -1. That call is the outermost, unless another library made it. */
function callOf(table: PagedTable, { call, correlation }: Queued, row: number): number {
  for (const id of [call[row], correlation[row]]) {
    const at = id > 0 ? table.rowOf(id) : -1;
    if (at >= 0 && table.cells[at + Field.IsCopy]) return at;
  }
  return -1;
}
