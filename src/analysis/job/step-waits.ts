// Infers waits from the steps, where neither MPI nor RCCL was traced. It compares the ranks' clocks.
import type { MeasuredPhase } from '../gpu/process-parts';
import type { Subject } from '../subjects';
import { newRounds, type Rounds } from './waits';

const LEAST_STEPS = 3;
/** Ranks keep step if in this share of the steps none goes on before the last is done. */
const IN_STEP = 0.9;
/** Ranks that waited go on soon after the last is done: within this share of the time by which it was behind. */
const PROMPTLY = 0.25;
/** Where the exchange itself takes long, their steps end at most this share of that time before the last one's. */
const TOGETHER = 0.5;

interface Stepper {
  readonly subject: Subject;
  readonly phases: readonly MeasuredPhase[];
}

/** A job's steps wait on disk, rank by rank. This many of them, of all ranks together, are compared at a time. */
const WINDOW_CELLS = 1 << 18;
type Window = Record<'starts' | 'ends' | 'workStarts' | 'workEnds', Float64Array>;

/** Copies the steps `from` to `to`. That is one extra step, whose first work tells when the rank went on. */
function windowOf({ starts, ends, workStarts, workEnds }: MeasuredPhase, from: number, to: number): Window {
  const cut = (column?: Float64Array): Float64Array => (column as Float64Array).slice(from, to + 1);
  return { starts: cut(starts), ends: cut(ends), workStarts: cut(workStarts), workEnds: cut(workEnds) };
}

/**
 * Ranks that synchronise in each step show a pattern: those that are done stand still until the last is, and then go on
 * at once or together with it. Returns the rounds of each, or undefined if they do not keep step.
 *
 * `doneAt` is the moment at which they are taken to meet. `errorNs` bounds the error between any two clocks.
 */
export function waitsFromSteps(
  ranks: readonly Stepper[],
  doneAt: 'workEnds' | 'ends',
  errorNs: number,
): Rounds[] | undefined {
  const phases = ranks.map(({ phases }) => phases[0]);
  if (phases.some(({ workStarts, skipped }) => !workStarts || skipped !== phases[0].skipped))
    return undefined;
  const first = phases.reduce((most, { warmUp }) => Math.max(most, warmUp), 0);
  const count = phases.reduce((least, { ends }) => Math.min(least, ends.length), Number.POSITIVE_INFINITY);
  if (count - first < LEAST_STEPS) return undefined;
  const all = ranks.map(() => newRounds(count - first));
  let outOfStep = 0;
  const stride = Math.ceil(WINDOW_CELLS / ranks.length);
  let [from, window] = [first - stride, [] as Window[]];
  const timeOf = (column: keyof Window, rank: number, step: number): number =>
    window[rank][column][step - from] + ranks[rank].subject.shiftNs;
  for (let step = first; step < count; step++) {
    if (step === from + stride)
      [from, window] = [step, phases.map((it) => windowOf(it, step, step + stride))];
    const done = ranks.map((_, rank) => timeOf(doneAt, rank, step));
    const [lastNs, nextToLastNs] = Float64Array.from(done).sort().reverse();
    const lagNs = lastNs - nextToLastNs;
    const lastEndNs = timeOf('ends', done.indexOf(lastNs), step);
    let [goesOn, isEarly] = [0, false];
    for (let rank = 0; rank < ranks.length; rank++) {
      const [endNs, resumedNs] = [timeOf('ends', rank, step), timeOf('workStarts', rank, step + 1)];
      isEarly ||= resumedNs < lastNs - errorNs;
      const outlasts = endNs >= lastNs - errorNs;
      const afterNs = (outlasts ? endNs : resumedNs) - lastNs;
      const isTogether = outlasts && endNs >= lastEndNs - TOGETHER * lagNs;
      // Nothing follows the last step, so only the others tell that the ranks meet.
      if (done[rank] < lastNs && (isTogether || !(afterNs > PROMPTLY * lagNs + errorNs))) goesOn++;
    }
    if (isEarly && ++outOfStep > (1 - IN_STEP) * (count - first)) return undefined;
    // Of two that are late, one may only have waited for the other.
    const isHeld = !isEarly && lagNs > 2 * errorNs && 2 * goesOn >= ranks.length - 1;
    const lengthNs = window.reduce(
      (most, it) => Math.max(most, it.ends[step - from] - it.starts[step - from]),
      0,
    );
    for (const [rank, rounds] of all.entries()) {
      rounds.numbers[step - first] = (phases[0].skipped ?? 0) + step;
      rounds.lengthNs[step - first] = lengthNs;
      rounds.waitNs[step - first] = isHeld && done[rank] < lastNs ? lagNs : 0;
    }
  }
  return all;
}
