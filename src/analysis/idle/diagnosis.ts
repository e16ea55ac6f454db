// What the findings rest on, for each process: its slow steps, its habits, and the causes of its GPUs' idle time.

import type { ProcessParts } from '../gpu/process-parts';
import type { Idleness } from './idle-attribution';
import { causesOf, type Doings, type Habits, habitsOf, type IdleCauses } from './idle-causes';
import { type SlowStep, type Stepping, slowStepsOf } from './slow-steps';

export interface Diagnosis {
  /** The slow steps, from the slowest. Only that one keeps its gaps. */
  readonly slowSteps: readonly SlowStep[];
  readonly habits: Habits;
  /** The causes of idle time, for each GPU on which this process's work ended a gap. */
  readonly causes: readonly IdleCauses[];
  /** The idle time of the steady state that is spread evenly over its launches. */
  readonly evenIdleNs: number;
  /** The gaps in the slowest step of each phase. */
  readonly idlenessOfSlowest: readonly Idleness[];
}

/** With fewer launches, no gap between them can be called typical. */
const LEAST_LAUNCHES = 10;

/** Adds each process's diagnosis, and drops most of its gaps, which would not fit in memory for a large job. */
export function diagnosed<Process extends Doings & Stepping & ProcessParts>(
  processes: readonly Process[],
): (Omit<Process, 'idleness'> & Diagnosis)[] {
  const allSteps = processes.reduce((sum, { phases }) => sum + (phases[0]?.starts.length ?? 0), 0);
  return processes.map((process) => {
    const { idleness, ...kept } = process;
    const slowSteps = slowStepsOf(process, allSteps);
    const habits = habitsOf(process);
    return {
      ...kept,
      habits,
      causes: idleness.map((ofGpu) => causesOf(ofGpu, habits, slowSteps)),
      slowSteps: slowSteps.map((step, place) => (place === 0 ? step : { ...step, gaps: [] })),
      evenIdleNs: evenIdleOf(process),
      idlenessOfSlowest: idlenessOfSlowest(process),
    };
  });
}

function evenIdleOf({ idleness, work, steady }: Doings & ProcessParts): number {
  const launches = work.kernels.count;
  if (launches < LEAST_LAUNCHES) return 0;
  let longer = 0;
  for (const { ns, weight } of idleness.flatMap(({ gaps }) => gaps).sort((a, b) => b.ns - a.ns)) {
    longer += weight;
    if (longer >= launches / 2) return Math.min(steady.parts.idle, (launches * ns) / idleness.length);
  }
  return 0;
}

function idlenessOfSlowest({ subject: { shiftNs }, phases, idleness }: Stepping): Idleness[] {
  const spans = phases.map(({ starts, ends, warmUp }) => {
    let slowest = warmUp;
    for (let step = warmUp; step < ends.length; step++)
      if (ends[step] - starts[step] > ends[slowest] - starts[slowest]) slowest = step;
    return [starts[slowest] + shiftNs, ends[slowest] + shiftNs];
  });
  return idleness.map(({ gpu, gaps }) => ({
    gpu,
    gaps: gaps.filter(({ start, end }) => spans.some(([from, to]) => start < to && end > from)),
  }));
}
