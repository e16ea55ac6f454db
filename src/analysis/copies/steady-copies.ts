// The copies of a process that the rules judge. They wait in a table until its steady state is known.
import { PagedTable } from '../../store/paged-table';
import type { Span } from '../steps/steady';
import type { Subject } from '../subjects';
import { SitedAmount } from '../totals/amount';

/** Below this, a copy costs much the same whatever its size. */
export const SMALL_COPY_BYTES = 64 << 10;

enum Field {
  Start,
  Ns,
  Bytes,
  Pinned,
  Stack,
}

export class SteadyCopies {
  readonly small = new SitedAmount();
  readonly pageable = new SitedAmount();
  readonly pinned = new SitedAmount();
  /** Whether any copy of the whole run tells if its host memory is pinned. */
  tellsPinning = false;
  private waiting?: PagedTable;
  private count = 0;

  constructor(
    private readonly subject: Subject,
    private readonly tmpFolder: string,
  ) {}

  add(start: number, ns: number, bytes: number, pinned: number, stack: number): void {
    if (pinned >= 0) this.tellsPinning = true;
    else if (!(bytes < SMALL_COPY_BYTES)) return;
    // Its rows are used in order, so the smallest table will do.
    this.waiting ??= new PagedTable(Field.Stack + 1, this.tmpFolder, 0);
    const at = this.waiting.rowOf(this.count++);
    const { cells } = this.waiting;
    cells[at + Field.Start] = start;
    cells[at + Field.Ns] = ns;
    cells[at + Field.Bytes] = bytes;
    cells[at + Field.Pinned] = pinned;
    cells[at + Field.Stack] = stack;
  }

  /** Sums up those that start in the steady state. */
  settle({ fromNs, toNs }: Span): void {
    const { waiting } = this;
    if (!waiting) return;
    const { cells } = waiting;
    for (let row = 0; row < this.count; row++) {
      const at = waiting.rowOf(row);
      if (cells[at + Field.Start] < fromNs || cells[at + Field.Start] > toNs) continue;
      const ns = cells[at + Field.Ns];
      const bytes = cells[at + Field.Bytes];
      const pinned = cells[at + Field.Pinned];
      if (bytes < SMALL_COPY_BYTES) this.small.add(ns, bytes);
      if (pinned >= 0) (pinned ? this.pinned : this.pageable).add(ns, bytes);
      const site = this.subject.sites?.at(cells[at + Field.Stack]);
      if (bytes < SMALL_COPY_BYTES) this.small.stakes.add(site, ns);
      if (pinned === 0) this.pageable.stakes.add(site, ns);
    }
    waiting.close();
    this.waiting = undefined;
  }
}
