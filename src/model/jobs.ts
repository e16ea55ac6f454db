// Which traces are the ranks of one job, and which of its ranks are not among them.
import { endOf, hostOf } from './clocks';
import { ranksText, ranksWhere } from './missing-ranks';
import { isChosenRank, isNamedJob, jobOf, type RankRanges, rankOf } from './rank';
import { runIdOf } from './run-id';
import { type JobPlace, type Problem, type Process, processesWithRecords, type Trace } from './trace';

/** A rank, with where and when it ran. */
export interface JobMember extends JobPlace {
  readonly run?: string;
  readonly host: string;
  /** In Unix time, or 0 if it is not known. */
  readonly fromMs: number;
  readonly toMs: number;
}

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
  const place = rankOf(launcher.environment);
  if (!place || place.size <= 1) return undefined;
  const id = jobOf(launcher.environment);
  const starter = isNamedJob(launcher.environment) ? undefined : settings.starter;
  return { id, ...place, ...(starter && { starter }), expected: settings.ranks };
}

/** What the file of `process` says of its job. Below one launcher, the ranks to expect are those that get a file. */
export function placeOf(trace: Trace, process: Process): JobPlace | undefined {
  if (trace.job !== undefined) return trace.job ?? undefined;
  const [ofLauncher, own] = [launcherPlace(trace), rankOf(process.environment)];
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
  const place = part.job === undefined ? launcherPlace(part) : part.job;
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
    const { size } = job[0];
    const seen = new Set(job.map(({ rank }) => rank));
    const told = traced.flatMap(({ expected }) => (expected ? [expected] : []));
    const isExpected = (rank: number): boolean => told.every((ranges) => isChosenRank(rank, ranges));
    const absent = ranksWhere(0, size, (rank) => !seen.has(rank) && isExpected(rank));
    const lack = `no trace came from ${ranksText(absent)} of the job's ${size}.`;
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
    const withFiles = traced.length < job.length && rangesOf([...traced.map(({ rank }) => rank), ...absent]);
    const idleRanks = job.filter(({ part, rank }) => !part && isExpected(rank)).map(({ rank }) => rank);
    const idleDeaths = job.flatMap(({ deaths = [] }) => deaths);
    for (const { part, id, rank, starter, expected, idle: known } of traced as (JobMember & {
      part: Trace;
    })[]) {
      const idle = idleRanks.length > 0 ? rangesOf(idleRanks) : known;
      judged.set(part, {
        ...part,
        job: {
          id,
          rank,
          size,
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

function rangesOf(ranks: readonly number[]): RankRanges {
  const ranges: [number, number][] = [];
  for (const rank of ranks.toSorted((a, b) => a - b)) {
    const last = ranges.at(-1);
    if (last && rank <= last[1] + 1) last[1] = rank;
    else ranges.push([rank, rank]);
  }
  return ranges;
}
