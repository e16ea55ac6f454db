import { DOMAIN_ROWS, type Domain, TABLE_OF_DOMAIN } from './domains';

export { DOMAINS, type Domain, TABLE_OF_DOMAIN } from './domains';

/** How a value is stored. `text` is a C string: its address, and a copy of what it held. */
export type ValueKind = 'void' | 'pointer' | 'text' | 'signed' | 'unsigned' | 'float' | 'enum' | 'struct';

export interface ValueType {
  /** The C type, as the library's header spells it. */
  readonly name: string;
  readonly kind: ValueKind;
  readonly bytes: number;
}

export interface Parameter {
  readonly name: string;
  readonly type: ValueType;
  /** Set where the function writes a scalar through this pointer, as `hipMalloc` does its address. */
  readonly output?: ValueType;
}

/** The most operations that a trace may have, since a record has 12 bits for its own. */
export const MAX_OPERATIONS = 4096;

/** A traced function, or a sort of marker or of GPU work. */
export interface Operation {
  readonly name: string;
  readonly domain: Domain;
  /** rocprofv3's name for the function's table: the `Domain` column of its CSV files. */
  readonly kind: string;
  /** The position in that table: rocprofv3's `operation` number. */
  readonly index: number;
  readonly returns: ValueType;
  readonly parameters: readonly Parameter[];
}

/** An event is kept as a call of no length and no correlation id, whose arguments say what happened. */
export function isEvent({ domain }: Operation): boolean {
  return domain === 'RUNTIME_INITIALIZATION' || domain === 'CODE_OBJECT';
}

/** Whether a record of the `memory` table gives memory back. */
export function isFree({ domain, name }: Operation): boolean {
  return TABLE_OF_DOMAIN[domain] === 'memory' && /_(FREE|RECLAIM)$/.test(name);
}

/** Whether it is a range, pushed or started. A range is named by its message. */
export function isRange({ name }: Operation): boolean {
  return name === 'roctxThreadRangeA' || name === 'roctxProcessRangeA';
}

/** Whether it is a kernel or a copy. */
export function isGpuWork({ domain }: Operation): boolean {
  return domain === 'KERNEL_DISPATCH' || domain === 'MEMORY_COPY';
}

/** Whether it is HIP, or CUDA, whose calls play the same roles. */
export function isRuntime(domain: Domain): boolean {
  return domain === 'HIP_API' || domain === 'CUDA_API';
}

/** Whether it is an operator or a Python frame. Such a record is named by its first argument. */
export function isFramework({ domain }: Pick<Operation, 'domain'>): boolean {
  return domain === 'OPERATOR' || domain === 'PYTHON_FRAME';
}

/** Whether it is a function of a GPU library: no marker, event or OpenMP construct. */
export function isApiCall({ domain }: Pick<Operation, 'domain'>): boolean {
  return domain.endsWith('_API') && domain !== 'MARKER_API';
}

/** Whether JSON and rocpd hold this operation's arguments. Of the markers, the naming calls have some. */
export function showsArguments({ domain, kind }: Operation): boolean {
  return DOMAIN_ROWS[domain].hasArguments ?? kind === 'MARKER_NAME_API';
}
