// Each host counts time from its own boot. This puts several on one clock.
import { counted } from '../base/text/text';
import type { Trace } from './trace';

/** Offsets that differ by more than this are of different boots. NTP and leap seconds move them by less. */
const SAME_BOOT_NS = 2_000_000_000n;

interface Alignment {
  /** What to add to a part's timestamps. It is never negative. */
  readonly shifts: ReadonlyMap<Trace, bigint>;
  /** What that rests on, in a sentence. */
  readonly basis: string;
}

interface HostClock {
  readonly hostname: string;
  readonly parts: Trace[];
  unixOffsetNs?: bigint;
}

const least = (values: readonly bigint[]): bigint => values.toSorted((a, b) => Number(a - b))[0];

export function hostOf({ processes, launcher }: Trace): string {
  return (processes[0] ?? launcher).hostname;
}

export function startOf({ processes }: Trace): bigint {
  return least(processes.map(({ originNs, startNs }) => originNs + BigInt(startNs)));
}

export function endOf({ processes }: Trace): bigint {
  return -least(processes.map(({ originNs, endNs }) => -(originNs + BigInt(endNs))));
}

/** Each of `parts` must have a process. */
export function alignClocks(parts: readonly Trace[]): Alignment {
  const clocks = clocksOf(parts);
  const unanchored = clocks.filter(({ unixOffsetNs }) => unixOffsetNs === undefined);
  const offsets = clocks.map((clock) =>
    unanchored.length > 0 ? -least(clock.parts.map(startOf)) : (clock.unixOffsetNs as bigint),
  );
  const smallest = least(offsets);
  const shifts = new Map(
    clocks.flatMap(({ parts }, i) => parts.map((part) => [part, offsets[i] - smallest])),
  );
  return { shifts, basis: basisOf(clocks, clocks[offsets.indexOf(smallest)], unanchored) };
}

/** One run on a clock that starts with it. `shifts` turn each part's timestamps into that clock's. */
export function runClockOf(parts: readonly Trace[]): { shifts: ReadonlyMap<Trace, bigint>; spanNs: bigint } {
  const aligned = [...alignClocks(parts).shifts];
  const firstNs = least(aligned.map(([part, shift]) => startOf(part) + shift));
  const lastNs = -least(aligned.map(([part, shift]) => -(endOf(part) + shift)));
  return {
    shifts: new Map(aligned.map(([part, shift]) => [part, shift - firstNs])),
    spanNs: lastNs - firstNs,
  };
}

function clocksOf(parts: readonly Trace[]): HostClock[] {
  const byHost = new Map<string, HostClock[]>();
  for (const part of parts) {
    const [hostname, offset] = [hostOf(part), part.unixOffsetNs];
    const clocks = byHost.get(hostname) ?? [];
    byHost.set(hostname, clocks);
    const isSameBoot = ({ unixOffsetNs: known }: HostClock): boolean =>
      known === undefined ||
      offset === undefined ||
      (known > offset ? known - offset : offset - known) < SAME_BOOT_NS;
    const clock = clocks.find(isSameBoot) ?? clocks[clocks.push({ hostname, parts: [] }) - 1];
    clock.parts.push(part);
    clock.unixOffsetNs ??= offset;
  }
  return [...byHost.values()].flat();
}

function basisOf(
  clocks: readonly HostClock[],
  reference: HostClock,
  unanchored: readonly HostClock[],
): string {
  const nameOf = ({ hostname }: HostClock): string => hostname || 'an unnamed host';
  if (clocks.length === 1) {
    return reference.hostname
      ? `all processes share the clock of ${reference.hostname}, so no time was shifted.`
      : 'the inputs name no host, so they are taken to share one clock, and no time was shifted.';
  }
  const hosts = counted(clocks.length, 'host');
  if (unanchored.length === 0)
    return `${hosts} are aligned to ${nameOf(reference)} by the wall clock that each read at its launch. That is only as exact as their wall clocks agree: within about a millisecond under NTP.`;
  return `the trace of ${nameOf(unanchored[0])} has no wall-clock anchor, so ${hosts} are aligned by taking their first processes to start together. Times cannot be compared between hosts.`;
}
