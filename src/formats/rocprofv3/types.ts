import { readRows } from '../../model/catalog/tsv';

/** A C type as C++ names it, with every typedef resolved: `m` and `unsigned long` for `size_t`. */
export interface CppType {
  readonly mangled: string;
  readonly demangled: string;
}

let types: Map<string, CppType> | undefined;

/** For a type of the API tables. One that `types.tsv` lacks keeps its C spelling. */
export function cppType(name: string): CppType {
  types ??= new Map(
    readRows('types.tsv').map(([type, mangled, demangled]) => [type, { mangled, demangled }]),
  );
  // rocprofv3 keeps a `dim3` that is passed by value in a struct of its own.
  if (name === 'dim3') return { mangled: '18rocprofiler_dim3_t', demangled: 'rocprofiler_dim3_t' };
  return types.get(name) ?? { mangled: name, demangled: name };
}

export function isVoidPointer(name: string): boolean {
  return /^PK?v$/.test(cppType(name).mangled);
}
