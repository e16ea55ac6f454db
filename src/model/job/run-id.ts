import { groupBy } from '../../base/group-by';
import type { Process, Trace } from '../trace';
import { hostOf } from './clocks';

/** 80 random bits. `node:crypto` would take a millisecond to load, and the id guards no secret. */
export function newRunId(): string {
  const half = (): string =>
    Math.floor(Math.random() * 2 ** 40)
      .toString(16)
      .padStart(10, '0');
  return half() + half();
}

/**
 * The run's id. For files without one it is made from the launcher and its time, and for rocprofv3's it is undefined.
 */
export function runIdOf(part: Trace): string | undefined {
  const { runId, launcher, launchedAt } = part;
  return runId ?? (launcher.pid ? [hostOf(part), launcher.pid, launchedAt.getTime()].join() : undefined);
}

/** An id that a process has in every snapshot of its run. It includes the command, since `exec` keeps the pid. */
export function processIdOf(run: string, { pid, command }: Process): string {
  return `${run} ${pid} ${command.join(' ')}`;
}

/** Gathers the items that are of one process, as its snapshots are. */
export function byProcess<T extends { readonly part: Trace; readonly process: Process }>(
  all: readonly T[],
): T[][] {
  const groups = groupBy(all, (item) => {
    const run = item.part.isPartial && runIdOf(item.part);
    return run ? processIdOf(run, item.process) : item;
  });
  return [...groups.values()];
}
