// What every drawing of a trace needs: records as slices in start order, each on a lane of its track, and the
// arrows from calls to their GPU work. A format chooses the tracks' keys, and encodes the result.
import { BY_START, type Columns, Sorter, type Unsorted } from '../../store/sorter';
import type { Arrows } from './arrows';
import { type Ends, type Lane, Lanes, type Overlap } from './lanes';

type Key = 'start' | 'end' | 'correlation';

export interface Layout<C extends string> {
  /** The column with the key of each row's track: any id, or `NO_TRACK`. */
  readonly trackBy: C;
  readonly overlap: Overlap;
  /** The columns to keep, beside that one, `start`, `end` and `correlation`. */
  readonly keep: readonly C[];
  /** For GPU work: where to count its arrows, and the column with the correlation id that each comes from. */
  readonly heads?: { readonly arrows: Arrows; readonly cause: C };
}

/** `laterStart` is that of `AnyBatch`, for all the batches that follow. */
type Records<C extends string> = Iterable<Unsorted<C | Key> & { readonly laterStart?: number }>;

/** A batch of slices. It lasts until the next. */
export interface Slices<C extends string> {
  readonly rows: Columns<C | Key>;
  /** By row, an index into `Timeline.lanes`, or `NO_TRACK`. A lane's first slice has the next index. */
  readonly lane: Int32Array;
  /** For formats that write a slice as two events: by row, how many of `ends` come before its beginning. */
  readonly endsBefore: Int32Array;
  readonly ends: Ends;
}

export class Timeline<const C extends string> {
  readonly lanes: readonly Lane[];
  private readonly sorter: Sorter<C | Key>;
  private readonly placer: Lanes;

  constructor(
    private readonly layout: Layout<C>,
    tmpFolder: string,
  ) {
    const { trackBy, keep, heads, overlap } = layout;
    const columns = [trackBy, ...keep, ...(heads ? [heads.cause] : [])];
    this.sorter = new Sorter<C | Key>({ by: BY_START, keep: columns }, tmpFolder);
    this.placer = new Lanes(overlap);
    this.lanes = this.placer.all;
  }

  /** Takes records in any order. Once it returns, their arrows are counted. */
  add(batches: Iterable<Unsorted<C | Key>>): void {
    const { heads } = this.layout;
    for (const batch of batches) {
      const causes: Float64Array | undefined = heads && batch[heads.cause];
      if (causes) heads?.arrows.count(causes, batch.length);
      this.sorter.add(batch);
    }
  }

  /** Takes the last records, which have no arrows. Slices come out while those are read, once no earlier one can follow. */
  *slices(last: Records<C> = []): Generator<Slices<C>> {
    const { placer, layout } = this;
    let slices: Slices<C> | undefined;
    for (const rows of this.sorted(last)) {
      const capacity = rows.start.length;
      slices ??= {
        rows,
        lane: new Int32Array(capacity),
        endsBefore: new Int32Array(capacity),
        ends: placer.ends,
      };
      placer.place(rows.length, rows.start, rows.end, rows[layout.trackBy], slices.lane, slices.endsBefore);
      yield slices;
    }
  }

  /** The ends that `slices` has not given. */
  lastEnds(): Ends {
    return this.placer.finish();
  }

  close(): void {
    this.sorter.close();
  }

  private *sorted(last: Records<C>): Generator<Columns<C | Key>> {
    const { sorter } = this;
    for (const batch of last) {
      sorter.add(batch);
      if (batch.laterStart !== undefined) yield* sorter.sortedBelow(batch.laterStart);
    }
    yield* sorter.sorted();
  }
}
