// Orders clocks by messages: no receive ends before its send began.

import { serialOf } from '../../base/memoized';
import type { Shelf } from '../../store/shelf';
import type { Exchanges, MessageRows } from '../job/exchanges';
import type { Sieve } from './links';
import { picked, rowsBy } from './rows';
import type { Witness } from './witness';

const TAGS = 2 ** 31;

/** The messages from one rank to another. */
interface Flow {
  readonly from: number;
  readonly to: number;
  /** When each send began, and when its receive ended. */
  readonly sent: Float64Array;
  readonly received: Float64Array;
}

/** The sends or the receives of a flow. */
interface Side {
  readonly channels: Float64Array;
  readonly times: Float64Array;
}

export class SharedMessages {
  readonly flows: Flow[] = [];
  /** The side of a flow that was read first. */
  private readonly waiting = new Map<number, Side>();
  private readonly communicators = new Map<string, number>();
  private readonly ranks: number;

  constructor(
    private readonly shelf: Shelf,
    private readonly clockOfRank: ReadonlyMap<number, number>,
  ) {
    this.ranks = [...clockOfRank.keys()].reduce((most, rank) => Math.max(most, rank + 1), 0);
  }

  add(witness: Witness, { communicators, sends, receives }: Exchanges): void {
    const numbers = communicators.map(({ key }) => serialOf(this.communicators, key));
    // A missing send would pair each later receive with a send that came after its own. A missing receive does no harm.
    if (witness.isWhole) this.addSide(witness, sends, numbers, true);
    this.addSide(witness, receives, numbers, false);
  }

  sift(sieve: Sieve): void {
    for (const { from, to, sent, received } of this.flows) sieve.add(from, to, sent, received);
  }

  private addSide(
    witness: Witness,
    messages: MessageRows,
    numbers: readonly number[],
    areSends: boolean,
  ): void {
    const { rank, clock, sinceNs, program } = witness;
    if (rank === undefined) return;
    const { length, peer, communicator, tag, thread } = messages;
    const times = areSends ? messages.arrival : messages.departure;
    for (const [other, rows] of rowsBy(length, (row) => peer[row])) {
      const otherClock = this.clockOfRank.get(other) ?? clock;
      if (otherClock === clock) continue;
      const own = { channels: picked(tag, rows, 0), times: picked(times, rows, sinceNs) };
      for (let i = 0; i < rows.length; i++) own.channels[i] += numbers[communicator[rows[i]]] * TAGS;
      // Threads may be served in another order than they asked in. Still, once n receives have ended, n sends have begun.
      if (!areSends && rows.some((row) => thread[row] !== thread[rows[0]]))
        for (let i = 1; i < rows.length; i++) own.times[i] = Math.max(own.times[i], own.times[i - 1]);
      const key = (program * this.ranks + (areSends ? rank : other)) * this.ranks + (areSends ? other : rank);
      const first = this.waiting.get(key);
      if (first) {
        this.waiting.delete(key);
        if (areSends) this.addFlow(clock, otherClock, own, first);
        else this.addFlow(otherClock, clock, first, own);
      } else {
        this.shelf.takeColumnsOf(own);
        this.waiting.set(key, own);
      }
    }
  }

  /**
   * Pairs sends with receives. On one channel, which is a communicator and a tag, messages do not overtake each other.
   */
  private addFlow(
    from: number,
    to: number,
    { channels: sendChannels, times: sent }: Side,
    { channels: receiveChannels, times: received }: Side,
  ): void {
    const count = sent.length;
    const oldest = new Map<number, number>();
    const next = new Int32Array(count);
    for (let send = count - 1; send >= 0; send--) {
      next[send] = oldest.get(sendChannels[send]) ?? -1;
      oldest.set(sendChannels[send], send);
    }
    const flow = { from, to, sent, received: new Float64Array(count).fill(Number.NaN) };
    for (let receive = 0; receive < received.length; receive++) {
      const send = oldest.get(receiveChannels[receive]) ?? -1;
      // The trace lacks sends, so no pair is sure.
      if (send < 0) return;
      oldest.set(receiveChannels[receive], next[send]);
      flow.received[send] = received[receive];
    }
    this.shelf.takeColumnsOf(flow);
    this.flows.push(flow);
  }
}
