// The columns that MPI's file has after those of a call. A function fills those of its own parameters.
import { memoized } from '../../base/memoized';
import { argumentLayout, wordAt } from '../../model/arguments';
import { MPI_VALUES } from '../../model/mpi-values';
import type { Process } from '../../model/trace';
import type { Spelled } from '../rocprofv3/record-printer';

export const MPI_COLUMNS = MPI_VALUES.map((name) => name.replace(/(?<=^|_)./g, (it) => it.toUpperCase()));

const [COMMA, MINUS] = Buffer.from(',-');

export function mpiCells({ operations }: Process): Spelled<'calls'> {
  const layoutOf = memoized((id: number) => {
    const { parameters } = operations[id];
    const { offsets, size } = argumentLayout(operations[id]);
    const places = MPI_COLUMNS.map((column) => {
      const index = parameters.findIndex(({ name }) => name === column.toLowerCase());
      return index < 0 ? undefined : { offset: offsets[index], isInt: parameters[index].type.bytes === 4 };
    });
    return { size, places };
  });
  return {
    columns: ['operation', 'argumentsSize'],
    write(out, { operation, argumentsAt, argumentsSize, bytes }, row) {
      const { size, places } = layoutOf(operation[row]);
      for (let column = 0; column < places.length; column++) {
        if (column > 0) out.byte(COMMA);
        const place = places[column];
        // A call that failed has no values.
        if (!place || argumentsSize[row] !== size) continue;
        const at = argumentsAt[row] + place.offset;
        const value = place.isInt ? bytes.readInt32LE(at) : wordAt(bytes, at);
        if (value < 0) out.byte(MINUS);
        out.integer(Math.abs(value));
      }
    },
  };
}
