// Checks a capture's rows, since a checksum only rules out accidents. These are the rules that every writer relies on.
import { argumentLayout } from '../../model/arguments';
import { type AnyBatch, BATCH_ROWS, type Batch, type Column, TABLES, type Table } from '../../model/batch';
import { type Operation, TABLE_OF_DOMAIN } from '../../model/operation';
import type { Process } from '../../model/trace';
import type { StoredTable } from '../../store/tables';

const AGENT_COLUMNS = ['agent', 'sourceAgent', 'copySource', 'copyDestination'];
const MAY_BE_UNKNOWN = [...AGENT_COLUMNS, 'stack', 'result', 'pinned', 'copyBytes', 'copyPinned'];
const NOT_MET = -1;
const NO_ARGUMENTS = new Float64Array(BATCH_ROWS);

export class RowChecker {
  constructor(private readonly operations: readonly Operation[]) {}

  of<T extends Table>({ names, agents, threads, stacks }: Process, table: T): StoredTable<T>['isSound'] {
    const limits: Record<string, number> = {
      ...{ name: names.length, rangeName: names.length, operation: this.operations.length },
      stack: stacks?.length ?? 1,
      ...Object.fromEntries(AGENT_COLUMNS.map((column) => [column, agents.length])),
    };
    const knownThreads = new Set(threads);
    /** For each operation that was met, the size of its arguments. */
    const argumentBytes = new Int32Array(this.operations.length).fill(NOT_MET);
    const isInRange = (column: string, values: Float64Array, rows: number): boolean =>
      allWithin(
        values,
        rows,
        column === 'result' ? -(2 ** 31) : 0,
        limits[column] ?? Number.MAX_SAFE_INTEGER + 1,
        MAY_BE_UNKNOWN.includes(column),
      );
    const hasSoundOperations = (batch: AnyBatch): boolean => {
      const { length, operation, argumentsSize = NO_ARGUMENTS } = batch as Batch<'calls'>;
      for (let row = 0; ; ) {
        row = skipSound(operation, argumentsSize, argumentBytes, row, length);
        if (row === length) return true;
        const id = operation[row];
        const met = this.operations[id];
        if (argumentBytes[id] !== NOT_MET || TABLE_OF_DOMAIN[met.domain] !== table) return false;
        argumentBytes[id] = argumentLayout(met).size;
      }
    };
    return (batch, constants) => {
      const rowsToCheck = (values: Float64Array): number => (constants.has(values) ? 1 : batch.length);
      return (
        (TABLES[table] as readonly Column<T>[]).every((column) =>
          isInRange(column, batch[column], rowsToCheck(batch[column])),
        ) &&
        isNeverBefore(batch.end, batch.start, batch.length) &&
        allAmong(batch.thread, rowsToCheck(batch.thread), knownThreads) &&
        hasSoundOperations(batch)
      );
    };
  }
}

/** Returns the first row whose operation was not met yet, or whose arguments have the wrong size. */
function skipSound(
  operation: Float64Array,
  sizes: Float64Array,
  argumentBytes: Int32Array,
  from: number,
  rows: number,
): number {
  for (let row = from; row < rows; row++) {
    const expected = argumentBytes[operation[row] | 0];
    if (expected < 0 || (sizes[row] !== expected && sizes[row] !== 0)) return row;
  }
  return rows;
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

function isNeverBefore(later: Float64Array, earlier: Float64Array, rows: number): boolean {
  for (let row = 0; row < rows; row++) if (later[row] < earlier[row]) return false;
  return true;
}

function allAmong(values: Float64Array, rows: number, known: ReadonlySet<number>): boolean {
  for (let row = 0; row < rows; row++)
    if ((row === 0 || values[row] !== values[row - 1]) && !known.has(values[row])) return false;
  return true;
}
