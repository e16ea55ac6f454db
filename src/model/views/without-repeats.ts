import { NumberSet } from '../../base/number-set';
import { type AnyBatch, type Batch, TABLES, type Table } from '../batch';
import { DOMAINS, type Domain, TABLE_OF_DOMAIN } from '../operation';
import type { Process } from '../trace';
import { keptRows } from './kept-rows';

/**
 * Records of one process, from any of its files. A call or a kernel is known by its id. The rest go by the
 * microsecond of their end, or the next one, since two files may convert a stamp with different anchors.
 */
export class RecordSet {
  private readonly sets = new Map(DOMAINS.map((domain) => [domain, [new NumberSet(), new NumberSet()]]));

  /** Gives the operations on the rows of `process`'s table. */
  rowsOf(
    { operations, originNs }: Process,
    table: Table,
  ): { add(batch: AnyBatch, row: number): void; has(batch: AnyBatch, row: number): boolean } {
    const sets = operations.map(({ domain }) => this.sets.get(domain) as NumberSet[]);
    const [originUs, restNs] = [Number(originNs / 1000n), Number(originNs % 1000n)];
    const idOf = (batch: AnyBatch, row: number): number =>
      table === 'calls'
        ? batch.correlation[row]
        : table === 'dispatches'
          ? (batch as Batch<'dispatches'>).id[row]
          : 0;
    const usOf = ({ end }: AnyBatch, row: number): number =>
      originUs + Math.floor((restNs + end[row]) / 1000);
    return {
      add(batch, row) {
        const [[ids, ends], id] = [sets[batch.operation[row]], idOf(batch, row)];
        if (id > 0) ids.add(id);
        else ends.add(usOf(batch, row));
      },
      has(batch, row) {
        const [[ids, ends], id, us] = [sets[batch.operation[row]], idOf(batch, row), usOf(batch, row)];
        return id > 0 ? ids.has(id) : ends.has(us - 1) || ends.has(us) || ends.has(us + 1);
      },
    };
  }

  addAll(process: Process): void {
    for (const table of Object.keys(TABLES) as Table[]) {
      const { add } = this.rowsOf(process, table);
      for (const batch of process.read(table)) for (let row = 0; row < batch.length; row++) add(batch, row);
    }
  }
}

/** The same process without the records that `held` has now. */
export function withoutRepeats(process: Process, held: RecordSet): Process {
  const repeated = new RecordSet();
  const counts = new Map<Domain, number>();
  let repeats = 0;
  for (const table of Object.keys(TABLES) as Table[]) {
    const [{ has }, { add }] = [held.rowsOf(process, table), repeated.rowsOf(process, table)];
    for (const batch of process.read(table)) {
      for (let row = 0; row < batch.length; row++) {
        if (!has(batch, row)) continue;
        add(batch, row);
        repeats++;
      }
    }
  }
  if (repeats === 0) return process;
  const read = <T extends Table>(table: T, domains?: readonly Domain[]): Iterable<Batch<T>> => {
    const { has } = repeated.rowsOf(process, table);
    return keptRows(table, process.read(table, domains), (batch, row) => !has(batch, row));
  };
  for (const domain of process.counts.keys()) {
    let count = 0;
    for (const { length } of read(TABLE_OF_DOMAIN[domain], [domain])) count += length;
    if (count > 0) counts.set(domain, count);
  }
  return { ...process, counts, read, talliesOf: undefined };
}
