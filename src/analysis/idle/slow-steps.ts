// Steps that took far longer than the rest, and what held each up.

import { Role } from '../calls/roles';
import { overlapOf } from '../gpu/gpu-time';
import { mapParts, PARTS, type Part, type Parts } from '../gpu/parts';
import type { MeasuredPhase } from '../gpu/process-parts';
import type { Stakes } from '../lines/sites';
import type { Span } from '../steps/steady';
import { numberOf } from '../steps/steps';
import type { Subject } from '../subjects';
import type { Group } from '../totals/name-groups';
import { firstAfter, type Gap, type HostCall } from './gaps';
import { HostTime, type Idleness, ranked } from './idle-attribution';

export interface Stepping {
  readonly subject: Subject;
  /** The main phase is first. */
  readonly phases: readonly MeasuredPhase[];
  readonly idleness: readonly Idleness[];
}

/** Where the host was while the GPU idled in one step. A range or call is named if it has half of that time. */
export interface HoldUp {
  readonly idleNs: number;
  readonly range?: Group;
  readonly rangeNs: number;
  readonly call?: HostCall;
  readonly callNs: number;
  /** The idle time in frees that only waited for the GPU. */
  readonly waitedNs: number;
  readonly gaps: readonly Gap[];
  /** The idle time by the line of the launch that ended each gap. */
  readonly endedBy: Stakes;
}

export interface SlowStep extends HoldUp {
  /** The step's number in the main phase, from 1. */
  readonly number: number;
  /** In the process's own time. */
  readonly span: Span;
  readonly ns: number;
  readonly medianNs: number;
  /** By how much each part exceeds its median. */
  readonly excess: Parts;
  /** The part that grew most. */
  readonly part: Part;
}

const LEAST_STEPS = 3;
const SLOWER_BY = 0.5;
/** A busy machine's scheduler can stall any step for tens of milliseconds. */
export const BEYOND_NOISE_NS = 100_000_000;
/** How far above the others a slow step lies, in interquartile ranges. */
const BEYOND_SPREAD = 10;
/** A smaller excess counts too, down to this, if it was spent in a range or call that most steps lack. */
const LEAST_EXPLAINED_NS = 2_000_000;

/** What held up a step, which is counted from 0. With several GPUs, the one that idled longest decides. */
export function holdUpOf(
  { subject, idleness }: Stepping,
  { starts, ends }: MeasuredPhase,
  step: number,
  medianNs: number,
): HoldUp {
  const [from, to] = [starts[step] + subject.shiftNs, ends[step] + subject.shiftNs];
  let longest = new HostTime();
  let longestWaitedNs = 0;
  const inStep: Gap[] = [];
  for (const { gaps } of idleness) {
    const time = new HostTime();
    let allWaitedNs = 0;
    for (let at = firstAfter(gaps, from); at < gaps.length && gaps[at].start < to; at++) {
      const gap = gaps[at];
      const share = (gap.weight * overlapOf(gap.start, gap.end, from, to)) / gap.ns;
      let ownNs = gap.ns;
      for (const [call, { ns, waitedNs }] of gap.calls ?? []) {
        time.add(gap, share * ns, call);
        allWaitedNs += share * waitedNs;
        ownNs -= ns;
      }
      time.add(gap, share * ownNs);
      inStep.push(gap);
    }
    if (time.ns > longest.ns) [longest, longestWaitedNs] = [time, allWaitedNs];
  }
  const most = <Key>(times: ReadonlyMap<Key, number>): [Key | undefined, number] =>
    ranked(times).find(([, ns]) => ns >= longest.ns / 2) ?? [undefined, 0];
  const [[range, rangeNs], [call, callNs]] = [most(longest.inRanges), most(longest.inCalls)];
  // A range around the whole loop explains nothing.
  const isInStep = inStep.some((gap) => gap.range === range && gap.rangeNs <= to - from + medianNs);
  return {
    idleNs: longest.ns,
    range: isInStep ? range : undefined,
    rangeNs,
    call,
    callNs,
    waitedNs: longestWaitedNs,
    gaps: inStep,
    endedBy: longest.endedBy,
  };
}

/** The call's time, less that in which it only waited for the GPU. */
function workInCallNs({ call, callNs, waitedNs }: HoldUp): number {
  if (call?.role === Role.Wait) return 0;
  return call?.role === Role.Free ? callNs - waitedNs : callNs;
}

/** The slowest first. `allSteps` counts those of all processes, as the counts of ranges and calls do. */
export function slowStepsOf(process: Stepping, allSteps: number): SlowStep[] {
  if (process.phases.length === 0) return [];
  const [{ starts, ends, warmUp, parts }] = process.phases;
  if (starts.length - warmUp < LEAST_STEPS) return [];
  const times = ends.map((end, step) => end - starts[step]);
  const quartiles = (values: Float64Array): number[] => {
    const sorted = values.slice(warmUp).sort();
    return [1, 2, 3].map((quarter) => sorted[Math.floor((quarter * (sorted.length - 1)) / 4)]);
  };
  const [lowNs, medianNs, highNs] = quartiles(times);
  const isRare = (it?: Group | HostCall): boolean => it !== undefined && it.durations.count < allSteps / 2;
  const slow: SlowStep[] = [];
  let usual: Parts | undefined;
  for (let index = warmUp; index < times.length; index++) {
    const extraNs = times[index] - medianNs;
    if (extraNs < Math.max(SLOWER_BY * medianNs, LEAST_EXPLAINED_NS)) continue;
    const held = holdUpOf(process, process.phases[0], index, medianNs);
    const isExplained =
      (isRare(held.range) && held.rangeNs >= extraNs / 2) ||
      (isRare(held.call) && workInCallNs(held) >= extraNs / 2);
    if (!isExplained && extraNs < Math.max(BEYOND_NOISE_NS, BEYOND_SPREAD * (highNs - lowNs))) continue;
    usual ??= mapParts((part) => quartiles(parts[part])[1]);
    const medians = usual;
    const excess = mapParts((part) => Math.max(0, parts[part][index] - medians[part]));
    const [part] = PARTS.toSorted((a, b) => excess[b] - excess[a]);
    slow.push({
      ...held,
      number: numberOf(process.phases[0], index),
      span: { fromNs: starts[index], toNs: ends[index] },
      ns: times[index],
      medianNs,
      excess,
      part,
    });
  }
  return slow.sort((a, b) => b.ns - a.ns);
}
