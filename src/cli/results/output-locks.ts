import { lstatSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { addon } from '../../base/addon/addon';
import { makeFolders } from '../../base/files/folders';

/** When this process began. `performance.timeOrigin` says the same, but takes a millisecond to load. */
export const STARTED_AT_MS = Date.now() - 1000 * process.uptime();

/** We cannot ask whether a process on another host lives, so its lock counts for this long. */
const FOREIGN_LOCK_MS = 3_600_000;
/** The kernel stamps files by a clock that moves in ticks. */
const STAMP_LAG_MS = 50;

/**
 * Keeps launchers that run at the same time from writing under one name, on whatever hosts they are. The
 * files of a run that ended before ours began are replaced, as rocprofv3 does, if the user chose their name.
 */
export class OutputLocks {
  /** The locks that we hold. Each is a symbolic link, which is made with its content in one step, even on a full disk. */
  readonly held = new Set<string>();

  /** Earlier results of `take`. On a second look, our own files would seem to be another launcher's. */
  private readonly answers = new Map<string, boolean>();

  constructor(private readonly startedAtMs: number) {}

  /**
   * Whether `name` is now ours. It is not if another launcher is writing, or has written, any of `files`.
   * With `keepsEarlier`, neither is it if an earlier run has.
   */
  take(name: string, files: readonly string[], keepsEarlier = false): boolean {
    const hash = addon.checksum(Buffer.from(basename(`${name}_`))).toString(16);
    const lock = join(dirname(`${name}_`), `.rocprof-ts-lock-${hash}`);
    const earlier = this.answers.get(lock);
    if (earlier !== undefined) return earlier;
    this.answers.set(lock, this.tryToTake(lock, files, keepsEarlier));
    return this.answers.get(lock) as boolean;
  }

  private tryToTake(lock: string, files: readonly string[], keepsEarlier: boolean): boolean {
    if (isAbandoned(lock)) rmSync(lock, { force: true });
    const beforeMs = Date.now();
    try {
      makeFolders(dirname(lock));
      symlinkSync(`${hostname()}:${process.pid}`, lock);
      this.held.add(lock);
    } catch (error) {
      // Any other failure is for the writers to meet and report.
      if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
    }
    const startedAt = keepsEarlier ? 0 : this.startByClockOf(lock, beforeMs);
    return !files.some((file) => (changedAt(file) ?? -Infinity) >= startedAt);
  }

  /**
   * This process's start by the file server's clock, which stamps the files. We made `lock` just after `beforeMs`, so
   * its stamp gives the difference.
   */
  private startByClockOf(lock: string, beforeMs: number): number {
    const stamp = changedAt(lock);
    if (stamp === undefined) return this.startedAtMs;
    const nowMs = Date.now() + 1;
    const agrees = stamp >= beforeMs - STAMP_LAG_MS && stamp <= nowMs;
    const startedAt = this.startedAtMs + (agrees ? 0 : stamp - nowMs);
    // Some file systems keep only whole seconds.
    return stamp % 1000 === 0 ? Math.floor(startedAt / 1000) * 1000 : startedAt;
  }

  release(): void {
    for (const lock of this.held) rmSync(lock, { force: true });
    this.held.clear();
  }
}

/** Most of the paths are absent, and to throw for each would take longer than to look. */
export function changedAt(path: string): number | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false })?.ctimeMs;
  } catch {
    return undefined;
  }
}

function isAbandoned(lock: string): boolean {
  try {
    const [, host, pid] = /^(.*):(\d+)$/.exec(readlinkSync(lock)) ?? [];
    if (host !== hostname()) return Date.now() - lstatSync(lock).ctimeMs > FOREIGN_LOCK_MS;
    process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}
