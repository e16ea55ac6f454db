// No receive ends before its send began.
import type { Exchanges, MessageRows } from '../job/exchanges';
import type { Sieve } from './links';
import { rowsBy, type Shelf, type Shelved } from './shelf';
import type { Witness } from './witness';

const TAGS = 2 ** 31;

/** The messages from one rank to another. */
interface Flow {
  readonly from: number;
  readonly to: number;
  /** When each send began, and when its receive ended. */
  readonly table: Shelved;
}

export class SharedMessages {
  readonly flows: Flow[] = [];
  /** The side of a flow that was read first: its channels and times. */
  private readonly waiting = new Map<number, Shelved>();
  private readonly communicators = new Map<string, number>();
  private readonly ranks: number;

  constructor(
    private readonly shelf: Shelf,
    private readonly clockOfRank: ReadonlyMap<number, number>,
  ) {
    this.ranks = [...clockOfRank.keys()].reduce((most, rank) => Math.max(most, rank + 1), 0);
  }

  add(witness: Witness, { communicators, sends, receives }: Exchanges): void {
    const numbers = communicators.map(({ key }) => {
      if (!this.communicators.has(key)) this.communicators.set(key, this.communicators.size);
      return this.communicators.get(key) as number;
    });
    // A missing send would pair each later receive with a send that came after its own. A missing receive does no harm.
    if (witness.isWhole) this.addSide(witness, sends, numbers, true);
    this.addSide(witness, receives, numbers, false);
  }

  sift(sieve: Sieve): void {
    for (const { from, to, table } of this.flows) {
      const [sent, received] = this.shelf.get(table);
      sieve.add(from, to, sent, received);
    }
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
      const count = rows.length;
      const cells = new Float64Array(2 * count);
      for (let i = 0; i < count; i++) {
        cells[i] = numbers[communicator[rows[i]]] * TAGS + tag[rows[i]];
        cells[count + i] = sinceNs + times[rows[i]];
      }
      const own = [cells.subarray(0, count), cells.subarray(count)];
      // Threads may be served in another order than they asked in. Still, once n receives have ended, n sends have begun.
      if (!areSends && rows.some((row) => thread[row] !== thread[rows[0]]))
        for (let i = 1; i < count; i++) own[1][i] = Math.max(own[1][i], own[1][i - 1]);
      const key = (program * this.ranks + (areSends ? rank : other)) * this.ranks + (areSends ? other : rank);
      const first = this.waiting.get(key);
      if (!first) this.waiting.set(key, this.shelf.put(cells, 2));
      else if (areSends) this.addFlow(clock, otherClock, own, this.shelf.get(first));
      else this.addFlow(otherClock, clock, this.shelf.get(first), own);
      if (first) this.waiting.delete(key);
    }
  }

  /** On one channel, which is a communicator and a tag, messages do not overtake each other. */
  private addFlow(
    from: number,
    to: number,
    [sendChannels, sent]: readonly Float64Array[],
    [receiveChannels, received]: readonly Float64Array[],
  ): void {
    const count = sent.length;
    const oldest = new Map<number, number>();
    const next = new Int32Array(count);
    for (let send = count - 1; send >= 0; send--) {
      next[send] = oldest.get(sendChannels[send]) ?? -1;
      oldest.set(sendChannels[send], send);
    }
    const cells = new Float64Array(2 * count).fill(Number.NaN);
    cells.set(sent);
    for (let receive = 0; receive < received.length; receive++) {
      const send = oldest.get(receiveChannels[receive]) ?? -1;
      // The trace lacks sends, so no pair is sure.
      if (send < 0) return;
      oldest.set(receiveChannels[receive], next[send]);
      cells[count + send] = received[receive];
    }
    this.flows.push({ from, to, table: this.shelf.put(cells, 2) });
  }
}
