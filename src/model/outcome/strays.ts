// Descendants of the program that the trace does not hold, or not to their end.
import type { Problem, Process } from '../trace';

/** In the order of `Obstacle` in native/protocol/mailbox.h, which lacks the last. */
export const OBSTACLES = [
  'user',
  'namespace',
  'nested',
  'static',
  'foreign',
  'privileged',
  'isolated',
  'unreadable',
  'outlived',
] as const;

/** A process or a program that used or may use the GPU, and could not be followed. */
export interface Stray {
  readonly obstacle: (typeof OBSTACLES)[number];
  /** Absent for a program, which is judged by its file before it starts. */
  readonly pid?: number;
  readonly name: string;
}

const CAUSES: Readonly<Record<Exclude<Stray['obstacle'], 'outlived'>, string>> = {
  user: 'it ran as another user. Start rocprof-ts as that user',
  namespace: 'it ran in another IPC namespace, as in a container. Start rocprof-ts in there',
  nested: 'another rocprof-ts traced it. Use only one of the two',
  static: 'it is statically linked. Relink it without -static',
  foreign: 'it is not a program for x86-64 and glibc. Build it for those',
  privileged:
    'it ran setuid, setgid or with capabilities, or under such a program. Start rocprof-ts with those rights instead',
  isolated: 'it ran in a sandbox with its own IPC and network. Start rocprof-ts in there',
  unreadable:
    "its user or its root folder has no access to the tracer's library. Install rocprof-ts where it has",
};

const LEAVE_OUT = 'or leave it out with ROCPROF_TS_UNTRACED=1.';

export function* strayProblems(strays: readonly Stray[], traced: readonly Process[]): Generator<Problem> {
  const isSaid = (pid?: number): boolean =>
    traced.some((process) => process.pid === pid && ['running', 'killed'].includes(process.fate.how));
  for (const { obstacle, pid, name } of strays) {
    if (obstacle !== 'outlived') {
      const who = pid ? `process ${pid} (${name}) loaded ROCm` : `${name} may have used the GPU`;
      const message = `${who}, and was not traced: ${CAUSES[obstacle]}, ${LEAVE_OUT}`;
      yield { kind: 'unfollowed', pid, message };
    } else if (!isSaid(pid)) {
      const message = `process ${pid} (${name}) is still running, and may yet use the GPU. Have the program wait for it, ${LEAVE_OUT}`;
      yield { kind: 'running', pid, message };
    }
  }
}
