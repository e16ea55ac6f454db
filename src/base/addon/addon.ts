import { ADDON } from '../paths';
import type { SwitchCounts, Switches } from './switches';

/** How many records the disk refused, and the errno of its first refusal or 0. */
export interface Refusals {
  readonly unwritten: number;
  readonly errno: number;
  readonly isPastDiskLimit: boolean;
}

/** native/addon/collector/collector.h explains these. */
export interface Collector {
  /** The variables by which a tracer finds this collector. */
  environment(): Record<string, string>;
  /** One byte of `Mode` bits for each operation. */
  setModes(modes: Uint8Array): void;
  setPaused(paused: boolean): void;
  /** Must be called before any process joins. The periods count from now. */
  startSwitches(switches: Switches): void;
  stopSwitches(): SwitchCounts;
  /** Returns 0, or the errno of a failed write. */
  append(blockType: number, payload: Uint8Array): number;
  start(): void;
  /** Returns false if the size leaves too little room. */
  limit(maxBytes: number): boolean;
  setDiskLimit(maxBytes: number, sureBytes: number, leastFreeBytes: number): void;
  flush(): Refusals & { readonly position: number };
  pids(): number[];
  /**
   * Closes the mailbox, and returns the untraceable processes that it was told of. One that had not started yet has the
   * pid 0.
   */
  strays(): { obstacle: number; pid: number; name: string }[];
  stop(): Refusals & { readonly heldUpNs: number };
}

interface Addon {
  Collector: new (
    captureFd: number,
    variablePatterns: Uint8Array,
    ranks: Uint8Array,
    keepsSecrets: boolean,
  ) => Collector;
  checksum(bytes: Uint8Array): number;
  /** Gives the symbol back if libstdc++ cannot demangle it. */
  demangle(symbol: string): string;
  /** Takes and gives words that each end in NUL. */
  hideSecrets(words: string): string;
  peerIsSameUser(socketFd: number): boolean;
  /** native/addon/descendants.h explains these two. */
  processesStartedWith(text: string): number[];
  namesRocm(path: string): boolean;
  /** libc's strftime, in local time and the C locale. A result that is too long for a path comes back empty. */
  strftime(format: string, unixSeconds: number): string;
  /** Returns the pid, or the negative errno. */
  spawn(command: string[], environment: string[], folder: string, descriptors: number[]): number;
  /** How a child of `spawn` ended, or undefined while it runs. */
  reap(pid: number): { status: number } | { signal: number } | undefined;
  /** Lets a thread and its future threads run only on idle cores. This cannot be undone. */
  makeIdle(threadId: number): void;
  dieWithParent(): void;
  /** From now on, a large buffer takes memory only where it is written, and gives all of it back when it is freed. */
  mapLargeBuffers(): void;
  /** What turns `CLOCK_BOOTTIME` into Unix time. */
  unixOffsetNs(): bigint;
  /** Ends the process at once, and leaves the terminal as it is. */
  exitNow(status: number): never;
  readonly compilerId: string;
  readonly compilerVersion: string;
  readonly gitRevision: string;
}

const loading = { exports: {} };
process.dlopen(loading, ADDON);

export const addon = loading.exports as Addon;
