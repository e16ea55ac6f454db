// The columns that the arguments of MPI's and RCCL's calls give.

import { RcclCalls } from '../../analysis/kernels/rccl-calls';
import { type ArgumentPlace, argumentLayout, argumentPlace, integerAt } from '../../model/arguments';
import { BATCH_ROWS, type Batch } from '../../model/batch';
import type { Domain } from '../../model/operation';
import type { Process } from '../../model/trace';
import { type Columns, integer, NULL } from './columns';

export const COMMUNICATING: readonly Domain[] = ['MPI_API', 'RCCL_API'];

/** The columns, which are named after the parameters in schemas/api/mpi.tsv. */
const VALUES = [
  ...['comm', 'comm_size', 'sequence', 'peer', 'root', 'tag', 'bytes', 'request'],
  ...['source', 'receive_tag', 'received_bytes'],
] as const;
const [COMM, COMM_SIZE, BYTES] = (['comm', 'comm_size', 'bytes'] as const).map((it) => VALUES.indexOf(it));

/** A communicator of RCCL's is named by a hash. This many of its hexadecimal digits fit a double. */
const HASH_DIGITS = 13;

/** Processes are written one after the other, so they can share these. */
const cells = VALUES.map(() => new Float64Array(BATCH_ROWS));

interface Layout {
  readonly isRccl: boolean;
  readonly size: number;
  readonly places: readonly ArgumentPlace[];
}

export class CallValues {
  private readonly layouts: (Layout | undefined)[] = [];
  private readonly rccl: RcclCalls;

  /** The columns, which hold the values of the rows that were last read. */
  readonly columns: Columns<unknown> = Object.fromEntries(
    VALUES.map((name, index) => [name, integer(() => cells[index])]),
  );

  constructor(private readonly process: Process) {
    this.rccl = new RcclCalls(process);
  }

  read(batch: Batch<'calls'>, rows: Int32Array): void {
    if (rows.length === 0) return;
    const { bytes, operation, argumentsAt, argumentsSize } = batch;
    for (const row of rows) {
      const { isRccl, size, places } = this.layoutOf(operation[row] | 0);
      const isKept = argumentsSize[row] === size;
      for (let index = 0; index < places.length; index++) {
        const value = isKept ? integerAt(bytes, argumentsAt[row], places[index]) : NULL;
        // No peer, any tag and the like are negative.
        cells[index][row] = value >= 0 ? value : NULL;
      }
      if (isRccl) this.readRccl(batch, row);
    }
  }

  private readRccl(batch: Batch<'calls'>, row: number): void {
    const { bytes, ranks, group } = this.rccl.read(batch, row);
    const hasComm = cells[COMM][row] >= 0;
    cells[COMM][row] = group ? Number.parseInt(group.slice(0, HASH_DIGITS), 16) : NULL;
    cells[COMM_SIZE][row] = hasComm || group ? ranks : NULL;
    cells[BYTES][row] = bytes;
  }

  private layoutOf(id: number): Layout {
    const operation = this.process.operations[id];
    this.layouts[id] ??= {
      isRccl: operation.domain === 'RCCL_API',
      size: argumentLayout(operation).size,
      places: VALUES.map((name) => argumentPlace(operation, name)),
    };
    return this.layouts[id];
  }
}
