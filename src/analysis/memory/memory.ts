// Replays allocations and frees in the order of time.

import { isFree } from '../../model/operation';
import { sortBatches } from '../../store/sorter';
import { CURVE_STEPS, type Curves } from '../figures';
import type { Site } from '../lines/sites';
import { byPlace, deviceOf, type Hardware, type Subject } from '../subjects';

const ORDER = {
  by: ['time', 'correlation'],
  keep: ['subject', 'address', 'size', 'agent', 'call', 'thread', 'stack'],
} as const;
/** Marks a free, in place of a size. */
const FREE = -1;
const PROCESS_ENDS = -2;

export interface Allocation {
  readonly level: MemoryLevel;
  readonly bytes: number;
  /** The outermost API call that made it, or 0. */
  readonly call: number;
  /** Index into `Process.stacks`. */
  readonly stack: number;
  /** A call that starts the runtime makes the runtime's own allocations before the one that it was asked for. */
  isLastOfCall: boolean;
}

export interface Leak {
  readonly allocation: Allocation;
  /** The function that the program called. */
  readonly by: string;
  /** Whether a library such as RCCL made it, inside a call of its own. */
  readonly isLibrarys?: boolean;
  readonly site?: Site;
}

export class MemoryLevel {
  bytes = 0;
  peakBytes = 0;
  /** The highest level in each step of time. */
  private readonly highs: number[] = [];

  constructor(readonly hardware: Hardware) {}

  change(step: number, bytes: number): void {
    const { highs } = this;
    while (highs.length <= step) highs.push(this.bytes);
    this.bytes += bytes;
    highs[step] = Math.max(highs[step], this.bytes);
    this.peakBytes = Math.max(this.peakBytes, this.bytes);
  }

  curve(): number[] {
    return Array.from({ length: CURVE_STEPS }, (_, step) => this.highs[step] ?? this.bytes);
  }
}

export interface MemoryHistory {
  readonly levels: readonly MemoryLevel[];
  /** By subject, what it never freed. */
  readonly unfreed: readonly (readonly Allocation[])[];
  readonly curves: Curves;
}

/** The curves run from 0 to `lastNs`. */
export function replayMemory(subjects: readonly Subject[], lastNs: number, tmpFolder: string): MemoryHistory {
  const stepNs = Math.floor(lastNs / CURVE_STEPS) + 1;
  const levels = new Map<Hardware, MemoryLevel>();
  const states = subjects.map(() => ({
    held: new Map<number, Allocation>(),
    latest: new Map<number, Allocation>(),
  }));
  for (const rows of sortBatches(changes(subjects), ORDER, tmpFolder)) {
    const { length, time, subject, address, size, agent, call, thread, stack } = rows;
    for (let row = 0; row < length; row++) {
      const { held, latest } = states[subject[row]];
      const step = Math.min(CURVE_STEPS - 1, Math.floor(time[row] / stepNs));
      if (size[row] === PROCESS_ENDS) {
        for (const { level, bytes } of held.values()) level.change(step, -bytes);
        continue;
      }
      // An address that is given out again was freed, even if that was not recorded.
      const earlier = held.get(address[row]);
      earlier?.level.change(step, -earlier.bytes);
      held.delete(address[row]);
      const hardware = subjects[subject[row]].hardware[agent[row]];
      if (!(size[row] > 0 && address[row] > 0 && hardware)) continue;
      const level = levels.get(hardware) ?? new MemoryLevel(hardware);
      const allocation = { level, bytes: size[row], call: call[row], stack: stack[row], isLastOfCall: true };
      const previous = latest.get(thread[row]);
      if (previous?.call === call[row]) previous.isLastOfCall = false;
      levels.set(hardware, level);
      latest.set(thread[row], allocation);
      held.set(address[row], allocation);
      level.change(step, size[row]);
    }
  }
  const sorted = [...levels.values()].sort((a, b) => byPlace(a.hardware, b.hardware));
  const lines = sorted.map((level) => ({ device: deviceOf(level.hardware), values: level.curve() }));
  return {
    levels: sorted,
    unfreed: states.map(({ held }) => [...held.values()]),
    curves: { startNs: 0, stepNs, lines },
  };
}

/** Memory is held from the end of an allocation to the start of its free, so the two never cross for one address. */
function* changes(subjects: readonly Subject[]) {
  for (const { index, process, shiftNs } of subjects) {
    if (!process.counts.has('MEMORY_ALLOCATION')) continue;
    const frees = process.operations.map(isFree);
    let latest = process.endNs;
    for (const { length, operation, start, end, size, ...rest } of process.read('memory', [
      'MEMORY_ALLOCATION',
    ])) {
      const rows = { time: new Float64Array(length), size: new Float64Array(length) };
      for (let row = 0; row < length; row++) {
        rows.time[row] = (frees[operation[row]] ? start[row] : end[row]) + shiftNs;
        rows.size[row] = frees[operation[row]] ? FREE : size[row];
        latest = Math.max(latest, end[row]);
      }
      yield { ...rest, ...rows, length, subject: new Float64Array(length).fill(index) };
    }
    const one = (value: number): Float64Array => Float64Array.of(value);
    yield { length: 1, time: one(latest + shiftNs + 1), size: one(PROCESS_ENDS), subject: one(index) };
  }
}
