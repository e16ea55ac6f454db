// Sorts the work of all processes once, and sweeps over it for each GPU's time and each step's parts.

import { type Columns, ROOMY_BUDGET_BYTES, Sorter } from '../store/sorter';
import { CURVE_STEPS, type Utilisation } from './figures';
import { GapSample } from './gaps';
import { GpuTime, WorkClass } from './gpu-time';
import { Exposure } from './lines/exposure';
import { Busy, mapParts, PartSplitter, partsBySpan, SpanTally } from './parts';
import { type Course, type ProcessParts, ProcessSplitter } from './process-parts';
import { Opening, type Span, shifted, unionOf } from './steady';
import { byPlace, deviceOf, type Hardware } from './subjects';

type WorkColumn = 'start' | 'end' | 'gpu' | 'work' | 'thread' | 'stack';

const partOf = (work: WorkClass): Busy =>
  work === WorkClass.Collective ? Busy.Communication : work === WorkClass.Copy ? Busy.Copies : Busy.Compute;

/** Takes the work of one process after another, each in any order. */
export class GpuWork {
  private readonly sorter: Sorter<WorkColumn>;
  private opening = new Opening();

  constructor(
    tmpFolder: string,
    private readonly hasStacks: boolean,
  ) {
    this.sorter = new Sorter(
      {
        by: ['start', { descending: 'end' }, 'work'],
        keep: hasStacks ? ['gpu', 'thread', 'stack'] : ['gpu', 'thread'],
      },
      tmpFolder,
      ROOMY_BUDGET_BYTES,
    );
  }

  add(gpu: Hardware, work: WorkClass, start: number, end: number, thread: number, stack: number): void {
    const row = this.sorter.addRow();
    const { columns } = this.sorter;
    columns.start[row] = start;
    columns.end[row] = end;
    columns.gpu[row] = gpu.index;
    columns.work[row] = work;
    columns.thread[row] = thread;
    if (this.hasStacks) columns.stack[row] = stack;
    this.opening.add(start, end, work !== WorkClass.Copy);
  }

  /** Returns the span of the sustained work of the process that was just added, if it has any. */
  endProcess(): Span | undefined {
    const sustained = this.opening.steady();
    this.opening = new Opening();
    return sustained;
  }

  /** `courses`, `parts` and `exposures` are by subject. Without `drawsCurves`, the utilisation has no lines. */
  measure(
    courses: readonly Course[],
    drawsCurves: boolean,
    curveSpan: Span = spanOfWork(courses),
  ): {
    gpus: GpuTime[];
    utilisation: Utilisation;
    parts: ProcessParts[];
    exposures: (Exposure | undefined)[];
  } {
    const { startNs, stepNs, starts, ends } = curveStepsOf(curveSpan);
    const times = gpuTimesOf(courses);
    const curves = times.map(() => new PartSplitter([new SpanTally(starts, ends)]));
    const processes = courses.map((course) => new ProcessSplitter(course));
    const runs = Int32Array.from(courses, ({ subject }) => subject.run);
    const exposures = courses.map(
      ({ subject, steady }) => subject.sites && new Exposure(shifted(steady, subject.shiftNs)),
    );
    const sweep = ({ length, start, end, gpu: gpus, work, thread, stack }: Columns<WorkColumn>): void => {
      for (let row = 0; row < length; row++) {
        const gpu = gpus[row] | 0;
        const subject = (thread[row] / 2 ** 32) | 0;
        const part = partOf(work[row] | 0);
        const site = this.hasStacks ? courses[subject].subject.sites?.at(stack[row]) : undefined;
        times[gpu].add(start[row], end[row], work[row] | 0, thread[row], runs[subject], site);
        exposures[subject]?.add(gpu, part, start[row], end[row], site);
        if (drawsCurves) curves[gpu].add(part, start[row], end[row]);
        processes[subject].add(gpu, part, start[row], end[row]);
      }
    };
    for (const batch of this.sorter.sorted()) sweep(batch);
    const gpus = Object.values(times).sort((a, b) => byPlace(a.hardware, b.hardware));
    const lines = (drawsCurves ? gpus : []).map(({ hardware }) => {
      const curve = curves[hardware.index];
      curve.finish();
      const parts = partsBySpan(starts, ends, curve.tallies);
      return {
        device: deviceOf(hardware),
        values: Array.from(parts.idle, (ns) => (stepNs - ns) / stepNs),
        parts: mapParts((part) => Array.from(parts[part], (ns) => ns / stepNs)),
      };
    });
    return {
      gpus,
      utilisation: { startNs, stepNs, lines },
      parts: processes.map((it) => it.finish()),
      exposures,
    };
  }
}

/** By `Hardware.index`, with holes for what had no work. */
function gpuTimesOf(courses: readonly Course[]): GpuTime[] {
  const spans = new Map<Hardware, Span[]>();
  for (const { subject, work, steady } of courses)
    for (const gpu of work.gpus)
      spans.set(gpu, [...(spans.get(gpu) ?? []), shifted(steady, subject.shiftNs)]);
  const times: GpuTime[] = [];
  for (const [gpu, ofGpu] of spans)
    times[gpu.index] = new GpuTime(gpu, unionOf(ofGpu), new GapSample(spans.size));
  return times;
}

function spanOfWork(courses: readonly Course[]): Span {
  return {
    fromNs: courses.reduce(
      (first, { work, subject }) => Math.min(first, work.firstNs + subject.shiftNs),
      Number.MAX_SAFE_INTEGER,
    ),
    toNs: courses.reduce((last, { work, subject }) => Math.max(last, work.lastNs + subject.shiftNs), 0),
  };
}

/** Equal steps of time that cover a span. */
function curveStepsOf({ fromNs: startNs, toNs: lastNs }: Span): {
  startNs: number;
  stepNs: number;
  starts: Float64Array;
  ends: Float64Array;
} {
  const stepNs = Math.floor(Math.max(0, lastNs - startNs) / CURVE_STEPS) + 1;
  const edges = Float64Array.from({ length: CURVE_STEPS + 1 }, (_, step) => startNs + step * stepNs);
  return { startNs, stepNs, starts: edges.subarray(0, -1), ends: edges.subarray(1) };
}
