import type { Process } from '../../model/trace';
import type { RocpdDatabase } from './database';
import type { Inserter } from './inserter';
import type { Owner, References } from './references';
import type { StackColumns } from './stacks';

/** What the writers of records share. */
export interface ProcessTables {
  readonly database: RocpdDatabase;
  readonly process: Process;
  readonly owner: Owner;
  readonly references: References;
  readonly events: Events;
}

/** The SQL for a time. SQLite adds the origin in 64 bits, which spares a BigInt for each timestamp. */
export function timeSql({ originNs }: Process): string {
  return `${originNs} + CAST(? AS INTEGER)`;
}

/** `rocpd_event` has one row for each record. */
export class Events {
  private readonly rows: Inserter;
  /** String ids by operation; 0 until used. */
  private readonly categories: Int32Array;
  private count = 0;

  constructor(
    database: RocpdDatabase,
    private readonly process: Process,
    private readonly references: References,
    private readonly stacks?: StackColumns,
  ) {
    this.rows = database.inserter('event', {
      ...{ category_id: '?', stack_id: '?', parent_stack_id: '?', correlation_id: '?' },
      extdata: "ifnull(?, '{}')",
      ...(stacks && { call_stack: '?', line_info: '?' }),
    });
    this.categories = new Int32Array(process.operations.length);
  }

  /** Gives the event's id. */
  add(
    operation: number,
    internal: number,
    parent: number,
    stack: number,
    external = 0,
    extdata?: string,
  ): number {
    const { rows, categories, stacks } = this;
    categories[operation] ||= this.references.string(this.process.operations[operation].kind);
    const { values } = rows;
    let at = rows.reserve();
    values[at++] = categories[operation];
    values[at++] = internal;
    values[at++] = parent;
    values[at++] = external;
    values[at++] = extdata ?? Number.NaN;
    if (stacks) {
      values[at++] = stacks.callStack(stack);
      values[at] = stacks.lineInfo(stack);
    }
    return ++this.count;
  }
}
