// The range in which one clock's lead over another must lie, given the links between them.
import type { Link } from './links';

/** Linux steers a clock by at most 500 ppm, so two differ by at most this. */
export const MOST_RATE = 1e-3;

/** A limit on the second clock's lead, when the first reads `ns`. */
export interface Limit {
  readonly ns: number;
  readonly leadNs: number;
}

export interface Corridor {
  /** Both ascend in time. */
  readonly ceilings: readonly Limit[];
  readonly floors: readonly Limit[];
  /** At some time the lead grew this quickly or more, and at some time this slowly or less. */
  readonly leastRate: number;
  readonly mostRate: number;
}

/** `there` leads from the first clock to the second, and `back` the other way. */
export function corridorOf(there: Link | undefined, back: Link | undefined): Corridor {
  const [ceilings, floors] = [limitsOf(there?.before, there?.after), limitsOf(back?.after, back?.before)];
  let [leastRate, mostRate] = [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  const highFloors = hullOf(floors, -1);
  for (const ceiling of hullOf(ceilings, 1)) {
    for (const floor of highFloors) {
      const rate = (ceiling.leadNs - floor.leadNs) / (ceiling.ns - floor.ns);
      if (ceiling.ns > floor.ns) mostRate = Math.min(mostRate, rate);
      if (ceiling.ns < floor.ns) leastRate = Math.max(leastRate, rate);
    }
  }
  return { ceilings, floors, leastRate, mostRate };
}

function limitsOf(first: readonly number[] = [], second: readonly number[] = []): Limit[] {
  return first.map((ns, i) => ({ ns, leadNs: second[i] - ns })).sort((a, b) => a.ns - b.ns);
}

/** The limits that a straight line can touch: from below if `side` is 1, and from above if it is -1. */
function hullOf(limits: readonly Limit[], side: number): Limit[] {
  const hull: Limit[] = [];
  for (const next of limits) {
    for (; hull.length > 1; hull.pop()) {
      const [a, b] = [hull[hull.length - 2], hull[hull.length - 1]];
      const turn = (b.ns - a.ns) * (next.leadNs - a.leadNs) - (b.leadNs - a.leadNs) * (next.ns - a.ns);
      if (side * turn > 0) break;
    }
    hull.push(next);
  }
  return hull;
}
