// A checksum only rules out accidents. These are the rules that every writer relies on.
import { argumentLayout } from '../../model/arguments';
import { type AnyBatch, type Batch, type Column, TABLES, type Table } from '../../model/batch';
import { type Operation, TABLE_OF_DOMAIN } from '../../model/operation';
import type { Process } from '../../model/trace';
import type { StoredTable } from '../../store/tables';

const AGENT_COLUMNS = ['agent', 'sourceAgent', 'copySource', 'copyDestination'];
const MAY_BE_UNKNOWN = [...AGENT_COLUMNS, 'result', 'pinned', 'copyBytes', 'copyPinned'];
const NOT_KNOWN_YET = -2;
const OF_ANOTHER_TABLE = -1;

export class RowChecker {
  constructor(private readonly operations: readonly Operation[]) {}

  of<T extends Table>({ names, agents, threads }: Process, table: T): StoredTable<T>['isSound'] {
    const limits: Record<string, number> = {
      ...{ name: names.length, rangeName: names.length, operation: this.operations.length },
      ...Object.fromEntries(AGENT_COLUMNS.map((column) => [column, agents.length])),
    };
    const knownThreads = new Set(threads);
    const argumentBytes = new Int32Array(this.operations.length).fill(NOT_KNOWN_YET);
    const isInRange = (column: string, values: Float64Array, rows: number): boolean =>
      allWithin(
        values,
        rows,
        column === 'result' ? -(2 ** 31) : 0,
        limits[column] ?? Number.MAX_SAFE_INTEGER + 1,
        MAY_BE_UNKNOWN.includes(column),
      );
    return (batch, constants) =>
      (TABLES[table] as readonly Column<T>[]).every((column) =>
        isInRange(column, batch[column], constants.has(batch[column]) ? 1 : batch.length),
      ) &&
      hasSoundSpans(batch, knownThreads) &&
      this.hasSoundOperations(batch, table, argumentBytes);
  }

  /** `argumentBytes` remembers, for each operation that was met, the size of its arguments. */
  private hasSoundOperations(batch: AnyBatch, table: Table, argumentBytes: Int32Array): boolean {
    const { length, operation, argumentsSize } = batch as Batch<'calls'>;
    for (let row = 0; row < length; row++) {
      const id = operation[row] | 0;
      if (argumentBytes[id] === NOT_KNOWN_YET) {
        const met = this.operations[id];
        argumentBytes[id] =
          TABLE_OF_DOMAIN[met.domain] === table ? argumentLayout(met).size : OF_ANOTHER_TABLE;
      }
      const size = argumentsSize ? argumentsSize[row] : 0;
      if (argumentBytes[id] === OF_ANOTHER_TABLE || (size !== 0 && size !== argumentBytes[id])) return false;
    }
    return true;
  }
}

function allWithin(
  values: Float64Array,
  rows: number,
  least: number,
  limit: number,
  mayBeUnknown: boolean,
): boolean {
  for (let row = 0; row < rows; row++) {
    const value = values[row];
    if (!(value >= least && value < limit) && !(mayBeUnknown && Number.isNaN(value))) return false;
  }
  return true;
}

function hasSoundSpans({ length, start, end, thread }: AnyBatch, threads: ReadonlySet<number>): boolean {
  for (let row = 0; row < length; row++) {
    if (end[row] < start[row]) return false;
    if ((row === 0 || thread[row] !== thread[row - 1]) && !threads.has(thread[row])) return false;
  }
  return true;
}
