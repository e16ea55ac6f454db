// Finds steps in the sequence of kernels: picks the main loop, and cuts it where its rounds begin.
import { cutsOf } from './cuts';
import { Hint } from './hints';
import type { Launches } from './launches';
import { type Loop, lengthOf, loopsIn, wholeRounds } from './loops';
import { Sequence, type Stretch } from './sequence';
import type { Spans } from './steps';

/** A loop with more rounds than this cannot be a network's layers. */
const MOST_LAYERS = 200;
/** A loop without a network's kernels may yet be layers, if it has no more rounds than this. */
const MOST_PLAIN_LAYERS = 48;

const MOST_ANCHORS = 12;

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
    return main
      ? { spans: sequence.spansOf(cutsOf(sequence, bestAnchored(sequence, main, loops))) }
      : { layers: outermost.rounds };
  }
  return {};
}

/** The best of the loops that differ from `main` only in their anchor. */
function bestAnchored(sequence: Sequence, main: Loop, loops: readonly Loop[]): Loop {
  const isSame = ({ usual }: Loop): boolean => Math.abs(lengthOf(usual) / lengthOf(main.usual) - 1) < 0.1;
  const same = loops.slice(loops.indexOf(main)).filter(isSame).slice(0, MOST_ANCHORS);
  const scores = same.map((loop) => wholeRounds(sequence, loop));
  return same[scores.indexOf(Math.max(...scores))];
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
  if (hints & Hint.Solver && outer?.variesInLength && !isNested) return false;
  return (
    isNested || Boolean(hints & (Hint.Break | Hint.Optimiser)) || rounds > MOST_LAYERS * (outer?.rounds ?? 1)
  );
}

const hasAll = (hints: number, wanted: number): boolean => (hints & wanted) === wanted;

/** Whether an outermost loop is a network's layers, which have kernels of one sort before them and of another after. */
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
