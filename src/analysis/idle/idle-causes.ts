// Gives each nanosecond that a GPU idled in the steady state to one cause.

import { filtersOf, makesHoles } from '../../model/outcome/filters';
import type { ProcessCalls } from '../calls/calls';
import { drains, isLaunch, Role } from '../calls/roles';
import type { GpuTime } from '../gpu/gpu-time';
import type { MeasuredPhase } from '../gpu/process-parts';
import type { ProcessWork } from '../gpu/work';
import type { Site } from '../lines/sites';
import type { Subject } from '../subjects';
import { isTraced } from '../traced';
import { type Gap, type HostCall, LONG_GAP_NS } from './gaps';
import { HostTime, type Idleness } from './idle-attribution';
import { BEYOND_NOISE_NS, type SlowStep } from './slow-steps';

export const CAUSES = [
  'sync',
  'blocking',
  'small',
  'pageable',
  'allocation',
  'launch',
  'waiting',
  'queued',
  'host',
] as const;
export type Cause = (typeof CAUSES)[number];

/** The idle time of one GPU that one process ended. */
export interface IdleCauses extends Readonly<Record<Cause, HostTime>> {
  readonly gpu: GpuTime;
  /** The time of the copies that blocking calls waited for, with no kernel beside them. */
  readonly blockedOnNs: number;
}

/** What a process does often enough to be a cause. Done only now and then, each of these is ordinary. */
export interface Habits {
  readonly syncs: boolean;
  /** Whether its blocking copies are in effect waits, as those of PyTorch's `.item()` on ROCm. */
  readonly readsValues: boolean;
  readonly blocks: boolean;
  readonly copiesSmall: boolean;
  readonly copiesPageable: boolean;
  readonly allocates: boolean;
  /** Whether its kernels are so many and short that even a slow launch is part of the cost of launching. */
  readonly launchesShort: boolean;
  /** Whether its GPU may wait for something: another GPU, or work that was not traced. */
  readonly hasDependencies: boolean;
}

/** A framework takes longer over a launch. Gaps of up to this many times the typical one are still its pace. */
const PACE_SPREAD = 10;
const SLOWEST_PACE_NS = 200_000;
/** The host needs up to this long to feed a GPU that it has drained. More is work of its own. */
const RESTART_NS = 500_000;
/** A call that goes on waiting this long for an idle GPU waits for something else. */
const LONGEST_WAKE_NS = 20_000_000;

const MANY_WAITS = 50;
const MANY_WAITS_IN_STEPS = 20;
const WAITS_IN_A_STEP = 4;
/** A program that uploads its input and downloads its result has no fault. */
const MANY_BLOCKING = 8;
const MANY_PAGEABLE = 4;
export const MANY_SMALL = 100;
const MANY_FREES = 10;
const MANY_SHORT = 500;
const SHORT_KERNEL_NS = 10_000;

export interface Doings {
  readonly subject: Subject;
  readonly calls: ProcessCalls;
  readonly work: ProcessWork;
  readonly phases: readonly MeasuredPhase[];
  readonly idleness: readonly Idleness[];
  readonly usesPyTorch: boolean;
}

export const mayLackWork = ({ part }: Subject): boolean =>
  filtersOf(part).some(makesHoles) || !isTraced([part], 'copies');

export function habitsOf({ subject, calls, work, phases, idleness, usesPyTorch }: Doings): Habits {
  const blocking = calls.countOf(Role.BlockingCopy);
  const blocked = idleness.flatMap(({ gaps }) => gaps.filter((gap) => has(gap, Role.BlockingCopy)));
  const readsValues =
    usesPyTorch &&
    sumOf(blocked, ({ copyNs }) => copyNs) < sumOf(blocked, ({ ns }) => Math.min(ns, RESTART_NS));
  const waits = calls.countOf(Role.Wait) + (readsValues ? blocking : 0);
  const kernels = work.kernels.count;
  const steps = phases.reduce((sum, { starts, warmUp }) => sum + starts.length - warmUp, 0);
  const waitsInSteps = steps > 0 && waits >= Math.max(MANY_WAITS_IN_STEPS, WAITS_IN_A_STEP * steps);
  const waitsOnKernels = waits >= Math.max(MANY_WAITS, kernels / (steps > 0 ? 2 : 10));
  return {
    syncs: kernels > 0 && (waitsInSteps || waitsOnKernels),
    readsValues,
    blocks: !readsValues && blocking >= MANY_BLOCKING,
    copiesSmall: Math.max(calls.smallCopies.count, work.copies.small.count) >= MANY_SMALL,
    copiesPageable: work.copies.pageable.count >= MANY_PAGEABLE,
    allocates: Math.min(calls.countOf(Role.Allocation), calls.countOf(Role.Free)) >= MANY_FREES,
    launchesShort: kernels >= MANY_SHORT && work.kernels.ns < kernels * SHORT_KERNEL_NS,
    hasDependencies: work.gpus.size > 1 || mayLackWork(subject),
  };
}

/**
 * Divides idle time among its causes. The extra idle time of slow steps is left out, as those have their own finding.
 */
export function causesOf(
  { gpu, gaps }: Idleness,
  habits: Habits,
  slowSteps: readonly SlowStep[],
): IdleCauses {
  const times = Object.fromEntries(CAUSES.map((it) => [it, new HostTime()])) as Record<Cause, HostTime>;
  const left = new Map(
    slowSteps.flatMap(({ gaps, excess, idleNs }) =>
      gaps.map((gap) => [gap, Math.max(0, 1 - excess.idle / idleNs)] as const),
    ),
  );
  const launchNs = longestLaunch(gaps);
  let blockedOnNs = 0;
  for (const gap of gaps) {
    const weight = gap.weight * (left.get(gap) ?? 1);
    const causes = new Map([...(gap.calls?.keys() ?? [])].map((it) => [it, causeOf(it, gap, habits)]));
    const called = new Set(causes.values());
    // If the GPU has nothing to wait for, a short delay in starting its work is only noise from a busy machine.
    const isNoise = !habits.hasDependencies && gap.ns < BEYOND_NOISE_NS && !has(gap, Role.Library);
    const counts = (cause: Cause): boolean => !isNoise || (cause !== 'waiting' && cause !== 'queued');
    let restNs = gap.ns;
    for (const [call, cause] of causes) {
      const ns = Math.min(restNs, gap.calls?.get(call)?.ns ?? 0);
      if (!cause) continue;
      const isStuck = ns > LONGEST_WAKE_NS && (cause === 'sync' || call.role === Role.BlockingCopy);
      if (counts(cause)) {
        const time = times[isStuck ? 'waiting' : cause];
        time.add(gap, weight * ns, call);
        if (cause === 'sync') time.calledAt.add(drainedAt(gap, causes, cause), weight * ns);
        else time.calledAt.merge(gap.calls?.get(call)?.stakes, weight);
      }
      restNs -= ns;
    }
    if (called.has('blocking')) {
      blockedOnNs += weight * gap.copyNs;
      times.blocking.calledAt.add(drainedAt(gap, causes, 'blocking'), weight * gap.copyNs);
    }
    const rest = causeOfRest(gap, restNs, called, habits, launchNs);
    if (!rest || !counts(rest)) continue;
    times[rest].count += gap.weight;
    const culprit = drainedAt(gap, causes, rest) ?? (rest === 'small' ? gap.site : undefined);
    times[rest].calledAt.add(culprit, weight * restNs);
    for (const [call, cause] of causes) {
      const ns = cause ? 0 : Math.min(restNs, gap.calls?.get(call)?.ns ?? 0);
      times[rest === 'host' && habits.launchesShort && isLaunch(call) ? 'launch' : rest].add(
        gap,
        weight * ns,
        call,
      );
      restNs -= ns;
    }
    times[rest].add(gap, weight * restNs);
  }
  return { ...times, gpu, blockedOnNs };
}

/** When the first of the calls with this cause returned. A later one found the GPU idle already. */
function drainedAt(
  { calls }: Gap,
  causes: ReadonlyMap<HostCall, Cause | undefined>,
  cause: Cause,
): Site | undefined {
  for (const [call, { stakes }] of calls ?? [])
    if (stakes && drains(call.role) && causes.get(call) === cause) return stakes.keys().next().value;
  return undefined;
}

/** The cause of a gap's time inside a call. Undefined if it is that of the rest of the gap. */
function causeOf(call: HostCall, gap: Gap, habits: Habits): Cause | undefined {
  const waiting = gap.ns >= LONG_GAP_NS ? 'waiting' : undefined;
  switch (call.role) {
    case Role.Wait:
      return habits.syncs ? 'sync' : waiting;
    case Role.BlockingCopy:
      if (habits.readsValues) return habits.syncs ? 'sync' : waiting;
      if (habits.copiesSmall && gap.copyNs < LONG_GAP_NS) return 'small';
      return habits.blocks ? 'blocking' : waiting;
    case Role.AsyncCopy:
      if (habits.syncs && has(gap, Role.Wait)) return 'sync';
      if (habits.copiesSmall && gap.copyNs < LONG_GAP_NS) return 'small';
      return habits.copiesPageable ? 'pageable' : undefined;
    case Role.Allocation:
    case Role.Free:
      if (habits.allocates) return 'allocation';
      return gap.calls?.get(call)?.waitedNs ? waiting : undefined;
    case Role.Library:
      return waiting;
    default:
      return undefined;
  }
}

/**
 * The cause of a gap's time outside such calls. Undefined for the moment that a GPU needs between two pieces of work.
 */
function causeOfRest(
  gap: Gap,
  restNs: number,
  called: ReadonlySet<Cause | undefined>,
  habits: Habits,
  launchNs: number,
): Cause | undefined {
  const drained = (['sync', 'blocking', 'allocation'] as const).find((cause) => called.has(cause));
  if (drained && restNs < RESTART_NS) return drained;
  if (restNs >= launchNs) return gap.wasQueued ? 'queued' : 'host';
  if (called.has('small') && has(gap, Role.BlockingCopy)) return 'small';
  if (called.has('waiting') && restNs < gap.ns / 2) return 'waiting';
  if (gap.successor === 'copy' && habits.copiesSmall) return 'small';
  return gap.successor === 'kernel' || restNs >= LONG_GAP_NS ? 'launch' : undefined;
}

/** The longest gap that is only the host's pace of launching. */
function longestLaunch(gaps: readonly Gap[]): number {
  const sorted = gaps.filter(({ successor }) => successor === 'kernel').sort((a, b) => a.ns - b.ns);
  let below = sumOf(sorted, () => 1) / 2;
  for (const { ns, weight } of sorted) {
    below -= weight;
    if (below <= 0) return ns < SLOWEST_PACE_NS ? Math.max(LONG_GAP_NS, PACE_SPREAD * ns) : LONG_GAP_NS;
  }
  return LONG_GAP_NS;
}

const has = ({ calls }: Gap, role: Role): boolean =>
  [...(calls?.keys() ?? [])].some((it) => it.role === role);

const sumOf = (gaps: readonly Gap[], of: (gap: Gap) => number): number =>
  gaps.reduce((sum, gap) => sum + gap.weight * of(gap), 0);
