// Which traces are the ranks of one job, and which of its ranks are not among them.

import {
  type Identity,
  type JobMember,
  type JobPlace,
  type Problem,
  type Process,
  processesWithRecords,
  type Trace,
} from '../trace';
import { endOf, hostOf } from './clocks';
import { ranksText, ranksWhere } from './missing-ranks';
import { hasPeers, isChosenRank, isNamedJob, jobOf, type RankRanges, rangesOf, rankOf } from './rank';
import { runIdOf } from './run-id';
import { workersOf } from './workers';

/** A rank that ran and recorded nothing. */
export interface IdleRank extends JobMember {
  readonly problems: readonly Problem[];
  readonly deaths?: Trace['deaths'];
}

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

/** What the variables alone tell of one of several ranks. */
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
  const peers = (trace.isPartial ? [process] : processesWithRecords(trace)).flatMap(({ environment }) => {
    const place = rankOf(environment);
    return place?.size === own.size ? place.rank : [];
  });
  const idle = idleRanksBelow(trace, own.size);
  return {
    id: runIdOf(trace) ?? '',
    ...own,
    expected: rangesOf(peers),
    ...(idle.length > 0 && { idle: rangesOf(idle) }),
  };
}

/** The chosen ranks of a job of `size` that were started below the launcher, and recorded nothing. */
export function idleRanksBelow(trace: Trace, size: number): number[] {
  const ranksOf = (processes: readonly Process[]): number[] =>
    processes.flatMap(({ environment }) => {
      const place = rankOf(environment);
      return place?.size === size ? place.rank : [];
    });
  const recorded = new Set(ranksOf(processesWithRecords(trace)));
  const isIdle = (rank: number): boolean => !recorded.has(rank) && isChosenRank(rank, trace.settings.ranks);
  return [...new Set(ranksOf(trace.processes))].filter(isIdle);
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

/** Where no variable names the job, its ranks were started by one process, or ran at the same time. */
export function arePeers(a: JobMember, b: JobMember): boolean {
  if (a.id !== b.id || a.size !== b.size) return false;
  if (!a.starter || !b.starter || (a.host === b.host && a.starter === b.starter)) return true;
  const skewMs = a.host === b.host ? 0 : HOST_SKEW_MS;
  return a.fromMs <= b.toMs + skewMs && b.fromMs <= a.toMs + skewMs;
}

/** A job has each rank once, though in any number of files. */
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

/** The same parts in the same order, each with what its job lacks in place of what an earlier reader found. */
export function judgeJobs(
  parts: readonly Trace[],
  idle: readonly IdleRank[],
  note: (text: string) => void,
): Trace[] {
  const judged = new Map<Trace, Trace>();
  for (const job of byJob<JobMember & Partial<IdleRank & { part: Trace }>>([...membersOf(parts), ...idle])) {
    const traced = job.filter(({ part }) => part);
    if (traced.length === 0) continue;
    const told = traced.flatMap(({ expected }) => (expected ? [expected] : []));
    const { size, ranksOf, unseen } = rollOf(job);
    const isExpected = (rank: number): boolean => told.every((ranges) => isChosenRank(rank, ranges));
    const absent = unseen.filter(isExpected);
    const lack = `no trace came from ${ranksText(absent)} of the job${size ? `'s ${size}` : ''}.`;
    const isUnverified = absent.length > 0 && told.length === 0;
    if (isUnverified) note(`${lack} The files do not tell whether that was meant.`);
    // That a rank had no work for a GPU is no problem of the job.
    const problems = job.flatMap(({ problems = [] }) => problems.filter(({ kind }) => kind !== 'untraced'));
    if (absent.length > 0 && !isUnverified)
      problems.push({
        kind: 'absent',
        message: `${lack} Give the files of all ranks, or those of one by name.`,
      });
    // What is written from these parts must not ask for the idle ranks again.
    const withFiles = traced.length < job.length && rangesOf([...traced.flatMap(ranksOf), ...absent]);
    // A task with files may still have workers without.
    const withoutFiles = job.flatMap((it) =>
      it.part ? ranksIn((it.workers && it.idle) ?? []) : ranksOf(it),
    );
    const idleRanks = rangesOf(withoutFiles.filter(isExpected));
    const idleDeaths = job.flatMap(({ deaths = [] }) => deaths);
    for (const member of traced as (JobMember & { part: Trace })[]) {
      const { part, id, rank, workers, starter, expected } = member;
      const idle = idleRanks.length > 0 ? idleRanks : member.idle;
      judged.set(part, {
        ...part,
        job: {
          id,
          rank,
          size: member.size,
          ...(workers && { workers }),
          starter,
          expected: expected && (withFiles || expected),
          ...(idle && { idle }),
        },
        ...(idleDeaths.length > 0 &&
          part === traced[0].part && { deaths: [...(part.deaths ?? []), ...idleDeaths] }),
        problems: [...problems, ...part.problems.filter(({ kind }) => kind !== 'absent')],
        isUnverified: part.isUnverified || isUnverified,
      });
    }
  }
  return parts.map((part) => judged.get(part) ?? part);
}

/** The job's size, the ranks that a member answers for, and those that none does. */
function rollOf(job: readonly JobPlace[]): {
  size: number;
  ranksOf: (member: JobPlace) => number[];
  unseen: number[];
} {
  const ofWorkers = job.find(({ workers }) => workers)?.workers?.size;
  const size = ofWorkers ?? job[0].size;
  const ranksOf = ({ rank, workers }: JobPlace): number[] =>
    ofWorkers ? ranksIn(workers?.ranks ?? []) : [rank];
  const seen = new Set(job.flatMap(ranksOf));
  // A task whose workers never loaded a traced library cannot tell their ranks.
  const tasks = new Set(job.map(({ rank }) => rank));
  if (ofWorkers && tasks.size >= job[0].size && job.some(({ workers }) => !workers))
    return { size, ranksOf, unseen: [] };
  const count = size || [...seen].reduce((most, rank) => Math.max(most, rank + 1), 0);
  return { size, ranksOf, unseen: ranksWhere(0, count, (rank) => !seen.has(rank)) };
}

export function ranksIn(ranges: RankRanges): number[] {
  return ranges.flatMap(([first, last]) => ranksWhere(first, last - first + 1, () => true));
}
