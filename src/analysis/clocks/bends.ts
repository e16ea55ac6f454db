// Adjusts each clock's line as little as possible, so that every link holds. Where shifting is not enough, it bends the
// line.

import { straight, type Timescale, timeOn } from '../../model/job/retiming';
import type { Span } from '../steps/steady';
import type { Lines } from './lines';
import type { Link, Links } from './links';

/** Each link keeps this much to spare, since times are rounded to whole nanoseconds afterwards. */
const MARGIN_NS = 4;
/** No clock changes its rate by this much. It also keeps every scale rising. */
const STEEPEST = 0.01;
/** How far `keepClear` tries to stay from a limit: about the latency of a network. */
const CLEAR_NS = 5000;
const MOST_PIECES = 1 << 14;
const MOST_BENDS = 1 << 20;

/** The slack of each link: its `from` clock may move forward by at most `sparesNs` more than its `to` clock. */
interface Rooms {
  readonly links: Link[];
  readonly sparesNs: number[];
}

/**
 * Scales in the fewest pieces that keep all links, or undefined if the links contradict each other.
 * `earlier` are the best scales so far, which tell in which piece an exchange lies.
 */
export function bent(
  links: Links,
  lines: Lines,
  earlier: readonly Timescale[],
  span: Span,
): Timescale[] | undefined {
  const known = earlier.reduce((most, { bends }) => Math.max(most, bends.length - 1), 0);
  if (known === 0) {
    const [rooms] = roomsAt(links, lines.scales, earlier, span, 0);
    const moves = movesFor(rooms, new Float64Array(links.clocks));
    if (moves)
      return lines.scales.map(({ offsetNs, rate }, clock) =>
        straight(offsetNs + moves[clock] - moves[lines.roots[clock]], rate),
      );
  }
  for (
    let pieces = Math.max(2, known);
    pieces <= Math.min(MOST_PIECES, MOST_BENDS / links.clocks);
    pieces *= 2
  ) {
    const scales = inPieces(roomsAt(links, lines.scales, earlier, span, pieces), lines, span);
    if (scales) return scales;
  }
  return undefined;
}

/**
 * Solves each bend by itself. That is enough, since a link that holds at both ends of a straight piece holds along it.
 */
function inPieces(rooms: readonly Rooms[], { scales, roots }: Lines, span: Span): Timescale[] | undefined {
  const stepNs = (span.toNs - span.fromNs) / (rooms.length - 1);
  const bends = scales.map(() => new Float64Array(rooms.length));
  const told = [...rooms.keys()].filter((bend) => rooms[bend].links.length > 0);
  let moves: Float64Array | undefined = new Float64Array(scales.length);
  // Going backwards first gives a start to the clocks whose links begin late.
  for (const bend of [...told.toReversed(), ...told]) {
    moves = movesFor(rooms[bend], moves);
    if (!moves) return undefined;
    keepClear(rooms[bend], moves);
    for (let clock = 0; clock < moves.length; clock++)
      bends[clock][bend] = moves[clock] - moves[roots[clock]];
  }
  for (const own of bends) {
    own.fill(own[told[0]], 0, told[0]).fill(own[told[told.length - 1]], told[told.length - 1]);
    for (let i = 1; i < told.length; i++) {
      const [from, to] = [told[i - 1], told[i]];
      const riseNs = (own[to] - own[from]) / (to - from);
      if (Math.abs(riseNs) > STEEPEST * stepNs) return undefined;
      for (let bend = from + 1; bend < to; bend++) own[bend] = own[bend - 1] + riseNs;
    }
  }
  return scales.map((scale, clock) =>
    bends[clock].some(Boolean) ? { ...scale, bends: bends[clock], fromNs: span.fromNs, stepNs } : scale,
  );
}

/** For each bend, the least room of each link in the pieces on both its sides. */
function roomsAt(
  links: Links,
  lines: readonly Timescale[],
  earlier: readonly Timescale[],
  { fromNs, toNs }: Span,
  pieces: number,
): Rooms[] {
  const all = Array.from({ length: pieces + 1 }, (): Rooms => ({ links: [], sparesNs: [] }));
  for (const link of links.all) {
    const { from, to, before, after } = link;
    for (let i = 0; i < before.length; i++) {
      const spareNs = timeOn(lines[to], after[i]) - timeOn(lines[from], before[i]) - MARGIN_NS;
      const share = (timeOn(earlier[from], before[i]) - fromNs) / (toNs - fromNs);
      const piece = Math.max(0, Math.min(Math.floor(pieces * share), pieces - 1));
      for (let bend = piece; bend <= Math.min(piece + 1, pieces); bend++) {
        const rooms = all[bend];
        if (rooms.links.at(-1) !== link) rooms.links.push(link);
        const last = rooms.links.length - 1;
        rooms.sparesNs[last] = Math.min(rooms.sparesNs[last] ?? spareNs, spareNs);
      }
    }
  }
  return all;
}

/** Moves each clock away from a limit that it touches, where an exchange outside the sample would soon break. */
function keepClear({ links, sparesNs }: Rooms, moves: Float64Array): void {
  for (let sweep = 0; sweep < 4; sweep++) {
    const [ahead, behind] = [0, 1].map(() => new Float64Array(moves.length).fill(CLEAR_NS));
    for (let i = 0; i < links.length; i++) {
      const link = links[i];
      const leftNs = sparesNs[i] + moves[link.to] - moves[link.from];
      ahead[link.from] = Math.min(ahead[link.from], leftNs);
      behind[link.to] = Math.min(behind[link.to], leftNs);
    }
    // Both ends of a link may move, so each takes less than half of its room.
    for (let clock = 0; clock < moves.length; clock++) moves[clock] += (ahead[clock] - behind[clock]) / 3;
  }
}

/**
 * How far to move each clock: midway between the solution that only moves clocks back and the one that only moves them
 * forward.
 */
function movesFor({ links, sparesNs }: Rooms, start: Float64Array): Float64Array | undefined {
  const [back, on] = [start.slice(), start.slice()];
  // This is Bellman and Ford's method: what has not settled after a sweep for each clock never will.
  for (let sweep = 0; sweep <= start.length; sweep++) {
    let isSettled = true;
    for (let i = 0; i < links.length; i++) {
      const at = sweep % 2 ? links.length - 1 - i : i;
      const { from, to } = links[at];
      const spareNs = sparesNs[at];
      if (back[from] > back[to] + spareNs) {
        back[from] = back[to] + spareNs;
        isSettled = false;
      }
      if (on[to] < on[from] - spareNs) {
        on[to] = on[from] - spareNs;
        isSettled = false;
      }
    }
    if (isSettled) return back.map((ns, clock) => (ns + on[clock]) / 2);
  }
  return undefined;
}
