// Each GPU's busy and idle time: the union of the work that any process gave it.
import { Sorter } from '../store/sorter';
import { CURVE_STEPS, type Curves } from './figures';
import { byPlace, deviceOf, type Hardware, type Subjects } from './subjects';

export enum WorkClass {
  Kernel,
  Copy,
  Collective,
  /** A kernel that needs no launch of its own. */
  GraphKernel,
}
const SORTS = 4;

/** A launch takes some microseconds. A GPU that waits longer than this waits for something else. */
export const LONG_GAP_NS = 100_000;
/** Only this many of a GPU's idle gaps are kept, the longest. */
const KEPT_GAPS = 2048;

export interface Gap {
  readonly start: number;
  readonly end: number;
  /** The `threadKey` of whoever submitted the work that ended it. */
  readonly thread: number;
}

/** Negative for spans that lie apart. */
export const overlapOf = (start: number, end: number, from: number, to: number): number =>
  Math.min(end, to) - Math.max(start, from);

export class GpuTime {
  spanNs = 0;
  busyNs = 0;
  /** By `WorkClass`, each a union of its own. */
  readonly timeOf = new Float64Array(SORTS);
  readonly longGaps = { count: 0, totalNs: 0, longest: [] as Gap[] };
  /** The short gaps before kernels that were launched one by one. */
  readonly launchGaps = { count: 0, totalNs: 0 };
  readonly busyByStep = new Float64Array(CURVE_STEPS);
  private busyUntil = 0;
  private readonly until = new Float64Array(SORTS);
  private run = -1;
  private step = 0;
  private shortestKept = 0;

  constructor(
    readonly hardware: Hardware,
    /** Where each step of the curve begins, and where the last one ends. */
    private readonly edges: Float64Array,
  ) {}

  get idleNs(): number {
    return this.spanNs - this.busyNs;
  }

  /** Work must come by start. The time between two runs is no part of the span. */
  add(start: number, end: number, work: WorkClass, thread: number, run: number): void {
    if (run !== this.run) {
      this.run = run;
      this.busyUntil = start;
    }
    const { busyUntil, until } = this;
    if (start > busyUntil) this.addGap(busyUntil, start, work, thread);
    if (end > busyUntil) {
      this.addBusy(Math.max(start, busyUntil), end);
      this.spanNs += end - busyUntil;
      this.busyUntil = end;
    }
    const sort = work === WorkClass.GraphKernel ? WorkClass.Kernel : work;
    if (end <= until[sort]) return;
    this.timeOf[sort] += end - Math.max(start, until[sort]);
    until[sort] = end;
  }

  keepLongestGaps(): void {
    const { longest } = this.longGaps;
    longest.sort((a, b) => b.end - b.start - (a.end - a.start)).splice(KEPT_GAPS);
    const last = longest[KEPT_GAPS - 1];
    if (last) this.shortestKept = last.end - last.start;
  }

  private addGap(start: number, end: number, work: WorkClass, thread: number): void {
    const isLong = end - start >= LONG_GAP_NS;
    if (!isLong && work !== WorkClass.Kernel) return;
    const gaps = isLong ? this.longGaps : this.launchGaps;
    gaps.count++;
    gaps.totalNs += end - start;
    if (!isLong || end - start <= this.shortestKept) return;
    if (this.longGaps.longest.push({ start, end, thread }) === 2 * KEPT_GAPS) this.keepLongestGaps();
  }

  private addBusy(start: number, end: number): void {
    const { edges, busyByStep } = this;
    this.busyNs += end - start;
    while (edges[this.step + 1] <= start) this.step++;
    for (let step = this.step; edges[step] < end && step < CURVE_STEPS; step++)
      busyByStep[step] += overlapOf(start, end, edges[step], edges[step + 1]);
  }
}

/** Takes work in any order. */
export class GpuWork {
  private readonly sorter: Sorter<'start' | 'end' | 'gpu' | 'work' | 'thread'>;

  constructor(tmpFolder: string) {
    this.sorter = new Sorter(
      { by: ['start', { descending: 'end' }, 'work'], keep: ['gpu', 'thread'] },
      tmpFolder,
    );
  }

  add(gpu: Hardware, work: WorkClass, start: number, end: number, thread: number): void {
    const row = this.sorter.addRow();
    const { columns } = this.sorter;
    columns.start[row] = start;
    columns.end[row] = end;
    columns.gpu[row] = gpu.index;
    columns.work[row] = work;
    columns.thread[row] = thread;
  }

  /** All the work lies between the two times. */
  measure(
    { subjects, hardware }: Subjects,
    firstNs: number,
    lastNs: number,
  ): { gpus: GpuTime[]; curves: Curves } {
    const stepNs = Math.floor(Math.max(0, lastNs - firstNs) / CURVE_STEPS) + 1;
    const edges = Float64Array.from({ length: CURVE_STEPS + 1 }, (_, step) => firstNs + step * stepNs);
    const times: (GpuTime | undefined)[] = hardware.map(() => undefined);
    const runs = Int32Array.from(subjects, ({ run }) => run);
    for (const { length, start, end, gpu: gpus, work, thread } of this.sorter.sorted()) {
      for (let row = 0; row < length; row++) {
        const gpu = gpus[row] | 0;
        times[gpu] ??= new GpuTime(hardware[gpu], edges);
        times[gpu].add(start[row], end[row], work[row] | 0, thread[row], runs[(thread[row] / 2 ** 32) | 0]);
      }
    }
    const gpus = times.filter((gpu) => gpu !== undefined).sort((a, b) => byPlace(a.hardware, b.hardware));
    for (const gpu of gpus) gpu.keepLongestGaps();
    const lines = gpus.map(({ hardware, busyByStep }) => ({
      device: deviceOf(hardware),
      values: Array.from(busyByStep, (ns) => ns / stepNs),
    }));
    return { gpus, curves: { startNs: firstNs, stepNs, lines } };
  }
}
