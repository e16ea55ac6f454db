// The rows of a timeline that holds a fixed number of slices, however many records it is given.

/**
 * One record, or several short ones that follow one another. In that case all but the first four fields describe the
 * longest.
 */
export interface Slice {
  start: number;
  end: number;
  count: number;
  /** The sum of its records' durations. */
  busyNs: number;
  longestNs: number;
  /** An index into `Process.names`. */
  name: number;
  /** An index into `Process.operations`. */
  operation: number;
  /** The correlation id of a call, and for GPU work that of its launch. */
  link: number;
  bytes: number;
  gridX: number;
  gridY: number;
  gridZ: number;
}

/** Slices by start, of which none overlaps another. */
export class Row {
  slices: Slice[] = [];
  /** Neighbours that together last less than this are one slice. */
  grainNs = 0;
  until = Number.NEGATIVE_INFINITY;

  /** Keeps a copy, so the caller may reuse `slice`. Returns whether the row grew. */
  add(slice: Readonly<Slice>): boolean {
    this.until = slice.end;
    const last = this.slices.at(-1);
    if (!last || slice.end - last.start >= this.grainNs) {
      this.slices.push({ ...slice });
      return true;
    }
    const { start, count, busyNs } = last;
    if (slice.longestNs > last.longestNs) Object.assign(last, slice);
    last.start = start;
    last.end = slice.end;
    last.count = count + slice.count;
    last.busyNs = busyNs + slice.busyNs;
    return false;
  }

  /** Merges until a quarter of the slices are gone. Returns how many went. It needs two slices or more. */
  coarsen(): number {
    const before = this.slices.length;
    this.grainNs ||= 1 + (this.until - this.slices[0].start) / before / 16;
    while (this.slices.length > 0.75 * before) {
      this.grainNs *= 1.5;
      for (const slice of this.slices.splice(0)) this.add(slice);
    }
    return before - this.slices.length;
  }
}

/** Rows that share a number of slices. The fullest row is coarsened first, so that sparse rows stay exact. */
export class Rows {
  private readonly all: Row[] = [];
  private slices = 0;

  constructor(private readonly mostSlices: number) {}

  /** Takes slices by start, and puts each on the first free row of `lane`. False if `mostRows` are all taken. */
  place(lane: Row[], mostRows: number, slice: Readonly<Slice>): boolean {
    let depth = 0;
    while (depth < lane.length && lane[depth].until > slice.start) depth++;
    if (depth === mostRows) return false;
    if (depth === lane.length) {
      lane.push(new Row());
      this.all.push(lane[depth]);
    }
    if (lane[depth].add(slice) && ++this.slices > Math.max(this.mostSlices, this.all.length))
      this.slices -= this.all.reduce((a, b) => (b.slices.length > a.slices.length ? b : a)).coarsen();
    return true;
  }
}
