// Which traces are the ranks of one job.

import {
  type Identity,
  type JobMember,
  type JobPlace,
  type Process,
  processesWithRecords,
  type Trace,
} from '../trace';
import { endOf, hostOf } from './clocks';
import { isNamedJob, jobOf } from './job-id';
import { hasPeers, rankOf } from './rank';
import { isChosenRank, rangesOf } from './rank-ranges';
import { runIdOf } from './run-id';
import { workersOf } from './workers';

/** Hosts start their ranks at different moments, and their wall clocks differ. */
const HOST_SKEW_MS = 60_000;

/** The place of a launcher that is one of several ranks. */
export function launcherPlace({
  launcher,
  settings,
}: Pick<Trace, 'launcher' | 'settings'>): JobPlace | undefined {
  const place = placeIn(launcher.environment);
  if (!place) return undefined;
  const starter = isNamedJob(launcher.environment) ? undefined : settings.starter;
  return { ...place, ...(starter && { starter }), expected: settings.ranks };
}

/** The place that a process's variables give it. Undefined unless it is one of several ranks. */
export function placeIn(environment: Identity['environment']): JobPlace | undefined {
  const place = rankOf(environment);
  if (!place || !hasPeers(place)) return undefined;
  return { id: jobOf(environment), rank: place.rank, size: place.isSizeUnknown ? 0 : place.size };
}

function withWorkers(trace: Trace, owner?: Process): JobPlace | undefined {
  const [place, workers] = [launcherPlace(trace), workersOf(trace, owner)];
  if (!place || !workers) return place;
  const idle = idleRanksBelow(trace, workers.size);
  return { ...place, workers, ...(idle.length > 0 && { idle: rangesOf(idle) }) };
}

/** What the file of `process` says of its job. Below one launcher, the ranks to expect are those that get a file. */
export function placeOf(trace: Trace, process: Process): JobPlace | undefined {
  if (trace.job !== undefined) return trace.job ?? undefined;
  const owner = process.pid === trace.launcher.pid ? undefined : process;
  const [ofLauncher, own] = [withWorkers(trace, owner), rankOf(process.environment)];
  if (ofLauncher || !own || own.size <= 1) return ofLauncher;
  // A filter may leave a rank without a file.
  const peers = ranksAmong(trace.isPartial ? [process] : processesWithRecords(trace), own.size);
  const idle = idleRanksBelow(trace, own.size);
  return {
    id: runIdOf(trace) ?? '',
    ...own,
    expected: rangesOf(peers),
    ...(idle.length > 0 && { idle: rangesOf(idle) }),
  };
}

/** The chosen ranks of a job of `size` that were started below the launcher, and recorded nothing. */
function idleRanksBelow(trace: Trace, size: number): number[] {
  const recorded = new Set(ranksAmong(processesWithRecords(trace), size));
  const isIdle = (rank: number): boolean => !recorded.has(rank) && isChosenRank(rank, trace.settings.ranks);
  return [...new Set(ranksAmong(trace.processes, size))].filter(isIdle);
}

/** The ranks of the processes that belong to a job of `size` ranks. */
function ranksAmong(processes: readonly Process[], size: number): number[] {
  return processes.flatMap(({ environment }) => {
    const place = rankOf(environment);
    return place?.size === size ? place.rank : [];
  });
}

export function memberOf(part: Trace): JobMember | undefined {
  const place = part.job === undefined ? withWorkers(part) : part.job;
  if (!place) return undefined;
  const { launchedAt, processes, unixOffsetNs } = part;
  const fromMs = launchedAt.getTime();
  const hasEnd = processes.length > 0 && unixOffsetNs !== undefined;
  const toMs = hasEnd ? Number(endOf(part) + unixOffsetNs) / 1e6 : fromMs;
  return { ...place, run: runIdOf(part), host: hostOf(part), fromMs, toMs };
}

/** Whether two ranks may be of one job. Without a job id, they must share a starter or have run at the same time. */
export function arePeers(a: JobMember, b: JobMember): boolean {
  if (a.id !== b.id || a.size !== b.size) return false;
  if (!a.starter || !b.starter || (a.host === b.host && a.starter === b.starter)) return true;
  const skewMs = a.host === b.host ? 0 : HOST_SKEW_MS;
  return a.fromMs <= b.toMs + skewMs && b.fromMs <= a.toMs + skewMs;
}

/** Groups ranks into jobs. A job has each rank once, though that rank may have any number of files. */
export function byJob<T extends JobMember>(members: readonly T[]): T[][] {
  const jobs: { members: T[]; runs: Map<number, string | undefined> }[] = [];
  for (const member of members.toSorted((a, b) => a.fromMs - b.fromMs)) {
    const { rank, run, host, starter } = member;
    const open = jobs.filter(
      ({ members, runs }) =>
        (!runs.has(rank) || (run !== undefined && runs.get(rank) === run)) &&
        members.some((other) => arePeers(member, other)),
    );
    const job =
      open.find(({ runs }) => runs.has(rank)) ??
      open.findLast(({ members }) => members.some((it) => it.host === host && it.starter === starter)) ??
      open.at(-1) ??
      jobs[jobs.push({ members: [], runs: new Map() }) - 1];
    job.members.push(member);
    job.runs.set(rank, run);
  }
  return jobs.map(({ members }) => members);
}

/** The parts that are ranks. */
export function membersOf(parts: readonly Trace[]): (JobMember & { readonly part: Trace })[] {
  return parts.flatMap((part) => {
    const member = memberOf(part);
    return member ? [{ ...member, part }] : [];
  });
}
