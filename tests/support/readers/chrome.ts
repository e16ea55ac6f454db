// Reads a Chrome trace strictly, as legacy rocprof spells it.
import { readFileSync } from 'node:fs';
import { parseJson } from './json';

export interface ChromeSlice {
  readonly name: string;
  readonly pid: bigint;
  readonly tid: bigint;
  readonly ts: string;
  readonly dur: string;
  readonly args: Record<string, string>;
  /** The name of its `pid`. */
  readonly group: string;
}

export interface ChromeTrace {
  readonly slices: ChromeSlice[];
  /** Each end is every slice that starts in that microsecond, in that place. */
  readonly arrows: { readonly from: ChromeSlice[]; readonly to: ChromeSlice[] }[];
}

type Event = Omit<ChromeSlice, 'group'> & { ph?: string; cat?: string; id?: bigint };

export function readChrome(path: string): ChromeTrace {
  const events: Event[] = parseJson(readFileSync(path)).traceEvents;
  const groups = new Map(
    events.filter((it) => it.ph === 'M' && it.name === 'process_name').map((it) => [it.pid, it.args.name]),
  );
  const slices = events
    .filter(({ ph }) => ph === 'X')
    .map((it) => ({ ...it, group: groups.get(it.pid) ?? '' }));
  const ends = (phase: string) =>
    events.filter(({ ph, cat, name }) => ph === phase && cat === 'DataFlow' && name === 'dep');
  const at = (end?: Event) =>
    slices.filter(({ pid, tid, ts }) => pid === end?.pid && tid === end.tid && ts === `${end.ts}`);
  const targets = new Map(ends('t').map((end) => [end.id, end]));
  return { slices, arrows: ends('s').map((end) => ({ from: at(end), to: at(targets.get(end.id)) })) };
}
