import { argumentLayout } from '../../../model/arguments';
import type { Table } from '../../../model/batch';
import { DOMAINS, type Domain, type Operation, TABLE_OF_DOMAIN } from '../../../model/operation';
import {
  CallCell,
  CopyCell,
  DispatchCell,
  KernelCopyCell,
  LaunchedCell,
  MemoryCell,
  RecordType,
} from '../layout';

const bits = (...positions: number[]): number => positions.reduce((mask, at) => mask | (1 << at), 0);

/** The types of record that a table's operations can have, and the cells of the main one. */
const SHAPES: Readonly<Record<Table, { types: number; cells: number }>> = {
  calls: {
    types: bits(
      RecordType.Call,
      RecordType.CallWithoutResult,
      RecordType.Marker,
      RecordType.RangeStarted,
      RecordType.Entered,
    ),
    cells: CallCell.Arguments,
  },
  dispatches: { types: bits(RecordType.Dispatch, RecordType.Launched), cells: DispatchCell.Size },
  copies: { types: bits(RecordType.Copy, RecordType.Launched), cells: CopyCell.Size },
  memory: { types: bits(RecordType.Memory), cells: MemoryCell.Size },
};

/** A bit for each domain. */
export const domainBits = (domains: readonly Domain[]): number =>
  bits(...domains.map((domain) => DOMAINS.indexOf(domain)));

/** What the decoder needs to know of a capture's operations, laid out for its inner loops. */
export class OperationTable {
  /** The cells among an operation's arguments that hold a text id. */
  readonly textCells: readonly (readonly number[])[];
  /** The id of start/stop ranges. */
  readonly startedRange: number;
  /** The bit of each operation's domain. */
  readonly domains: Int32Array;
  /** By operation, the header of a plain call that has passed its checks, or 0. */
  readonly callHeaders: Uint32Array;
  private readonly types: Uint32Array;
  private readonly cells: Uint32Array;
  private readonly argumentCells: Uint32Array;
  /** Whether its first argument is an agent, stored as the runtime's node number. */
  readonly startsWithAgent: readonly boolean[];

  constructor(readonly list: readonly Operation[]) {
    const layouts = list.map(argumentLayout);
    const shapes = list.map(({ domain }) => SHAPES[TABLE_OF_DOMAIN[domain]]);
    this.domains = Int32Array.from(list, ({ domain }) => domainBits([domain]));
    this.callHeaders = new Uint32Array(list.length);
    this.types = Uint32Array.from(shapes, (shape) => shape.types);
    this.cells = Uint32Array.from(shapes, (shape) => shape.cells);
    this.argumentCells = Uint32Array.from(layouts, ({ size }) => size / 4);
    this.startsWithAgent = list.map(
      ({ domain, parameters }) => domain === 'CODE_OBJECT' && parameters.length > 0,
    );
    this.startedRange = list.findIndex(({ name }) => name === 'roctxProcessRangeA');
    this.textCells = list.map(({ parameters }, id) =>
      layouts[id].offsets
        .filter((_, index) => parameters[index].type.kind === 'text')
        .map((at) => at / 4 + 2),
    );
  }

  /** Whether a record of this type and operation can have that many cells. */
  fits(type: RecordType, operation: number, cells: number): boolean {
    if (operation >= this.types.length || (this.types[operation] & (1 << type)) === 0) return false;
    if (type === RecordType.Launched) return cells === LaunchedCell.Size;
    if (type === RecordType.Dispatch && cells === KernelCopyCell.Size) return true;
    const rest = cells - this.cells[operation];
    return rest === 0 || rest === this.argumentCells[operation];
  }
}
