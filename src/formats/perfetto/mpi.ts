// The values of MPI's calls. Nearly every call has its own, so they go through the sort as columns.
import { argumentLayout, wordAt } from '../../model/arguments';
import type { Batch } from '../../model/batch';
import type { Process } from '../../model/trace';
import { Key, putAnnotation } from './annotations';

export type ValueColumn = `value${number}`;
type ValueColumns = Readonly<Record<ValueColumn, Float64Array>>;

interface Place {
  readonly key: number;
  readonly offset: number;
  readonly isInt: boolean;
}

export class MpiValues {
  /** The nth holds each call's nth value. A process without MPI has none, since every column makes the sort slower. */
  readonly columns: readonly ValueColumn[];
  /** By operation. Only MPI's have places. */
  private readonly layouts: readonly { readonly size: number; readonly places: readonly Place[] }[];
  private cells: Float64Array[] = [];

  constructor({ operations, counts }: Process) {
    this.layouts = operations.map((operation) => {
      if (operation.domain !== 'MPI_API' || !counts.has('MPI_API')) return { size: 0, places: [] };
      const { offsets, size } = argumentLayout(operation);
      const places = operation.parameters.map(({ name, type }, index) => ({
        key: Key[name as keyof typeof Key],
        offset: offsets[index],
        isInt: type.bytes === 4,
      }));
      return { size, places };
    });
    const length = Math.max(0, ...this.layouts.map(({ places }) => places.length));
    this.columns = Array.from({ length }, (_, index) => `value${index}` as const);
  }

  /** They last until the next batch. */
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
      for (let index = 0; index < places.length; index++) {
        const at = argumentsAt[row] + places[index].offset;
        cells[index][row] = places[index].isInt ? bytes.readInt32LE(at) : wordAt(bytes, at);
      }
    }
    return Object.fromEntries(this.columns.map((name, index) => [name, cells[index]]));
  }

  /** `sorted` has the columns in their order. A rank or tag of -1 is left out. */
  put(view: DataView, from: number, operation: number, sorted: readonly Float64Array[], row: number): number {
    const { places } = this.layouts[operation];
    let at = from;
    for (let index = 0; index < places.length; index++)
      at = putAnnotation(view, at, places[index].key, sorted[index][row]);
    return at;
  }
}
