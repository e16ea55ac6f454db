// Sweeps over the sorted work of a host's processes, for each GPU's time.

import { entryOf } from '../../base/memoized';
import type { Columns } from '../../store/sorter';
import { CURVE_STEPS, type Utilisation } from '../figures';
import { GapSample } from '../idle/gaps';
import { type Span, shifted, unionOf } from '../steps/steady';
import { byPlace, deviceOf, type Hardware } from '../subjects';
import { GpuTime, WorkClass } from './gpu-time';
import { Busy, mapParts, PartSplitter, partsBySpan, SpanTally } from './parts';
import type { Course } from './process-parts';

export type WorkColumn = 'start' | 'end' | 'gpu' | 'work' | 'thread' | 'stack';
export type Outline = Omit<Course, 'phases'>;

export const partOf = (work: WorkClass): Busy =>
  work === WorkClass.Collective ? Busy.Communication : work === WorkClass.Copy ? Busy.Copies : Busy.Compute;

export class GpuSweep {
  private readonly steps: CurveSteps;
  /** By `Hardware.index`, with holes for what had no work. */
  private readonly times: GpuTime[];
  private readonly curves: PartSplitter[];
  private readonly runs: Int32Array;

  /** `courses` are by subject. Without `drawsCurves`, the utilisation has no lines. */
  constructor(
    private readonly courses: readonly Outline[],
    private readonly drawsCurves: boolean,
    curveSpan: Span = spanOfWork(courses),
  ) {
    this.steps = curveStepsOf(curveSpan);
    this.times = gpuTimesOf(courses);
    this.curves = this.times.map(() => new PartSplitter([new SpanTally(this.steps.starts, this.steps.ends)]));
    this.runs = Int32Array.from(courses, ({ subject }) => subject.run);
  }

  add({ length, start, end, gpu: gpus, work, thread, stack }: Columns<WorkColumn>): void {
    const { courses, times, curves, runs, drawsCurves } = this;
    for (let row = 0; row < length; row++) {
      const gpu = gpus[row] | 0;
      const subject = (thread[row] / 2 ** 32) | 0;
      const site = stack && courses[subject].subject.sites?.at(stack[row]);
      times[gpu].add(start[row], end[row], work[row] | 0, thread[row], runs[subject], site);
      if (drawsCurves) curves[gpu].add(partOf(work[row] | 0), start[row], end[row]);
    }
  }

  finish(): { gpus: GpuTime[]; utilisation: Utilisation } {
    const { startNs, stepNs, starts, ends } = this.steps;
    const gpus = Object.values(this.times).sort((a, b) => byPlace(a.hardware, b.hardware));
    const lines = (this.drawsCurves ? gpus : []).map(({ hardware }) => {
      const curve = this.curves[hardware.index];
      curve.finish();
      const parts = partsBySpan(starts, ends, curve.tallies);
      return {
        device: deviceOf(hardware),
        values: Array.from(parts.idle, (ns) => (stepNs - ns) / stepNs),
        parts: mapParts((part) => Array.from(parts[part], (ns) => ns / stepNs)),
      };
    });
    return { gpus, utilisation: { startNs, stepNs, lines } };
  }
}

function gpuTimesOf(courses: readonly Outline[]): GpuTime[] {
  const spans = new Map<Hardware, Span[]>();
  for (const { subject, work, steady } of courses)
    for (const gpu of work.gpus) entryOf(spans, gpu, () => []).push(shifted(steady, subject.shiftNs));
  const times: GpuTime[] = [];
  for (const [gpu, ofGpu] of spans)
    times[gpu.index] = new GpuTime(gpu, unionOf(ofGpu), new GapSample(spans.size));
  return times;
}

function spanOfWork(courses: readonly Outline[]): Span {
  return {
    fromNs: courses.reduce(
      (first, { work, subject }) => Math.min(first, work.firstNs + subject.shiftNs),
      Number.MAX_SAFE_INTEGER,
    ),
    toNs: courses.reduce((last, { work, subject }) => Math.max(last, work.lastNs + subject.shiftNs), 0),
  };
}

/** Equal steps of time that cover a span. */
interface CurveSteps {
  readonly startNs: number;
  readonly stepNs: number;
  readonly starts: Float64Array;
  readonly ends: Float64Array;
}

function curveStepsOf({ fromNs: startNs, toNs: lastNs }: Span): CurveSteps {
  const stepNs = Math.floor(Math.max(0, lastNs - startNs) / CURVE_STEPS) + 1;
  const edges = Float64Array.from({ length: CURVE_STEPS + 1 }, (_, step) => startNs + step * stepNs);
  return { startNs, stepNs, starts: edges.subarray(0, -1), ends: edges.subarray(1) };
}
