// Finds steps in the sequence of kernels: picks the main loop, and cuts it where its rounds begin.
import { Hint } from './hints';
import type { Launches } from './launches';
import { type Loop, lengthOf, loopsIn, nextRound } from './loops';
import { BREAK, likeness, Sequence, type Stretch } from './sequence';
import type { Spans } from './steps';

/** No network is deeper. */
const MOST_LAYERS = 200;
/** A loop without a network's kernels may yet be layers, if it has no more rounds than this. */
const MOST_PLAIN_LAYERS = 48;

export interface KernelSteps {
  readonly spans?: Spans;
  /** Without steps, how many layers were found instead. */
  readonly layers?: number;
}

export function stepsFromKernels(launches: Launches, waits: Float64Array): KernelSteps {
  for (const byGrid of launches.hasSeveralGrids ? [false, true] : [false]) {
    const sequence = new Sequence(launches, waits, byGrid);
    const loops = loopsIn(sequence);
    const outermost = loops.at(-1);
    if (!outermost) continue;
    const main =
      loops.find((loop) => isSurelyMain(loop, loops)) ??
      loops.find((loop) => loop.rounds < 1.5 * outermost.rounds && !isLayers(sequence, loop));
    return main ? { spans: sequence.spansOf(cutsOf(sequence, main)) } : { layers: outermost.rounds };
  }
  return {};
}

/** Whether any loop around it only adds something now and then, such as logging or evaluation. */
function isSurelyMain({ hints, isNested, rounds }: Loop, loops: readonly Loop[]): boolean {
  const outer = loops.find((loop) => 1.5 * loop.rounds <= rounds);
  if (hints & Hint.Layer)
    return (
      Boolean(isNested && hints & (Hint.Break | Hint.Edge | Hint.Optimiser)) ||
      hasAll(hints, Hint.Edge | Hint.Optimiser)
    );
  // A solver iterates until it converges, within each of its steps.
  if (outer?.variesInLength && !isNested) return false;
  return (
    isNested || Boolean(hints & (Hint.Break | Hint.Optimiser)) || rounds > MOST_LAYERS * (outer?.rounds ?? 1)
  );
}

const hasAll = (hints: number, wanted: number): boolean => (hints & wanted) === wanted;

/** For a loop with none around it. Layers lead from kernels of one sort to kernels of another. */
function isLayers(sequence: Sequence, { hints, isNested, rounds, first, last, usual }: Loop): boolean {
  if (rounds > MOST_LAYERS) return false;
  const inside = sequence.kernelsIn({ from: usual.from, to: last });
  const hasOthers = (stretch: Stretch): boolean =>
    [...sequence.kernelsIn(stretch)].some((it) => !inside.has(it));
  const leadsOn = hasOthers({ from: last, to: sequence.symbols.length });
  if (hints & Hint.Layer) return leadsOn || !(isNested || hints & (Hint.Break | Hint.Edge | Hint.Optimiser));
  const isEnclosed = leadsOn && hasOthers({ from: 0, to: first });
  return (
    isEnclosed && !(hints & Hint.Break) && (rounds <= MOST_PLAIN_LAYERS || Boolean(hints & Hint.Product))
  );
}

/** Where each step begins, and then where the last one ends. */
function cutsOf(sequence: Sequence, loop: Loop): number[] {
  const { symbols } = sequence;
  const { usual } = loop;
  const kernels = sequence.kernelsIn(usual);
  const opening = openingOf(sequence, loop, kernels);
  const lead = usual.to - opening;
  const repeats = countOf(symbols, symbols[opening], { from: opening, to: usual.to });
  const cuts: number[] = [];
  for (let anchor = loop.first, previous = -1; anchor >= 0; anchor = nextRound(sequence, loop, anchor)) {
    let [cut, left] = [anchor, repeats];
    while (left > 0 && cut > previous + 1) if (symbols[--cut] === symbols[opening]) left--;
    if (left > 0) cut = Math.max(previous + 1, anchor - lead);
    if (cuts.length === 0 || cut - cuts[cuts.length - 1] >= lengthOf(usual) / 5) cuts.push(cut);
    previous = anchor;
  }
  cuts.push(endOf(sequence, loop, kernels));
  // The first step may lack the anchor, as when that is the wait for the step before.
  const before = { from: Math.max(0, cuts[0] - lengthOf(usual)), to: cuts[0] };
  const isWhole = lengthOf(before) >= 0.85 * lengthOf(usual) - 1;
  if (isWhole && likeness(sequence.kernelsIn(before), kernels) >= 0.8) cuts.unshift(before.from);
  const isStep = (index: number, least: number): boolean => {
    const step = { from: cuts[index], to: cuts[index + 1] };
    return lengthOf(step) >= least * lengthOf(usual) && likeness(sequence.kernelsIn(step), kernels) >= 0.2;
  };
  // The trace may begin or end within a step, and set-up may use the anchor too.
  const least = loop.variesInLength ? 0.25 : 0.5;
  let first = 0;
  while (first < cuts.length - 2 && !isStep(first, least)) first++;
  if (cuts.length - first > 2 && !isStep(cuts.length - 2, 0.25)) cuts.pop();
  return withoutMicroBatches(sequence, cuts.slice(first));
}

/** The position after the last round's last kernel. */
function endOf(
  { symbols }: Sequence,
  { last, usual, variesInLength }: Loop,
  kernels: ReadonlySet<number>,
): number {
  let end = Math.min(symbols.length, last + lengthOf(usual) * (variesInLength ? 4 : 1));
  while (end > last && !kernels.has(symbols[end - 1])) end--;
  return end;
}

/** Where in the usual round a step begins: after the optimiser, or else after the kernel with which the loop ends. */
function openingOf(sequence: Sequence, loop: Loop, kernels: ReadonlySet<number>): number {
  const { symbols, hints } = sequence;
  const { usual, last } = loop;
  if (loop.symbol === BREAK) return usual.to;
  const end = endOf(sequence, loop, kernels);
  const closing = symbols[end - 1];
  let at = usual.from;
  for (let left = countOf(symbols, closing, { from: last, to: end }); left > 0 && at < usual.to; at++)
    if (symbols[at] === closing) left--;
  for (let later = at; later < usual.to; later++) if (hints[symbols[later]] & Hint.Optimiser) at = later + 1;
  return at < usual.to && symbols[at] === BREAK ? at + 1 : at;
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
