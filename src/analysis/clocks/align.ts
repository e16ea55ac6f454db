// Puts the hosts of each run on one clock: by what their ranks exchanged, and else by their wall clocks.
import { groupBy } from '../../base/group-by';
import {
  clocksOf,
  endOf,
  greatest,
  type HostClock,
  least,
  startOf,
  wallShiftsOf,
} from '../../model/job/clocks';
import { rankOf } from '../../model/job/rank';
import { type Retiming, retimed, retimedNs, straight } from '../../model/job/retiming';
import { partsOf } from '../../model/joined';
import { processesWithRecords, type Trace } from '../../model/trace';
import { runsOf } from '../runs';
import { exchangesOfEach } from '../shares/exchanges';
import { Evidence, type Fit } from './evidence';

/** One clock in one run. */
export interface AlignedClock {
  /** The same number in each run that was on this clock. */
  readonly host: number;
  readonly hostname: string;
  readonly parts: readonly Trace[];
  readonly retiming: Retiming;
  /** How it was aligned with the run's reference clock. */
  readonly by: 'reference' | 'exchanges' | 'wall clock' | 'start';
  /** The most that it can differ from the reference at any time of the run. Absent if nothing bounds that. */
  readonly errorNs?: number;
  /** What turns its new times into Unix time. */
  readonly unixOffsetNs?: bigint;
}

export interface AlignedRun {
  /** The reference is first. */
  readonly clocks: readonly AlignedClock[];
  /** Absent if the hosts exchanged nothing. */
  readonly fit?: Fit;
}

/** Aligns the hosts of each run, and places the runs by the wall clock. Each part must have a process. */
export function alignRuns(runs: readonly (readonly Trace[])[], tmpFolder: string): AlignedRun[] {
  const hosts = clocksOf(runs.flat());
  const shifts = wallShiftsOf(hosts);
  const hostOf = new Map(hosts.flatMap(({ parts }, host) => parts.map((part) => [part, host])));
  const fallback = hosts.every(({ unixOffsetNs }) => unixOffsetNs !== undefined) ? 'wall clock' : 'start';
  const aligned = runs.map((run) => {
    const clocks = Array.from(
      groupBy(run, (part) => hostOf.get(part) as number),
      ([host, parts]): RunClock => ({
        ...hosts[host],
        host,
        parts,
        shiftNs: shifts[host],
        startNs: least(parts.map((part) => startOf(part.uncut ?? part))),
      }),
    ).sort((a, b) => Number(a.shiftNs - b.shiftNs));
    return alignRun(clocks, fallback, tmpFolder);
  });
  return lifted(aligned);
}

/** Aligns the parts of `trace` that have records. */
export function alignTrace(trace: Trace, tmpFolder: string): AlignedRun[] {
  const parts = partsOf(trace).filter((part) => processesWithRecords(part).length > 0);
  if (parts.length === 0) return [];
  return alignRuns(clocksOf(parts).length > 1 ? runsOf({ ...trace, parts }) : [parts], tmpFolder);
}

/** One run on a clock that starts with it. */
export function runClockOf(parts: readonly Trace[], tmpFolder: string): AlignedRun & { spanNs: bigint } {
  const [run] = alignRuns([parts], tmpFolder);
  const firstNs = least(timesIn(run, startOf));
  return { ...movedBy(run, -firstNs), spanNs: greatest(timesIn(run, endOf)) - firstNs };
}

interface RunClock extends HostClock {
  readonly host: number;
  /** What aligns it according to the wall clock alone. */
  readonly shiftNs: bigint;
  readonly startNs: bigint;
}

function alignRun(clocks: readonly RunClock[], fallback: AlignedClock['by'], tmpFolder: string): AlignedRun {
  const fit = clocks.length > 1 ? fitOf(clocks, tmpFolder) : undefined;
  const aligned = clocks.map(({ host, hostname, parts, startNs }, index): AlignedClock => {
    const root = clocks[fit?.roots[index] ?? index];
    const errorNs = index === 0 ? 0 : fit?.bound?.errorsNs[index];
    return {
      host,
      hostname,
      parts,
      retiming: {
        fromNs: startNs,
        toNs: root.startNs + root.shiftNs,
        scale: fit?.scales[index] ?? straight(0, 0),
      },
      by: index === 0 ? 'reference' : root === clocks[0] ? 'exchanges' : fallback,
      errorNs: Number.isFinite(errorNs) ? errorNs : undefined,
      unixOffsetNs: root.unixOffsetNs === undefined ? undefined : root.unixOffsetNs - root.shiftNs,
    };
  });
  return { clocks: aligned, fit };
}

function fitOf(clocks: readonly RunClock[], tmpFolder: string): Fit | undefined {
  const members = clocks.flatMap(({ parts, startNs }, clock) =>
    parts
      .map((part) => part.uncut ?? part)
      .flatMap((part) =>
        processesWithRecords(part).map((process) => ({
          process,
          clock,
          sinceNs: Number(process.originNs - startNs),
          rank: rankOf(process.environment)?.rank,
          isWhole: isWhole(part),
        })),
      )
      .sort((a, b) => a.sinceNs + a.process.startNs - (b.sinceNs + b.process.startNs)),
  );
  const extents = clocks.map(({ parts, startNs, shiftNs }) => ({
    wallStartNs: Number(startNs + shiftNs - clocks[0].startNs - clocks[0].shiftNs),
    lengthNs: Number(greatest(parts.map((part) => endOf(part.uncut ?? part))) - startNs),
  }));
  const clockOfRank = new Map(
    members.flatMap(({ rank, clock }) => (rank === undefined ? [] : [[rank, clock]])),
  );
  const evidence = new Evidence(extents, clockOfRank, tmpFolder);
  const programs = new Map<number | undefined, number>();
  let index = 0;
  const processes = members.map(({ process }) => process);
  for (const exchanges of exchangesOfEach(processes, tmpFolder)) {
    const { process: _, ...witness } = members[index++];
    if (exchanges.communicators.length === 0) continue;
    const program = programs.get(witness.rank) ?? 0;
    if (witness.rank !== undefined) programs.set(witness.rank, program + 1);
    evidence.add({ ...witness, program }, exchanges);
  }
  return evidence.fit();
}

function isWhole({ isPartial, overwritten, problems }: Trace): boolean {
  return !isPartial && !overwritten && !problems.some(({ kind }) => kind === 'dropped' || kind === 'damaged');
}

/** Moves all runs later if any time is negative, as it can be when a host's wall clock is wrong. */
function lifted(runs: AlignedRun[]): AlignedRun[] {
  const firstOrigin = ({ processes }: Trace): bigint => least(processes.map(({ originNs }) => originNs));
  const firstNs = least(runs.flatMap((run) => timesIn(run, firstOrigin)));
  return firstNs < 0n ? runs.map((run) => movedBy(run, -firstNs)) : runs;
}

function timesIn({ clocks }: AlignedRun, timeOf: (part: Trace) => bigint): bigint[] {
  return clocks.flatMap(({ parts, retiming }) => parts.map((part) => retimedNs(retiming, timeOf(part))));
}

function movedBy({ clocks, fit }: AlignedRun, ns: bigint): AlignedRun {
  const moved = clocks.map(({ retiming, unixOffsetNs, ...clock }) => ({
    ...clock,
    retiming: { ...retiming, toNs: retiming.toNs + ns },
    unixOffsetNs: unixOffsetNs === undefined ? undefined : unixOffsetNs - ns,
  }));
  return { clocks: moved, fit };
}

/** The clock of each part. */
export function clocksByPart(runs: readonly AlignedRun[]): Map<Trace, AlignedClock> {
  return new Map(
    runs.flatMap(({ clocks }) => clocks.flatMap((clock) => clock.parts.map((part) => [part, clock]))),
  );
}

/** The most by which the times of any two clocks of a run can be off. Undefined if nothing bounds that. */
export function errorOf(runs: readonly AlignedRun[]): number | undefined {
  const errors = runs.map(({ clocks, fit }) => (clocks.length > 1 ? (fit?.bound?.errorNs ?? Infinity) : 0));
  const errorNs = errors.reduce((a, b) => Math.max(a, b), 0);
  return Number.isFinite(errorNs) ? errorNs : undefined;
}

export function leastExact(runs: readonly AlignedRun[]): AlignedRun {
  const errorNs = (run: AlignedRun): number => errorOf([run]) ?? Number.POSITIVE_INFINITY;
  return runs.reduce((a, b) => (errorNs(b) > errorNs(a) ? b : a));
}

/** How far the alignment moves the start of the clock's first process. */
export function shiftOf({ retiming }: AlignedClock): bigint {
  return retimedNs(retiming, retiming.fromNs) - retiming.fromNs;
}

/** `part` on its aligned clock. The clock's id and Unix offset change too, so that they fit the new times. */
export function onClock(part: Trace, clock: AlignedClock): Trace {
  const [{ overwritten, processes, clockId }, { retiming, unixOffsetNs }] = [part, clock];
  const shiftNs = shiftOf(clock);
  return {
    ...part,
    processes: processes.map((process) => retimed(process, retiming)),
    unixOffsetNs,
    clockId: clockId && shiftNs !== 0n ? `${clockId} ${shiftNs}` : clockId,
    overwritten: overwritten && { ...overwritten, untilNs: retimedNs(retiming, overwritten.untilNs) },
    uncut: undefined,
  };
}
