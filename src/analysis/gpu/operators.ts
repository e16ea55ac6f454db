// GPU time by operator and input shapes. Each kernel, copy and fill goes to the innermost operator around its launch.

import { memoized } from '../../base/memoized';
import { argumentLayout, WORD } from '../../model/arguments';
import { BATCH_ROWS } from '../../model/batch';
import { OPERATOR } from '../../model/catalog/read-only';
import { isApiCall } from '../../model/operation';
import type { Process } from '../../model/trace';
import { PagedTable } from '../../store/paged-table';
import { BY_START, Sorter, sortBatches } from '../../store/sorter';
import type { OperatorTime } from '../figures';
import { MOST_GROUPS, REST } from '../totals/name-groups';

/** Stands for no operator, in place of an index into `Process.names`. */
const NO_OPERATOR = -1;
const NO_SHAPES = 0;
const SHAPES_AT = argumentLayout(OPERATOR).offsets[1] + WORD;

/** What is kept of the operator around a call: its correlation id, and two indexes into `Process.names`. */
enum Field {
  Id,
  Name,
  Shapes,
}

interface OpenOperator {
  readonly end: number;
  readonly id: number;
  readonly name: number;
  readonly shapes: number;
}

type Row = { -readonly [Key in keyof OperatorTime]: OperatorTime[Key] };

/** The largest first. Undefined if no process has operators. */
export function operatorTimes(processes: readonly Process[], tmpFolder: string): OperatorTime[] | undefined {
  const withOperators = processes.filter(({ counts }) => counts.has('OPERATOR'));
  if (withOperators.length === 0) return undefined;
  const table = new OperatorTable();
  for (const process of withOperators) {
    const owners = new PagedTable(Field.Shapes + 1, tmpFolder);
    try {
      findOwners(process, owners, tmpFolder);
      for (const row of sumWork(process, owners, tmpFolder)) table.add(row);
    } finally {
      owners.close();
    }
  }
  return table.finish();
}

export function mergedOperators(
  first: readonly OperatorTime[] | undefined,
  second: readonly OperatorTime[] | undefined,
): readonly OperatorTime[] | undefined {
  if (!first || !second) return first ?? second;
  const table = new OperatorTable();
  for (const row of [...first, ...second]) table.add({ ...row });
  return table.finish();
}

/** Notes, by correlation id, the innermost operator that was open on each call's thread. */
function findOwners(process: Process, owners: PagedTable, tmpFolder: string): void {
  const stackOf = memoized((_thread: number): OpenOperator[] => []);
  const order = { by: BY_START, keep: ['thread', 'name', 'shapes'] } as const;
  for (const rows of sortBatches(operatorsAndCalls(process), order, tmpFolder)) {
    const { length, start, end, correlation, thread, name, shapes } = rows;
    for (let row = 0; row < length; row++) {
      const id = correlation[row];
      if (!(id > 0)) continue;
      const stack = stackOf(thread[row]);
      while (stack.length > 0 && stack[stack.length - 1].end <= start[row]) stack.pop();
      if (shapes[row] !== NO_OPERATOR)
        stack.push({ end: end[row], id, name: name[row], shapes: shapes[row] });
      const owner = stack.at(-1);
      if (!owner) continue;
      const at = owners.rowOf(id);
      owners.cells[at + Field.Id] = owner.id;
      owners.cells[at + Field.Name] = owner.name;
      owners.cells[at + Field.Shapes] = owner.shapes;
    }
  }
}

function* operatorsAndCalls(process: Process) {
  const domains = [...process.counts.keys()].filter(
    (domain) => domain === 'OPERATOR' || isApiCall({ domain }),
  );
  const isOperator = process.operations.map(({ domain }) => domain === 'OPERATOR');
  const shapes = new Float64Array(BATCH_ROWS);
  for (const batch of process.read('calls', domains)) {
    const { length, start, end, correlation, thread, name, operation, argumentsAt, argumentsSize } = batch;
    for (let row = 0; row < length; row++) {
      if (!isOperator[operation[row] | 0]) shapes[row] = NO_OPERATOR;
      else if (argumentsSize[row] === 0) shapes[row] = NO_SHAPES;
      else shapes[row] = batch.bytes.readUInt32LE(argumentsAt[row] + SHAPES_AT);
    }
    yield { length, start, end, correlation, thread, name, shapes };
  }
}

/** One row for each operator and shapes. Sorting finds them, since every call may have shapes of its own. */
function* sumWork(process: Process, owners: PagedTable, tmpFolder: string): Generator<Row> {
  const work = new Sorter({ by: ['name', 'shapes', 'id'], keep: ['ns'] }, tmpFolder);
  try {
    for (const table of ['dispatches', 'copies'] as const) {
      for (const { length, start, end, correlation } of process.read(table)) {
        for (let row = 0; row < length; row++) {
          const at = correlation[row] > 0 ? owners.rowOf(correlation[row]) : -1;
          if (at < 0 || owners.cells[at + Field.Id] === 0) continue;
          const added = work.addRow();
          work.columns.id[added] = owners.cells[at + Field.Id];
          work.columns.name[added] = owners.cells[at + Field.Name];
          work.columns.shapes[added] = owners.cells[at + Field.Shapes];
          work.columns.ns[added] = end[row] - start[row];
        }
      }
    }
    let sum: Row | undefined;
    let [lastName, lastShapes, lastId] = [0, 0, 0];
    for (const { length, name, shapes, id, ns } of work.sorted()) {
      for (let row = 0; row < length; row++) {
        if (!sum || name[row] !== lastName || shapes[row] !== lastShapes) {
          if (sum) yield sum;
          [lastName, lastShapes] = [name[row], shapes[row]];
          sum = emptyRow(process.names.at(lastName), process.names.at(lastShapes) || null);
        }
        if (id[row] !== lastId) sum.calls++;
        lastId = id[row];
        sum.launches++;
        sum.gpu_ns += ns[row];
      }
    }
    if (sum) yield sum;
  } finally {
    work.close();
  }
}

function emptyRow(name: string, input_shapes: string | null): Row {
  return { name, input_shapes, calls: 0, launches: 0, gpu_ns: 0 };
}

function addTo(sum: Row, { calls, launches, gpu_ns }: Row): void {
  sum.calls += calls;
  sum.launches += launches;
  sum.gpu_ns += gpu_ns;
}

/** The rows of all processes. Those beyond the largest `MOST_GROUPS` are summed up in one. */
class OperatorTable {
  private rows = new Map<string, Row>();
  private readonly rest: Row = { ...emptyRow(REST, null), rest: true };

  add(row: Row): void {
    const key = `${row.name}\0${row.input_shapes}`;
    const known = row.rest ? this.rest : this.rows.get(key);
    if (known) addTo(known, row);
    else if (this.rows.set(key, row).size > 2 * MOST_GROUPS) this.keepLargest();
  }

  finish(): Row[] {
    this.keepLargest();
    return [...this.rows.values(), ...(this.rest.launches > 0 ? [this.rest] : [])];
  }

  private keepLargest(): void {
    const sorted = [...this.rows].sort(
      ([keyA, a], [keyB, b]) => b.gpu_ns - a.gpu_ns || (keyA < keyB ? -1 : 1),
    );
    for (const [, row] of sorted.splice(MOST_GROUPS)) addTo(this.rest, row);
    this.rows = new Map(sorted);
  }
}
