/** What a lane may hold at once: slices inside one another (calls and ranges), or only one (GPU work). */
export type Overlap = 'nested' | 'none';

/** A track has as many lanes as it takes for its slices to keep their times. */
export interface Lane {
  /** The key of its track. */
  readonly track: number;
  /** Its place in that track, from 0. */
  readonly index: number;
}

/** In place of a track's key and of a lane's number, for a row that is not drawn as a slice. */
export const NO_TRACK = -1;

/** The ends of slices. Those of one lane come in the order of time, and the innermost first. */
export class Ends {
  length = 0;
  lane = new Int32Array(16);
  time = new Float64Array(16);

  reserve(count: number): void {
    this.length = 0;
    if (count <= this.lane.length) return;
    this.lane = new Int32Array(2 * count);
    this.time = new Float64Array(2 * count);
  }
}

class OpenLane implements Lane {
  /** The ends of its open slices, outermost first. */
  open = new Float64Array(8);
  depth = 0;
  next: OpenLane | undefined = undefined;

  constructor(
    readonly number: number,
    readonly track: number,
    readonly index: number,
  ) {}

  endBy(time: number, ends: Ends): void {
    while (this.depth > 0 && this.open[this.depth - 1] <= time) {
      ends.lane[ends.length] = this.number;
      ends.time[ends.length++] = this.open[--this.depth];
    }
  }

  deepen(): void {
    const open = new Float64Array(2 * this.depth);
    open.set(this.open);
    this.open = open;
  }
}

/**
 * Puts each slice on the first lane of its track where it fits, so that none has to be cut or moved. A slice
 * may begin just as another ends. Only open slices take memory.
 */
export class Lanes {
  /** The ends that the last `place` or `finish` passed. */
  readonly ends = new Ends();
  private readonly lanes: OpenLane[] = [];
  private readonly firstLanes = new Map<number, OpenLane>();
  private readonly nests: boolean;
  /** The slices that are open, and those in `ends`. */
  private placed = 0;

  constructor(overlap: Overlap) {
    this.nests = overlap === 'nested';
  }

  /** By number, which is the order of first use. */
  get all(): readonly Lane[] {
    return this.lanes;
  }

  /**
   * Takes rows in the order `BY_START`, and fills in `lane` and `endsBefore`: see `Slices`. Keep the loop last: V8
   * compiles it before it has ever ended, so code after it would deoptimise each batch.
   */
  place(
    length: number,
    start: Float64Array,
    end: Float64Array,
    track: Float64Array,
    lane: Int32Array,
    endsBefore: Int32Array,
  ): void {
    const { ends, nests } = this;
    this.clearEnds(length);
    let first: OpenLane | undefined;
    for (let row = 0; row < length; row++) {
      const key = track[row];
      const from = start[row];
      const to = end[row];
      let number = NO_TRACK;
      if (key !== NO_TRACK) {
        if (first === undefined || first.track !== key) first = this.firstLaneOf(key);
        let on = first;
        for (; ; on = on.next ?? this.addLaneAfter(on)) {
          on.endBy(from, ends);
          if (on.depth === 0 || (nests && to <= on.open[on.depth - 1])) break;
        }
        if (on.depth === on.open.length) on.deepen();
        on.open[on.depth++] = to;
        number = on.number;
        this.placed++;
      }
      lane[row] = number;
      endsBefore[row] = ends.length;
    }
  }

  /** Ends every slice that is still open, track by track. */
  finish(): Ends {
    this.clearEnds(0);
    for (const first of this.firstLanes.values()) {
      for (let lane: OpenLane | undefined = first; lane; lane = lane.next)
        lane.endBy(Number.POSITIVE_INFINITY, this.ends);
    }
    return this.ends;
  }

  /** Makes room for the ends of all open slices, and of `more`. */
  private clearEnds(more: number): void {
    this.placed -= this.ends.length;
    this.ends.reserve(this.placed + more);
  }

  private firstLaneOf(track: number): OpenLane {
    const known = this.firstLanes.get(track);
    if (known) return known;
    const lane = this.addLane(track, 0);
    this.firstLanes.set(track, lane);
    return lane;
  }

  private addLaneAfter(last: OpenLane): OpenLane {
    last.next = this.addLane(last.track, last.index + 1);
    return last.next;
  }

  private addLane(track: number, index: number): OpenLane {
    const lane = new OpenLane(this.lanes.length, track, index);
    this.lanes.push(lane);
    return lane;
  }
}
