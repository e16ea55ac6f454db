// Handles `srun rocprof-ts -- torchrun …`, where rocprof-ts is one task of a job and the real ranks are workers below
// it.

import { type Identity, type Process, processesWithRecords, type Trace, type Workers } from '../trace';
import { hasPeers, localRanks, type Rank, rankOf, STARTS_RANKS } from './rank';
import { isChosenRank, rangesOf, ranksWhere } from './rank-ranges';

/** The processes that are ranks of a larger job than the launcher's, by rank. */
function workersBelow(launcher: Identity, processes: readonly Process[]): (Rank & { process: Process })[] {
  const task = rankOf(launcher.environment);
  if (!task || !hasPeers(task)) return [];
  return processes
    .flatMap((process) => {
      const place = rankOf(process.environment);
      // Where the launcher tells no size, a wrapper may add one to the task's own rank.
      const isTask =
        task.isSizeUnknown && place?.rank === task.rank && !process.environment.TORCHELASTIC_RUN_ID;
      return place && place.size > task.size && !isTask ? [{ ...place, process }] : [];
    })
    .sort((a, b) => a.rank - b.rank);
}

/** The workers that the trace answers for, or the file of `owner` alone. None if they are a whole job themselves. */
export function workersOf(trace: Trace, owner?: Process): Workers | undefined {
  const workers = workersBelow(trace.launcher, trace.processes);
  if (workers.length === 0) return undefined;
  const [{ size, process }] = workers;
  const local = localRanks(process.environment);
  const all = new Set(
    local ? ranksWhere(local.first, local.count, () => true) : workers.map(({ rank }) => rank),
  );
  if (all.size >= size) return undefined;
  // A filter may leave a rank without a file.
  if (owner && !trace.isPartial) {
    const own = rankOf(owner.environment)?.rank;
    for (const { environment } of processesWithRecords(trace)) {
      const rank = rankOf(environment)?.rank;
      if (rank !== undefined && rank !== own) all.delete(rank);
    }
  }
  return { size, ranks: rangesOf([...all]) };
}

/**
 * The identity that names a file of all processes. It has the first worker's rank, since the task's own rank may be
 * that of another task's worker.
 */
export function namesakeOf(trace: Trace): Identity {
  const { launcher, processes } = trace;
  if (!workersOf(trace)) return launcher;
  return { ...launcher, environment: workersBelow(launcher, processes)[0].process.environment };
}

/**
 * If a task has workers, marks the processes that only inherited the task's rank, so that they do not count as ranks.
 */
export function withStartersMarked(
  { launcher, settings }: Pick<Trace, 'launcher' | 'settings'>,
  processes: readonly Process[],
  leftOutRank = false,
): readonly Process[] {
  const task = rankOf(launcher.environment);
  if (!task || !hasPeers(task)) return processes;
  const hasUntraced = leftOutRank && isChosenRank(task.rank, settings.ranks);
  if (!hasUntraced && workersBelow(launcher, processes).length === 0) return processes;
  return processes.map((process) => {
    const place = rankOf(process.environment);
    if (place?.rank !== task.rank || place.size !== task.size) return process;
    return { ...process, environment: { ...process.environment, [STARTS_RANKS]: '1' } };
  });
}
