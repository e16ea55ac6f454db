// How far the chosen scales can be from the truth, at any time of the run. These are bounds, not estimates.
import { firstFrom } from '../../base/first-from';
import { readingAt, type Timescale, timeOn } from '../../model/job/retiming';
import type { Span } from '../steps/steady';
import { type Corridor, corridorOf, MOST_RATE } from './corridor';
import type { Link, Links } from './links';

/**
 * By how much one clock's rate against another's may vary during a run. Between exchanges, nothing else bounds the
 * error.
 */
const WANDER = 5e-6;
const MOST_WANDER = 0.01;

export interface Bound {
  /** The wander that it allows for: `WANDER`, or more if the links show more. */
  readonly wander: number;
  /** Each clock's greatest error against clock 0. It is infinite unless links lead both ways between them. */
  readonly errorsNs: readonly number[];
  /** The greatest error between any two clocks. */
  readonly errorNs: number;
}

/** Undefined if no clock could have run as the links say. */
export function boundOf(links: Links, scales: readonly Timescale[], span: Span): Bound | undefined {
  let wander = WANDER;
  let aheadBy = allAhead(links, scales, span, wander);
  while (!aheadBy && wander < MOST_WANDER) {
    wander *= 2;
    aheadBy = allAhead(links, scales, span, wander);
  }
  // Links show only a rate's averages, so the true wander exceeds the least that fits them.
  if (aheadBy && wander > WANDER) {
    wander *= 4;
    aheadBy = allAhead(links, scales, span, wander);
  }
  if (!aheadBy) return undefined;
  const weights = aheadBy;
  const [ahead, behind] = (['leaving', 'entering'] as const).map((way) =>
    links.distances(0, way, (link) => weights.get(link) as number),
  );
  const [first, second] = [...behind.keys()].sort((a, b) => behind[b] - behind[a] || 0);
  return {
    wander,
    errorsNs: Array.from(ahead, (ns, clock) => Math.max(ns, behind[clock])),
    errorNs: ahead.reduce(
      (most, ns, clock) => Math.max(most, ns + behind[clock === first ? second : first]),
      0,
    ),
  };
}

/** For each link, the most that the scales can put the clock that it enters ahead of the one that it leaves. */
function allAhead(
  links: Links,
  scales: readonly Timescale[],
  span: Span,
  wander: number,
): Map<Link, number> | undefined {
  const all = new Map<Link, number>();
  for (const link of links.all) {
    const corridor = corridorOf(link, links.find(link.to, link.from));
    const roof = new Roof(corridor, wander);
    if (roof.least >= roof.most || corridor.floors.some(({ ns, leadNs }) => roof.at(ns) < leadNs))
      return undefined;
    const [from, to] = [scales[link.from], scales[link.to]];
    const { bends, fromNs, stepNs } = from.bends.length > 0 ? from : to;
    // Every function here is linear between these points, so the maximum is at one of them.
    const corners = [
      ...roof.corners(),
      ...[span.fromNs, span.toNs].map((ns) => readingAt(from, ns)),
      ...Array.from(bends, (_, bend) => readingAt(from, fromNs + bend * stepNs)),
    ];
    const mostNs = corners.reduce(
      (most, ns) => Math.max(most, timeOn(to, ns + roof.at(ns)) - timeOn(from, ns)),
      0,
    );
    // The two scales bend at slightly different moments, and times are rounded.
    all.set(link, Math.ceil(mostNs * (bends.length > 0 ? 1.03 : 1.002)) + 2);
  }
  return all;
}

/** The greatest lead at each time: from every ceiling, it can only change at a rate between `least` and `most`. */
class Roof {
  readonly least: number;
  readonly most: number;
  private readonly times: number[];
  private readonly leads: number[];

  constructor({ ceilings, leastRate, mostRate }: Corridor, wander: number) {
    this.least = Math.max(leastRate, -MOST_RATE) - wander;
    this.most = Math.min(mostRate, MOST_RATE) + wander;
    const [times, leads] = [ceilings.map(({ ns }) => ns), ceilings.map(({ leadNs }) => leadNs)];
    for (let i = 1; i < times.length; i++)
      leads[i] = Math.min(leads[i], leads[i - 1] + this.most * (times[i] - times[i - 1]));
    for (let i = times.length - 2; i >= 0; i--)
      leads[i] = Math.min(leads[i], leads[i + 1] - this.least * (times[i + 1] - times[i]));
    [this.times, this.leads] = [times, leads];
  }

  at(ns: number): number {
    const { times, leads, least, most } = this;
    const next = firstFrom(times, ns);
    return Math.min(
      next > 0 ? leads[next - 1] + most * (ns - times[next - 1]) : Number.POSITIVE_INFINITY,
      next < times.length ? leads[next] - least * (times[next] - ns) : Number.POSITIVE_INFINITY,
    );
  }

  /** The ceilings, and the peak between each two. */
  corners(): number[] {
    const { times, leads, least, most } = this;
    const peaks = times
      .slice(1)
      .map((ns, i) => times[i] + (leads[i + 1] - leads[i] - least * (ns - times[i])) / (most - least));
    return [...times, ...peaks];
  }
}
