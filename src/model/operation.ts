/** The groups that get a file and a statistics table each, in rocprofv3's order. */
export const DOMAINS = ['HIP_API', 'MARKER_API'] as const;
export type Domain = (typeof DOMAINS)[number];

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

/** A traced function, or a sort of marker. */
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
