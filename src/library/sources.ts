// What the tracer must record for each kind of event. Most kinds are a table under schemas/api; some are
// derived from the records of another.
import { type ApiFunction, catalog } from '../model/catalog/catalog';
import { meaningOf } from '../model/catalog/hip-roles';
import { type Operation, TABLE_OF_DOMAIN } from '../model/operation';
import type { Selection } from '../record/modes';

/** The names of the operations that are wanted, by the name of their kind. */
export type Wanted = ReadonlyMap<string, ReadonlySet<string>>;

/** For each operation of MARKER_CORE_RANGE_API, those of MARKER_CORE_API that begin and end it. */
export const MARKER_CALLS: Readonly<Record<string, { begin: string; end?: string } | undefined>> = {
  roctxMarkA: { begin: 'roctxMarkA' },
  roctxThreadRangeA: { begin: 'roctxRangePushA', end: 'roctxRangePop' },
  roctxProcessRangeA: { begin: 'roctxRangeStartA', end: 'roctxRangeStop' },
  roctxGetThreadId: { begin: 'roctxGetThreadId' },
};

/** rocprofv3's files have `X_EXT` for the calls of `X` with their arguments. */
export function callbackKind({ kind }: Operation): string {
  return kind.replace(/_API_EXT$/, '_API');
}

/** Whether a call works on a stream that exists before and after it. */
export function usesStream(member: ApiFunction): boolean {
  const meaning = meaningOf(member);
  return meaning !== undefined && meaning.streamParameter >= 0 && meaning.role !== 'DestroysStream';
}

export function selectionFor(wanted: Wanted): Selection {
  const live = new Set(catalog().filter((member) => isNeeded(member, wanted)));
  const tables = new Set([...live].map(({ table }) => table));
  // A runtime is only seen to start if it is hooked.
  const hooked = wanted.has('RUNTIME_INITIALIZATION')
    ? catalog().filter(
        ({ domain }) => TABLE_OF_DOMAIN[domain] === 'calls' && !/^(OMPT|MPI_API)$/.test(domain),
      )
    : [];
  for (const { table } of hooked) tables.add(table);
  if (wanted.has('OMPT')) tables.add('ompt');
  return { tables, live, keepArguments: true, followStreams: true, followRanges: false };
}

function isNeeded(member: ApiFunction, wanted: Wanted): boolean {
  const wants = (kind: string, name = ''): boolean => wanted.get(kind)?.has(name) ?? false;
  const kind = callbackKind(member);
  if (kind === 'KERNEL_DISPATCH' && wanted.has('CODE_OBJECT')) return true;
  // The tracer takes each sort of GPU work as a whole.
  if (TABLE_OF_DOMAIN[member.domain] !== 'calls') return wanted.has(kind);
  if (wants(kind, member.name)) return true;
  const calls = MARKER_CALLS[member.name];
  if (calls) return wants('MARKER_CORE_API', calls.begin) || wants('MARKER_CORE_API', calls.end);
  if (!wanted.has('HIP_STREAM')) return false;
  return member.name === 'hipStreamDestroy' || (wants('HIP_STREAM', 'HIP_STREAM_SET') && usesStream(member));
}
