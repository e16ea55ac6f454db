// Gathers the exchanges of a run, process by process, and fits its clocks to them.
import { straight, type Timescale, timeOn } from '../../model/job/retiming';
import { Shelf } from '../../store/shelf';
import type { Exchanges } from '../job/exchanges';
import type { Span } from '../steps/steady';
import { bent } from './bends';
import { type Bound, boundOf } from './bound';
import { SharedCollectives } from './collectives';
import { type Lines, linesOf } from './lines';
import { Links, Sieve } from './links';
import { SharedMessages } from './messages';
import type { Witness } from './witness';

/** About this many pairs of ordered events are in memory after each round. */
const SAMPLE = 1 << 18;
const MOST_STRETCHES = 1024;
const MOST_ROUNDS = 32;

/** The time that the processes on one clock cover. */
export interface Extent {
  /** When the first began, by the wall clock. */
  readonly wallStartNs: number;
  readonly lengthNs: number;
}

export interface Fit extends Lines {
  /** Absent if the exchanges contradict each other. The scales are then only the likeliest lines. */
  readonly bound?: Bound;
  /** Whether the fit rests on communicators that the trace does not name. */
  readonly isGuessed: boolean;
}

export class Evidence {
  private readonly collectives: SharedCollectives;
  private readonly messages: SharedMessages;

  constructor(
    private readonly extents: readonly Extent[],
    clockOfRank: ReadonlyMap<number, number>,
    tmpFolder: string,
  ) {
    const shelf = new Shelf(tmpFolder);
    this.collectives = new SharedCollectives(shelf);
    this.messages = new SharedMessages(shelf, clockOfRank);
  }

  add(witness: Witness, exchanges: Exchanges): void {
    this.collectives.add(witness, exchanges);
    this.messages.add(witness, exchanges);
  }

  /**
   * Undefined if the hosts exchanged nothing. Guessed communicators are used only as a last resort, and only if they
   * fit.
   */
  fit(): Fit | undefined {
    const sure = this.fitTo(false);
    if (sure) return sure;
    const guessed = this.fitTo(true);
    return guessed?.bound && guessed;
  }

  /** Fits to a sample, checks that against all exchanges, and adds those that it breaks, until it breaks none. */
  private fitTo(isGuessed: boolean): Fit | undefined {
    const { extents, collectives, messages } = this;
    const groups = collectives.groups(isGuessed);
    const streams = groups.reduce((sum, group) => sum + 2 * (group.length - 1), messages.flows.length);
    const longestNs = extents.reduce((most, { lengthNs }) => Math.max(most, lengthNs), 1);
    const stretchNs = longestNs / Math.max(1, Math.min(SAMPLE / streams, MOST_STRETCHES));
    const links = new Links(extents.length);
    const holds = (sieve: Sieve, areAligned: boolean): boolean => {
      for (const group of groups) collectives.sift(group, sieve, areAligned);
      messages.sift(sieve);
      return !sieve.isBroken;
    };

    const unaligned = extents.map(() => straight(0, 0));
    holds(new Sieve(links, unaligned, stretchNs, Number.POSITIVE_INFINITY), false);
    if (links.all.length === 0) return undefined;
    const wallStarts = extents.map(({ wallStartNs }) => wallStartNs);
    let lines = linesOf(links, wallStarts);
    let scales: readonly Timescale[] | undefined = lines.scales;
    for (let round = 0; round < MOST_ROUNDS; round++) {
      scales = bent(links, lines, scales, this.spanOf(scales));
      if (!scales) break;
      // The first sample was picked before drift was known, so round 0 samples every stretch again.
      const sieve =
        round === 0
          ? new Sieve(links, scales, stretchNs, Number.POSITIVE_INFINITY)
          : new Sieve(links, scales, stretchNs / 2 ** round, 0);
      if (holds(sieve, true))
        return { roots: lines.roots, scales, bound: boundOf(links, scales, this.spanOf(scales)), isGuessed };
      if (round === 0) lines = linesOf(links, wallStarts);
    }
    return { ...lines, isGuessed };
  }

  private spanOf(scales: readonly Timescale[]): Span {
    return {
      fromNs: scales.reduce((ns, scale) => Math.min(ns, timeOn(scale, 0)), 0),
      toNs: scales.reduce((ns, scale, clock) => Math.max(ns, timeOn(scale, this.extents[clock].lengthNs)), 1),
    };
  }
}
