// The columns that MPI's file has after those of a call. A function fills those of its own parameters.
import { memoized } from '../../base/memoized';
import { argumentLayout, argumentPlace, integerAt } from '../../model/arguments';
import { MPI_VALUES } from '../../model/mpi-values';
import type { Process } from '../../model/trace';
import type { Spelled } from '../rocprofv3/record-printer';

export const MPI_COLUMNS = MPI_VALUES.map((name) => name.replace(/(?<=^|_)./g, (it) => it.toUpperCase()));

const [COMMA, MINUS] = Buffer.from(',-');

export function mpiCells({ operations }: Process): Spelled<'calls'> {
  const layoutOf = memoized((id: number) => ({
    size: argumentLayout(operations[id]).size,
    places: MPI_VALUES.map((name) => argumentPlace(operations[id], name)),
  }));
  return {
    columns: ['operation', 'argumentsSize'],
    write(out, { operation, argumentsAt, argumentsSize, bytes }, row) {
      const { size, places } = layoutOf(operation[row]);
      for (let column = 0; column < places.length; column++) {
        if (column > 0) out.byte(COMMA);
        const place = places[column];
        // A call that failed has no values.
        if (place.bytes === 0 || argumentsSize[row] !== size) continue;
        const value = integerAt(bytes, argumentsAt[row], place);
        if (value < 0) out.byte(MINUS);
        out.integer(Math.abs(value));
      }
    },
  };
}
