// Collection periods, as rocprofv3 and the legacy rocprof spell them.
import { InvalidArgumentError } from 'commander';
import type { Period } from '../../base/addon/switches';
import { UsageError } from '../../base/errors';
import { SEPARATOR_HINT } from './flags';

export const PERIOD_UNITS = { hour: 3600e9, min: 60e9, sec: 1e9, msec: 1e6, usec: 1e3, nsec: 1 } as const;
const LEGACY_UNITS: Readonly<Record<string, number>> = { m: 60e9, s: 1e9, ms: 1e6, us: 1e3 };

/** Thirty years: no run lasts longer, and no sum overflows. */
const LONGEST_NS = 1e18;
const NUMBER = String.raw`((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)`;
const TRIPLET = new RegExp(String.raw`^${NUMBER}:${NUMBER}:(\d{1,15})$`, 'i');

/** A delay and a duration in a unit that a later flag may give, and the repeats. */
export type Triplet = readonly [number, number, number];

export function addTriplets(text: string, earlier: readonly Triplet[] = []): Triplet[] {
  const triplets = [...earlier];
  for (const part of text.trim().split(/[\s,;]+/)) {
    const [delay, duration, repeats] = TRIPLET.exec(part)?.slice(1).map(Number) ?? [];
    if (delay === undefined) {
      const hint = earlier.length > 0 && !part.includes(':') ? ` ${SEPARATOR_HINT}` : '';
      throw new InvalidArgumentError(`It takes DELAY:DURATION:REPEATS, as in 10:0.5:3.${hint}`);
    }
    if (duration === 0) throw new InvalidArgumentError('Its duration, the second number, must be above 0.');
    if (triplets.at(-1)?.[2] === 0)
      throw new InvalidArgumentError('The period before it repeats for ever. Give that one a count.');
    triplets.push([delay, duration, repeats]);
  }
  return triplets;
}

export function periodsOf(triplets: readonly Triplet[], unit: keyof typeof PERIOD_UNITS): Period[] {
  const inNs = (time: number): number => {
    if (time * PERIOD_UNITS[unit] <= LONGEST_NS) return Math.ceil(time * PERIOD_UNITS[unit]);
    throw new UsageError(`${time} ${unit} is too long for a period. Check --collection-period-unit.`);
  };
  return triplets.map(([delay, duration, repeats]) => ({
    delayNs: inNs(delay),
    durationNs: inNs(duration),
    repeats,
  }));
}

export function parseLegacyTime(text: string): number {
  const [, count, unit] = /^(\d+)(m|s|ms|us)$/.exec(text === '0' ? '0s' : text) ?? [];
  const ns = Number(count) * LEGACY_UNITS[unit];
  if (ns <= LONGEST_NS) return ns;
  throw new InvalidArgumentError('A time is a whole number and m, s, ms or us, as in 100ms.');
}

/** After the delay, a window of `length` begins at every `rate`. */
export function parseTracePeriod(text: string): Period[] {
  const parts = text.split(':');
  if (parts.length !== 3) throw new InvalidArgumentError('It takes DELAY:LENGTH:RATE, as in 2s:100ms:1s.');
  const [delayNs, durationNs, rateNs] = parts.map(parseLegacyTime);
  if (durationNs === 0 || durationNs > rateNs)
    throw new InvalidArgumentError('Its length must be above 0, and at most its rate.');
  return [
    { delayNs, durationNs, repeats: 1 },
    { delayNs: rateNs - durationNs, durationNs, repeats: 0 },
  ];
}
