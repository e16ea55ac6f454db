import { isChosenRank, rankOf } from './rank';
import { counted } from './text';
import { type Identity, type Problem, type Process, processesWithRecords, type Trace } from './trace';

export const LAUNCHER_FIRST = 'put the launcher first, as in srun rocprof-ts … -- ./app';
const MAX_RANKS = 1 << 20;
const LISTED_RANKS = 8;

/** As the manifest, the JSON and the database hold it. */
export interface Verdict {
  readonly complete: boolean;
  readonly problems: readonly Problem[];
}

export function verdictOf({ problems }: Trace): Verdict {
  return { complete: problems.length === 0, problems };
}

/** What is missing from a run by the way that its processes ended, or never turned up. */
export function* runProblems(trace: Trace): Generator<Problem> {
  const recorded = processesWithRecords(trace);
  for (const process of trace.processes) yield* endingProblems(process);
  const { fate, launcher } = trace;
  if (
    fate.how === 'killed' &&
    !recorded.some((process) => process.fate.how === 'killed' && process.fate.signal)
  ) {
    yield { kind: 'killed', message: `${launcher.command[0]} was killed by ${fate.signal}.` };
  }
  yield* missingRanks(trace);
  if (recorded.length === 0 && !isLeftOut(trace))
    yield { kind: 'untraced', message: 'no process made a traced call.' };
}

/** Whether the launcher is one rank of a job, and `--profile-mpi-ranks` does not name it. */
export function isLeftOut({ launcher, settings }: Trace): boolean {
  return !isChosenRank(rankOf(launcher.environment)?.rank, settings.ranks);
}

function* endingProblems({ pid, fate, counts, unfinished }: Process): Generator<Problem> {
  // A wrapper or parent that only loaded a runtime has nothing to lose.
  if (counts.size === 0 && unfinished.length === 0) return;
  if (fate.how === 'killed') {
    const by = fate.signal ? ` by ${fate.signal}` : '';
    yield {
      kind: 'killed',
      pid,
      message: `process ${pid} was killed${by}. Every call that had returned is in the trace.`,
    };
  } else if (fate.how === 'running') {
    const message = `process ${pid} is still running, and is no longer traced. To trace all of it, have the program wait for it.`;
    yield { kind: 'running', pid, message };
  }
  const work = unfinished.filter(
    ({ operation: { domain } }) => domain === 'KERNEL_DISPATCH' || domain === 'MEMORY_COPY',
  );
  if (work.length > 0) {
    const what = counted(work.length, 'kernel or copy', 'kernels or copies');
    const cure = fate.how === 'exited' ? ' Synchronise before the program exits.' : '';
    yield {
      kind: 'unfinished',
      pid,
      message: `process ${pid} launched ${what} that had not finished.${cure}`,
    };
  }
}

/** Whether a process got its rank from a launcher below us, as opposed to inheriting ours. */
function startedBelow({ environment }: Identity, launcher: Identity): boolean {
  const place = (variables: Identity['environment']): string =>
    JSON.stringify([rankOf(variables), variables.SLURM_STEP_ID]);
  return rankOf(environment) !== undefined && place(environment) !== place(launcher.environment);
}

function* missingRanks({ processes, launcher, settings }: Trace): Generator<Problem> {
  const ranked = processes.filter((process) => startedBelow(process, launcher));
  if (ranked.length === 0) return;
  const seen = new Set(ranked.map(({ environment }) => rankOf(environment)?.rank));
  // torchrun is started once on each node, and answers only for the ranks there.
  const { environment } = ranked[0];
  const { rank = 0, size = 1 } = rankOf(environment) ?? {};
  const local = Number(environment.LOCAL_WORLD_SIZE);
  const [first, count] = local > 0 ? [rank - Number(environment.LOCAL_RANK ?? 0), local] : [0, size];
  const missing = Array.from({ length: Math.min(count, MAX_RANKS) }, (_, index) => first + index).filter(
    (expected) => !seen.has(expected) && isChosenRank(expected, settings.ranks),
  );
  if (missing.length === 0) return;
  const listed = missing.slice(0, LISTED_RANKS).join(', ') + (missing.length > LISTED_RANKS ? ', …' : '');
  const message = `no trace came from ${counted(missing.length, 'rank')} of ${count} (${listed}). Ranks on other hosts cannot reach us: ${LAUNCHER_FIRST}`;
  yield { kind: 'ranks', message };
}
