// Orders clocks by collectives such as an all-reduce, which no rank leaves before the last has arrived.
import { groupBy } from '../../base/group-by';
import { entryOf } from '../../base/memoized';
import { timeOn } from '../../model/job/retiming';
import type { Shelf } from '../../store/shelf';
import type { Exchanges } from '../job/exchanges';
import type { Link, Sieve } from './links';
import { picked, rowsBy } from './rows';
import type { Witness } from './witness';

const DEPARTURES = 64;
/** A guessed communicator needs this many collectives, since fewer could match by chance. */
const CONVINCING = 8;

interface Member {
  readonly clock: number;
  readonly count: number;
  /** These three columns are kept on disk. */
  readonly sequence: Float64Array;
  readonly arrival: Float64Array;
  readonly departure: Float64Array;
}

/** For each collective, the last arrival and first departure among the ranks on one clock. NaN if none is known. */
interface Stay {
  readonly clock: number;
  readonly arrivals: Float64Array;
  readonly departures: Float64Array;
}

export class SharedCollectives {
  private readonly named = new Map<string, Member[]>();
  private readonly guessed = new Map<string, Member[]>();

  constructor(private readonly shelf: Shelf) {}

  add({ clock, sinceNs, program, isWhole }: Witness, { communicators, collectives }: Exchanges): void {
    const { length, communicator, holdsAll, sequence, arrival, departure } = collectives;
    for (const [index, rows] of rowsBy(length, (row) => (holdsAll[row] ? communicator[row] : Number.NaN))) {
      const { key, library, size, isGuessed } = communicators[index];
      // RCCL's collectives are numbered by counting those in the trace.
      if (size === 1 || (library === 'RCCL' && !isWhole)) continue;
      const member = {
        clock,
        count: rows.length,
        sequence: picked(sequence, rows, 0),
        arrival: picked(arrival, rows, sinceNs),
        departure: picked(departure, rows, sinceNs),
      };
      this.shelf.takeColumnsOf(member);
      entryOf(isGuessed ? this.guessed : this.named, `${program} ${key}`, () => []).push(member);
    }
  }

  /** The communicators that span clocks. Each has its members by clock, and first the one with most collectives. */
  groups(areGuessed: boolean): Member[][][] {
    const areAlike = (members: Member[]): boolean =>
      members.every(({ count }) => count >= CONVINCING && count === members[0].count);
    return [...(areGuessed ? this.guessed : this.named).values()]
      .filter((members) => !areGuessed || areAlike(members))
      .map((members) => members.toSorted((a, b) => b.count - a.count))
      .map((members) => [...groupBy(members, ({ clock }) => clock).values()])
      .filter((group) => group.length > 1);
  }

  /**
   * Links each clock of a group with the first one, as linking all pairs would take quadratic time. Once they
   * `areAligned`, it also links any two where one seems to leave before the other arrives.
   */
  sift(group: readonly Member[][], sieve: Sieve, areAligned: boolean): void {
    const sequences = group[0][0].sequence;
    const hub = stayOf(group[0], sequences, emptyStay(sequences.length));
    const room = emptyStay(sequences.length);
    const last = new LastArrivals(sequences.length, sieve);
    for (const members of group.slice(1)) {
      const stay = stayOf(members, sequences, room);
      sieve.add(hub.clock, stay.clock, hub.arrivals, stay.departures);
      sieve.add(stay.clock, hub.clock, stay.arrivals, hub.departures);
      if (areAligned) last.add(stay);
      else sampleDepartures(hub, stay, sieve.links.find(hub.clock, stay.clock));
    }
    if (last.isAnyMissed()) for (const members of group.slice(1)) last.hold(stayOf(members, sequences, room));
  }
}

function stayOf(members: readonly Member[], sequences: Float64Array, { arrivals, departures }: Stay): Stay {
  arrivals.fill(Number.NaN);
  departures.fill(Number.NaN);
  for (const { count, sequence, arrival, departure } of members) {
    for (let row = 0, i = 0; row < count; row++) {
      while (i < sequences.length - 1 && sequences[i] < sequence[row]) i++;
      if (sequences[i] !== sequence[row]) continue;
      if (!(arrivals[i] > arrival[row])) arrivals[i] = arrival[row];
      if (departure[row] < departures[i] || Number.isNaN(departures[i])) departures[i] = departure[row];
    }
  }
  return { clock: members[0].clock, arrivals, departures };
}

function emptyStay(length: number): Stay {
  return { clock: -1, arrivals: new Float64Array(length), departures: new Float64Array(length) };
}

function sampleDepartures(hub: Stay, { departures }: Stay, link: Link | undefined): void {
  if (!link || link.departures.length >= DEPARTURES) return;
  const both: number[] = [];
  for (let i = 0; i < departures.length; i++)
    if (!Number.isNaN(departures[i] + hub.departures[i])) both.push(i);
  for (let at = 0; at < both.length; at += Math.ceil(both.length / DEPARTURES))
    link.departures.push([hub.departures[both[at]], departures[both[at]]]);
}

/** Who came last to each collective, by the sieve's scales. */
class LastArrivals {
  private readonly clocks: Int32Array;
  private readonly readings: Float64Array;
  private readonly arrivals: Float64Array;
  private readonly firstDepartures: Float64Array;

  constructor(
    length: number,
    private readonly sieve: Sieve,
  ) {
    this.clocks = new Int32Array(length);
    this.readings = new Float64Array(length);
    this.arrivals = new Float64Array(length).fill(Number.NEGATIVE_INFINITY);
    this.firstDepartures = new Float64Array(length).fill(Number.POSITIVE_INFINITY);
  }

  add({ clock, arrivals, departures }: Stay): void {
    const scale = this.sieve.scales[clock];
    for (let i = 0; i < arrivals.length; i++) {
      const arrival = timeOn(scale, arrivals[i]);
      const departure = timeOn(scale, departures[i]);
      if (departure < this.firstDepartures[i]) this.firstDepartures[i] = departure;
      if (!(arrival > this.arrivals[i])) continue;
      this.arrivals[i] = arrival;
      this.readings[i] = arrivals[i];
      this.clocks[i] = clock;
    }
  }

  isAnyMissed(): boolean {
    return this.arrivals.some((arrival, i) => arrival > this.firstDepartures[i]);
  }

  /**
   * Adds links for the collectives that this clock seems to leave before the last arrival, but only for the worst of
   * each stretch.
   */
  hold({ clock, departures }: Stay): void {
    const scale = this.sieve.scales[clock];
    const parts = Math.max(DEPARTURES, scale.bends.length);
    const worst: { i: number; spareNs: number }[] = [];
    for (let i = 0; i < departures.length; i++) {
      const spareNs = timeOn(scale, departures[i]) - this.arrivals[i];
      if (!(spareNs < 0)) continue;
      const part = Math.floor((parts * i) / departures.length);
      if (spareNs < (worst[part]?.spareNs ?? 0) && this.clocks[i] !== clock) worst[part] = { i, spareNs };
    }
    for (const { i, spareNs } of worst.flat())
      this.sieve.keep(this.clocks[i], clock, this.readings[i], departures[i], spareNs);
  }
}
