// Whether a change in a time is more than chance. docs/diff.md explains the method.
// All changes and spreads here are logarithms of ratios, which add up.
import { median } from '../../base/median';
import type { Timing } from '../figures';

/** The time of one kernel, range or function in one run. */
export interface Sample {
  readonly calls: number;
  readonly ns: number;
  /** Divided by the root of `calls`, it is the standard error of `ns`. */
  readonly spread: number;
}

/** The samples of one kernel, range or function in the runs of each side. Neither list is empty. */
export type Pair = readonly [base: readonly Sample[], next: readonly Sample[]];

export interface Judgement {
  readonly change: number;
  /** How far `change` may go, either way from what all have in common, before it counts. */
  readonly noise: number;
  /** Whether `change` goes beyond `noise`. */
  readonly isReal: boolean;
}

/** The chance that a comparison takes any unchanged kernel, range or function for changed. */
const FALSE_ALARM = 0.001;
/** How far two runs of one program may differ: in any one item, and in all together. */
const OWN_DRIFT = 0.02;
const COMMON_DRIFT = 0.03;
/** With fewer items or calls, they say too little about their own scatter. */
const ITEMS_FOR_COMMON_DRIFT = 10;
const ITEMS_FOR_SCATTER = 30;
const CALLS_FOR_SPREAD = 30;
export const ASSUMED_SPREAD = 0.05;
/** The widths of a normal distribution's interquartile range and of its densest third, in standard deviations. */
const QUARTILES = 1.349;
const THIRD = 0.861;
/** A median varies this much more than a mean. */
const MEDIAN_ERROR = 1.2533;

const log = (ns: number): number => Math.log(Math.max(1, ns));
const clamp = (value: number, limit: number): number => Math.min(Math.max(value, -limit), limit);

/** Makes a sample from quantiles alone. The quartiles of a few calls lie closer together than those of many. */
export function sampleOf({
  calls,
  p25_ns,
  median_ns,
  p75_ns,
}: Omit<Timing, 'name' | 'total_ns' | 'p99_ns'>): Sample {
  const deviation = ((log(p75_ns) - log(p25_ns)) / QUARTILES) * (calls > 1 ? (calls + 0.5) / (calls - 1) : 0);
  return { calls, ns: median_ns, spread: MEDIAN_ERROR * deviation };
}

export function judge(pairs: readonly Pair[]): Judgement[] {
  const spreads = pairs
    .flat(2)
    .filter(({ calls }) => calls >= 4)
    .map(({ spread }) => spread);
  const typical = spreads.length > 0 ? median(spreads) : ASSUMED_SPREAD;
  const items = pairs.map((pair) => {
    const [base, next] = pair.map((runs) => sideOf(runs, typical));
    return {
      change: next.centre - base.centre,
      error: Math.hypot(base.error, next.error),
      drift: Math.max(OWN_DRIFT, base.drift + next.drift),
    };
  });
  const changes = items.map(({ change }) => change);
  const common = items.length >= ITEMS_FOR_COMMON_DRIFT ? clamp(median(changes), COMMON_DRIFT) : 0;
  const chance = median(items.map(({ error }) => error));
  const scatter =
    items.length >= ITEMS_FOR_SCATTER ? Math.sqrt(Math.max(0, scatterOf(changes) ** 2 - chance ** 2)) : 0;
  const deviations = deviationsFor(FALSE_ALARM / items.length);
  return items.map(({ change, error, drift }) => {
    const noise = Math.max(
      drift + deviations * error,
      deviations * Math.hypot(error, Math.min(scatter, COMMON_DRIFT)),
    );
    return { change, noise, isReal: Math.sign(change) * (change - common) > noise };
  });
}

/** The middle run's time, that figure's standard error, and how far the runs typically lie from it. */
function sideOf(runs: readonly Sample[], typical: number): { centre: number; error: number; drift: number } {
  const times = runs.map(({ ns }) => log(ns));
  const centre = median(times);
  const spread = median(runs.map((run) => Math.max(run.spread, run.calls < CALLS_FOR_SPREAD ? typical : 0)));
  const calls = runs.reduce((sum, { calls }) => sum + calls, 0);
  const error = ((runs.length > 2 ? MEDIAN_ERROR : 1) * spread) / Math.sqrt(calls);
  return { centre, error, drift: median(times.map((value) => Math.abs(value - centre))) };
}

/**
 * Estimates the deviation of the unchanged items from the third that lie closest together, since most may have changed.
 */
function scatterOf(changes: readonly number[]): number {
  const sorted = changes.toSorted((a, b) => a - b);
  const reach = Math.ceil(sorted.length / 3);
  return (
    sorted
      .slice(reach)
      .reduce((least, value, i) => Math.min(least, value - sorted[i]), Number.POSITIVE_INFINITY) / THIRD
  );
}

/** What a normal variable exceeds with that chance, to within 0.003 (Abramowitz and Stegun, 26.2.22). */
function deviationsFor(chance: number): number {
  const t = Math.sqrt(-2 * Math.log(chance));
  return t - (2.30753 + 0.27061 * t) / (1 + 0.99229 * t + 0.04481 * t * t);
}
