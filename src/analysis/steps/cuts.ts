// Cuts a loop into steps. Its anchor may lie anywhere in a step, so each cut is some way before one.
import { Hint } from './hints';
import { areAlike, type Loop, lengthOf, nextRound } from './loops';
import { BREAK, likeness, type Sequence, type Stretch } from './sequence';

/** A step may lack the first kernels of the usual one, so this many are tried. */
const OPENINGS = 8;
/** A step of another phase is expected again within this many. */
const LOOK_AHEAD = 4096;

/** Where each step begins, and then where the last one ends. */
export function cutsOf(sequence: Sequence, loop: Loop): number[] {
  const { symbols } = sequence;
  const { usual } = loop;
  const kernels = sequence.kernelsIn(usual);
  const lead = leadOf(sequence, loop, kernels);
  const openings = Array.from({ length: Math.min(OPENINGS, lengthOf(lead)) }, (_, index) => {
    const from = lead.from + index;
    return { symbol: symbols[from], repeats: countOf(symbols, symbols[from], { from, to: lead.to }) };
  });
  const cutBefore = (anchor: number, previous: number): number => {
    for (const { symbol, repeats } of openings) {
      for (let cut = anchor - 1, left = repeats; cut > previous; cut--)
        if (symbols[cut] === symbol && --left === 0) return cut;
    }
    return Math.max(previous + 1, anchor - lengthOf(lead) + openings.length);
  };
  const cuts: number[] = [];
  for (let anchor = loop.first, previous = -1; anchor >= 0; anchor = nextRound(sequence, loop, anchor)) {
    const cut = cutBefore(anchor, previous);
    if (cuts.length === 0 || cut - cuts[cuts.length - 1] >= lengthOf(usual) / 10) cuts.push(cut);
    previous = anchor;
  }
  cuts.push(endOf(sequence, loop, kernels));
  // The first step may lack the anchor, as when that is the wait for the step before.
  const before = { from: Math.max(0, cuts[0] - lengthOf(usual)), to: cuts[0] };
  const isWhole = lengthOf(before) >= 0.85 * lengthOf(usual) - 1;
  if (isWhole && areAlike(sequence, usual, before)) cuts.unshift(before.from);
  const stepAt = (index: number): Stretch => ({ from: cuts[index], to: cuts[index + 1] });
  const isStep = (index: number, least: number): boolean => {
    const step = stepAt(index);
    return lengthOf(step) >= least * lengthOf(usual) && likeness(sequence.kernelsIn(step), kernels) >= 0.2;
  };
  // The trace may begin or end within a step, and set-up may use the anchor too.
  const least = loop.variesInLength ? 0.1 : 0.5;
  let first = 0;
  while (first < cuts.length - 2 && !isStep(first, least)) first++;
  // If the kernels before the first step recur later, they are not set-up but another phase, such as prefill.
  if (first > 0 && lengthOf(stepAt(first - 1)) >= least * lengthOf(usual)) {
    const opening = stepAt(first - 1);
    const later = cuts.slice(first + 1, first + LOOK_AHEAD).map((_, index) => stepAt(first + index));
    const isTwin = (step: Stretch): boolean =>
      lengthOf(step) === lengthOf(opening) && areAlike(sequence, opening, step);
    if (later.some(isTwin)) first--;
  }
  if (cuts.length - first > 2 && !isStep(cuts.length - 2, least / 2)) cuts.pop();
  return withoutMicroBatches(sequence, cuts.slice(first));
}

/** The position after the last round's last kernel. */
function endOf(
  { symbols, hints }: Sequence,
  { last, usual, variesInLength }: Loop,
  kernels: ReadonlySet<number>,
): number {
  let end = Math.min(symbols.length, last + lengthOf(usual) * (variesInLength ? 10 : 2));
  while (end > last && !kernels.has(symbols[end - 1]) && !(hints[symbols[end - 1]] & Hint.Optimiser)) end--;
  return end;
}

/**
 * The stretch from a step's beginning to its anchor. A step begins after the optimiser, or else where the whole loop
 * ends.
 */
function leadOf(sequence: Sequence, loop: Loop, kernels: ReadonlySet<number>): Stretch {
  const { symbols } = sequence;
  const round = roundWithOptimiser(sequence, loop) ?? loop.usual;
  const end = endOf(sequence, loop, kernels);
  const closing = symbols[end - 1];
  let from = round.from;
  for (
    let left = countOf(symbols, closing, { from: loop.last, to: end });
    left > 0 && from < round.to;
    from++
  )
    if (symbols[from] === closing) left--;
  const updated = afterOptimiser(sequence, round);
  if (updated >= 0 && !(from >= updated && from - updated < 0.1 * lengthOf(round))) from = updated;
  else if (updated < 0 && loop.symbol === BREAK) from = round.to;
  while (from < round.to && !kernels.has(symbols[from])) from++;
  return { from, to: round.to };
}

function roundWithOptimiser(sequence: Sequence, loop: Loop): Stretch | undefined {
  if (sequence.hintsIn(loop.usual) & Hint.Optimiser) return loop.usual;
  if (!(sequence.hintsIn(loop.usual) & Hint.Layer)) return undefined;
  for (
    let from = loop.first, to = nextRound(sequence, loop, from);
    to >= 0;
    to = nextRound(sequence, loop, to)
  ) {
    if (sequence.hintsIn({ from, to }) & Hint.Optimiser) return { from, to };
    from = to;
  }
  return undefined;
}

/** Where the longest stretch without the optimiser begins, or -1. The round's end joins its beginning. */
function afterOptimiser({ symbols, hints }: Sequence, round: Stretch): number {
  const places: number[] = [];
  for (let at = round.from; at < round.to; at++) if (hints[symbols[at]] & Hint.Optimiser) places.push(at);
  const gaps = places.map((at, index) => (places[index + 1] ?? places[0] + lengthOf(round)) - at);
  return places.length > 0 ? places[gaps.indexOf(gaps.reduce((a, b) => Math.max(a, b)))] + 1 : -1;
}

function countOf(symbols: Uint16Array, symbol: number, { from, to }: Stretch): number {
  let count = 0;
  for (let at = from; at < to; at++) if (symbols[at] === symbol) count++;
  return count;
}

/** Where gradients are accumulated, a step runs on to the optimiser. */
function withoutMicroBatches(sequence: Sequence, cuts: readonly number[]): number[] {
  const hints = cuts.slice(1).map((to, index) => sequence.hintsIn({ from: cuts[index], to }));
  const updates = hints.filter((it) => it & Hint.Optimiser).length;
  const isMicroBatch = (it: number): boolean =>
    updates > 0 && (it & (Hint.Backward | Hint.Optimiser)) === Hint.Backward;
  return cuts.filter((_, index) => index === 0 || !isMicroBatch(hints[index - 1]));
}
