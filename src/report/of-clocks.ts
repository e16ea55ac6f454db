// What the report says of a job's clocks.
import { type AlignedClock, leastExact, shiftOf } from '../analysis/clocks/align';
import type { Clocks } from '../analysis/subjects';
import { basisOf } from '../formats/writing/clock-basis';
import { endOf, greatest } from '../model/job/clocks';
import { rankOf } from '../model/job/rank';
import { timeOn } from '../model/job/retiming';
import type { Report } from './report';

export function clocksIn({ runs, errorNs }: Clocks): Pick<Report, 'clocks'> {
  const spread = runs.filter(({ clocks }) => clocks.length > 1);
  if (spread.length === 0) return {};
  const wander = Math.min(...spread.map(({ fit }) => fit?.bound?.wander ?? Number.POSITIVE_INFINITY));
  const hosts = spread.flatMap(({ clocks }) =>
    clocks.map((clock) => ({
      hostname: clock.hostname || null,
      ranks: ranksOn(clock),
      aligned_by: clock.by,
      offset_ns: Number(shiftOf(clocks[0]) - shiftOf(clock)),
      drift_ppm: driftOf(clock),
      error_ns: clock.errorNs ?? null,
    })),
  );
  const wander_ppm = Number.isFinite(wander) ? Math.round(wander * 1e6) : null;
  // Each run has its own common clock, so the least exact one is reported.
  return { clocks: { basis: basisOf([leastExact(spread)]), error_ns: errorNs ?? null, wander_ppm, hosts } };
}

function ranksOn({ parts }: AlignedClock): number[] {
  const ranks = parts.flatMap(({ processes }) =>
    processes.flatMap((it) => rankOf(it.environment)?.rank ?? []),
  );
  return [...new Set(ranks)].sort((a, b) => a - b);
}

/** A clock's mean drift over the life of its processes. */
function driftOf({ parts, retiming: { fromNs, scale } }: AlignedClock): number {
  const lengthNs = Math.max(1, Number(greatest(parts.map(endOf)) - fromNs));
  return Math.round(1e9 * (lengthNs / (timeOn(scale, lengthNs) - timeOn(scale, 0)) - 1)) / 1000 || 0;
}
