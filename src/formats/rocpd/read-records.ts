import { frameworkOperation } from '../../model/catalog/read-only';
import type { Code } from '../../model/code';
import { type Domain, isFramework } from '../../model/operation';
import type { ProcessBuilder, RecordType } from '../reading/builder';
import type { Reading } from '../reading/reader';
import { numberIn, parseOrNothing, textIn } from '../rocprofv3/loose';
import type { Printed } from '../rocprofv3/read-arguments';
import { exactly } from '../sqlite/tables';
import type { StoredStacks } from './stacks';
import type { Tables } from './tables';

/** What every record has, for a table that is called `r`, in the order of `add`. */
const COMMON = ['r.tid', 'e.stack_id', exactly('r.start'), exactly('r.end')];
const WITH_EVENT = 'LEFT JOIN {event} e ON e.id = r.event_id';

/** Regions and samples, in the order in which they were written. Sorted first, they meet their events in order. */
const CALLS = `(
    SELECT tid, start, "end", name_id, event_id FROM {region} WHERE pid = @pid UNION ALL
    SELECT k.tid, s.timestamp, s.timestamp, NULL, s.event_id FROM {sample} s JOIN {track} k ON k.id = s.track_id
    WHERE k.pid = @pid ORDER BY event_id LIMIT -1
  ) r ${WITH_EVENT}`;

const NO_ARGUMENTS: readonly Printed[] = [];

const MEMORY_OPERATIONS: Readonly<Record<string, string>> = {
  'REAL ALLOC': 'MEMORY_ALLOCATION_ALLOCATE',
  'REAL FREE': 'MEMORY_ALLOCATION_FREE',
  'VIRTUAL ALLOC': 'MEMORY_ALLOCATION_VMEM_ALLOCATE',
  'VIRTUAL FREE': 'MEMORY_ALLOCATION_VMEM_FREE',
  'SCRATCH ALLOC': 'SCRATCH_MEMORY_ALLOC',
  'SCRATCH FREE': 'SCRATCH_MEMORY_FREE',
  'SCRATCH RECLAIM': 'SCRATCH_MEMORY_ASYNC_RECLAIM',
};

/** The values of a row. The first are those of `COMMON`, and the last is its stack, if the process has any. */
type Values = readonly unknown[];

/** The records of one process. Where a column may not be NULL, 0 stands for unknown. */
export class RocpdRecords {
  constructor(
    private readonly tables: Tables,
    private readonly pid: unknown,
    private readonly builder: ProcessBuilder,
    private readonly agentOf: (id: unknown) => number,
    private readonly kernels: Code['kernels'],
    private readonly reading: Reading,
    private readonly stacks?: StoredStacks,
  ) {}

  readAll(): void {
    this.readCalls();
    this.readDispatches();
    this.readCopies();
    this.readMemory();
  }

  private readCalls(): void {
    const { tables, builder, pid } = this;
    const { operations } = builder;
    const columns = [
      ...COMMON,
      'r.event_id',
      'e.parent_stack_id',
      'e.category_id',
      'r.name_id',
      "nullif(e.extdata, '{}')",
    ];
    const argumentRows = new ArgumentRows(tables, this.namesWithArguments());
    try {
      tables.scan(this.withStack(columns), CALLS, { pid }, (...row) => {
        const [, , start, end, event, ancestor, category, nameId, extdata] = row;
        const kind = tables.string(category);
        const name = tables.string(nameId);
        if (!operations.knows(kind, 'calls'))
          return void this.reading.note(`the ${kind} records are passed over: they are no part of a trace.`);
        const named = isFramework({ domain: kind as Domain }) ? argumentRows.of(event) : undefined;
        const id = named
          ? operations.of(frameworkOperation(kind, named.length))
          : operations.ofCall(kind, name || kind, start === end);
        const type = builder.typeOf(id);
        const { batch } = type.rows;
        batch.ancestor[batch.length] = numberIn(ancestor);
        if (type.hasMessage)
          batch.name[batch.length] = builder.names.intern(textIn(objectIn(extdata)?.message ?? name));
        const hasParameters = type.operation.parameters.length > 0;
        this.add(
          type,
          row,
          Number.NaN,
          type.readArguments?.(named ?? (hasParameters ? argumentRows.of(event) : NO_ARGUMENTS)),
        );
      });
    } finally {
      argumentRows.close();
    }
  }

  /** The functions whose arguments are needed, or undefined for all. */
  private namesWithArguments(): string[] | undefined {
    const { builder } = this;
    // Operators and frames have countless names, and are nothing without their arguments.
    const kinds = this.tables.all("SELECT 1 FROM {string} WHERE string IN ('OPERATOR', 'PYTHON_FRAME')");
    if (kinds.length > 0 || !this.reading.needs.argumentsOf) return undefined;
    return builder.operations.list.filter((it) => builder.readsArguments(it)).map(({ name }) => name);
  }

  private readDispatches(): void {
    const { builder, tables } = this;
    const own = `agent_id kernel_id dispatch_id queue_id stream_id region_name_id private_segment_size group_segment_size
      workgroup_size_x workgroup_size_y workgroup_size_z grid_size_x grid_size_y grid_size_z graph_exec_id graph_node_id`;
    this.scanWork('kernel_dispatch', 'e.correlation_id', own, (...values) => {
      const [
        ,
        ,
        ,
        ,
        external,
        agent,
        kernelId,
        id,
        queue,
        stream,
        range,
        privateBytes,
        groupBytes,
        workgroupX,
        workgroupY,
        workgroupZ,
        gridX,
        gridY,
        gridZ,
        graph,
        node,
      ] = values;
      const type = builder.typeOf(builder.operations.idOf('KERNEL_DISPATCH', 'KERNEL_DISPATCH_COMPLETE'));
      const { batch } = type.rows;
      const row = batch.length;
      const kernel = numberIn(kernelId);
      const symbol = this.kernels.get(kernel)?.symbol;
      const rangeName = tables.string(range);
      if (symbol) batch.name[row] = builder.names.intern(symbol);
      batch.agent[row] = this.agentOf(agent);
      batch.kernel[row] = kernel;
      batch.id[row] = numberIn(id);
      batch.queue[row] = numberIn(queue);
      batch.range[row] = rangeName ? numberIn(external) : 0;
      batch.rangeName[row] = builder.names.intern(rangeName);
      batch.privateBytes[row] = numberIn(privateBytes);
      batch.groupBytes[row] = numberIn(groupBytes);
      batch.workgroupX[row] = numberIn(workgroupX);
      batch.workgroupY[row] = numberIn(workgroupY);
      batch.workgroupZ[row] = numberIn(workgroupZ);
      batch.gridX[row] = numberIn(gridX);
      batch.gridY[row] = numberIn(gridY);
      batch.gridZ[row] = numberIn(gridZ);
      batch.graph[row] = numberIn(graph);
      batch.node[row] = numberIn(node);
      this.add(type, values, numberIn(stream));
    });
  }

  private readCopies(): void {
    const { builder, tables } = this;
    const own =
      'src_agent_id dst_agent_id src_address dst_address size stream_id graph_exec_id graph_node_id';
    this.scanWork('memory_copy', 'r.name_id', own, (...values) => {
      const [
        ,
        ,
        ,
        ,
        name,
        source,
        destination,
        sourceAddress,
        destinationAddress,
        size,
        stream,
        graph,
        node,
      ] = values;
      const type = builder.typeOf(
        builder.operations.idOf('MEMORY_COPY', tables.string(name) || 'MEMORY_COPY_NONE'),
      );
      const { batch } = type.rows;
      const row = batch.length;
      batch.agent[row] = this.agentOf(destination);
      batch.sourceAgent[row] = this.agentOf(source);
      batch.size[row] = numberIn(size) || Number.NaN;
      batch.sourceAddress[row] = numberIn(sourceAddress);
      batch.destinationAddress[row] = numberIn(destinationAddress);
      batch.graph[row] = numberIn(graph);
      batch.node[row] = numberIn(node);
      this.add(type, values, numberIn(stream));
    });
  }

  private readMemory(): void {
    const { builder } = this;
    const own = 'level type agent_id address size queue_id stream_id extdata';
    this.scanWork('memory_allocate', 'e.parent_stack_id', own, (...values) => {
      const [, , , , ancestor, level, action, agent, address, size, queue, stream, extdata] = values;
      const kind = level === 'SCRATCH' ? 'SCRATCH_MEMORY' : 'MEMORY_ALLOCATION';
      const name = MEMORY_OPERATIONS[`${level} ${action}`] ?? `${kind}_NONE`;
      const type = builder.typeOf(builder.operations.idOf(kind, name));
      const { batch } = type.rows;
      const row = batch.length;
      batch.ancestor[row] = numberIn(ancestor);
      batch.agent[row] = this.agentOf(agent);
      batch.address[row] = numberIn(address);
      batch.size[row] = numberIn(size);
      batch.queue[row] = numberIn(queue);
      batch.flags[row] = numberIn(objectIn(extdata)?.flags);
      this.add(type, values, numberIn(stream));
    });
  }

  /** Visits with `COMMON`, `extra`, and the table's `own` columns, of which those that its release lacks are NULL. */
  private scanWork(table: string, extra: string, own: string, visit: (...values: Values) => void): void {
    const { tables, pid } = this;
    const present = tables.columnsOf(table);
    const absent = (name: string): string =>
      name.startsWith('graph_') && present.has('extdata')
        ? `CASE WHEN r.extdata <> '{}' AND json_valid(r.extdata) THEN r.extdata ->> '${name}' END`
        : 'NULL';
    const columns = own.split(/\s+/).map((name) => (present.has(name) ? `r.${name}` : absent(name)));
    const order = tables.isInOrder(table, 'event_id') ? 'r.rowid' : 'r.event_id';
    const from = `{${table}} r ${WITH_EVENT} WHERE r.pid = @pid`;
    tables.scan(this.withStack([...COMMON, extra, ...columns]), from, { pid }, visit, order);
  }

  private withStack(columns: string[]): string[] {
    return this.stacks ? [...columns, 'e.call_stack'] : columns;
  }

  private add(type: RecordType, row: Values, stream: number, values?: Buffer): void {
    const { builder, stacks } = this;
    const { batch } = type.rows;
    if (stacks) batch.stack[batch.length] = stacks.indexOf(row.at(-1));
    builder.start.set(row[2]);
    builder.end.set(row[3]);
    builder.add(type, this.tables.thread(row[0]), numberIn(row[1]), stream, values);
  }
}

const objectIn: typeof parseOrNothing = (extdata) =>
  extdata === null || extdata === '{}' ? undefined : parseOrNothing(extdata);

/** `rocpd_arg` has no index, so its rows are read beside the calls, in the same order. */
class ArgumentRows {
  private rows?: Iterator<unknown[]>;
  private next?: unknown[];

  /** Only the calls of `functions` have arguments, if that is given. */
  constructor(
    private readonly tables: Tables,
    private readonly functions?: readonly string[],
  ) {}

  of(event: unknown): Printed[] {
    if (!this.rows) {
      this.rows = this.select();
      this.next = this.rows.next().value;
    }
    const printed: Printed[] = [];
    for (; this.next && numberIn(this.next[0]) <= numberIn(event); this.next = this.rows.next().value)
      if (this.next[0] === event) printed.push({ value: this.next[1] });
    return printed;
  }

  close(): void {
    this.rows?.return?.();
  }

  private select(): Iterator<unknown[]> {
    const { tables, functions } = this;
    if (!functions) return tables.values('SELECT event_id, value FROM {arg} ORDER BY event_id, position');
    return tables.values(
      `SELECT event_id, value FROM {arg} WHERE event_id IN (
        SELECT event_id FROM {region} WHERE name_id IN (
          SELECT id FROM {string} WHERE string IN (SELECT value FROM json_each(?))
        )
      ) ORDER BY event_id, position`,
      JSON.stringify(functions),
    );
  }
}
