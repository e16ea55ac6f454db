// Which files are of one run: the ranks of a job, or the processes of a program.
import { endOf, hostOf, startOf } from '../model/job/clocks';
import { byJob, membersOf } from '../model/job/jobs';
import { rankOf } from '../model/job/rank';
import { runIdOf } from '../model/job/run-id';
import { partsOf } from '../model/joined';
import type { Trace } from '../model/trace';

interface Member {
  readonly part: Trace;
  readonly host: string;
  /** Empty if it is not known. */
  readonly launch: string;
  readonly ranks: readonly number[];
  readonly ids: readonly number[];
  /** In Unix time if `isAnchored`. */
  readonly from: bigint;
  readonly to: bigint;
  readonly isAnchored: boolean;
}

/** The parts that have a process, by run and from the earliest. */
export function runsOf(trace: Trace): Trace[][] {
  const parts = partsOf(trace).filter(({ processes }) => processes.length > 0);
  const areAnchored = parts.every(({ unixOffsetNs }) => unixOffsetNs !== undefined);
  const members = parts.map((part) => memberOf(part, areAnchored)).sort((a, b) => Number(a.from - b.from));
  const jobs = new Map(byJob(membersOf(parts)).flatMap((job) => job.map(({ part }) => [part, job])));
  const runs: Member[][] = [];
  for (const member of members) {
    const job = jobs.get(member.part);
    const run =
      runs.find((run) => member.launch && run.some(({ launch }) => launch === member.launch)) ??
      runs.find((run) => (job && jobs.has(run[0].part) ? jobs.get(run[0].part) === job : fits(member, run)));
    if (run) run.push(member);
    else runs.push([member]);
  }
  return runs.map((run) => run.map(({ part }) => part));
}

function memberOf(part: Trace, isAnchored: boolean): Member {
  const { processes, unixOffsetNs } = part;
  const offset = isAnchored ? (unixOffsetNs as bigint) : 0n;
  return {
    part,
    host: hostOf(part),
    launch: runIdOf(part) ?? '',
    ranks: processes.flatMap(({ environment }) => rankOf(environment)?.rank ?? []),
    ids: processes.map(({ pid, threads }) => pid || threads[0]),
    from: startOf(part) + offset,
    to: endOf(part) + offset,
    isAnchored,
  };
}

/**
 * Whether `member` can be of `run`. A run has each rank once, and processes without a rank must have lived at the same
 * time.
 */
function fits(member: Member, run: readonly Member[]): boolean {
  const { host, ranks, ids, from, to, isAnchored } = member;
  if (ranks.length > 0 && run.some((other) => other.ranks.length > 0))
    return !run.some((other) => other.ranks.some((rank) => ranks.includes(rank)));
  if (run.some((other) => other.host === host && other.ids.some((id) => ids.includes(id)))) return false;
  const comparable = run.filter((other) => isAnchored || other.host === host);
  return comparable.length === 0 || comparable.some((other) => other.from <= to && from <= other.to);
}
