// A capture says of each record which calls and ranges were open around it. Other inputs give only a
// correlation id, so the rest is worked out from how the calls nest.

import type { Batch } from '../../model/batch';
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

interface Open {
  readonly id: number;
  readonly end: number;
  readonly call: number;
  readonly range: number;
  readonly rangeName: number;
}

const NOTHING_OPEN: Open = { id: 0, end: Number.POSITIVE_INFINITY, call: 0, range: 0, rangeName: 0 };

type Caused = Batch<'dispatches'> | Batch<'copies'> | Batch<'memory'>;

export class Causes {
  private readonly table: PagedTable;

  constructor(calls: Iterable<Batch<'calls'>>, operations: readonly Operation[], tmpFolder: string) {
    this.table = new PagedTable(FIELDS, tmpFolder);
    const isCall = operations.map(isApiCall);
    const isPush = operations.map(({ name }) => name === 'roctxThreadRangeA');
    const stacks = new Map<number, Open[]>();
    for (const rows of sortBatches(
      calls,
      { by: BY_START, keep: ['thread', 'operation', 'name'] },
      tmpFolder,
    )) {
      const { length, start, end, correlation, thread, operation, name } = rows;
      for (let row = 0; row < length; row++) {
        const id = correlation[row];
        if (!(id > 0)) continue;
        const stack = stacks.get(thread[row]) ?? [NOTHING_OPEN];
        stacks.set(thread[row], stack);
        while (stack[stack.length - 1].end <= start[row]) stack.pop();
        const around = stack[stack.length - 1];
        const call = around.call || (isCall[operation[row]] ? id : 0);
        const [range, rangeName] = isPush[operation[row]]
          ? [id, name[row]]
          : [around.range, around.rangeName];
        stack.push({ id, end: end[row], call, range, rangeName });
        const called = isCall[operation[row]] ? start[row] : Number.NaN;
        this.table.cells.set(
          [1, thread[row], around.id, call, range, rangeName, called],
          this.table.rowOf(id),
        );
      }
    }
  }

  /** Fills in what the input left unknown. */
  completeCalls({ length, correlation, ancestor }: Batch<'calls'> | Batch<'memory'>): void {
    for (let row = 0; row < length; row++) {
      if (Number.isNaN(ancestor[row])) ancestor[row] = this.get(correlation[row], Field.Ancestor) || 0;
    }
  }

  completeWork(batch: Caused): void {
    const { length, correlation, thread, call, range, rangeName, start } = batch;
    for (let row = 0; row < length; row++) {
      const id = correlation[row];
      thread[row] ||= this.get(id, Field.Thread);
      call[row] = this.get(id, Field.Call) || 0;
      const found = this.get(id, Field.Range);
      // A range that was never closed is known only as a kernel's new name.
      rangeName[row] = found ? this.get(id, Field.RangeName) : rangeName[row] || 0;
      range[row] = found || range[row] || 0;
      if ('enqueued' in batch) batch.enqueued[row] = Math.min(start[row], this.get(id, Field.Called));
    }
    if ('ancestor' in batch) this.completeCalls(batch);
  }

  close(): void {
    this.table.close();
  }

  private get(id: number, field: Field): number {
    if (!(id > 0)) return Number.NaN;
    const at = this.table.rowOf(id);
    return this.table.cells[at + Field.Known] ? this.table.cells[at + field] : Number.NaN;
  }
}
