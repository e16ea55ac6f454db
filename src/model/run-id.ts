import { hostOf } from './clocks';
import type { Trace } from './trace';

/** 80 random bits. `node:crypto` would take a millisecond to load, and the id guards no secret. */
export function newRunId(): string {
  const half = (): string =>
    Math.floor(Math.random() * 2 ** 40)
      .toString(16)
      .padStart(10, '0');
  return half() + half();
}

/** Before runs had ids, the launcher and its time told them apart. Undefined for rocprofv3's files. */
export function runIdOf(part: Trace): string | undefined {
  const { runId, launcher, launchedAt } = part;
  return runId ?? (launcher.pid ? [hostOf(part), launcher.pid, launchedAt.getTime()].join() : undefined);
}
