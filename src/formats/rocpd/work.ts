// The GPU's records. Where a column may not be NULL, an unknown number is 0.

import { memoized } from '../../base/memoized';
import { isFree, type Operation } from '../../model/operation';
import { ExternalIds } from '../rocprofv3/external-ids';
import { type ProcessTables, timeSql } from './events';
import type { Template } from './inserter';

const bound = (...columns: string[]): Template => Object.fromEntries(columns.map((column) => [column, '?']));

/** Schema 3.0.0 has no columns for graphs, so `extdata` holds them under the names of later ones. */
const GRAPH: Template = {
  extdata: `ifnull('{"graph_exec_id":' || CAST(? AS INTEGER) || ',"graph_node_id":' || CAST(? AS INTEGER) || '}', '{}')`,
};

/** The columns that every table of work has. */
function common({ owner, process }: ProcessTables): Template {
  return {
    ...owner,
    tid: '?',
    start: timeSql(process),
    end: timeSql(process),
    ...bound('stream_id', 'event_id'),
  };
}

export function writeDispatches(tables: ProcessTables, rename: boolean): void {
  const { database, process, references, events } = tables;
  const externalIds = rename ? new ExternalIds(process) : undefined;
  const rows = database.inserter('kernel_dispatch', {
    id: '?',
    ...common(tables),
    ...bound('dispatch_id', 'agent_id', 'kernel_id', 'queue_id', 'region_name_id'),
    ...bound('private_segment_size', 'group_segment_size'),
    ...bound(
      'workgroup_size_x',
      'workgroup_size_y',
      'workgroup_size_z',
      'grid_size_x',
      'grid_size_y',
      'grid_size_z',
    ),
    ...GRAPH,
  });
  const { values } = rows;
  const noName = references.string('');
  for (const batch of process.read('dispatches')) {
    const { length, id, start, end, operation, thread, correlation, stream, agent, kernel, queue } = batch;
    const { range, rangeName, privateBytes, groupBytes, stack } = batch;
    const shape = [
      batch.workgroupX,
      batch.workgroupY,
      batch.workgroupZ,
      batch.gridX,
      batch.gridY,
      batch.gridZ,
    ];
    for (let row = 0; row < length; row++) {
      const external = range[row] ? externalIds?.of(rangeName[row]) : undefined;
      let at = rows.reserve();
      values[at++] = id[row];
      values[at++] = references.thread(thread[row]);
      values[at++] = start[row];
      values[at++] = end[row];
      values[at++] = references.stream(stream[row]);
      values[at++] = events.add(operation[row] | 0, correlation[row], correlation[row], stack[row], external);
      values[at++] = id[row] || 0;
      values[at++] = references.requiredAgent(agent[row]);
      values[at++] = references.kernel(kernel[row]);
      values[at++] = references.queue(queue[row]);
      values[at++] = external === undefined ? noName : references.string(process.names.at(rangeName[row]));
      values[at++] = privateBytes[row];
      values[at++] = groupBytes[row];
      for (let i = 0; i < shape.length; i++) values[at++] = shape[i][row] || 0;
      values[at++] = batch.graph[row] || Number.NaN;
      values[at] = batch.node[row];
    }
  }
}

export function writeCopies(tables: ProcessTables): void {
  const { database, process, references, events } = tables;
  const rows = database.inserter('memory_copy', {
    ...common(tables),
    ...bound('name_id', 'dst_agent_id', 'dst_address', 'src_agent_id', 'src_address', 'size'),
    ...GRAPH,
  });
  const { values } = rows;
  for (const batch of process.read('copies')) {
    for (let row = 0; row < batch.length; row++) {
      const operation = batch.operation[row];
      let at = rows.reserve();
      values[at++] = references.thread(batch.thread[row]);
      values[at++] = batch.start[row];
      values[at++] = batch.end[row];
      values[at++] = references.stream(batch.stream[row]);
      values[at++] = events.add(operation, batch.correlation[row], batch.correlation[row], batch.stack[row]);
      values[at++] = references.string(process.operations[operation].name);
      values[at++] = references.agent(batch.agent[row]);
      values[at++] = batch.destinationAddress[row];
      values[at++] = references.agent(batch.sourceAgent[row]);
      values[at++] = batch.sourceAddress[row];
      values[at++] = batch.size[row] || 0;
      values[at++] = batch.graph[row] || Number.NaN;
      values[at] = batch.node[row];
    }
  }
}

export function writeMemory(tables: ProcessTables): void {
  const { database, process, references, events } = tables;
  const rows = database.inserter('memory_allocate', {
    ...common(tables),
    ...bound('type', 'level', 'agent_id', 'address', 'size', 'queue_id', 'extdata'),
  });
  const { values } = rows;
  const sortOf = memoized((operation: number) => memorySort(process.operations[operation]));
  for (const batch of process.read('memory')) {
    for (let row = 0; row < batch.length; row++) {
      const { type, level } = sortOf(batch.operation[row]);
      const [takes, isScratch, flags] = [type === 'ALLOC', level === 'SCRATCH', batch.flags[row]];
      let at = rows.reserve();
      values[at++] = references.thread(batch.thread[row]);
      values[at++] = batch.start[row];
      values[at++] = batch.end[row];
      values[at++] = references.stream(batch.stream[row]);
      values[at++] = events.add(
        batch.operation[row],
        batch.correlation[row],
        batch.ancestor[row],
        batch.stack[row],
      );
      values[at++] = type;
      values[at++] = level;
      values[at++] = takes || isScratch ? references.agent(batch.agent[row]) : Number.NaN;
      values[at++] = batch.address[row] || 0;
      values[at++] = (takes && batch.size[row]) || 0;
      values[at++] = references.queue(batch.queue[row]);
      values[at] = isScratch && !Number.isNaN(flags) ? `{"flags":"${flags}"}` : '{}';
    }
  }
}

function memorySort(operation: Operation): { readonly type: string; readonly level: string } {
  const { domain, name } = operation;
  return {
    type: name.endsWith('_RECLAIM') ? 'RECLAIM' : isFree(operation) ? 'FREE' : 'ALLOC',
    level: domain === 'SCRATCH_MEMORY' ? 'SCRATCH' : name.includes('_VMEM_') ? 'VIRTUAL' : 'REAL',
  };
}
