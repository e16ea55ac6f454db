// What the common clock rests on, in the words that merged files, closing lines and reports share.

import { type AlignedClock, type AlignedRun, leastExact, shiftOf } from '../../analysis/clocks/align';
import { counted } from '../../base/text/text';
import { timeText } from '../../base/text/units';

const WALL_CLOCK = 'No bound is known: the error is as large as their wall clocks differ.';

export function basisOf(runs: readonly AlignedRun[]): string {
  const clocks = runs.flatMap((run) => run.clocks);
  const [reference] = clocks.toSorted((a, b) => Number(shiftOf(a) - shiftOf(b)));
  const fitted = runs.filter(({ fit }) => fit);
  if (fitted.length > 0) {
    const others =
      runs.length > 1
        ? ` That is the least exact of ${fitted.length} such among ${runs.length} runs, which only the wall clock lays against each other.`
        : '';
    return `${byExchanges(leastExact(fitted))}${others}`;
  }
  const count = new Set(clocks.map(({ host }) => host)).size;
  if (count === 1) {
    return reference.hostname
      ? `all processes share the clock of ${reference.hostname}, so no time was shifted.`
      : 'the inputs name no host, so they are taken to share one clock, and no time was shifted.';
  }
  const hosts = counted(count, 'host');
  const unanchored = clocks.find(({ unixOffsetNs }) => unixOffsetNs === undefined);
  return unanchored
    ? `the trace of ${nameOf(unanchored)} has no wall-clock anchor, so ${hosts} are aligned by taking their first processes to start together. Times cannot be compared between hosts.`
    : `${hosts} are aligned to ${nameOf(reference)} by the wall clock that each read at its launch. ${WALL_CLOCK}`;
}

function byExchanges({ clocks, fit }: AlignedRun): string {
  const tied = clocks.filter(({ by }) => by === 'reference' || by === 'exchanges');
  const apart = clocks.filter((clock) => !tied.includes(clock));
  const oneWay = tied.find(({ errorNs }) => errorNs === undefined);
  const what = fit?.isGuessed
    ? "RCCL's kernels, taken to be the same collectives on all ranks"
    : 'the collectives and messages that they share';
  const sentences = [
    tied.length > 1
      ? `${counted(tied.length, 'host')} are aligned to ${nameOf(clocks[0])} by ${what}.`
      : `some of ${clocks.length} hosts are aligned to each other by ${what}.`,
  ];
  if (!fit?.bound)
    sentences.push(
      'No steady clocks fit them all, as when one jumps, so the error has no bound, and a receive may seem to end before its send.',
    );
  else if (oneWay)
    sentences.push(
      `Messages go only one way between ${nameOf(oneWay)} and the rest, so their order is right, but the error has no bound.`,
    );
  else if (tied.length > 1) {
    const errorNs =
      apart.length === 0 ? fit.bound.errorNs : 2 * Math.max(...tied.map((it) => it.errorNs ?? 0));
    sentences.push(
      `Between any two, the error is at most ${timeText(roundedUp(errorNs))}, if their drift varies by under ${Math.round(fit.bound.wander * 1e6)} ppm.`,
    );
  }
  if (apart.length > 0) {
    const who =
      apart.length > 1
        ? `${nameOf(apart[0])} and ${apart.length - 1} more share`
        : `${nameOf(apart[0])} shares`;
    const how =
      apart[0].by === 'start'
        ? 'the start of the first process stands in, and times cannot be compared.'
        : `the wall clock stands in. ${WALL_CLOCK}`;
    sentences.push(`As ${who} none with ${nameOf(clocks[0])}, ${how}`);
  }
  return sentences.join(' ');
}

const nameOf = ({ hostname }: AlignedClock): string => hostname || 'an unnamed host';

/** Rounds up to the three digits that are shown. Rounded down, it would no longer be a bound. */
function roundedUp(ns: number): number {
  const unit = 10 ** Math.max(0, Math.floor(Math.log10(ns)) - 2);
  return Math.ceil(ns / unit) * unit;
}
