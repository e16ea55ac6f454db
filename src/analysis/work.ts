// One pass over every kernel and copy.
import type { Batch } from '../model/batch';
import { Durations, NamedDurations } from './durations';
import { type GpuWork, Work } from './gpu-time';
import type { RangeTime } from './range-time';
import { type Hardware, type Subject, threadKey } from './subjects';

const COLLECTIVE = /^(void )?(nccl|rccl|msccl)/i;
/** Below this, a copy costs much the same whatever its size. */
export const SMALL_COPY_BYTES = 64 << 10;

/** So many of something, with the time that they took and the bytes that they moved. */
export class Amount {
  count = 0;
  ns = 0;
  bytes = 0;

  add(ns: number, bytes = 0): void {
    this.count++;
    this.ns += ns;
    this.bytes += bytes;
  }
}

/** What one process gave its GPUs, in its own time. */
export class ProcessWork {
  firstNs = Number.POSITIVE_INFINITY;
  lastNs = Number.NEGATIVE_INFINITY;
  /** Without collectives, which wait for other ranks. */
  readonly kernels = new Amount();
  readonly collectives = new Amount();
  readonly smallCopies = new Amount();
  readonly pageableCopies = new Amount();
  readonly pinnedCopies = new Amount();
  readonly gpus = new Set<Hardware>();
  /** Whether any of it tells when, or in which range, it was submitted. Only looked for where there are ranges. */
  hasOrigin = false;

  cover(start: number, end: number): void {
    if (start < this.firstNs) this.firstNs = start;
    if (end > this.lastNs) this.lastNs = end;
  }
}

/** What the launches of one kernel by one process share. */
interface KernelEntry {
  readonly name: string;
  readonly durations: Durations;
  readonly isCollective: boolean;
}

export class WorkPass {
  readonly kernels = new NamedDurations();
  /** By direction. Bytes are NaN if any copy's are unknown. */
  readonly copies = new NamedDurations();
  readonly copiedBytes = new Map<string, { bytes: number }>();
  readonly latency = new Durations();
  /** By kernel, its launches that used scratch. `bytes` is the most for one work-item. */
  readonly scratch = new Map<string, Amount>();

  constructor(
    private readonly gpuWork: GpuWork,
    private readonly rangeTime: RangeTime,
  ) {}

  read(subject: Subject): ProcessWork {
    const work = new ProcessWork();
    const entries: KernelEntry[] = [];
    const { process } = subject;
    const hasRanges = process.counts.has('MARKER_API');
    for (const batch of process.read('dispatches')) {
      this.addKernels(subject, batch, work, entries);
      if (hasRanges) this.addToRanges(subject, batch, work);
    }
    for (const batch of process.read('copies')) {
      this.addCopies(subject, batch, work);
      if (hasRanges) this.addToRanges(subject, batch, work);
    }
    return work;
  }

  private addKernels(
    subject: Subject,
    batch: Batch<'dispatches'>,
    work: ProcessWork,
    entries: KernelEntry[],
  ): void {
    const { length, start, end, name, agent, thread, enqueued, graph, privateBytes } = batch;
    const { process, hardware, shiftNs } = subject;
    let lastGpu: Hardware | undefined;
    for (let row = 0; row < length; row++) {
      const ns = end[row] - start[row];
      entries[name[row] | 0] ??= this.entryOf(process.names[name[row]]);
      const entry = entries[name[row] | 0];
      entry.durations.add(ns);
      (entry.isCollective ? work.collectives : work.kernels).add(ns);
      work.cover(start[row], end[row]);
      if (enqueued[row] <= start[row]) this.latency.add(start[row] - enqueued[row]);
      if (privateBytes[row] > 0) this.addScratch(entry.name, ns, privateBytes[row]);
      if (!(agent[row] < hardware.length)) continue;
      const gpu = hardware[agent[row] | 0];
      if (gpu !== lastGpu) work.gpus.add(gpu);
      lastGpu = gpu;
      const sort = entry.isCollective ? Work.Collective : graph[row] > 0 ? Work.GraphKernel : Work.Kernel;
      this.gpuWork.add(gpu, sort, start[row] + shiftNs, end[row] + shiftNs, threadKey(subject, thread[row]));
    }
  }

  private addCopies(subject: Subject, batch: Batch<'copies'>, work: ProcessWork): void {
    const { length, start, end, operation, agent, sourceAgent, thread, size, pinned } = batch;
    const { process, hardware, shiftNs } = subject;
    const directions: [Durations, { bytes: number }][] = [];
    const occupy = (device: Hardware | undefined, row: number): void => {
      if (device?.agent.type !== 'GPU') return;
      work.gpus.add(device);
      this.gpuWork.add(
        device,
        Work.Copy,
        start[row] + shiftNs,
        end[row] + shiftNs,
        threadKey(subject, thread[row]),
      );
    };
    for (let row = 0; row < length; row++) {
      const ns = end[row] - start[row];
      directions[operation[row] | 0] ??= this.directionOf(process.operations[operation[row]].name);
      const direction = directions[operation[row] | 0];
      direction[0].add(ns);
      direction[1].bytes += size[row];
      work.cover(start[row], end[row]);
      if (size[row] < SMALL_COPY_BYTES) work.smallCopies.add(ns, size[row]);
      if (pinned[row] >= 0) (pinned[row] ? work.pinnedCopies : work.pageableCopies).add(ns, size[row]);
      if (agent[row] >= 0) occupy(hardware[agent[row] | 0], row);
      if (sourceAgent[row] >= 0 && sourceAgent[row] !== agent[row])
        occupy(hardware[sourceAgent[row] | 0], row);
    }
  }

  private addToRanges(
    subject: Subject,
    batch: Batch<'dispatches'> | Batch<'copies'>,
    work: ProcessWork,
  ): void {
    const { length, start, end, enqueued, thread, range, rangeName } = batch;
    const { rangeTime } = this;
    for (let row = 0; row < length; row++) {
      const ns = end[row] - start[row];
      if (enqueued[row] >= 0 || range[row]) work.hasOrigin = true;
      if (enqueued[row] >= 0)
        rangeTime.addWork(threadKey(subject, thread[row]), enqueued[row] + subject.shiftNs, ns);
      else if (range[row]) rangeTime.credit(rangeTime.idOf(subject.process.names[rangeName[row]]), ns);
    }
  }

  private entryOf(name: string): KernelEntry {
    return {
      name,
      durations: this.kernels.of(name),
      isCollective: COLLECTIVE.test(name.replace(/^_Z\d+/, '')),
    };
  }

  private directionOf(operation: string): [Durations, { bytes: number }] {
    const name = operation
      .replace(/^MEMORY_COPY_/, '')
      .replaceAll('_', ' ')
      .toLowerCase();
    const copied = this.copiedBytes.get(name) ?? { bytes: 0 };
    this.copiedBytes.set(name, copied);
    return [this.copies.of(name), copied];
  }

  private addScratch(name: string, ns: number, bytes: number): void {
    const amount = this.scratch.get(name) ?? new Amount();
    this.scratch.set(name, amount);
    amount.add(ns, Math.max(0, bytes - amount.bytes));
  }
}
