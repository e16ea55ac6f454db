// Each host counts time from its own boot. This tells which traces share a clock, and what the wall clock says of it.
import { entryOf } from '../../base/memoized';
import type { Trace } from '../trace';

/** Offsets that differ by more than this are of different boots. NTP and leap seconds move them by less. */
const SAME_BOOT_NS = 2e9;
/** Two readings of the same offset between boot time and Unix time differ by less than this. */
const SAME_OFFSET_NS = 100_000;

/**
 * One clock, and the traces on it. Containers may share a clock under several host names, or have several under one.
 */
export interface HostClock {
  readonly hostname: string;
  readonly parts: Trace[];
  clockId?: string;
  unixOffsetNs?: bigint;
}

const ascending = (values: readonly bigint[]): bigint[] => values.toSorted((a, b) => Number(a - b));
export const least = (values: readonly bigint[]): bigint => ascending(values)[0];
export const greatest = (values: readonly bigint[]): bigint => ascending(values)[values.length - 1];

export function hostOf({ processes, launcher }: Trace): string {
  return (processes[0] ?? launcher).hostname;
}

export function startOf({ processes }: Trace): bigint {
  return least(processes.map(({ originNs, startNs }) => originNs + BigInt(startNs)));
}

export function endOf({ processes }: Trace): bigint {
  return greatest(processes.map(({ originNs, endNs }) => originNs + BigInt(endNs)));
}

export function clocksOf(parts: readonly Trace[]): HostClock[] {
  const clocks = new Set<HostClock>();
  const byName = new Map<string, Set<HostClock>>();
  for (const part of parts) {
    const [hostname, { clockId, unixOffsetNs }] = [hostOf(part), part];
    const known = [hostname, clockId ?? hostname].map((name) => entryOf(byName, name, () => new Set()));
    const clock = known.flatMap((all) => [...all]).find((it) => isOn(it, part)) ?? { hostname, parts: [] };
    clock.parts.push(part);
    clock.clockId ??= clockId;
    clock.unixOffsetNs ??= unixOffsetNs;
    for (const all of [clocks, ...known]) all.add(clock);
  }
  return [...clocks];
}

/** Whether `part` was recorded on `clock`, which is known to have its host name or its clock id. */
function isOn(clock: HostClock, part: Trace): boolean {
  const apartNs =
    part.unixOffsetNs === undefined || clock.unixOffsetNs === undefined
      ? Number.NaN
      : Math.abs(Number(part.unixOffsetNs - clock.unixOffsetNs));
  if (!part.clockId || !clock.clockId) return !(apartNs >= SAME_BOOT_NS);
  // Virtual machines that were resumed from one snapshot have one id, but not one clock.
  return part.clockId === clock.clockId && (hostOf(part) === clock.hostname || apartNs < SAME_OFFSET_NS);
}

/**
 * What to add to each clock to get the one that has run longest. If any lacks the wall clock, their first processes are
 * taken to start together. Each part must have a process.
 */
export function wallShiftsOf(clocks: readonly HostClock[]): bigint[] {
  const areAnchored = clocks.every(({ unixOffsetNs }) => unixOffsetNs !== undefined);
  const offsets = clocks.map(({ parts, unixOffsetNs }) =>
    areAnchored ? (unixOffsetNs as bigint) : -least(parts.map(startOf)),
  );
  const smallest = least(offsets);
  return offsets.map((offset) => offset - smallest);
}
