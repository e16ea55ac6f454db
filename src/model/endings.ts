import { constants } from 'node:os';

/** How the program that we started ended. */
export type Ending = { readonly status: number } | { readonly signal: number };

/** What became of a traced process. Only of the program itself can we learn the signal. */
export type Fate =
  | { readonly how: 'exited'; readonly status: number }
  | { readonly how: 'killed'; readonly signal?: string }
  /** It became another program, which is a process of its own if that was traced too. */
  | { readonly how: 'exec' }
  /** It outlived the program. */
  | { readonly how: 'running' }
  /** The trace ends first, or does not tell. */
  | { readonly how: 'unknown' };

export function signalName(signal: number): string {
  return Object.entries(constants.signals).find(([, number]) => number === signal)?.[0] ?? `signal ${signal}`;
}

export function fateOf(ending: Ending): Fate {
  return 'status' in ending
    ? { how: 'exited', status: ending.status }
    : { how: 'killed', signal: signalName(ending.signal) };
}
