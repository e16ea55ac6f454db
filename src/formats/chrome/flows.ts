// Legacy rocprof's timeline ties GPU work to its call only by an arrow, whose ends are places and microseconds.
import { firstFrom } from '../../base/first-from';
import { memoized } from '../../base/memoized';

/** Where arrows begin on one thread. */
interface Tails {
  /** By microsecond, the id of its first call. Those of the others follow it. */
  readonly ids: Map<number, number>;
  /** For a microsecond in which several calls begin: how many, and how many arrows and calls have had an id. */
  readonly crowds: Map<number, { size: number; arrows: number; calls: number }>;
  /**
   * The tails that rocprof moved back to their heads. With a GPU clock that is behind, they may lie before their calls.
   */
  readonly clamped: Set<number>;
  lastCallUs?: number;
  /** The microseconds, ascending. Made when the first call asks. */
  times?: Float64Array;
}

/** Add the calls that can launch work, then the arrows, and then ask once for each slice. */
export class Flows {
  /** The highest id that was given out. */
  lastId = 0;
  private readonly tails = memoized((_pid: number) =>
    memoized((_tid: number): Tails => ({ ids: new Map(), crowds: new Map(), clamped: new Set() })),
  );
  /** By microsecond. A lone id needs no list. */
  private readonly heads = memoized((_pid: number) =>
    memoized((_tid: number) => new Map<number, number | number[]>()),
  );
  /** An arrow's head comes right after its tail. */
  private open?: { arrow: number; id: number; atUs: number; clamped: Set<number> };

  addCall(pid: number, tid: number, atUs: number): void {
    const tails = this.tails(pid)(tid);
    const size = 1 + (tails.crowds.get(atUs)?.size ?? 1);
    if (tails.lastCallUs === atUs) tails.crowds.set(atUs, { size, arrows: 0, calls: 0 });
    tails.lastCallUs = atUs;
  }

  /** The calls of one microsecond get an arrow each, in their order, and the last gets the rest. */
  addTail(arrow: number, pid: number, tid: number, atUs: number): void {
    const { ids, crowds, clamped } = this.tails(pid)(tid);
    const crowd = crowds.get(atUs);
    const first = ids.get(atUs) ?? this.lastId + 1;
    ids.set(atUs, first);
    this.lastId = Math.max(this.lastId, first + (crowd?.size ?? 1) - 1);
    this.open = { arrow, atUs, clamped, id: first + (crowd ? Math.min(crowd.arrows++, crowd.size - 1) : 0) };
  }

  addHead(arrow: number, pid: number, tid: number, atUs: number): void {
    if (arrow !== this.open?.arrow) return;
    const { id, clamped } = this.open;
    if (atUs === this.open.atUs) clamped.add(atUs);
    const heads = this.heads(pid)(tid);
    const earlier = heads.get(atUs);
    if (Array.isArray(earlier)) earlier.push(id);
    else heads.set(atUs, earlier ? [earlier, id] : id);
  }

  /** The id of a call that can launch work, or 0 if no arrow begins in it or is left over just before it. */
  ofCall(pid: number, tid: number, fromUs: number, toUs: number): number {
    const tails = this.tails(pid)(tid);
    tails.times ??= Float64Array.from(tails.ids.keys()).sort();
    const { ids, crowds, clamped, times } = tails;
    const low = firstFrom(times, fromUs);
    const isInCall = times[low] < toUs;
    const atUs = times[isInCall ? low : low - 1];
    const id = (isInCall || clamped.has(atUs)) && ids.get(atUs);
    if (!id) return 0;
    const crowd = crowds.get(atUs);
    const place = crowd ? crowd.calls++ : 0;
    if (place + 1 === (crowd?.size ?? 1)) ids.delete(atUs);
    return id + place;
  }

  /** The id of the call that caused the work which begins here, or 0. */
  ofWork(pid: number, tid: number, atUs: number): number {
    const ids = this.heads(pid)(tid).get(atUs);
    return (Array.isArray(ids) ? ids.shift() : ids) ?? 0;
  }
}
