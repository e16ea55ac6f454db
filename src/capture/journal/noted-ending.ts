// What the other processes of a run noted of one's end: `Ending` in native/protocol/capture_file.h.
import { type Fate, fateOf } from '../../model/endings';
import { cellsIn } from './layout';

export interface NotedEnding {
  readonly process: number;
  /** A bit for each signal by which another process asked it to stop. */
  readonly requests: number;
  readonly fatalSignal: number;
  readonly reaped: number;
}

const ENDING_BYTES = 16;

export function parseEnding(payload: Buffer): NotedEnding | undefined {
  if (payload.length < ENDING_BYTES) return undefined;
  const [process, requests, fatalSignal, reaped] = cellsIn(payload);
  return { process, requests, fatalSignal, reaped };
}

export function killedBy(signal: number, noted: NotedEnding | undefined): Fate {
  const isRequested = signal < 32 && Boolean((noted?.requests ?? 0) & (1 << signal));
  return { ...fateOf({ signal }), ...(isRequested && { requested: true }) };
}

/** What its parent's wait gave, if that was seen. */
export function reapedFate(noted: NotedEnding | undefined): Fate | undefined {
  if (!noted?.reaped) return undefined;
  const signal = noted.reaped & 0x7f;
  return signal ? killedBy(signal, noted) : fateOf({ status: (noted.reaped >> 8) & 0xff });
}
