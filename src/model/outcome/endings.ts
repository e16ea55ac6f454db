import { constants } from 'node:os';

/** How the program that we started ended. */
export type Ending = { readonly status: number } | { readonly signal: number };

/** What became of a traced process. */
export type Fate =
  | { readonly how: 'exited'; readonly status: number }
  /** It is `requested` if another process of the run asked it to stop by that signal. */
  | { readonly how: 'killed'; readonly signal?: string; readonly requested?: true }
  /** It became another program, which is a process of its own if that was traced too. */
  | { readonly how: 'exec' }
  /** It outlived the program. */
  | { readonly how: 'running' }
  /** The trace ends first, or does not tell. */
  | { readonly how: 'unknown' };

/** What a shell gives for a worker that it was asked to stop, by SIGINT or SIGTERM. */
export const STOPPED_STATUSES: readonly number[] = [130, 143];

/** Ends the sentence on a process that was killed. */
export const NOTHING_LOST = ' Every call that had returned is in the trace.';

export function signalName(signal: number): string {
  return Object.entries(constants.signals).find(([, number]) => number === signal)?.[0] ?? `signal ${signal}`;
}

export function fateOf(ending: Ending): Fate {
  return 'status' in ending
    ? { how: 'exited', status: ending.status }
    : { how: 'killed', signal: signalName(ending.signal) };
}
