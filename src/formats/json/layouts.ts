// The keys of each array of `buffer_records`, after `size`, `kind` and `operation`.
import type { Column, Table } from '../../model/batch';
import { DOMAIN_ROWS } from '../../model/domains';
import { type Domain, isFree, type Operation, showsArguments } from '../../model/operation';
import { kindId } from '../rocprofv3/kinds';
import { As, type Hole, type Parts, parts } from './template';

type AnyParts = Parts<Table>;

const hole =
  (as: As) =>
  (column: Column<Table>): Hole<Table> => ({ column, as });
const [cell, time, handle, address] = [As.Integer, As.Time, As.Handle, As.Address].map(hole);

const THREAD = parts`"thread_id": ${cell('thread')}`;
const TIMES = parts`"start_timestamp": ${time('start')}, "end_timestamp": ${time('end')}`;
const NESTED_IDS = parts`
  "correlation_id": {"internal": ${cell('correlation')}, "external": 0, "ancestor": ${cell('ancestor')}}`;
const AGENT = parts`"agent_id": {"handle": ${handle('agent')}}`;
const QUEUE = parts`"queue_id": {"handle": ${cell('queue')}}`;
const STREAM = parts`"stream_id": {"handle": ${cell('stream')}}`;
const GRAPH = parts`"graph_exec_id": ${cell('graph')}, "graph_node_id": ${cell('node')}`;
const CALL = parts`${NESTED_IDS}, ${TIMES}, ${THREAD}`;

/** The layout of a call that has `args` stops before them. This is what follows its `retval`. */
export function afterArguments({ name, domain }: Operation): AnyParts {
  if (domain !== 'HIP_API') return parts`}`;
  // These name a stream without putting anything on it.
  return /^(__hip|hipStream(Create|Destroy))/.test(name)
    ? parts`, "stream_id": {"handle": 0}}`
    : parts`, ${STREAM}}`;
}

/** `externalIds` is by name, and absent without `--kernel-rename`. */
function dispatch(externalIds?: Float64Array): AnyParts {
  const external = externalIds ? { column: 'rangeName' as const, as: As.Rename, values: externalIds } : 0;
  return parts`
    ${THREAD}, "correlation_id": {"internal": ${cell('correlation')}, "external": ${external}}, ${TIMES},
    "dispatch_info": {
      "size": 72, ${AGENT}, ${QUEUE}, "kernel_id": ${cell('kernel')}, "dispatch_id": ${cell('id')},
      "private_segment_size": ${cell('privateBytes')}, "group_segment_size": ${cell('groupBytes')},
      "workgroup_size": {"x": ${cell('workgroupX')}, "y": ${cell('workgroupY')}, "z": ${cell('workgroupZ')}},
      "grid_size": {"x": ${cell('gridX')}, "y": ${cell('gridY')}, "z": ${cell('gridZ')}}
    },
    ${STREAM}, ${GRAPH}}`;
}

const COPY = parts`
  ${THREAD}, "correlation_id": {"internal": ${cell('correlation')}, "external": 0}, ${TIMES},
  "dst_agent_id": {"handle": ${handle('agent')}}, "src_agent_id": {"handle": ${handle('sourceAgent')}},
  "bytes": ${cell('size')}, ${STREAM}, ${GRAPH}}`;

function allocation(free: boolean): AnyParts {
  return parts`
    ${THREAD}, ${NESTED_IDS}, ${TIMES}, "agent_id": {"handle": ${free ? 0 : handle('agent')}},
    "address": "${address('address')}", "allocation_size": ${free ? 0 : cell('size')}, ${STREAM},
    "starting_address": ${cell('address')}}`;
}

function scratch(free: boolean): AnyParts {
  return parts`
    ${AGENT}, ${QUEUE}, ${THREAD}, ${TIMES}, ${NESTED_IDS},
    "flags": ${cell('flags')}, "allocation_size": ${free ? 0 : cell('size')}}`;
}

/** The text of an operation's records. */
export function layoutOf(operation: Operation, externalIds?: Float64Array): AnyParts {
  const { domain, kind, index } = operation;
  const work: Partial<Record<Domain, AnyParts>> = {
    KERNEL_DISPATCH: dispatch(externalIds),
    MEMORY_COPY: COPY,
    MEMORY_ALLOCATION: allocation(isFree(operation)),
    SCRATCH_MEMORY: scratch(isFree(operation)),
  };
  const keys = work[domain] ?? (showsArguments(operation) ? parts`${CALL},` : parts`${CALL}}`);
  return parts`{"size": ${DOMAIN_ROWS[domain].recordBytes}, "kind": ${kindId(kind)}, "operation": ${index}, ${keys}`;
}
