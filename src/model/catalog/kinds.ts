import { readRows } from './tsv';

/** A kind of record, with rocprofiler-sdk's numbers for it. */
interface KindRow {
  readonly kind: string;
  /** Its number in files. */
  readonly buffer: number;
  /** Its number in callbacks, if it has any. */
  readonly callback?: number;
  /** Those that no API table has. */
  readonly operations: readonly string[];
}

function readKinds(): KindRow[] {
  const rows: KindRow[] = readRows('kinds.tsv').map(([kind, buffer, callback, operations]) => ({
    kind,
    buffer: Number(buffer),
    callback: callback ? Number(callback) : undefined,
    operations: operations ? operations.split('|') : [],
  }));
  const next = (numbering: 'buffer' | 'callback'): number =>
    Math.max(...rows.map((row) => row[numbering] ?? 0)) + 1;
  for (const [, , kind] of readRows('tables.tsv'))
    if (!rows.some((row) => row.kind === kind))
      rows.push({ kind, buffer: next('buffer'), callback: next('callback'), operations: [] });
  return rows;
}

let loaded: readonly KindRow[] | undefined;

/** Those of kinds.tsv, and then each further kind of tables.tsv, which takes the next free numbers. */
export function kindRows(): readonly KindRow[] {
  loaded ??= readKinds();
  return loaded;
}
