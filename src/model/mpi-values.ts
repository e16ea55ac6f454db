// The values of MPI's calls, for a timeline. Nearly every call has its own, so they go through the sort as columns.
import { type ArgumentPlace, argumentLayout, argumentPlace, integerAt } from './arguments';
import type { Batch } from './batch';
import type { Process } from './trace';

/** The parameters of schemas/api/mpi.tsv. */
export const MPI_VALUES = [
  ...(['comm', 'comm_size', 'sequence', 'peer', 'root', 'tag', 'bytes', 'request'] as const),
  ...(['source', 'receive_tag', 'received_bytes', 'new_comm', 'new_comm_size', 'rank'] as const),
];

export type ValueColumn = `value${number}`;
type ValueColumns = Readonly<Record<ValueColumn, Float64Array>>;

interface Place extends ArgumentPlace {
  /** An index into `MPI_VALUES`. */
  readonly which: number;
}

export class MpiValues {
  /** The nth column holds each call's nth value. A process without MPI has none, since each column slows the sort. */
  readonly columns: readonly ValueColumn[];
  /** By operation. Only MPI's have places. */
  private readonly layouts: readonly { readonly size: number; readonly places: readonly Place[] }[];
  private cells: Float64Array[] = [];

  constructor({ operations, counts }: Process) {
    this.layouts = operations.map((operation) => {
      if (operation.domain !== 'MPI_API' || !counts.has('MPI_API')) return { size: 0, places: [] };
      const { size } = argumentLayout(operation);
      const places = operation.parameters.map(({ name }) => ({
        which: (MPI_VALUES as string[]).indexOf(name),
        ...argumentPlace(operation, name),
      }));
      return { size, places: places.filter(({ which }) => which >= 0) };
    });
    const length = Math.max(0, ...this.layouts.map(({ places }) => places.length));
    this.columns = Array.from({ length }, (_, index) => `value${index}` as const);
  }

  /** The values of a batch's calls. The next call overwrites them. */
  read(batch: Batch<'calls'>): ValueColumns {
    if (this.columns.length === 0) return {};
    const { length, operation, argumentsAt, argumentsSize, bytes } = batch;
    if (!(this.cells[0]?.length >= length)) this.cells = this.columns.map(() => new Float64Array(length));
    const { cells, layouts } = this;
    for (const column of cells) column.fill(Number.NaN);
    for (let row = 0; row < length; row++) {
      const { size, places } = layouts[operation[row] | 0];
      // A call that failed has no values.
      if (argumentsSize[row] !== size) continue;
      for (let index = 0; index < places.length; index++)
        cells[index][row] = integerAt(bytes, argumentsAt[row], places[index]);
    }
    return Object.fromEntries(this.columns.map((name, index) => [name, cells[index]]));
  }

  /** Says what each column holds in the rows of an operation. */
  placesOf(operation: number): readonly Place[] {
    return this.layouts[operation].places;
  }
}
