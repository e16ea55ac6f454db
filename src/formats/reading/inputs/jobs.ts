// Checks the traces that were opened for ranks that are missing from their jobs.
import { statSync } from 'node:fs';
import { memberOf, membersOf } from '../../../model/job/jobs';
import { type IdleRank, judgeJobs } from '../../../model/job/judge-jobs';
import { ranksIn, ranksText } from '../../../model/job/rank-ranges';
import type { Trace } from '../../../model/trace';
import { type RunFile, runFilesBeside } from '../../run-file/file';
import { emptyRunOf } from '../../run-file/read';
import { findInputs } from './find';

/**
 * The same parts, with the ranks that their jobs lack. A user who names only one rank's files is not told of the
 * others.
 */
export async function withJobs(
  parts: readonly Trace[],
  paths: readonly string[],
  emptyRuns: readonly RunFile[],
  note: (text: string) => void,
): Promise<readonly Trace[]> {
  const members = membersOf(parts);
  if (members.length === 0) return parts;
  const files = paths.filter((path) => !statSync(path).isDirectory());
  const [{ rank, size, workers }] = members;
  if (files.length === paths.length && members.every((member) => member.rank === rank)) {
    const ranks = workers ? [...new Set(members.flatMap((it) => ranksIn(it.workers?.ranks ?? [])))] : [rank];
    const total = workers?.size ?? size;
    note(`this is ${ranksText(ranks)} alone, of a job${total ? ` of ${total}` : ''}.`);
    return parts;
  }
  // A pattern such as `*.capture` names nothing of a rank that recorded nothing.
  const beside = (await findInputs(runFilesBeside(files))).emptyRuns;
  return judgeJobs(parts, [...emptyRuns, ...beside].flatMap(idleRankOf), note);
}

function idleRankOf(file: RunFile): IdleRank[] {
  const run = emptyRunOf(file);
  const member = memberOf(run);
  return member ? [{ ...member, toMs: file.ended_at_ms, problems: run.problems, deaths: run.deaths }] : [];
}
