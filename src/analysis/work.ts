// One pass over every kernel and copy. As in the statistics, those whose times are missing are left out.
import { type Batch, isUntimed } from '../model/batch';
import { CopyKernels } from './copy-kernels';
import { CopyTallies, CopyTally } from './copy-tally';
import { Durations, NamedDurations } from './durations';
import { type GpuWork, Work } from './gpu-time';
import type { RangeTime } from './range-time';
import type { Timing } from './report';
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

  addCopy(ns: number, bytes: number, pinned: number): void {
    if (bytes < SMALL_COPY_BYTES) this.smallCopies.add(ns, bytes);
    if (pinned >= 0) (pinned ? this.pinnedCopies : this.pageableCopies).add(ns, bytes);
  }
}

/** What the launches of one kernel by one process share. */
interface KernelEntry {
  readonly name: string;
  readonly durations: Durations;
  readonly withCopies: Durations;
  readonly isCollective: boolean;
}

export class WorkPass {
  readonly kernels = new NamedDurations();
  readonly copies = new CopyTallies();
  /** The same copies, by what made them. */
  readonly engineCopies = new CopyTallies();
  readonly kernelCopies = new CopyTally();
  /** The names that copy kernels go by. Under --kernel-rename, other kernels have them too. */
  private readonly copyKernelNames = new Set<string>();
  private readonly withCopies = new NamedDurations();
  readonly latency = new Durations();
  /** By kernel, its launches that used scratch. `bytes` is the most for one work-item. */
  readonly scratch = new Map<string, Amount>();

  constructor(
    private readonly gpuWork: GpuWork,
    private readonly rangeTime: RangeTime,
    private readonly tmpFolder: string,
  ) {}

  /** What the table of kernels would have for those names, if copies stayed in it. */
  copyKernels(): Timing[] {
    return this.withCopies.timings().filter(({ name }) => this.copyKernelNames.has(name));
  }

  read(subject: Subject): ProcessWork {
    const work = new ProcessWork();
    const entries: KernelEntry[] = [];
    const { process } = subject;
    const hasRanges = process.counts.has('MARKER_API');
    const copyKernels = new CopyKernels(subject, this.tmpFolder);
    for (const batch of process.read('dispatches')) {
      this.addKernels(subject, batch, work, entries, copyKernels);
      if (hasRanges) this.addToRanges(subject, batch, work);
    }
    copyKernels.close();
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
    copyKernels: CopyKernels,
  ): void {
    const { length, start, end, name, agent, thread, enqueued, graph, privateBytes } = batch;
    const { process, hardware, shiftNs, isRenamed } = subject;
    let lastGpu: Hardware | undefined;
    for (let row = 0; row < length; row++) {
      if (isUntimed(batch, row)) continue;
      const ns = end[row] - start[row];
      entries[name[row] | 0] ??= this.entryOf(process.names.at(name[row]));
      const entry = entries[name[row] | 0];
      work.cover(start[row], end[row]);
      if (copyKernels.has(batch, row)) {
        this.addKernelCopy(subject, batch, row, work, entry, copyKernels);
        continue;
      }
      entry.durations.add(ns);
      if (isRenamed) entry.withCopies.add(ns);
      (entry.isCollective ? work.collectives : work.kernels).add(ns);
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

  private addKernelCopy(
    subject: Subject,
    batch: Batch<'dispatches'>,
    row: number,
    work: ProcessWork,
    entry: KernelEntry,
    copyKernels: CopyKernels,
  ): void {
    const ns = batch.end[row] - batch.start[row];
    const copy = copyKernels.take(batch, row);
    const { bytes, source, destination } = copy;
    this.copyKernelNames.add(entry.name);
    entry.withCopies.add(ns);
    this.kernelCopies.add(ns, bytes);
    this.copies.of(copyKernels.directionOf(copy)).add(ns, bytes);
    work.addCopy(ns, bytes, batch.copyPinned[row]);
    const runner = batch.agent[row];
    this.occupy(subject, batch, row, work, runner);
    if (source !== runner) this.occupy(subject, batch, row, work, source);
    if (destination !== runner && destination !== source) this.occupy(subject, batch, row, work, destination);
  }

  private addCopies(subject: Subject, batch: Batch<'copies'>, work: ProcessWork): void {
    const { length, start, end, operation, agent, sourceAgent, size, pinned } = batch;
    const tallies: CopyTally[][] = [];
    for (let row = 0; row < length; row++) {
      if (isUntimed(batch, row)) continue;
      const ns = end[row] - start[row];
      const id = operation[row] | 0;
      tallies[id] ??= this.talliesOf(subject.process.operations[id].name);
      tallies[id][0].add(ns, size[row]);
      tallies[id][1].add(ns, size[row]);
      work.cover(start[row], end[row]);
      work.addCopy(ns, size[row], pinned[row]);
      this.occupy(subject, batch, row, work, agent[row]);
      if (sourceAgent[row] !== agent[row]) this.occupy(subject, batch, row, work, sourceAgent[row]);
    }
  }

  /** A copy keeps each GPU busy that takes part in it. */
  private occupy(
    subject: Subject,
    { start, end, thread }: Batch<'dispatches'> | Batch<'copies'>,
    row: number,
    work: ProcessWork,
    agent: number,
  ): void {
    const { hardware, shiftNs } = subject;
    const gpu = agent >= 0 ? hardware[agent | 0] : undefined;
    if (gpu?.agent.type !== 'GPU') return;
    work.gpus.add(gpu);
    this.gpuWork.add(
      gpu,
      Work.Copy,
      start[row] + shiftNs,
      end[row] + shiftNs,
      threadKey(subject, thread[row]),
    );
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
      else if (range[row]) rangeTime.credit(rangeTime.idOf(subject.process.names.at(rangeName[row])), ns);
    }
  }

  private entryOf(name: string): KernelEntry {
    return {
      name,
      durations: this.kernels.of(name),
      withCopies: this.withCopies.of(name),
      isCollective: COLLECTIVE.test(name.replace(/^_Z\d+/, '')),
    };
  }

  private talliesOf(operation: string): CopyTally[] {
    const name = operation
      .replace(/^MEMORY_COPY_/, '')
      .replaceAll('_', ' ')
      .toLowerCase();
    return [this.copies.of(name), this.engineCopies.of(name)];
  }

  private addScratch(name: string, ns: number, bytes: number): void {
    const amount = this.scratch.get(name) ?? new Amount();
    this.scratch.set(name, amount);
    amount.add(ns, Math.max(0, bytes - amount.bytes));
  }
}
