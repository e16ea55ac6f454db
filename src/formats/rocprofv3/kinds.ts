import { catalog } from '../../model/catalog/catalog';
import { readRows } from '../../model/catalog/tsv';
import type { Operation } from '../../model/operation';
import type { Process } from '../../model/trace';

/** An entry of rocprofv3's name tables. A record's name is `kinds[kind].operations[operation]`. */
export type Kind = { readonly kind: string; readonly operations: readonly string[] };

const ROWS = readRows('kinds.tsv').map(([kind, buffer, callback, operations]) => ({
  kind,
  buffer,
  callback,
  operations: operations ? operations.split('|') : [],
}));

/** The number of a buffer kind, such as an `Operation.kind`. */
export function kindId(kind: string): number {
  const id = ROWS.find((row) => row.kind === kind)?.buffer;
  if (!id) throw new Error(`rocprofv3 has no kind of record named ${kind}`);
  return Number(id);
}

/** rocprofv3 has no records of this kind, so it is the last, and listed only where there are some. */
const OWN_KIND = 'CODE_OBJECT';

/** By `kindId`, and complete whatever was traced. */
export function bufferKinds(process: Process): Kind[] {
  return kindsBy('buffer', process).filter(({ kind }) => kind !== OWN_KIND || process.counts.has(OWN_KIND));
}

/** No record refers to these. rocprofv3 gives `OWN_KIND` other operations than our records have. */
export function callbackKinds(process: Process): Kind[] {
  return kindsBy('callback', process).map((entry) =>
    entry.kind === OWN_KIND ? { ...entry, operations: untracedNames(OWN_KIND) } : entry,
  );
}

function kindsBy(numbering: 'buffer' | 'callback', process: Process): Kind[] {
  return ROWS.filter((row) => row[numbering])
    .sort((a, b) => Number(a[numbering]) - Number(b[numbering]))
    .map(({ kind }) => ({
      kind,
      operations: namesIn(process.operations, kind) ?? namesIn(catalog(), kind) ?? untracedNames(kind),
    }));
}

/** `X_EXT` is `X` with arguments, and has the same operations. */
function family(kind: string): string {
  return kind.replace(/_EXT$/, '');
}

function namesIn(operations: readonly Operation[], kind: string): string[] | undefined {
  const kinds = [family(kind), `${family(kind)}_EXT`];
  const names: string[] = [];
  for (const operation of operations)
    if (kinds.includes(operation.kind)) names[operation.index] = operation.name;
  return names.length > 0 ? Array.from(names, (name) => name ?? '') : undefined;
}

function untracedNames(kind: string): string[] {
  return ROWS.find((row) => row.kind === family(kind))?.operations ?? [];
}
