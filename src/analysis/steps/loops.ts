// The loops in a sequence of kernels. Each is found by an anchor: a symbol that comes once in a round, alone or in
// a burst. So rounds need not be equally long, nor equal.
import { Hint } from './hints';
import { BREAK, likeness, type Sequence, type Stretch } from './sequence';
import { MOST_STEPS } from './steps';

const FEWEST_ROUNDS = 3;
/** A loop is judged by this many pairs of rounds. */
const SAMPLES = 16;
const ALIKE = 0.6;
/** How many anchors with the same number of rounds are tried. They mostly mark the same loop. */
const TRIES_FOR_A_COUNT = 3;
const MOST_TRIES = 200;
/** How far into a round to look for a loop inside it. */
const INNER_REACH = 4096;

export interface Anchor {
  readonly symbol: number;
  /** The symbol begins a round only if it was absent for this many positions. */
  readonly pause: number;
  readonly rounds: number;
  readonly first: number;
  readonly last: number;
}

export interface Loop extends Anchor {
  /** A round of the usual length, from anchor to anchor. */
  readonly usual: Stretch;
  /** The hints that nearly all rounds have. */
  readonly hints: number;
  /** Whether nearly all rounds have a loop inside them, as a step has its layers. */
  readonly isNested: boolean;
  readonly variesInLength: boolean;
}

/** The loops that hold much of the sequence, the innermost first. */
export function loopsIn(sequence: Sequence): Loop[] {
  const tries = new Map<number, number>();
  const anchors = anchorsIn(sequence)
    .filter(({ rounds, first, last }) => {
      const reach = ((last - first) * rounds) / (rounds - 1);
      if (rounds < FEWEST_ROUNDS || rounds > MOST_STEPS || reach < 0.3 * sequence.symbols.length)
        return false;
      tries.set(rounds, (tries.get(rounds) ?? 0) + 1);
      return (tries.get(rounds) as number) <= TRIES_FOR_A_COUNT;
    })
    .sort((a, b) => roundsOf(b) - roundsOf(a));
  return anchors.slice(-MOST_TRIES).flatMap((anchor) => loopAt(sequence, anchor) ?? []);
}

/** Where the next round after position `from` begins, or -1. */
export function nextRound({ symbols }: Sequence, { symbol, pause }: Anchor, from: number): number {
  for (let previous = symbols.lastIndexOf(symbol, from), at = from + 1; at < symbols.length; at++) {
    if (symbols[at] !== symbol) continue;
    if (at - previous >= pause) return at;
    previous = at;
  }
  return -1;
}

function anchorsIn({ symbols, hints }: Sequence): Anchor[] {
  // For each symbol and power of two, the sum of the gaps of that size.
  const gaps = new Float64Array(hints.length * 32);
  const [first, previous, last, rounds] = [-1, -1, -1, 0].map((it) => new Int32Array(hints.length).fill(it));
  for (let at = 0; at < symbols.length; at++) {
    const symbol = symbols[at];
    const gap = at - previous[symbol];
    if (previous[symbol] < 0) first[symbol] = at;
    else gaps[symbol * 32 + 31 - Math.clz32(gap)] += gap;
    previous[symbol] = at;
  }
  const pauses = Int32Array.from(hints, (_, symbol) => {
    let [power, sum] = [-1, 0];
    while (2 * sum < previous[symbol] - first[symbol]) sum += gaps[symbol * 32 + ++power];
    return Math.max(2, 2 ** power / 8);
  });
  previous.fill(-(2 ** 30));
  for (let at = 0; at < symbols.length; at++) {
    const symbol = symbols[at];
    if (at - previous[symbol] >= pauses[symbol]) {
      rounds[symbol]++;
      last[symbol] = at;
    }
    previous[symbol] = at;
  }
  return hints.map((_, symbol) => ({
    symbol,
    pause: pauses[symbol],
    rounds: rounds[symbol],
    first: first[symbol],
    last: last[symbol],
  }));
}

/** Undefined if neighbouring rounds are mostly unlike, as when the anchor comes at two places in a step. */
function loopAt(sequence: Sequence, anchor: Anchor): Loop | undefined {
  const rounds: Stretch[] = [];
  let [pairs, alike] = [0, 0];
  const samples = Math.max(2, Math.min(SAMPLES, 2 ** 18 / ((anchor.last - anchor.first) / anchor.rounds)));
  for (let sample = 0, from = -1; sample < samples; sample++) {
    // The golden ratio keeps the samples from keeping pace with an outer loop.
    const place = anchor.first + ((anchor.last - anchor.first) * (sample + ((sample * 0.618) % 1))) / samples;
    from = sample === 0 ? anchor.first : nextRound(sequence, anchor, Math.max(from, Math.floor(place)));
    const middle = from < 0 ? -1 : nextRound(sequence, anchor, from);
    const to = middle < 0 ? -1 : nextRound(sequence, anchor, middle);
    if (to < 0) break;
    const pair = [
      { from, to: middle },
      { from: middle, to },
    ];
    rounds.push(...pair);
    pairs++;
    if (areAlike(sequence, pair[0], pair[1])) alike++;
  }
  if (pairs === 0 || alike < 0.5 * pairs) return undefined;
  rounds.sort((a, b) => lengthOf(a) - lengthOf(b));
  const usual = rounds[(rounds.length - 1) >> 1];
  // A few rounds with long stretches between them are a loop inside something else.
  if (lengthOf(usual) * anchor.rounds < 0.15 * sequence.symbols.length) return undefined;
  const nearlyAll = <T>(all: T[], has: (it: T) => unknown): boolean =>
    all.filter(has).length >= 0.8 * all.length;
  const hintsOfRounds = rounds.map((round) => sequence.hintsIn(round));
  let hints = 0;
  for (let hint = 1; hint <= Hint.Solver; hint *= 2)
    if (nearlyAll(hintsOfRounds, (it) => it & hint)) hints |= hint;
  // A kernel that is picked now and then, by chance, marks no loop.
  const isErratic =
    lengthOf(rounds[rounds.length - 1 - (rounds.length >> 3)]) > 4 * lengthOf(rounds[rounds.length >> 3]);
  if (isErratic && anchor.symbol !== BREAK && !(hints & (Hint.Solver | Hint.Edge | Hint.Optimiser)))
    return undefined;
  return {
    ...anchor,
    usual,
    hints,
    isNested: nearlyAll(rounds, (round) => hasLoopInside(sequence, round, (hints & Hint.Layer) !== 0)),
    variesInLength: !nearlyAll(rounds, (round) => lengthOf(round) === lengthOf(usual)),
  };
}

/** Whether two rounds have mostly the same kernels, or are equally long and differ in few launches. */
export function areAlike(sequence: Sequence, first: Stretch, second: Stretch): boolean {
  const kernels = sequence.kernelsIn(first);
  if (likeness(kernels, sequence.kernelsIn(second)) >= ALIKE) return true;
  if (Math.abs(lengthOf(first) - lengthOf(second)) > 0.1 * lengthOf(first)) return false;
  const shared = sequence.symbols.subarray(second.from, second.to).filter((it) => kernels.has(it));
  return shared.length >= 0.85 * lengthOf(second);
}

/**
 * Scores an anchor by its whole rounds. It may also come in each layer of another phase, and those short pieces count
 * against it.
 */
export function wholeRounds(sequence: Sequence, loop: Loop): number {
  const bounds = loop.hints & (Hint.Break | Hint.Edge);
  let score = roundsOf(loop);
  for (
    let from = loop.first, to = nextRound(sequence, loop, from);
    to >= 0;
    to = nextRound(sequence, loop, to)
  ) {
    if (2 * (to - from) < lengthOf(loop.usual) && !(sequence.hintsIn({ from, to }) & bounds)) score -= 2;
    from = to;
  }
  return score;
}

/** A kernel is the better anchor, as a wait may come anywhere in a step, and once more outside the loop. */
const roundsOf = ({ symbol, rounds }: Anchor): number => (symbol === BREAK ? rounds - 2.5 : rounds);

export const lengthOf = ({ from, to }: Stretch): number => to - from;

/** Whether several kernels come twice running, in the same order. In a network they must make up a layer. */
function hasLoopInside(sequence: Sequence, round: Stretch, isNetwork: boolean): boolean {
  const { symbols } = sequence;
  // The anchor may lie anywhere in a step, so a loop may run on into the next round.
  const to = Math.min(symbols.length, round.to + (lengthOf(round) >> 1), round.from + INNER_REACH);
  const seen = new Map<number, number[]>();
  for (let at = round.from; at < to; at++) {
    const places = seen.get(symbols[at]) ?? [];
    for (const from of symbols[at] === BREAK ? [] : places) {
      const period = at - from;
      if (period < 2 || 2 * period >= lengthOf(round) || at + period > to) continue;
      let same = 1;
      while (same < period && symbols[from + same] === symbols[at + same]) same++;
      const body = { from, to: at };
      if (same < period || sequence.kernelsIn(body).size < 3) continue;
      if (!isNetwork || sequence.hintsIn(body) & Hint.Layer) return true;
    }
    seen.set(symbols[at], [...places.slice(-1), at]);
  }
  return false;
}
