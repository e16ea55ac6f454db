import { type AnyBatch, type Batch, isUntimed } from './batch';
import type { Domain, Operation } from './operation';

/** The statistics of a set of durations, in whole nanoseconds. The sums are exact, so the deviation is too. */
export class Tally {
  constructor(
    readonly count: number,
    readonly minNs: number,
    readonly maxNs: number,
    readonly totalNs: bigint,
    readonly sumOfSquares: bigint,
  ) {}

  get meanNs(): number {
    return Number(this.totalNs) / this.count;
  }

  /** Of the sample (n - 1); 0 for a single duration. */
  get variance(): number {
    const { count } = this;
    if (count < 2) return 0;
    return Number(BigInt(count) * this.sumOfSquares - this.totalNs ** 2n) / (count * (count - 1));
  }

  plus(other: Tally): Tally {
    return new Tally(
      this.count + other.count,
      Math.min(this.minNs, other.minNs),
      Math.max(this.maxNs, other.maxNs),
      this.totalNs + other.totalNs,
      this.sumOfSquares + other.sumOfSquares,
    );
  }

  get deviationNs(): number {
    return Math.sqrt(this.variance);
  }
}

/** An enum, since the bundler puts its numbers into the loops. */
enum Cell {
  Name,
  Count,
  Min,
  Max,
  Total,
  Squares,
}
const CELLS = 6;
/** Below this, a sum of two whole doubles is exact. */
const EXACT = 2 ** 52;

/**
 * A tally for each name, in typed arrays, as there can be millions. Rows count from 0 in the order in which
 * their names came. Sums grow in doubles and move to BigInts just before they would round: at most once for
 * each 67 ms of traced time.
 */
export class Tallies {
  size = 0;
  private cells: Float64Array;
  /** By index into `Process.names`, the row plus one. */
  private rowByName = new Int32Array(0);
  private readonly carried = new Map<number, { total: bigint; squares: bigint }>();

  /** Room for `mostNames` spares the copies of growing, and takes no memory until it is used. */
  constructor(mostNames = 8) {
    this.cells = new Float64Array(Math.max(1, mostNames) * CELLS);
  }

  /** An unknown (NaN) duration is not counted. */
  add(name: number, durationNs: number): void {
    if (!Number.isFinite(durationNs)) return;
    const row = this.rowOf(name);
    const { cells } = this;
    const at = row * CELLS;
    const squares = cells[at + Cell.Squares] + durationNs * durationNs;
    // No whole number exceeds its square, so this guards the total too.
    if (squares < EXACT) {
      cells[at + Cell.Squares] = squares;
      cells[at + Cell.Total] += durationNs;
    } else {
      this.carry(row, BigInt(durationNs), BigInt(durationNs) ** 2n);
    }
    this.count(at, 1, durationNs, durationNs);
  }

  merge(name: number, { count, minNs, maxNs, totalNs, sumOfSquares }: Tally): void {
    const row = this.rowOf(name);
    const at = row * CELLS;
    const squares = this.cells[at + Cell.Squares] + Number(sumOfSquares);
    if (squares < EXACT) {
      this.cells[at + Cell.Squares] = squares;
      this.cells[at + Cell.Total] += Number(totalNs);
    } else {
      this.carry(row, totalNs, sumOfSquares);
    }
    this.count(at, count, minNs, maxNs);
  }

  /** The row of `name`, or -1. */
  find(name: number): number {
    return name < this.rowByName.length ? this.rowByName[name] - 1 : -1;
  }

  nameAt(row: number): number {
    return this.cells[row * CELLS + Cell.Name];
  }

  tallyAt(row: number): Tally {
    const { cells } = this;
    const at = row * CELLS;
    const carried = this.carried.get(row);
    return new Tally(
      cells[at + Cell.Count],
      cells[at + Cell.Min],
      cells[at + Cell.Max],
      BigInt(cells[at + Cell.Total]) + (carried?.total ?? 0n),
      BigInt(cells[at + Cell.Squares]) + (carried?.squares ?? 0n),
    );
  }

  /** A row's total as a double, for sorting. It is rounded beyond 104 days. */
  totalAt(row: number): number {
    return this.cells[row * CELLS + Cell.Total] + Number(this.carried.get(row)?.total ?? 0);
  }

  /** A copy under other names. Rows that get the same name are merged. */
  renamed(nameOf: (name: number) => number): Tallies {
    const tallies = new Tallies();
    for (let row = 0; row < this.size; row++) tallies.merge(nameOf(this.nameAt(row)), this.tallyAt(row));
    return tallies;
  }

  /** The tally of all names together. There must be at least one name. */
  whole(): Tally {
    return this.renamed(() => 0).tallyAt(0);
  }

  private rowOf(name: number): number {
    const row = this.find(name);
    return row >= 0 ? row : this.addRow(name);
  }

  private addRow(name: number): number {
    if (name >= this.rowByName.length) this.rowByName = grown(this.rowByName, new Int32Array(2 * name + 8));
    const at = this.size * CELLS;
    if (at === this.cells.length) this.cells = grown(this.cells, new Float64Array(2 * at));
    this.cells[at + Cell.Name] = name;
    this.cells[at + Cell.Min] = Number.POSITIVE_INFINITY;
    this.rowByName[name] = ++this.size;
    return this.size - 1;
  }

  private count(at: number, count: number, minNs: number, maxNs: number): void {
    const { cells } = this;
    cells[at + Cell.Count] += count;
    if (minNs < cells[at + Cell.Min]) cells[at + Cell.Min] = minNs;
    if (maxNs > cells[at + Cell.Max]) cells[at + Cell.Max] = maxNs;
  }

  private carry(row: number, total: bigint, squares: bigint): void {
    const { totalNs, sumOfSquares } = this.tallyAt(row);
    this.carried.set(row, { total: totalNs + total, squares: sumOfSquares + squares });
    this.cells.fill(0, row * CELLS + Cell.Total, (row + 1) * CELLS);
  }
}

function grown<T extends Int32Array | Float64Array>(old: T, larger: T): T {
  larger.set(old);
  return larger;
}

/** Tallies a process's records by domain, as a marker may bear the name of a function. */
export class DomainTallies extends Map<Domain, Tallies> {
  /** The tallies of each operation that has been met, or null if its domain is left out. */
  private readonly byOperation: (Tallies | null | undefined)[] = [];

  constructor(
    private readonly operations: readonly Operation[],
    private readonly domains: readonly Domain[],
    private readonly mostNames?: number,
  ) {
    super();
  }

  add(batch: AnyBatch | Batch<'dispatches'>): void {
    const { length, operation, name, start, end } = batch;
    const queued = 'enqueued' in batch ? batch : undefined;
    for (let row = 0; row < length; row++) {
      if (queued && isUntimed(queued, row)) continue;
      const id = operation[row] | 0;
      const known = this.byOperation[id];
      (known === undefined ? this.meet(id) : known)?.add(name[row] | 0, end[row] - start[row]);
    }
  }

  /** Stops tallying `domain`, and forgets what it has of it. */
  leaveOut(domain: Domain): void {
    this.delete(domain);
    for (const [id, operation] of this.operations.entries()) {
      if (operation.domain === domain) this.byOperation[id] = null;
    }
  }

  private meet(id: number): Tallies | null {
    const { domain } = this.operations[id];
    if (this.domains.includes(domain) && !this.has(domain)) this.set(domain, new Tallies(this.mostNames));
    this.byOperation[id] = this.get(domain) ?? null;
    return this.byOperation[id];
  }
}
