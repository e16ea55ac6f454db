// The times of one process while its records are read. Doubles hold 104 days exactly, so they count from a base.
import { UserError } from '../../base/errors';
import type { Batch, Table } from '../../model/batch';
import { keptRows } from '../../model/views/kept-rows';
import type { DomainRows } from './domain-rows';
import { DAY_NS, type Span, Strays, ZERO_GAP_NS } from './strays';
import { Timestamp } from './timestamp';

type Rows = DomainRows<Table>;

/**
 * The rows that count from one base. A record far from the base begins a new epoch, since either side may prove to be
 * wrong.
 */
interface Epoch {
  readonly base: Timestamp;
  /** Where it begins in each domain that had rows then. */
  readonly firstRows: ReadonlyMap<Rows, number>;
}

const ZERO = new Timestamp();
const LATEST = new Timestamp().set(2n ** 62n);
const FAR_NS = 2 ** 52;
const MAX_EPOCHS = 10_000;
/** More than a double's error at `LATEST`. */
const SLACK_NS = 1e6;

/** Why no record can have these times, whatever the others have. */
export function flawOf(start: Timestamp, end: Timestamp): string | undefined {
  const duration = end.since(start);
  if (duration < 0) return `ends, at ${end.toBigInt()}, before it starts, at ${start.toBigInt()}`;
  const isPossible = start.since(ZERO) >= 0 && end.since(LATEST) < 0 && duration < Number.MAX_SAFE_INTEGER;
  return isPossible ? undefined : farFlaw(start.toBigInt(), end.toBigInt());
}

export class StoredTimes {
  /** After `settle`, all stored times count from it. */
  base = ZERO;
  earliest = Number.POSITIVE_INFINITY;
  latest = Number.NEGATIVE_INFINITY;
  private readonly epochs: Epoch[] = [];
  /** The first and last of the moments that are no record's. */
  private life: Timestamp[] = [];

  constructor(private readonly domains: ReadonlyMap<unknown, Rows>) {}

  /** Makes a moment part of the process's life, and returns its cell. */
  ofMoment(timestamp: Timestamp): number {
    if (flawOf(timestamp, timestamp)) return Number.NaN;
    if (this.epochs.length === 0) this.rebase(timestamp);
    const moments = [...this.life, new Timestamp().copy(timestamp)].sort((a, b) => a.since(b));
    this.life = [moments[0], moments[moments.length - 1]];
    return timestamp.since(this.base);
  }

  /** Sets the times of the next row of `batch`. */
  put(batch: Batch<Table>, start: Timestamp, end: Timestamp): void {
    if (this.epochs.length === 0 || Math.abs(start.since(this.base)) > FAR_NS) this.rebase(start);
    const from = start.since(this.base);
    const to = end.since(this.base);
    batch.start[batch.length] = from;
    batch.end[batch.length] = to;
    this.include(from, to);
  }

  /** Once all rows are flushed, takes out those that lie far from the others. */
  settle(leaveOut: (flaw: string, name: number) => void): void {
    const span = this.latest - this.earliest;
    const startsAtZero = this.earliest === ZERO.since(this.base);
    const hasRows = span >= 0;
    if (hasRows && (this.epochs.length > 1 || span > (startsAtZero ? ZERO_GAP_NS : DAY_NS)))
      this.keepOnly(this.spanOfRun(), leaveOut);
    for (const moment of this.life) {
      const time = moment.since(this.base);
      if (Math.max(this.latest, time) - Math.min(this.earliest, time) < Number.MAX_SAFE_INTEGER)
        this.include(time, time);
    }
    if (this.earliest > this.latest) this.include(0, 0);
  }

  private include(from: number, to: number): void {
    if (from < this.earliest) this.earliest = from;
    if (to > this.latest) this.latest = to;
  }

  private rebase(timestamp: Timestamp): void {
    this.base = new Timestamp().copy(timestamp);
    const firstRows = new Map(Array.from(this.domains.values(), (rows) => [rows, rows.count]));
    if (this.epochs.push({ base: this.base, firstRows }) > MAX_EPOCHS) throw tooLong();
  }

  /** As readings of the clock. */
  private spanOfRun(): Span {
    const strays = new Strays();
    for (const rows of this.domains.values()) {
      for (const { length, start, end } of this.read(rows, ZERO)) {
        for (let row = 0; row < length; row++) {
          strays.add(start[row]);
          strays.add(end[row]);
        }
      }
    }
    const [first, last] = this.life.map((moment) => moment.since(ZERO));
    const span = strays.spanOfRun(this.life.length > 0 ? [first - SLACK_NS, last + SLACK_NS] : undefined);
    if (span[1] - span[0] >= Number.MAX_SAFE_INTEGER) throw tooLong();
    return span;
  }

  private keepOnly([first, last]: Span, leaveOut: (flaw: string, name: number) => void): void {
    const origin = BigInt(first);
    this.base = new Timestamp().set(origin);
    [this.earliest, this.latest] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
    for (const rows of this.domains.values()) {
      let count = 0;
      const stays = ({ start, end, name }: Batch<Table>, row: number): boolean => {
        if (start[row] < -SLACK_NS || end[row] > last - first + SLACK_NS) {
          leaveOut(farFlaw(origin + BigInt(start[row]), origin + BigInt(end[row])), name[row]);
          return false;
        }
        this.include(start[row], end[row]);
        count++;
        return true;
      };
      rows.blocks = rows.write(keptRows(rows.table, this.read(rows, this.base), stays));
      rows.count = count;
    }
  }

  private *read(rows: Rows, origin: Timestamp): Generator<Batch<Table>> {
    const { epochs } = this;
    let [index, next, shift] = [0, 0, 0];
    for (const batch of rows.read()) {
      const { start, end, enqueued } = batch as Batch<Table> & Partial<Batch<'copies'>>;
      for (let row = 0; row < batch.length; row++, index++) {
        while (next < epochs.length && (epochs[next].firstRows.get(rows) ?? 0) <= index)
          shift = epochs[next++].base.since(origin);
        start[row] += shift;
        end[row] += shift;
        if (enqueued) enqueued[row] += shift;
      }
      yield batch;
    }
  }
}

function farFlaw(start: bigint, end: bigint): string {
  return `lasts from about ${start} to ${end}, far from the others`;
}

function tooLong(): UserError {
  return new UserError('its timestamps are not within 104 days of each other, so they cannot be of one run.');
}
