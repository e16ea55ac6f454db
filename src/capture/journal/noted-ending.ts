// What the other processes of a run noted of one's end: `Ending` in native/protocol/capture_file.h.
import { constants } from 'node:os';
import type { Sighting } from '../../model/job/deaths';
import { type Fate, fateOf } from '../../model/outcome/endings';
import { cellsIn } from './layout';

export interface NotedEnding {
  readonly process: number;
  /** A bit for each signal by which another process asked it to stop, or killed it. */
  readonly requests: number;
  readonly fatalSignal: number;
  readonly reaped: number;
  /** The `CLOCK_BOOTTIME` at which it was found gone, or 0. */
  readonly goneNs: bigint;
}

/** Without `goneNs`, which earlier releases did not write. */
const ENDING_BYTES = 16;
const { SIGKILL } = constants.signals;

export function parseEnding(payload: Buffer): NotedEnding | undefined {
  if (payload.length < ENDING_BYTES) return undefined;
  const [process, requests, fatalSignal, reaped] = cellsIn(payload);
  const goneNs = payload.length >= ENDING_BYTES + 8 ? payload.readBigUInt64LE(ENDING_BYTES) : 0n;
  return { process, requests, fatalSignal, reaped, goneNs };
}

function wasSent(signal: number, noted: NotedEnding | undefined): boolean {
  return Boolean((noted?.requests ?? 0) & (1 << signal));
}

export function sightingOf(noted: NotedEnding | undefined, originNs: bigint): Sighting {
  const goneNs = noted?.goneNs ? Number(noted.goneNs - originNs) : undefined;
  return { goneNs, isKilledByPeer: wasSent(SIGKILL, noted) };
}

export function killedBy(signal: number, noted: NotedEnding | undefined): Fate {
  const isRequested = signal < 32 && signal !== SIGKILL && wasSent(signal, noted);
  return { ...fateOf({ signal }), ...(isRequested && { requested: true }) };
}

/** What its parent's wait gave, if that was seen. */
export function reapedFate(noted: NotedEnding | undefined): Fate | undefined {
  if (!noted?.reaped) return undefined;
  const signal = noted.reaped & 0x7f;
  return signal ? killedBy(signal, noted) : fateOf({ status: (noted.reaped >> 8) & 0xff });
}
