import { type AnyBatch, type Batch, isUntimed, TABLES, type Table } from '../model/batch';
import { DOMAINS, type Domain } from '../model/operation';
import { Tally } from '../model/tally';
import type { Process } from '../model/trace';

export interface NamedStats {
  readonly name: string;
  readonly tally: Tally;
}

export interface DomainStats extends NamedStats {
  readonly name: Domain;
  /** A row per function, message, kernel or operation, largest total first. */
  readonly rows: readonly NamedStats[];
}

/** The domains that have records, in the order of `DOMAINS`. */
export function computeStats(process: Process): DomainStats[] {
  const collector = new StatsCollector(process);
  for (const table of Object.keys(TABLES) as Table[]) {
    for (const batch of process.read(table)) collector.add(batch);
  }
  return collector.finish();
}

/** `computeStats` for a writer that reads the records anyway, and can spare it a pass of its own. */
export class StatsCollector {
  /** Per domain, the tallies by name index. A marker may bear the name of a function. */
  private readonly byDomain = new Map<Domain, (Tally | undefined)[]>();
  private readonly byOperation: (Tally | undefined)[][];

  constructor(private readonly process: Process) {
    for (const domain of process.counts.keys()) this.byDomain.set(domain, new Array(process.names.length));
    this.byOperation = process.operations.map(({ domain }) => this.byDomain.get(domain) ?? []);
  }

  add(batch: AnyBatch | Batch<'dispatches'>): void {
    const { length, operation, name, start, end } = batch;
    const queued = 'enqueued' in batch ? batch : undefined;
    const { byOperation } = this;
    for (let row = 0; row < length; row++) {
      if (queued && isUntimed(queued, row)) continue;
      const tallies = byOperation[operation[row] | 0];
      const index = name[row] | 0;
      tallies[index] ??= new Tally();
      tallies[index].add(end[row] - start[row]);
    }
  }

  finish(): DomainStats[] {
    return DOMAINS.map((domain) => this.summarise(domain)).filter(({ rows }) => rows.length > 0);
  }

  private summarise(domain: Domain): DomainStats {
    const whole = new Tally();
    const rows: NamedStats[] = [];
    this.byDomain.get(domain)?.forEach((tally, index) => {
      if (!tally?.count) return;
      whole.merge(tally);
      rows.push({ name: this.process.names.at(index), tally });
    });
    return { name: domain, tally: whole, rows: largestFirst(rows) };
  }
}

/** Equal totals keep their order. */
export function largestFirst<T extends NamedStats>(rows: readonly T[]): T[] {
  const totals = rows.map(({ tally }) => tally.totalNs);
  const order = [...rows.keys()].sort((a, b) => (totals[a] < totals[b] ? 1 : totals[a] > totals[b] ? -1 : 0));
  return order.map((index) => rows[index]);
}
