// The keys of each array of `buffer_records`.
import { memoized } from '../../base/memoized';
import type { Column, Table } from '../../model/batch';
import { DOMAIN_ROWS } from '../../model/domains';
import { type Domain, isFree, type Operation, showsArguments } from '../../model/operation';
import type { Process } from '../../model/trace';
import { agentHandle } from '../rocprofv3/agents';
import type { ExternalIds } from '../rocprofv3/external-ids';
import { kindId } from '../rocprofv3/kinds';
import { ADDRESS, cell, type Part, type RecordLayout, type Spelled, text } from '../rocprofv3/record-printer';
import { CallValues } from './arguments';
import type { CallStacks } from './stacks';
import { escapedNames } from './stream';

type Parts = RecordLayout<Table>;

export const UNKNOWN = 'null';

/** A tag for template literals. It splices nested parts, and drops white space, so that a layout can breathe. */
function parts(texts: TemplateStringsArray, ...inserts: readonly (Part<Table> | Parts)[]): Parts {
  return texts.flatMap((literal, i) => [literal.replace(/\s+/g, ''), inserts[i] ?? []].flat());
}

const known = (value: number): number | string => (Number.isNaN(value) ? UNKNOWN : value);
const handle = (column: Column<Table>): Part<Table> => text([column], agentHandle);

const THREAD = parts`"thread_id": ${cell('thread')}`;
const TIMES = parts`"start_timestamp": ${cell('start')}, "end_timestamp": ${cell('end')}`;
const NESTED_IDS = parts`
  "correlation_id": {"internal": ${cell('correlation')}, "external": 0, "ancestor": ${cell('ancestor')}}`;
const AGENT = parts`"agent_id": {"handle": ${handle('agent')}}`;
const QUEUE = parts`"queue_id": {"handle": ${cell('queue')}}`;
const STREAM = parts`"stream_id": {"handle": ${cell('stream')}}`;
const GRAPH = parts`"graph_exec_id": ${cell('graph')}, "graph_node_id": ${cell('node')}`;

/** The text of a domain's records, each with a comma after it. `renames` is absent without `--kernel-rename`. */
export function layoutOf(
  domain: Domain,
  process: Process,
  renames?: ExternalIds,
  stacks?: CallStacks,
): Parts {
  const { operations } = process;
  const headOf = memoized((id: number) => {
    const { kind, index } = operations[id];
    return `"size":${DOMAIN_ROWS[domain].recordBytes},"kind":${kindId(kind)},"operation":${index}`;
  });
  const stack = stacks
    ? text(['stack'], (index) => (index ? `,"call_stack":${stacks.idOf(index)}` : ''))
    : [];
  return parts`{${text(['operation'], headOf)}, ${keysOf(domain, process, renames)} ${stack}},`;
}

function keysOf(domain: Domain, process: Process, renames?: ExternalIds): Parts {
  const unlessFree = (column: Column<Table>, spell: (value: number) => number | string): Part<Table> =>
    text(['operation', column], (id, value) => (isFree(process.operations[id]) ? 0 : spell(value)));
  switch (domain) {
    case 'KERNEL_DISPATCH':
      return dispatch(renames);
    case 'MEMORY_COPY':
      return parts`
        ${THREAD}, "correlation_id": {"internal": ${cell('correlation')}, "external": 0}, ${TIMES},
        "dst_agent_id": {"handle": ${handle('agent')}}, "src_agent_id": {"handle": ${handle('sourceAgent')}},
        "bytes": ${cell('size')}, ${STREAM}, ${GRAPH}`;
    case 'MEMORY_ALLOCATION':
      return parts`
        ${THREAD}, ${NESTED_IDS}, ${TIMES}, "agent_id": {"handle": ${unlessFree('agent', agentHandle)}},
        "address": "${ADDRESS}", "allocation_size": ${unlessFree('size', known)}, ${STREAM},
        "starting_address": ${cell('address')}`;
    case 'SCRATCH_MEMORY':
      return parts`
        ${AGENT}, ${QUEUE}, ${THREAD}, ${TIMES}, ${NESTED_IDS},
        "flags": ${cell('flags')}, "allocation_size": ${unlessFree('size', known)}`;
    default: {
      const hasArguments = process.operations.some((it) => it.domain === domain && showsArguments(it));
      return parts`
        ${NESTED_IDS}, ${TIMES}, ${THREAD} ${hasArguments ? callValues(process) : []}
        ${domain === 'HIP_API' ? parts`, "stream_id": {"handle": ${streamOfCall(process)}}` : []}`;
    }
  }
}

function dispatch(renames?: ExternalIds): Parts {
  const external = renames
    ? text(['range', 'rangeName'], (range, name) =>
        Number.isNaN(name) ? UNKNOWN : range ? renames.of(name) : 0,
      )
    : '0';
  return parts`
    ${THREAD}, "correlation_id": {"internal": ${cell('correlation')}, "external": ${external}}, ${TIMES},
    "dispatch_info": {
      "size": 72, ${AGENT}, ${QUEUE}, "kernel_id": ${cell('kernel')}, "dispatch_id": ${cell('id')},
      "private_segment_size": ${cell('privateBytes')}, "group_segment_size": ${cell('groupBytes')},
      "workgroup_size": {"x": ${cell('workgroupX')}, "y": ${cell('workgroupY')}, "z": ${cell('workgroupZ')}},
      "grid_size": {"x": ${cell('gridX')}, "y": ${cell('gridY')}, "z": ${cell('gridZ')}}
    },
    ${STREAM}, ${GRAPH}`;
}

/** `args` and `retval`, for the functions that show them. */
function callValues(process: Process): Spelled<'calls'> {
  const texts = escapedNames(process);
  const valuesOf = memoized((id: number) => {
    const operation = process.operations[id];
    return showsArguments(operation) ? new CallValues(operation, texts) : null;
  });
  return {
    columns: ['operation', 'result', 'argumentsSize'],
    write: (out, batch, row, source) => valuesOf(batch.operation[row])?.write(out, batch, row, source),
  };
}

/** Some functions name a stream without putting anything on it. */
const onlyNamesStream = ({ name }: Operation): boolean => /^(__hip|hipStream(Create|Destroy))/.test(name);

function streamOfCall({ operations }: Process): Spelled<'calls'> {
  const isOffStream = memoized((id: number) => onlyNamesStream(operations[id]));
  return {
    columns: ['operation', 'stream'],
    write(out, { operation, stream }, row) {
      const handle = isOffStream(operation[row]) ? 0 : stream[row];
      if (Number.isNaN(handle)) out.text(UNKNOWN);
      else out.integer(handle);
    },
  };
}
