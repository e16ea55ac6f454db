// Sums up a kernel's durations so that slow tails count, and only what differs between repeats is taken for noise.
import { groupBy } from '../../base/group-by';
import type { Series } from '../figures';
import { ASSUMED_SPREAD } from './noise';

/** At each place in the step, this share of the slowest launches, and at least one, is clipped to the next slowest. */
const CLIPPED = 0.02;
const LEAST_REPEATS = 3;
/** Two places whose times differ by more than this factor work on inputs of different sizes. */
const SAME_SHAPE = 1.25;
const LONGEST_PERIOD = 128;
const SEARCHED = 512;

export const timeOf = ([, , , launches, meanNs]: Series): number => launches * meanNs;
export const keyOf = ([, grid, shapes]: Series): string => `${grid} ${shapes}`;

/** The period of `durations`: the shortest distance at which they are about as alike as at any other. */
export function periodOf(durations: readonly number[]): number {
  const count = Math.min(durations.length, SEARCHED);
  const longest = Math.max(1, Math.min(LONGEST_PERIOD, Math.floor(count / LEAST_REPEATS)));
  const misfits = Array.from({ length: longest }, (_, index) => {
    let sum = 0;
    for (let at = index + 1; at < count; at++) sum += Math.abs(durations[at] - durations[at - index - 1]);
    return sum / Math.max(1, count - index - 1);
  });
  const least = Math.min(...misfits);
  return 1 + misfits.findIndex((misfit) => misfit <= 2 * least);
}

/** Sums up `durations`, which cycle through `places` places of the step. */
export function seriesOf(
  rank: number | null,
  grid: number,
  durations: readonly number[],
  places: number,
  mostSpread: number = Number.POSITIVE_INFINITY,
): Series {
  const { length } = durations;
  const all = Array.from({ length: places }, (_, place) => repeatsAt(durations, place, places));
  const means = all.map(({ sum, count }) => sum / count).sort((a, b) => a - b);
  const meanNs = all.reduce((sum, it) => sum + it.sum, 0) / length;
  const squares = all.reduce((sum, it) => sum + it.squares, 0);
  const measured = Math.min(mostSpread, Math.sqrt(squares / (2 * (length - places))) / meanNs || 0);
  const spread = length < LEAST_REPEATS * places ? Math.max(measured, ASSUMED_SPREAD) : measured;
  const shapes = means[places - 1] > SAME_SHAPE * means[0] ? places : 1;
  return [rank, grid, shapes, length, Math.round(meanNs), Number(spread.toPrecision(2))];
}

/** `squares` are of the differences between neighbours, which a change of size in mid-run hardly adds to. */
function repeatsAt(
  durations: readonly number[],
  place: number,
  places: number,
): { count: number; sum: number; squares: number } {
  const count = Math.ceil((durations.length - place) / places);
  const repeats = new Float64Array(count);
  for (let at = 0; at < count; at++) repeats[at] = durations[place + at * places];
  const clipped = count < LEAST_REPEATS ? 0 : Math.max(1, Math.round(CLIPPED * count));
  const mostNs = repeats.toSorted()[count - 1 - clipped];
  let [sum, squares] = [0, 0];
  for (let at = 0; at < count; at++) {
    if (repeats[at] > mostNs) repeats[at] = mostNs;
    sum += repeats[at];
    if (at > 0) squares += (repeats[at] - repeats[at - 1]) ** 2;
  }
  // Clipping hides some of the scatter, so it is scaled up again.
  return { count, sum, squares: squares * (count / (count - clipped)) ** 2 };
}

/** The mean of several series and its spread. By default each weighs as much as it has launches. */
export function pooled(
  all: readonly Series[],
  weights: readonly number[] = all.map(([, , , launches]) => launches),
): { calls: number; ns: number; spread: number } {
  let [calls, weight, ns, squares] = [0, 0, 0, 0];
  for (const [index, [, , , launches, meanNs, spread]] of all.entries()) {
    calls += launches;
    weight += weights[index];
    ns += weights[index] * meanNs;
    squares += (weights[index] * meanNs * spread) ** 2 / launches;
  }
  return { calls, ns: ns / weight, spread: Math.sqrt(squares * calls) / ns || 0 };
}

/** One for each grid and number of shapes, and for each rank if those are kept apart. */
export function mergedSeries(all: readonly Series[], keepsRanks: boolean): Series[] {
  return Array.from(groupBy(all, (it) => `${keepsRanks && it[0]} ${keyOf(it)}`).values(), (alike) => {
    if (keepsRanks && alike.length === 1) return alike[0];
    const [rank, grid, shapes] = alike[0];
    const { calls, ns, spread } = pooled(alike);
    return [keepsRanks ? rank : null, grid, shapes, calls, Math.round(ns), Number(spread.toPrecision(2))];
  });
}
