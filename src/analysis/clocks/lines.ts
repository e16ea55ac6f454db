// A first line for each clock: the likeliest that its links with one neighbour allow.

import { median } from '../../base/median';
import { straight, type Timescale } from '../../model/job/retiming';
import { type Corridor, corridorOf, MOST_RATE } from './corridor';
import type { Links } from './links';

/** A drift needs this many slopes that agree, since fewer may agree by chance. */
const CONVINCING = 8;

export interface Lines {
  /**
   * For each clock, the first clock that it is linked with, however indirectly. `scales` convert to that one's time.
   */
  readonly roots: readonly number[];
  readonly scales: readonly Timescale[];
}

type Departures = readonly (readonly [first: number, second: number])[];

/** `wallStarts` tell when each clock's time 0 was, by the wall clock. */
export function linesOf(links: Links, wallStarts: readonly number[]): Lines {
  const roots: number[] = [];
  const scales: Timescale[] = [];
  for (let root = 0; root < links.clocks; root++) {
    if (scales[root]) continue;
    [roots[root], scales[root]] = [root, straight(0, 0)];
    const [out, home] = (['leaving', 'entering'] as const).map((way) => links.distances(root, way, () => 1));
    const placed = [root];
    // Links that go both ways tell more, so they are followed as far as they lead before any other is.
    const place = (first: number, needsBoth: boolean): void => {
      for (const { from, to } of [...links.leaving[first], ...links.entering[first]]) {
        const second = from === first ? to : from;
        const [there, back] = [links.find(first, second), links.find(second, first)];
        if (scales[second] || (needsBoth && !(there && back))) continue;
        const departures = [
          ...(there?.departures ?? []),
          ...(back?.departures ?? []).map(([a, b]) => [b, a] as const),
        ];
        const isOnCircle = Number.isFinite(out[second] + home[second]);
        const wallLeadNs = isOnCircle ? undefined : wallStarts[first] - wallStarts[second];
        const lead = leadOf(corridorOf(there, back), departures, wallLeadNs);
        const gain = (1 + scales[first].rate) / (1 + lead.rate);
        [roots[second], scales[second]] = [
          root,
          straight(scales[first].offsetNs - gain * lead.offsetNs, gain - 1),
        ];
        placed.push(second);
      }
    };
    for (let both = 0, any = 0; any < placed.length; ) {
      if (both < placed.length) place(placed[both++], true);
      else place(placed[any++], false);
    }
  }
  return { roots, scales };
}

/** The second clock's lead, as a line in the first one's time. */
function leadOf(corridor: Corridor, departures: Departures, wallLeadNs?: number): Timescale {
  const rate = rateOf(corridor, departures);
  const most = corridor.ceilings.reduce((ns, it) => Math.min(ns, it.leadNs - rate * it.ns), Infinity);
  const least = corridor.floors.reduce((ns, it) => Math.max(ns, it.leadNs - rate * it.ns), -Infinity);
  // Departures are preferred: the corridor's middle would hide half the lateness of a rank that is always late.
  const likeliest =
    departures.length > 0
      ? median(departures.map(([first, second]) => second - first - rate * first))
      : Number.isFinite(least + most)
        ? (least + most) / 2
        : (wallLeadNs ?? (Number.isFinite(most) ? most : least));
  return straight(least <= most ? Math.min(Math.max(likeliest, least), most) : likeliest, rate);
}

/** The drift. It would change durations, so it is 0 unless the exchanges clearly show one. */
function rateOf({ leastRate, mostRate }: Corridor, departures: Departures): number {
  const slopes = slopesOf(departures);
  const eighth = slopes.length >> 3;
  const slope = slopes.length > 0 ? median(slopes) : Number.NaN;
  const isClear = slopes.length >= CONVINCING && slopes[eighth] * slopes[slopes.length - 1 - eighth] > 0;
  const [least, most] = [Math.max(leastRate, -MOST_RATE), Math.min(mostRate, MOST_RATE)];
  const likely = isClear ? [slope, 0] : [0, slope];
  if (least <= most) return likely.find((rate) => least < rate && rate < most) ?? (least + most) / 2;
  return [slope, (leastRate + mostRate) / 2].find((rate) => Math.abs(rate) <= 10 * MOST_RATE) ?? 0;
}

/** The drift between each departure of the first half and the matching one of the second, in ascending order. */
function slopesOf(departures: Departures): number[] {
  const sorted = departures.toSorted(([a], [b]) => a - b);
  const half = Math.ceil(sorted.length / 2);
  return sorted
    .slice(half)
    .map(([first, second], i) => (second - sorted[i][1]) / (first - sorted[i][0]) - 1)
    .filter(Number.isFinite)
    .sort((a, b) => a - b);
}
