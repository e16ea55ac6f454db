// Finds the ranks that a job's traces lack, and records that as a problem of each trace.
import type { JobMember, JobPlace, Problem, Trace } from '../trace';
import { byJob, membersOf } from './jobs';
import { isChosenRank, rangesOf, ranksIn, ranksText, ranksWhere } from './rank-ranges';

/** A rank that ran and recorded nothing. */
export interface IdleRank extends JobMember {
  readonly problems: readonly Problem[];
  readonly deaths?: Trace['deaths'];
}

/** Returns `parts` in their order, each with the problems of its job. Earlier findings of absent ranks are replaced. */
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
