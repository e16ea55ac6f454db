// The parts of each step of one process. Only its own work counts, so ranks that share a GPU keep their own figures.

import type { Span } from '../steps/steady';
import type { Phase } from '../steps/steps';
import type { Hardware, Subject } from '../subjects';
import { Busy, mapParts, PartSplitter, type Parts, partsBySpan, SpanTally } from './parts';

/** How a process ran, in its own time. */
export interface Course {
  readonly subject: Subject;
  readonly work: { readonly firstNs: number; readonly lastNs: number; readonly gpus: ReadonlySet<Hardware> };
  readonly phases: readonly Phase[];
  readonly steady: Span;
}

export interface MeasuredPhase extends Phase {
  /** By step. Of a process with several GPUs, they are the mean of those that it works on. */
  readonly parts: Parts<Float64Array>;
}

export interface ProcessParts {
  /** The main phase is first. Empty without steps. */
  readonly phases: readonly MeasuredPhase[];
  /** In the process's own time. Without GPU work, it spans the exchanges of the process, or else its whole life. */
  readonly steady: Span & { readonly parts: Parts };
}

/**
 * A process works on the GPUs that have this share of its busiest GPU's kernel time. Others are only touched, as by a
 * peer copy.
 */
const WORKED_ON = 0.01;

export class ProcessSplitter {
  /** The steady state, and then each phase. */
  private readonly spans: readonly Pick<Phase, 'starts' | 'ends'>[];
  /** By `Hardware.index`, with holes. */
  private readonly gpus: PartSplitter[] = [];
  private readonly shiftNs: number;

  constructor(private readonly course: Course) {
    const { subject, work, phases, steady } = course;
    this.shiftNs = subject.shiftNs;
    this.spans = [{ starts: Float64Array.of(steady.fromNs), ends: Float64Array.of(steady.toNs) }, ...phases];
    for (const { index } of work.gpus)
      this.gpus[index] = new PartSplitter(this.spans.map(({ starts, ends }) => new SpanTally(starts, ends)));
  }

  /** Work must come by start, in the time of the analysis. */
  add(gpu: number, part: Busy, start: number, end: number): void {
    this.gpus[gpu].add(part, start - this.shiftNs, end - this.shiftNs);
  }

  finish(): ProcessParts {
    const gpus = Object.values(this.gpus);
    for (const gpu of gpus) gpu.finish();
    const kernelNs = gpus.map(
      ({ tallies: [it] }) => it.totalOf(Busy.Compute) + it.totalOf(Busy.Communication),
    );
    const worked = gpus.filter((_, i) => kernelNs[i] >= WORKED_ON * Math.max(...kernelNs));
    const [ofSteady, ...ofPhases] = this.spans.map(({ starts, ends }, i) =>
      partsBySpan(
        starts,
        ends,
        worked.map(({ tallies }) => tallies[i]),
      ),
    );
    const { phases, steady } = this.course;
    return {
      phases: phases.map((phase, i) => ({ ...phase, parts: ofPhases[i] })),
      steady: { ...steady, parts: mapParts((part) => ofSteady[part][0]) },
    };
  }
}
