// One run's time as a whole, with what tells how far to trust it.

import { drains, roleOf } from '../../analysis/calls/roles';
import { mapParts } from '../../analysis/gpu/parts';
import { scaledTo } from '../../analysis/job/phases';
import { ASSUMED_SPREAD } from '../../analysis/noise/noise';
import { patternOf } from '../../analysis/totals/name-groups';
import { partTimes } from '../of-steps';
import type { Report, Steps } from '../report';
import type { WholeFigures } from './comparison';

/** Steps are the same steps if their number or their launches agree to within this factor. */
const ALIKE = 1.25;
/** Fewer steps say no more than a span does. */
const LEAST_STEPS = 3;
/** With fewer steps than this, a busy host may disturb all of them, so the fastest tells nothing. */
const MANY_STEPS = 10;
/** What a busy host may add to a steady span, and to one that has the program's start-up in it. */
const [STALL_NS, START_UP_NS] = [250e6, 2e9];

/** All figures are of one step, or of the span, in one process. */
export interface Pace extends WholeFigures {
  /** The sum of the kernels' times, collectives aside. */
  readonly kernelNs: number;
  /** Calls that wait for the GPU. */
  readonly waits: number;
  /** Of the steps, if there are enough of them. */
  readonly percentiles?: Pick<Steps, 'p5_ns' | 'p25_ns' | 'p75_ns'>;
  /** The idle time without its stalls, which are a few long gaps. */
  readonly evenIdleNs: number;
  /** How much stalls may add to a short span. */
  readonly stallNs: number;
  /** The standard error of `ns`. */
  readonly errorNs: number;
}

export const launchesOf = ({ kernels, runs }: Report): number =>
  (kernels ?? []).reduce((sum, { calls }) => sum + calls, 0) / runs;

/** The processes of one run that launched kernels. */
export const workersOf = ({ processes, runs }: Report): number =>
  Math.round(processes.filter(({ kernel_ns }) => kernel_ns).length / runs);

const areNear = (values: readonly number[]): boolean => Math.max(...values) <= ALIKE * Math.min(...values);

/** Two runs can be cut into steps in different ways, as when only one has ranges. */
export function haveSameSteps(reports: readonly Report[]): boolean {
  const all = reports.flatMap(({ steps }) => steps ?? []);
  if (all.length < reports.length) return false;
  return (
    all.every(({ range }) => range !== null && patternOf(range) === patternOf(all[0].range ?? '')) ||
    areNear(all.map(({ count }) => count)) ||
    (launchesOf(reports[0]) > 0 && areNear(reports.map((report, i) => launchesOf(report) / all[i].count)))
  );
}

function paceOf(report: Report, figures: WholeFigures): Pace {
  const { processes, kernels, calls, steady, runs } = report;
  const steps = figures.steps ?? 1;
  const shares = runs * Math.max(1, workersOf(report)) * steps;
  const waits = calls?.filter(({ name }) => drains(roleOf({ domain: 'HIP_API', name })));
  const squares = (kernels ?? []).reduce((sum, it) => sum + (it.total_ns ** 2 / it.calls || 0), 0);
  return {
    ...figures,
    kernelNs: processes.reduce((sum, { kernel_ns }) => sum + (kernel_ns ?? 0), 0) / shares,
    waits: (waits ?? []).reduce((sum, it) => sum + it.calls, 0) / shares,
    evenIdleNs: (steady?.even_idle_ns ?? 0) / steps,
    stallNs: STALL_NS,
    errorNs: (ASSUMED_SPREAD * Math.sqrt(squares)) / shares,
  };
}

export function stepOf(report: Report): Pace {
  const { count, warm_up, median_ns, p5_ns, p25_ns, p75_ns, parts } = report.steps as Steps;
  const pace = paceOf(report, { ns: median_ns, steps: count, parts });
  if (count - warm_up < LEAST_STEPS) return pace;
  return {
    ...pace,
    percentiles: { p5_ns: count - warm_up < MANY_STEPS ? 0 : p5_ns, p25_ns, p75_ns },
    errorNs: (p75_ns - p25_ns) / Math.sqrt(count - warm_up),
  };
}

/** Warm-up and what follows the steps count too, since another run may find no steps to set them apart. */
export function steadySpanOf(report: Report): Pace | undefined {
  if (!report.steady) return undefined;
  const { span_ns, warm_up_ns, after_ns, parts } = report.steady;
  const ns = warm_up_ns + span_ns + after_ns;
  const steady = parts && mapParts((part) => parts[`${part}_ns`]);
  return paceOf(report, { ns, steps: null, parts: steady && partTimes(scaledTo(steady, ns)) });
}

/** A baseline of the first release tells only the time from each GPU's first work to its last. */
export function gpuSpanOf(report: Report): Pace | undefined {
  if (!report.gpus?.length) return undefined;
  const { span_ns, busy_ns, idle_ns, kernel_ns, collective_ns } = report.gpus.reduce((a, b) =>
    b.span_ns > a.span_ns ? b : a,
  );
  const compute = kernel_ns ?? 0;
  const communication = Math.min(collective_ns ?? 0, busy_ns - compute);
  const times = { compute, communication, copies: busy_ns - compute - communication, idle: idle_ns };
  const ns = Math.round(span_ns / report.runs);
  const pace = paceOf(report, { ns, steps: null, parts: partTimes(scaledTo(times, ns)) });
  return { ...pace, kernelNs: compute / report.runs, evenIdleNs: 0, stallNs: START_UP_NS };
}
