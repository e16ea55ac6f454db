import type { Table } from '../../model/batch';
import type { Code } from '../../model/code';
import type { Cells } from '../../store/table-spool';
import type { ProcessBuilder, Reading } from '../reading/builder';
import { hasMessage } from '../rocprofv3/external-ids';
import { numberIn, parseOrNothing, textIn, timestampIn } from '../rocprofv3/loose';
import type { Printed } from '../rocprofv3/read-arguments';

export type Row = Readonly<Record<string, unknown>>;
export type Select = (sql: string, ...values: unknown[]) => IterableIterator<Row>;

/** What every record has, for a table that is called `r`. */
const COMMON = 't.tid AS thread, e.stack_id, e.parent_stack_id';
const JOINS = 'LEFT JOIN {event} e ON e.id = r.event_id LEFT JOIN {info_thread} t ON t.id = r.tid';

/** Regions and samples, in the order in which they were written. */
const CALLS = `
  SELECT r.start, r.end, r.event_id, ${COMMON}, e.extdata, c.string AS kind, n.string AS name
  FROM (
    SELECT pid, tid, start, "end", name_id, event_id FROM {region} UNION ALL
    SELECT k.pid, k.tid, s.timestamp, s.timestamp, NULL, s.event_id FROM {sample} s JOIN {track} k ON k.id = s.track_id
  ) r ${JOINS} LEFT JOIN {string} c ON c.id = e.category_id LEFT JOIN {string} n ON n.id = r.name_id
  WHERE r.pid = ? ORDER BY r.event_id`;

const MEMORY_OPERATIONS: Readonly<Record<string, string>> = {
  'REAL ALLOC': 'MEMORY_ALLOCATION_ALLOCATE',
  'REAL FREE': 'MEMORY_ALLOCATION_FREE',
  'VIRTUAL ALLOC': 'MEMORY_ALLOCATION_VMEM_ALLOCATE',
  'VIRTUAL FREE': 'MEMORY_ALLOCATION_VMEM_FREE',
  'SCRATCH ALLOC': 'SCRATCH_MEMORY_ALLOC',
  'SCRATCH FREE': 'SCRATCH_MEMORY_FREE',
  'SCRATCH RECLAIM': 'SCRATCH_MEMORY_ASYNC_RECLAIM',
};

/** The records of one process. Where a column may not be NULL, 0 stands for unknown. */
export class RocpdRecords {
  constructor(
    private readonly select: Select,
    private readonly processId: unknown,
    private readonly builder: ProcessBuilder,
    private readonly agentOf: (id: unknown) => number,
    private readonly kernels: Code['kernels'],
    private readonly reading: Reading,
  ) {}

  readAll(): void {
    this.readCalls();
    for (const row of this.work('kernel_dispatch', 'r.region_name_id')) this.addDispatch(row);
    for (const row of this.work('memory_copy', 'r.name_id')) this.addCopy(row);
    for (const row of this.work('memory_allocate', 'NULL')) this.addMemory(row);
  }

  private work(table: string, nameId: string): Iterable<Row> {
    const sql = `SELECT r.*, ${COMMON}, e.correlation_id AS external, n.string AS name
      FROM {${table}} r ${JOINS} LEFT JOIN {string} n ON n.id = ${nameId} WHERE r.pid = ? ORDER BY r.event_id`;
    return this.select(sql, this.processId);
  }

  /** `rocpd_arg` has no index, so its rows are read beside the calls, in the same order. */
  private readCalls(): void {
    const values = this.select('SELECT event_id, value FROM {arg} ORDER BY event_id, position');
    try {
      let next = values.next();
      for (const row of this.select(CALLS, this.processId)) {
        const printed: Printed[] = [];
        for (; !next.done && numberIn(next.value.event_id) <= numberIn(row.event_id); next = values.next()) {
          if (next.value.event_id === row.event_id) printed.push({ value: textIn(next.value.value) });
        }
        this.addCall(row, printed);
      }
    } finally {
      values.return?.();
    }
  }

  private addCall(row: Row, printed: readonly Printed[]): void {
    const { builder } = this;
    const { operations } = builder;
    const [kind, name] = [textIn(row.kind), textIn(row.name)];
    if (!operations.knows(kind, 'calls'))
      return void this.reading.note(`the ${kind} records are passed over: they are no part of a trace.`);
    const id = operations.ofCall(kind, name || kind, row.start === row.end);
    const message = hasMessage(operations.list[id])
      ? textIn(parseOrNothing(row.extdata)?.message ?? name)
      : undefined;
    const cells = {
      ancestor: numberIn(row.parent_stack_id),
      name: message === undefined ? undefined : builder.names.intern(message),
    };
    this.add(id, row, cells, builder.argumentsOf(id)(printed));
  }

  private addDispatch(row: Row): void {
    const { names, operations } = this.builder;
    const kernel = numberIn(row.kernel_id);
    const symbol = this.kernels.get(kernel)?.symbol;
    this.add(operations.idOf('KERNEL_DISPATCH', 'KERNEL_DISPATCH_COMPLETE'), row, {
      name: symbol ? names.intern(symbol) : undefined,
      agent: this.agentOf(row.agent_id),
      kernel,
      id: numberIn(row.dispatch_id),
      range: row.name ? numberIn(row.external) : 0,
      rangeName: names.intern(textIn(row.name)),
      privateBytes: numberIn(row.private_segment_size),
      groupBytes: numberIn(row.group_segment_size),
      workgroupX: numberIn(row.workgroup_size_x),
      workgroupY: numberIn(row.workgroup_size_y),
      workgroupZ: numberIn(row.workgroup_size_z),
      gridX: numberIn(row.grid_size_x),
      gridY: numberIn(row.grid_size_y),
      gridZ: numberIn(row.grid_size_z),
    });
  }

  private addCopy(row: Row): void {
    this.add(this.builder.operations.idOf('MEMORY_COPY', textIn(row.name) || 'MEMORY_COPY_NONE'), row, {
      agent: this.agentOf(row.dst_agent_id),
      sourceAgent: this.agentOf(row.src_agent_id),
      size: numberIn(row.size) || undefined,
      sourceAddress: numberIn(row.src_address),
      destinationAddress: numberIn(row.dst_address),
    });
  }

  private addMemory(row: Row): void {
    const kind = row.level === 'SCRATCH' ? 'SCRATCH_MEMORY' : 'MEMORY_ALLOCATION';
    const name = MEMORY_OPERATIONS[`${row.level} ${row.type}`] ?? `${kind}_NONE`;
    this.add(this.builder.operations.idOf(kind, name), row, {
      ancestor: numberIn(row.parent_stack_id),
      agent: this.agentOf(row.agent_id),
      address: numberIn(row.address),
      size: numberIn(row.size),
      flags: numberIn(parseOrNothing(row.extdata)?.flags),
    });
  }

  private add(operation: number, row: Row, cells: Cells<Table>, values?: Buffer): void {
    cells.thread = numberIn(row.thread) || undefined;
    cells.correlation = numberIn(row.stack_id);
    cells.stream = numberIn(row.stream_id);
    cells.queue = numberIn(row.queue_id);
    cells.graph = numberIn(row.graph_exec_id);
    cells.node = numberIn(row.graph_node_id);
    this.builder.add(operation, timestampIn(row.start), timestampIn(row.end), cells, values);
  }
}
