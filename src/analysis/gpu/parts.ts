// Where a GPU's time goes. Each moment belongs to the first of four parts that it has, so they add up to the whole.

/** Communication counts only with no compute beside it, and copies with neither. */
export const PARTS = ['compute', 'communication', 'copies', 'idle'] as const;
export type Part = (typeof PARTS)[number];
export type Parts<T = number> = Readonly<Record<Part, T>>;

/** Indexes into `PARTS`. */
export enum Busy {
  Compute,
  Communication,
  Copies,
}
const BUSY_PARTS = 3;

export function mapParts<T>(of: (part: Part, index: number) => T): Parts<T> {
  return Object.fromEntries(PARTS.map((part, index) => [part, of(part, index)])) as Parts<T>;
}

export const wholeOf = (parts: Parts): number => PARTS.reduce((sum, part) => sum + parts[part], 0);

/** The busy parts of each of some spans, which lie apart and in order. */
export class SpanTally {
  /** By `Busy`, and then by span. */
  readonly busy: readonly Float64Array[];
  private next = 0;

  constructor(
    readonly starts: Float64Array,
    readonly ends: Float64Array,
  ) {
    this.busy = Array.from({ length: BUSY_PARTS }, () => new Float64Array(starts.length));
  }

  /** Stretches come in order, and never overlap. */
  add(part: Busy, from: number, to: number): void {
    const { starts, ends } = this;
    let span = this.next;
    while (span < ends.length && ends[span] <= from) span++;
    this.next = span;
    for (; span < starts.length && starts[span] < to; span++)
      this.busy[part][span] += Math.min(to, ends[span]) - Math.max(from, starts[span]);
  }

  totalOf(part: Busy): number {
    return this.busy[part].reduce((sum, ns) => sum + ns, 0);
  }
}

/** The parts of each span, as the mean of tallies of the same spans: one for each GPU. They are whole nanoseconds. */
export function partsBySpan(
  starts: Float64Array,
  ends: Float64Array,
  tallies: readonly SpanTally[],
): Parts<Float64Array> {
  const idle = ends.map((end, span) => end - starts[span]);
  return mapParts((part, index) => {
    if (part === 'idle') return idle;
    const [times = new Float64Array(starts.length), ...others] = tallies.map(({ busy }) => busy[index]);
    for (let span = 0; span < times.length; span++) {
      for (const other of others) times[span] += other[span];
      times[span] = Math.floor(times[span] / (others.length + 1));
      idle[span] -= times[span];
    }
    return times;
  });
}

/** Cuts overlapping work into stretches of one part each, and hands them to tallies. */
export class PartSplitter {
  private readonly until = new Float64Array(BUSY_PARTS).fill(Number.NEGATIVE_INFINITY);
  private splitUntil = Number.NEGATIVE_INFINITY;

  constructor(readonly tallies: readonly SpanTally[]) {}

  /** Work must come by start. */
  add(part: Busy, start: number, end: number): void {
    this.splitTo(start);
    if (end > this.until[part]) this.until[part] = end;
  }

  finish(): void {
    this.splitTo(Number.POSITIVE_INFINITY);
  }

  private splitTo(limit: number): void {
    const { until, tallies } = this;
    let from = this.splitUntil;
    for (let part = 0; part < BUSY_PARTS; part++) {
      const to = Math.min(limit, until[part]);
      if (to <= from) continue;
      for (let i = 0; i < tallies.length; i++) tallies[i].add(part, from, to);
      from = to;
    }
    this.splitUntil = limit;
  }
}
