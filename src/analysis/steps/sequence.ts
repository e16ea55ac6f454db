// The kernels of a process's busiest GPU as a string of symbols, in the order of their launch.
import { Hint, hintsOf } from './hints';
import { beginsGraph, gpuIn, gridIn, type Launches, NO_SYMBOL, symbolIn } from './launches';
import type { Spans } from './steps';

/** Stands before a kernel if the host waited since the last one, or if it begins a graph. */
export const BREAK = 0;
const LAST_SYMBOL = 0xffff;

/** The positions from `from` up to, and without, `to`. */
export interface Stretch {
  readonly from: number;
  readonly to: number;
}

export class Sequence {
  readonly symbols: Uint16Array;
  /** By symbol. */
  readonly hints: number[];
  private readonly gpu: number;

  /** `waits` ascend. With `byGrid`, each grid of a kernel is a symbol of its own. */
  constructor(
    private readonly launches: Launches,
    waits: Float64Array,
    byGrid: boolean,
  ) {
    const kernels = Math.max(...launches.kernelsOn);
    const gpu = launches.kernelsOn.indexOf(kernels);
    const hints = [Hint.Break, ...launches.names.slice(1).map(hintsOf)];
    // Pages that are never written take no memory.
    const symbols = new Uint16Array(2 * kernels + 1);
    const ofGrids = new Map<number, number>();
    let [size, wait] = [0, 0];
    for (const { length, launch, tag } of launches.inOrder()) {
      for (let row = 0; row < length; row++) {
        if (tag[row] === NO_SYMBOL || gpuIn(tag[row]) !== gpu) continue;
        let breaks = beginsGraph(tag[row]);
        for (; wait < waits.length && waits[wait] <= launch[row]; wait++) breaks = true;
        if (breaks) symbols[size++] = BREAK;
        let symbol = symbolIn(tag[row]);
        if (byGrid) {
          const key = (symbol << 10) | gridIn(tag[row]);
          if (!ofGrids.has(key) && hints.length <= LAST_SYMBOL)
            ofGrids.set(key, hints.push(hints[symbol]) - 1);
          symbol = ofGrids.get(key) ?? symbol;
        }
        symbols[size++] = symbol;
      }
    }
    if (wait < waits.length) symbols[size++] = BREAK;
    this.symbols = symbols.subarray(0, size);
    this.hints = hints;
    this.gpu = gpu;
  }

  /** The kernels in a stretch, each once. */
  kernelsIn({ from, to }: Stretch): Set<number> {
    const kernels = new Set<number>();
    for (let at = from; at < to; at++) kernels.add(this.symbols[at]);
    kernels.delete(BREAK);
    return kernels;
  }

  hintsIn({ from, to }: Stretch): number {
    let hints = 0;
    for (let at = from; at < to; at++) hints |= this.hints[this.symbols[at]];
    return hints;
  }

  /** The launch times of the steps between `cuts`. Steps that were launched at once, in a graph, become one. */
  spansOf(cuts: readonly number[]): Spans {
    const { symbols, gpu } = this;
    const spans: Spans = { starts: [], ends: [] };
    let [at, next, last] = [0, 0, -1];
    for (const { length, launch, tag } of this.launches.inOrder()) {
      for (let row = 0; row < length; row++) {
        if (tag[row] === NO_SYMBOL || gpuIn(tag[row]) !== gpu) continue;
        if (symbols[at] === BREAK) at++;
        if (at++ >= cuts[next]) {
          if (++next === cuts.length) return spans;
          if (last < 0 || launch[row] > spans.ends[last]) last = spans.starts.push(launch[row]) - 1;
        }
        if (last >= 0) spans.ends[last] = launch[row];
      }
    }
    return spans;
  }
}

/** The share of all their members that both have. */
export function likeness(first: ReadonlySet<number>, second: ReadonlySet<number>): number {
  let shared = 0;
  for (const member of first) if (second.has(member)) shared++;
  return shared / (first.size + second.size - shared || 1);
}
