// What was launched in each step: which kernels, and when the work ended.

import { firstFrom } from '../../base/first-from';
import { serialOf } from '../../base/memoized';
import { Hint, hintsOf } from './hints';
import { type LaunchBlock, type Launches, NO_SYMBOL, symbolIn } from './launches';
import type { Spans } from './steps';

/** A step's kernels are a set of this many times 32 bits. */
const WORDS = 8;
/** The most kernels that can have been queued before the trace began. */
const MOST_INHERITED = 1 << 20;

/** Libraries pick a tile size to suit each batch. Such variants count as one kernel. */
const withoutSizes = (name: string): string =>
  name.startsWith('Cijk_') ? name.slice(0, 14) : /<|\dx\d/.test(name) ? name.replace(/\d+/g, '') : name;

/** Row 0 is for the work that was launched before the first step, so step `i` has row `i + 1`. */
export class Contents {
  readonly kernels: Uint32Array;
  readonly workEnds: Float64Array;
  readonly workStarts: Float64Array;
  /** The ends of the kernels that were launched before the trace began. */
  readonly inherited: number[] = [];
  private readonly hasOptimiser: Uint8Array;
  private readonly sets: Int32Array;
  /** By symbol. */
  private readonly bits: Uint8Array;
  private readonly isOptimiser: Uint8Array;

  /** Work that is launched between two steps, or where they meet, belongs to the later one. */
  constructor(launches: Launches, spans: Spans) {
    const rows = spans.ends.length + 1;
    this.kernels = new Uint32Array(rows);
    this.workEnds = new Float64Array(rows);
    this.workStarts = new Float64Array(rows).fill(Number.POSITIVE_INFINITY);
    this.hasOptimiser = new Uint8Array(rows);
    this.sets = new Int32Array(rows * WORDS);
    const ids = new Map<string, number>();
    this.bits = Uint8Array.from(launches.names.map(withoutSizes), (name) => serialOf(ids, name));
    this.isOptimiser = Uint8Array.from(launches.names, (name) => hintsOf(name) & Hint.Optimiser);
    for (const block of launches.inAnyOrder()) this.add(block, spans);
  }

  /** A key that is the same for rows with the same kernels. */
  keyOf(row: number): number {
    let key = 0;
    for (let word = 0; word < WORDS; word++)
      key = Math.imul(key ^ (key >>> 15) ^ this.sets[row * WORDS + word], 0x9e3779b1);
    return key;
  }

  /** The share of the kernels of `row` that `other` never launches. */
  lackedBy(row: number, other: number): number {
    let [all, lacked] = [0, 0];
    for (let word = 0; word < WORDS; word++) {
      all += bitsIn(this.sets[row * WORDS + word]);
      lacked += bitsIn(this.sets[row * WORDS + word] & ~this.sets[other * WORDS + word]);
    }
    return lacked / (all || 1);
  }

  trains(row: number): boolean {
    return this.hasOptimiser[row] > 0;
  }

  private add({ length, launch, start, end, tag }: LaunchBlock, { starts, ends }: Spans): void {
    let step = 0;
    for (let at = 0; at < length; at++) {
      const time = launch[at];
      if (time > ends[ends.length - 1]) continue;
      if (time > ends[step] || (step > 0 && time <= ends[step - 1])) step = firstFrom(ends, time);
      const isOfNext = step + 1 < starts.length && time === starts[step + 1];
      const row = time < starts[0] ? 0 : step + (isOfNext ? 2 : 1);
      if (end[at] > this.workEnds[row]) this.workEnds[row] = end[at];
      if (start[at] < this.workStarts[row]) this.workStarts[row] = start[at];
      if (tag[at] === NO_SYMBOL) continue;
      const symbol = symbolIn(tag[at]);
      if (time < 0 && this.inherited.length < MOST_INHERITED) this.inherited.push(end[at]);
      this.kernels[row]++;
      this.sets[row * WORDS + (this.bits[symbol] >> 5)] |= 1 << this.bits[symbol];
      this.hasOptimiser[row] |= this.isOptimiser[symbol];
    }
  }
}

function bitsIn(word: number): number {
  let count = 0;
  for (let rest = word; rest !== 0; rest &= rest - 1) count++;
  return count;
}
