// A capture says of each record which calls and ranges were open around it. Other inputs give only a
// correlation id, so the rest is worked out from how the calls nest.

import { memoized } from '../../base/memoized';
import type { Batch, Table } from '../../model/batch';
import { isApiCall, type Operation } from '../../model/operation';
import { PagedTable } from '../../store/paged-table';
import { BY_START, sortBatches } from '../../store/sorter';

/** `Known` is 1 for the id of a call or range. `Called` is when an API call began. */
enum Field {
  Known,
  Thread,
  Ancestor,
  Call,
  Range,
  RangeName,
  Called,
}
const FIELDS = Field.Called + 1;

/** For each call or range that is open on a thread, innermost last. */
enum Open {
  Id,
  End,
  Call,
  Range,
  RangeName,
}
const OPEN_FIELDS = Open.RangeName + 1;
const NOTHING_OPEN = [0, Number.POSITIVE_INFINITY, 0, 0, 0];

interface Stack {
  readonly cells: number[];
  /** Where the innermost begins. */
  top: number;
}

type Calls = Pick<
  Batch<'calls'>,
  'length' | 'start' | 'end' | 'correlation' | 'thread' | 'operation' | 'name'
>;
type Caused = Batch<'dispatches'> | Batch<'copies'> | Batch<'memory'>;

export class Causes {
  private readonly table: PagedTable;
  private readonly isCall: boolean[];
  private readonly isPush: boolean[];
  private readonly isFrame: boolean[];
  /** By thread. Its Python frames have a stack of their own, under the thread's complement. */
  private readonly stackOf = memoized((_thread: number): Stack => ({ cells: [...NOTHING_OPEN], top: 0 }));

  constructor(
    calls: Iterable<Batch<'calls'>>,
    count: number,
    operations: readonly Operation[],
    tmpFolder: string,
  ) {
    this.table = new PagedTable(FIELDS, tmpFolder, count);
    this.isCall = operations.map(isApiCall);
    this.isPush = operations.map(({ name }) => name === 'roctxThreadRangeA');
    this.isFrame = operations.map(({ domain }) => domain === 'PYTHON_FRAME');
    for (const rows of sortBatches(calls, { by: BY_START, keep: ['thread', 'operation', 'name'] }, tmpFolder))
      this.add(rows);
  }

  /** The same batches, with what the input left unknown filled in. */
  *completed(table: Table, batches: Iterable<Batch<Table>>): Generator<Batch<Table>> {
    for (const batch of batches) {
      if (table !== 'calls') this.completeWork(batch);
      if (table === 'calls' || table === 'memory') this.completeAncestors(batch);
      yield batch;
    }
  }

  close(): void {
    this.table.close();
  }

  private add({ length, start, end, correlation, thread, operation, name }: Calls): void {
    const { table } = this;
    const { cells } = table;
    let stack: Stack | undefined;
    let lastKey = 0;
    for (let row = 0; row < length; row++) {
      const key = this.isFrame[operation[row] | 0] ? -1 - thread[row] : thread[row];
      if (!stack || key !== lastKey) stack = this.stackOf(key);
      lastKey = key;
      const id = correlation[row];
      if (!(id > 0)) continue;
      const open = stack.cells;
      let around = stack.top;
      while (open[around + Open.End] <= start[row]) around -= OPEN_FIELDS;
      const isCall = this.isCall[operation[row] | 0];
      const isPush = this.isPush[operation[row] | 0];
      const top = around + OPEN_FIELDS;
      stack.top = top;
      open[top + Open.Id] = id;
      open[top + Open.End] = end[row];
      open[top + Open.Call] = open[around + Open.Call] || (isCall ? id : 0);
      open[top + Open.Range] = isPush ? id : open[around + Open.Range];
      open[top + Open.RangeName] = isPush ? name[row] : open[around + Open.RangeName];
      const at = table.rowOf(id);
      cells[at + Field.Known] = 1;
      cells[at + Field.Thread] = thread[row];
      cells[at + Field.Ancestor] = open[around + Open.Id];
      cells[at + Field.Call] = open[top + Open.Call];
      cells[at + Field.Range] = open[top + Open.Range];
      cells[at + Field.RangeName] = open[top + Open.RangeName];
      cells[at + Field.Called] = isCall ? start[row] : Number.NaN;
    }
  }

  private completeAncestors({ length, correlation, ancestor }: Batch<'calls'> | Batch<'memory'>): void {
    for (let row = 0; row < length; row++) {
      if (Number.isNaN(ancestor[row])) ancestor[row] = this.get(correlation[row], Field.Ancestor) || 0;
    }
  }

  private completeWork(batch: Caused): void {
    const { length, correlation, thread, call, range, rangeName, start } = batch;
    const enqueued = 'enqueued' in batch ? batch.enqueued : undefined;
    for (let row = 0; row < length; row++) {
      const id = correlation[row];
      thread[row] ||= this.get(id, Field.Thread);
      call[row] = this.get(id, Field.Call) || 0;
      const found = this.get(id, Field.Range);
      // A range that was never closed is known only as a kernel's new name.
      rangeName[row] = found ? this.get(id, Field.RangeName) : rangeName[row] || 0;
      range[row] = found || range[row] || 0;
      const called = this.get(id, Field.Called);
      if (enqueued && !Number.isNaN(called)) enqueued[row] = Math.min(start[row], called);
    }
  }

  private get(id: number, field: Field): number {
    if (!(id > 0)) return Number.NaN;
    const at = this.table.rowOf(id);
    return this.table.cells[at + Field.Known] ? this.table.cells[at + field] : Number.NaN;
  }
}
