// A report's figures on steps and on the steady state.

import { mapParts, type Parts } from '../analysis/gpu/parts';
import { CAUSES, type Cause } from '../analysis/idle/idle-causes';
import { holdUpOf } from '../analysis/idle/slow-steps';
import { type JobPhase, partsOfStep, type Step, scaledTo } from '../analysis/job/phases';
import type { Measures, ProcessMeasures } from '../analysis/measure';
import { numberOf } from '../analysis/steps/steps';
import type { Subject } from '../analysis/subjects';
import type { PartTimes, PhaseFigures, SteadyState, Steps } from './report';

/** A process with less than this share of the busiest one's GPU time only helps, as a launcher does. */
const WORKS = 0.01;

/** Whether a step stands out enough to be named. */
export const isSlow = (ns: number, medianNs: number): boolean => ns > 1.1 * medianNs;

export function partTimes({ compute, communication, copies, idle }: Parts): PartTimes {
  return { compute_ns: compute, communication_ns: communication, copies_ns: copies, idle_ns: idle };
}

function figuresOf({ range, count, median }: JobPhase): PhaseFigures {
  return { range, count, median_ns: median.ns };
}

/** `placeOf` finds a subject among the report's processes. */
export function stepsIn(
  { phases: [main, ...others], processes, excuses }: Measures,
  knowsParts: boolean,
  placeOf: (subject: Subject) => number,
): Steps | null {
  if (!main) return null;
  const { times, members, slowest } = main;
  const index = numberOf(slowest.phase, slowest.index);
  const waitedFor = excuses[slowest.process.subject.index].waitedFor.get(index);
  const hasParts = knowsParts && slowest.process.gpus.length > 0;
  return {
    ...figuresOf(main),
    min_ns: times[0],
    p5_ns: times[Math.ceil((times.length - 1) / 20)],
    p25_ns: times[(times.length - 1) >> 2],
    p75_ns: times[times.length - 1 - ((times.length - 1) >> 2)],
    max_ns: slowest.ns,
    warm_up: members.reduce((most, { phase }) => Math.max(most, phase.warmUp), 0),
    parts: hasParts ? partTimes(main.typicalParts()) : null,
    slowest: {
      index,
      ns: slowest.ns,
      process: placeOf(slowest.process.subject),
      parts: hasParts ? partTimes(partsOfStep(slowest)) : null,
      held_by: isSlow(slowest.ns, main.median.ns) ? heldBy(slowest, slowest.ns - main.median.ns) : null,
      ...(waitedFor !== undefined && { waited_for: placeOf(processes[waitedFor].subject) }),
    },
    other_phases: others.map(figuresOf),
  };
}

export function steadyStateIn(measures: Measures, knowsParts: boolean): SteadyState | null {
  const workers = workersIn(measures);
  if (workers.length === 0) return null;
  const mean = (of: (process: ProcessMeasures) => number): number =>
    Math.round(workers.reduce((sum, it) => sum + Math.max(0, of(it)), 0) / workers.length);
  const begin = ({ phases, steady }: ProcessMeasures): number =>
    Math.min(steady.fromNs, ...phases.map(({ starts }) => starts[0]));
  const spanNs = mean(({ steady }) => steady.toNs - steady.fromNs);
  const parts = mapParts((part) => workers.reduce((sum, { steady }) => sum + steady.parts[part], 0));
  return {
    start_up_ns: mean((it) => begin(it) - it.subject.process.startNs),
    ...(beginsLate(measures) && { begins_late: true }),
    warm_up_ns: mean((it) => it.steady.fromNs - begin(it)),
    span_ns: spanNs,
    after_ns: mean(({ work, steady }) => work.lastNs - steady.toNs),
    parts: knowsParts && workers[0].gpus.length > 0 ? partTimes(scaledTo(parts, spanNs)) : null,
    even_idle_ns: mean(({ evenIdleNs }) => evenIdleNs),
    ...(hostWaits(workers) && { host_waits: true }),
    ...(shareGpus(workers) && { shares_gpus: true }),
  };
}

function workersIn({ phases: [main], processes }: Measures): ProcessMeasures[] {
  if (main) return main.members.map(({ process }) => process);
  const busyNs = ({ steady: { parts } }: ProcessMeasures): number =>
    parts.compute + parts.communication + parts.copies;
  const mostNs = processes.reduce((most, it) => Math.max(most, busyNs(it)), 0);
  return processes.filter((it) => mostNs > 0 && busyNs(it) >= WORKS * mostNs);
}

/** A framework's profiler, a filter and a flight recorder may each begin anywhere in a run. */
function beginsLate({ operators, processes }: Measures): boolean {
  return (
    operators !== undefined || processes.some(({ subject: { part } }) => part.isPartial || part.overwritten)
  );
}

function hostWaits(workers: readonly ProcessMeasures[]): boolean {
  const all = workers.flatMap(({ causes }) => causes);
  const timeOf = (cause: Cause): number => all.reduce((sum, it) => sum + it[cause].ns, 0);
  return timeOf('waiting') > CAUSES.reduce((sum, cause) => sum + timeOf(cause), 0) / 2;
}

/** Whether two processes were in their steady states on one GPU at once. */
function shareGpus(workers: readonly ProcessMeasures[]): boolean {
  const busyUntil = new Map<unknown, number>();
  const from = ({ steady, subject }: ProcessMeasures): number => steady.fromNs + subject.shiftNs;
  for (const process of workers.toSorted((a, b) => from(a) - from(b))) {
    for (const gpu of process.gpus) {
      if (from(process) < (busyUntil.get(gpu) ?? 0)) return true;
      busyUntil.set(gpu, process.steady.toNs + process.subject.shiftNs);
    }
  }
  return false;
}

/** The range, or else the call, in which the GPU idled for half of the time that a step took too long. */
function heldBy({ process, phase, index, ns }: Step, extraNs: number): string | null {
  const stepping = { ...process, idleness: process.idlenessOfSlowest };
  const { range, rangeNs, call, callNs } = holdUpOf(stepping, phase, index, ns - extraNs);
  if (range && range.name !== phase.range && rangeNs >= extraNs / 2) return range.name;
  return call && callNs >= extraNs / 2 ? call.name : null;
}
