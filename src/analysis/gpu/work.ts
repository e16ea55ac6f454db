// One pass over every kernel and copy. As in the statistics, those whose times are missing are left out.

import { type Batch, isUntimed } from '../../model/batch';
import { FILL } from '../../model/catalog/read-only';
import { CopyKernels } from '../copies/copy-kernels';
import { type CopyTotals, directionNamed } from '../copies/copy-totals';
import { SteadyCopies } from '../copies/steady-copies';
import { CollectiveKernels } from '../kernels/collectives';
import type { Launches } from '../steps/launches';
import { type Hardware, type Subject, threadKey } from '../subjects';
import { Amount } from '../totals/amount';
import { GroupFinder, type NameGroups } from '../totals/name-groups';
import { WorkClass } from './gpu-time';
import type { GpuWork } from './gpu-work';
import type { RangeTime } from './range-time';
import type { KernelEntry, WorkTotals } from './work-totals';

/** What one process gave its GPUs, in its own time. */
export class ProcessWork {
  firstNs = Number.POSITIVE_INFINITY;
  lastNs = Number.NEGATIVE_INFINITY;
  /** The lowest and highest of its kernels' dispatch ids. */
  firstId = Number.POSITIVE_INFINITY;
  lastId = Number.NEGATIVE_INFINITY;
  /** Without collectives, which wait for other ranks. */
  readonly kernels = new Amount();
  readonly collectives = new Amount();
  readonly gpus = new Set<Hardware>();
  /**
   * Whether any of its work tells when, or in which range, it was submitted. This is checked only if there are ranges.
   */
  hasOrigin = false;

  constructor(readonly copies: SteadyCopies) {}

  cover(start: number, end: number): void {
    if (start < this.firstNs) this.firstNs = start;
    if (end > this.lastNs) this.lastNs = end;
  }
}

export class WorkPass {
  constructor(
    private readonly totals: WorkTotals,
    private readonly ranges: NameGroups,
    private readonly gpuWork: GpuWork,
    private readonly rangeTime: RangeTime | undefined,
    private readonly tmpFolder: string,
  ) {}

  read(subject: Subject, launches: Launches): ProcessWork {
    const work = new ProcessWork(new SteadyCopies(subject, this.tmpFolder));
    const { process } = subject;
    if (!process.counts.has('KERNEL_DISPATCH') && !process.counts.has('MEMORY_COPY')) return work;
    const [kernels, ranges] = [this.totals.kernels, this.ranges].map(
      (groups) => new GroupFinder(groups, process.names),
    );
    const hasRanges = process.counts.has('MARKER_API');
    const copyKernels = new CopyKernels(subject, this.tmpFolder);
    const collectives = new CollectiveKernels(subject, this.totals.collectives, this.tmpFolder);
    for (const batch of process.read('dispatches')) {
      this.addKernels(subject, batch, work, kernels, copyKernels, collectives);
      launches.add(batch);
      this.totals.graphs.add(subject, batch);
      if (hasRanges) this.addToRanges(subject, batch, work, ranges);
    }
    copyKernels.close();
    collectives.finish();
    for (const batch of process.read('copies')) {
      this.addCopies(subject, batch, work);
      launches.add(batch);
      this.totals.graphs.add(subject, batch);
      if (hasRanges) this.addToRanges(subject, batch, work, ranges);
    }
    return work;
  }

  private addKernels(
    subject: Subject,
    batch: Batch<'dispatches'>,
    work: ProcessWork,
    kernels: GroupFinder,
    copyKernels: CopyKernels,
    collectives: CollectiveKernels,
  ): void {
    const { length, start, end, id, name, agent, thread, enqueued, graph, privateBytes, range, stack } =
      batch;
    const { hardware, shiftNs, isRenamed } = subject;
    let lastGpu: Hardware | undefined;
    for (let row = 0; row < length; row++) {
      if (isUntimed(batch, row)) continue;
      const ns = end[row] - start[row];
      const group = kernels.at(name[row], isRenamed && range[row] > 0);
      const entry = this.totals.entryOf(group);
      work.cover(start[row], end[row]);
      if (id[row] < work.firstId) work.firstId = id[row];
      if (id[row] > work.lastId) work.lastId = id[row];
      if (copyKernels.has(batch, row)) {
        this.addKernelCopy(subject, batch, row, work, entry, copyKernels);
        continue;
      }
      group.durations.add(ns);
      const site = this.totals.stackTime?.add(subject, batch, row, group);
      if (isRenamed) entry.withCopies.add(ns);
      const waitsForRanks = collectives.take(batch, row);
      (waitsForRanks ? work.collectives : work.kernels).add(ns);
      if (enqueued[row] <= start[row]) this.totals.latency.add(start[row] - enqueued[row]);
      if (privateBytes[row] > 0) this.totals.addScratch(group, ns, privateBytes[row], site);
      if (!(agent[row] < hardware.length)) continue;
      const gpu = hardware[agent[row] | 0];
      if (gpu !== lastGpu) work.gpus.add(gpu);
      lastGpu = gpu;
      const sort = waitsForRanks
        ? WorkClass.Collective
        : graph[row] > 0
          ? WorkClass.GraphKernel
          : WorkClass.Kernel;
      this.gpuWork.add(
        gpu,
        sort,
        start[row] + shiftNs,
        end[row] + shiftNs,
        threadKey(subject, thread[row]),
        stack[row],
      );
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
    entry.hasCopies = true;
    entry.withCopies.add(ns);
    this.totals.kernelCopies.add(ns, bytes);
    const direction = copyKernels.directionOf(copy);
    this.totals.copies.of(direction).add(ns, bytes);
    this.totals.stackTime?.add(subject, batch, row, this.totals.stackTime.copiesOf(direction));
    work.copies.add(batch.start[row], ns, bytes, batch.copyPinned[row], batch.stack[row]);
    const runner = batch.agent[row];
    this.occupy(subject, batch, row, work, runner);
    if (source !== runner) this.occupy(subject, batch, row, work, source);
    if (destination !== runner && destination !== source) this.occupy(subject, batch, row, work, destination);
  }

  private addCopies(subject: Subject, batch: Batch<'copies'>, work: ProcessWork): void {
    const { length, start, end, operation, agent, sourceAgent, size, pinned, stack } = batch;
    const totals: CopyTotals[][] = [];
    const directions: string[] = [];
    const fill = subject.process.operations.indexOf(FILL);
    for (let row = 0; row < length; row++) {
      if (isUntimed(batch, row)) continue;
      const ns = end[row] - start[row];
      const id = operation[row] | 0;
      directions[id] ??= directionNamed(subject.process.operations[id].name);
      totals[id] ??= [this.totals.copies.of(directions[id]), this.totals.engineCopies.of(directions[id])];
      this.totals.stackTime?.add(subject, batch, row, this.totals.stackTime.copiesOf(directions[id]));
      totals[id][0].add(ns, size[row]);
      totals[id][1].add(ns, size[row]);
      work.cover(start[row], end[row]);
      if (id !== fill) work.copies.add(start[row], ns, size[row], pinned[row], stack[row]);
      this.occupy(subject, batch, row, work, agent[row]);
      if (sourceAgent[row] !== agent[row]) this.occupy(subject, batch, row, work, sourceAgent[row]);
    }
  }

  /** Counts a kernel or copy as busy time. A copy counts for each GPU that takes part in it. */
  private occupy(
    subject: Subject,
    { start, end, thread, stack }: Batch<'dispatches'> | Batch<'copies'>,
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
      WorkClass.Copy,
      start[row] + shiftNs,
      end[row] + shiftNs,
      threadKey(subject, thread[row]),
      stack[row],
    );
  }

  private addToRanges(
    subject: Subject,
    batch: Batch<'dispatches'> | Batch<'copies'>,
    work: ProcessWork,
    ranges: GroupFinder,
  ): void {
    const { length, start, end, enqueued, thread, range, rangeName } = batch;
    const { rangeTime } = this;
    if (!rangeTime) return;
    for (let row = 0; row < length; row++) {
      const ns = end[row] - start[row];
      if (enqueued[row] >= 0 || range[row]) work.hasOrigin = true;
      if (enqueued[row] >= 0)
        rangeTime.addWork(threadKey(subject, thread[row]), enqueued[row] + subject.shiftNs, ns);
      else if (range[row])
        rangeTime.credit(threadKey(subject, thread[row]), range[row], ranges.at(rangeName[row], true).id, ns);
    }
  }
}
