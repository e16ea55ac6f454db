import { UserError } from '../../base/errors';
import type { Agent } from '../../model/agent';
import type { Table } from '../../model/batch';
import type { Kernel } from '../../model/code';
import { isEvent, isFree } from '../../model/operation';
import type { Identity, Process } from '../../model/trace';
import type { Cells } from '../../store/table-spool';
import { ProcessBuilder, type Reading } from '../reading/builder';
import { hasMessage } from '../rocprofv3/external-ids';
import { byId, readKernel } from '../rocprofv3/read-objects';
import { EVENT_COLUMNS } from './events';
import type { CsvAgents } from './read-agents';
import type { CsvRow } from './table';

/** The rows of one process, in the layouts of ROCm 6 and 7. */
export class CsvProcess {
  readonly builder: ProcessBuilder;
  private readonly kernels = new Map<number, Kernel>();

  constructor(
    private readonly pid: number,
    private readonly agents: CsvAgents,
    private readonly reading: Reading,
  ) {
    this.builder = new ProcessBuilder(reading);
  }

  add(row: CsvRow): void {
    const { sort } = row.header;
    if (sort === 'calls') this.addCall(row);
    else if (sort === 'dispatches') this.addDispatch(row);
    else if (sort === 'copies') this.addCopy(row);
    else this.addMemory(row);
  }

  finish(identity: Partial<Identity>): Process {
    const pid = this.pid || identity.pid || 0;
    return this.builder.finish({
      ...identity,
      pid,
      agents: this.agents.list,
      kernels: byId([...this.kernels]),
    });
  }

  private addCall(row: CsvRow): void {
    const { builder } = this;
    const kind = this.kindIn(row, 'Domain', 'calls');
    if (!kind) return;
    const name = row.text('Function');
    const id = builder.operations.ofCall(
      kind,
      name,
      row.word('Start_Timestamp') === row.word('End_Timestamp'),
    );
    const operation = builder.operations.list[id];
    const printed = (isEvent(operation) ? (EVENT_COLUMNS[operation.domain] ?? []) : []).map((column) => ({
      value: column === 'Agent_Id' ? `${this.agents.indexOf(row.word(column))}` : row.text(column),
    }));
    const cells = { name: hasMessage(operation) ? builder.names.intern(name) : undefined };
    this.put(id, row, cells, builder.argumentsOf(id)(printed));
  }

  private addDispatch(row: CsvRow): void {
    const { names, operations } = this.builder;
    if (row.has('Kind') && !this.kindIn(row, 'Kind', 'dispatches')) return;
    row.require('Kernel_Name');
    const name = names.intern(row.text('Kernel_Name'));
    const kernel = row.number('Kernel_Id');
    const groupBytes = row.number('Group_Segment_Size');
    if (!this.kernels.has(kernel)) {
      this.kernels.set(kernel, {
        ...readKernel({ kernel_name: names.at(name) }),
        groupBytes: row.has('LDS_Block_Size') ? row.number('LDS_Block_Size') : groupBytes,
        vgprs: row.number('VGPR_Count'),
        accumVgprs: row.number('Accum_VGPR_Count'),
        sgprs: row.number('SGPR_Count'),
      });
    }
    this.put(operations.idOf('KERNEL_DISPATCH', 'KERNEL_DISPATCH_COMPLETE'), row, {
      name,
      kernel,
      groupBytes,
      agent: this.agents.indexOf(row.word('Agent_Id'), 'GPU'),
      id: row.number('Dispatch_Id'),
      privateBytes: row.number(row.has('Scratch_Size') ? 'Scratch_Size' : 'Private_Segment_Size'),
      workgroupX: row.number('Workgroup_Size_X'),
      workgroupY: row.number('Workgroup_Size_Y'),
      workgroupZ: row.number('Workgroup_Size_Z'),
      gridX: row.number('Grid_Size_X'),
      gridY: row.number('Grid_Size_Y'),
      gridZ: row.number('Grid_Size_Z'),
    });
  }

  private addCopy(row: CsvRow): void {
    row.require('Direction');
    const direction = row
      .word('Direction')
      .toUpperCase()
      .replace(/^MEMORY_COPY_/, '');
    const [from, to] = direction
      .split('_TO_')
      .map((side): Agent['type'] => (side === 'DEVICE' ? 'GPU' : 'CPU'));
    this.put(this.builder.operations.idOf('MEMORY_COPY', `MEMORY_COPY_${direction}`), row, {
      sourceAgent: this.agents.indexOf(row.word('Source_Agent_Id'), from),
      agent: this.agents.indexOf(row.word('Destination_Agent_Id'), to),
    });
  }

  private addMemory(row: CsvRow): void {
    const { operations } = this.builder;
    const kind = this.kindIn(row, 'Kind', 'memory');
    if (!kind) return;
    const id = operations.idOf(kind, row.word('Operation').toUpperCase());
    const isScratch = kind === 'SCRATCH_MEMORY';
    if (!isScratch) row.require('Address', 'Starting_Address');
    if (!isScratch) row.require('Allocation_Size');
    // ROCm 6 gives a free the agent 0.
    const label = isFree(operations.list[id]) && !isScratch ? '' : row.word('Agent_Id');
    this.put(id, row, {
      agent: this.agents.indexOf(label, isScratch ? 'GPU' : undefined),
      size: row.number('Allocation_Size'),
      address: row.number(row.has('Address') ? 'Address' : 'Starting_Address'),
      flags: row.number('Alloc_Flags'),
    });
  }

  /** Undefined for a kind that is no part of a trace. */
  private kindIn(row: CsvRow, column: string, table: Table): string | undefined {
    const kind = row.word(column).toUpperCase();
    if (this.builder.operations.knows(kind, table)) return kind;
    if (!/^[A-Z\d]+(_[A-Z\d]+)+$/.test(kind))
      throw new UserError(
        `${column} '${kind.slice(0, 40)}' is not a kind of record. Use the file as it was written.`,
      );
    this.reading.note(`the ${kind} records are passed over: they are no part of a trace.`);
    return undefined;
  }

  private put(operation: number, row: CsvRow, cells: Cells<Table>, values?: Buffer): void {
    cells.thread = row.number('Thread_Id');
    cells.correlation = row.number('Correlation_Id');
    cells.stream = row.number('Stream_Id');
    cells.queue = row.number('Queue_Id');
    this.builder.add(
      operation,
      row.timestamp('Start_Timestamp'),
      row.timestamp('End_Timestamp'),
      cells,
      values,
    );
  }
}
