// A slice's categories and debug annotations, under rocprofv3's names.
import { memoized } from '../../base/memoized';
import { DOMAINS, type Domain, TRACED_DOMAINS } from '../../model/domains';
import { MPI_VALUES } from '../../model/mpi-values';
import { eventFields, vocabulary } from './messages';
import { putVarint, type Readings } from './wire';

/** Interned ids: each name's position, from 1. */
function numbered<const Name extends string>(names: readonly Name[]): Readonly<Record<Name, number>> {
  return Object.fromEntries(names.map((name, index) => [name, index + 1])) as Record<Name, number>;
}

const TRACED_CATEGORIES = [...TRACED_DOMAINS.map(categoryName), 'unfinished'] as const;

export const Category = numbered([
  ...TRACED_CATEGORIES,
  ...DOMAINS.slice(TRACED_DOMAINS.length).map(categoryName),
]);

export function categoryName(domain: Domain): Lowercase<Domain> {
  return domain.toLowerCase() as Lowercase<Domain>;
}

const TRACED_KEYS = [
  ...(['begin_ns', 'end_ns', 'delta_ns', 'tid', 'kind', 'corr_id'] as const),
  ...(['operation', 'ancestor_id', 'stream_ID', 'src_agent', 'dst_agent', 'copy_bytes'] as const),
  ...(['agent', 'agent_type', 'queue', 'kernel_id', 'Scratch_Size', 'LDS_Block_Size'] as const),
  ...(['VGPR_Count', 'Accum_VGPR_Count', 'SGPR_Count', 'workgroup_size', 'grid_size'] as const),
  ...(['allocation_size', 'starting_address'] as const),
  ...(['library', 'version', 'instance', 'code_object_id', 'uri', 'load_base', 'load_size'] as const),
  // AMD's TraceLens takes each slice with an `agent` for a kernel, so all others have this key.
  ...(['agent_id'] as const),
];

/** The parameters of operators and collectives, but for the name that their slices have. */
export const OPERATOR_KEYS = [
  'input_shapes',
  'input_types',
  'collective',
  'bytes',
  'group',
  'group_size',
  'group_ranks',
] as const;

export const Key = numbered([...new Set([...TRACED_KEYS, ...OPERATOR_KEYS, ...MPI_VALUES])]);

/** It is interned with the first stack of a track. */
export const STACK_KEY = [Object.keys(Key).length + 1, 'call_stack'] as const;

/** The interned names of a process's tracks. Those of MPI's and of other tools' records come only with such records. */
export const vocabularyOf = memoized(
  (needsAll: boolean): Uint8Array =>
    needsAll ? vocabulary(Category, Key) : vocabulary(numbered(TRACED_CATEGORIES), numbered(TRACED_KEYS)),
);

/** `debug_annotations`, room for its length, `name_iid`; then, after the key, `uint_value`. */
const OPENING = 0x22 | (0x08 << 16);
const UINT_VALUE = 0x18;
/** The tag of `string_value_iid`. */
const TEXT_ID = 0x0188;

/** Leaves out a value that is unknown, or too large to be exact. */
export function putAnnotation(view: DataView, at: number, key: number, value: number): number {
  if (!(value >= 0 && value <= Number.MAX_SAFE_INTEGER)) return at;
  return frame(view, at, key, putVarint(view, at + 5, value));
}

/** Annotations whose values are columns. One small loop compiles sooner than a call for each, and boxes no number. */
export class ColumnAnnotations {
  private readonly keys: Int32Array;
  private readonly columns: Float64Array[];

  constructor(columns: Partial<Record<keyof typeof Key, Float64Array>>) {
    this.keys = Int32Array.from(Object.keys(columns), (name) => Key[name as keyof typeof Key]);
    this.columns = Object.values(columns);
  }

  put(view: DataView, from: number, row: number): number {
    const { keys, columns } = this;
    let at = from;
    for (let index = 0; index < keys.length; index++)
      at = putAnnotation(view, at, keys[index], columns[index][row]);
    return at;
  }
}

export function putTime(view: DataView, at: number, key: number, clock: Readings, time: number): number {
  return frame(view, at, key, clock.put(view, at + 5, time));
}

/** `stack` must be interned on the track. */
export function putStack(view: DataView, at: number, stack: number): number {
  const end = frame(view, at, STACK_KEY[0], putVarint(view, at + 6, stack));
  view.setUint16(at + 4, TEXT_ID, true);
  return end;
}

function frame(view: DataView, at: number, key: number, end: number): number {
  view.setInt32(at, OPENING | ((end - at - 2) << 8) | (key << 24), true);
  view.setUint8(at + 4, UINT_VALUE);
  return end;
}

type Values = Partial<Record<keyof typeof Key, string | number>>;

/** For annotations that many slices share. Unknown ones are left out. */
export function encodeAnnotations(values: Values, category?: keyof typeof Category): Uint8Array {
  const known = Object.entries(values).filter(([, value]) => value !== undefined && !Number.isNaN(value));
  return eventFields(
    category && Category[category],
    known.map(([name, value]) => [Key[name as keyof Values], value]),
  );
}
