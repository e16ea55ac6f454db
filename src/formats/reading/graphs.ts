// Most inputs do not name graphs. The work of a call such as `hipGraphLaunch` is then a graph's, and launches of the
// same work are of one graph.
import type { Batch } from '../../model/batch';
import type { Operation } from '../../model/operation';
import { PagedTable } from '../../store/paged-table';

type Work = Batch<'dispatches'> | Batch<'copies'>;

enum Field {
  IsLaunch,
  Signature,
  Nodes,
}

export const launchesGraph = ({ name }: Pick<Operation, 'name'>): boolean => name.includes('GraphLaunch');

/** The sum of these over a launch's work tells one graph from another, in whatever order the work ran. */
export function signatureOf(name: number): number {
  const mixed = Math.imul(name + 1, 0x2c1b3c6d);
  return Math.imul(mixed ^ (mixed >>> 15), 0x297a2d39) >>> 0;
}

export class GraphFinder {
  /** Whether any of the surveyed work lacks its graph. */
  isNeeded = false;
  /** By correlation id. */
  private readonly table: PagedTable;
  /** By signature. */
  private readonly graphs = new Map<number, number>();

  constructor(calls: Iterable<Batch<'calls'>>, operations: readonly Operation[], tmpFolder: string) {
    const table = new PagedTable(Field.Nodes + 1, tmpFolder);
    const isLaunch = operations.map(launchesGraph);
    for (const { length, operation, correlation } of calls) {
      for (let row = 0; row < length; row++) {
        if (isLaunch[operation[row] | 0] && correlation[row] > 0)
          table.cells[table.rowOf(correlation[row]) + Field.IsLaunch] = 1;
      }
    }
    this.table = table;
  }

  /** Give it all the work before asking for any to be `completed`. */
  survey(batches: Iterable<Work>): void {
    for (const batch of batches) {
      for (let row = 0; row < batch.length; row++) {
        const at = this.launchOf(batch, row);
        if (at < 0) continue;
        this.table.cells[at + Field.Signature] += signatureOf(batch.name[row]);
        this.isNeeded = true;
      }
    }
  }

  *completed<T extends Work>(batches: Iterable<T>): Generator<T> {
    const { graphs } = this;
    const { cells } = this.table;
    for (const batch of batches) {
      for (let row = 0; row < batch.length; row++) {
        const at = this.launchOf(batch, row);
        if (at < 0) continue;
        const signature = cells[at + Field.Signature];
        batch.graph[row] = graphs.get(signature) ?? graphs.set(signature, graphs.size + 1).size;
        batch.node[row] = cells[at + Field.Nodes]++;
      }
      yield batch;
    }
  }

  close(): void {
    this.table.close();
  }

  /** Where the launch's cells are, or -1 for work that needs no graph. */
  private launchOf({ graph, call }: Work, row: number): number {
    if (graph[row] > 0 || !(call[row] > 0)) return -1;
    const at = this.table.rowOf(call[row]);
    return this.table.cells[at + Field.IsLaunch] ? at : -1;
  }
}
