import { type AnyBatch, TABLES, type Table } from '../model/batch';
import type { Names } from '../model/names';
import { DOMAINS, type Domain } from '../model/operation';
import { DomainTallies, type Tallies, type Tally } from '../model/tallies';
import type { Process } from '../model/trace';

export interface NamedStats {
  readonly name: string;
  readonly tally: Tally;
}

export interface NameStats extends NamedStats {
  /** Into `Process.names`. */
  readonly index: number;
}

export interface DomainStats extends NamedStats {
  readonly name: Domain;
  readonly tallies: Tallies;
  /** A row per function, message, kernel or operation, largest total first. Each is made as it is read. */
  readonly rows: Iterable<NameStats>;
}

/**
 * The statistics of the `domains` that have records, in the order of `DOMAINS`. A capture's index makes a pass
 * needless.
 */
export function computeStats(process: Process, domains: readonly Domain[] = DOMAINS): DomainStats[] {
  const collector = new StatsCollector(process, domains);
  for (const table of collector.unknown.length > 0 ? (Object.keys(TABLES) as Table[]) : []) {
    for (const batch of process.read(table, collector.unknown)) collector.add(batch);
  }
  return collector.finish();
}

/** `computeStats` for a writer that reads the records anyway, and can spare it a pass of its own. */
export class StatsCollector {
  /** The domains whose records it needs to see. */
  readonly unknown: readonly Domain[];
  private readonly known: ReadonlyMap<Domain, Tallies | undefined>;
  private readonly counted: DomainTallies;

  constructor(
    private readonly process: Process,
    domains: readonly Domain[] = DOMAINS,
  ) {
    const present = domains.filter((domain) => process.counts.has(domain));
    this.known = new Map(present.map((domain) => [domain, process.talliesOf?.(domain)]));
    this.unknown = present.filter((domain) => !this.known.get(domain));
    this.counted = new DomainTallies(process.operations, this.unknown, process.names.length);
  }

  add(batch: AnyBatch): void {
    if (this.unknown.length > 0) this.counted.add(batch);
  }

  finish(): DomainStats[] {
    return DOMAINS.flatMap((name) => {
      const tallies = this.known.get(name) ?? this.counted.get(name);
      if (!tallies?.size) return [];
      const rows = rowsOf(tallies, this.process.names);
      return [{ name, tally: tallies.whole(), tallies, rows }];
    });
  }
}

/** Largest total first. `tie` orders the names of equal totals, which otherwise go by their index. */
export function rowsOf(
  tallies: Pick<Tallies, 'size' | 'nameAt' | 'totalAt' | 'tallyAt'>,
  names: Names,
  tie: (a: number, b: number) => number = (a, b) => a - b,
): Iterable<NameStats> {
  let order: Int32Array | undefined;
  function sorted(): Int32Array {
    const totals = new Float64Array(tallies.size).map((_, row) => tallies.totalAt(row));
    return new Int32Array(tallies.size)
      .map((_, row) => row)
      .sort((a, b) => totals[b] - totals[a] || tie(tallies.nameAt(a), tallies.nameAt(b)));
  }
  return {
    *[Symbol.iterator](): Generator<NameStats> {
      order ??= sorted();
      for (const row of order) {
        const index = tallies.nameAt(row);
        yield { index, name: names.at(index), tally: tallies.tallyAt(row) };
      }
    },
  };
}

/** So many names are held at once, to be sorted. */
const RUN_NAMES = 1 << 15;

/**
 * The rows by name. Names are on disk, where a plain sort would fetch two for each comparison, so they are sorted in
 * runs and merged.
 */
export function* rowsByName(tallies: Tallies, names: Names): Generator<NamedStats> {
  const nameOf = (row: number): string => names.at(tallies.nameAt(row));
  const runs: { readonly rows: Int32Array; at: number; name: string }[] = [];
  for (let first = 0; first < tallies.size; first += RUN_NAMES) {
    const held = Array.from({ length: Math.min(RUN_NAMES, tallies.size - first) }, (_, i) =>
      nameOf(first + i),
    );
    const rows = Int32Array.from(held, (_, i) => first + i);
    rows.sort((a, b) => (held[a - first] < held[b - first] ? -1 : 1));
    runs.push({ rows, at: 0, name: held[rows[0] - first] });
  }
  while (runs.length > 0) {
    const run = runs.reduce((least, it) => (it.name < least.name ? it : least));
    yield { name: run.name, tally: tallies.tallyAt(run.rows[run.at]) };
    if (++run.at < run.rows.length) run.name = nameOf(run.rows[run.at]);
    else runs.splice(runs.indexOf(run), 1);
  }
}

/** Equal totals keep their order. */
export function largestFirst<T extends NamedStats>(rows: readonly T[]): T[] {
  return rows.toSorted((a, b) => Number(b.tally.totalNs - a.tally.totalNs));
}
