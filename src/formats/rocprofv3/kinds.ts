import { groupBy } from '../../base/group-by';
import { catalog } from '../../model/catalog/catalog';
import { kindRows } from '../../model/catalog/kinds';
import type { Operation } from '../../model/operation';
import type { Process } from '../../model/trace';

/** An entry of rocprofv3's name tables. A record's name is `kinds[kind].operations[operation]`. */
export type Kind = { readonly kind: string; readonly operations: readonly string[] };

/** The number of a buffer kind, such as an `Operation.kind`. */
export function kindId(kind: string): number {
  const id = kindRows().find((row) => row.kind === kind)?.buffer;
  if (id === undefined) throw new Error(`rocprofv3 has no kind of record named ${kind}`);
  return id;
}

/** rocprofv3 has no records of this kind or of any after it, so they are listed only up to the last that has some. */
const OWN_KIND = 'CODE_OBJECT';

/** By `kindId`, and complete whatever was traced. */
export function bufferKinds(process: Process): Kind[] {
  const recorded = process.operations.filter(({ domain }) => process.counts.has(domain));
  const ids = [...new Set(recorded.map(({ kind }) => kind))].map(kindId);
  return kindsBy('buffer', process).slice(0, Math.max(kindId(OWN_KIND) - 1, ...ids) + 1);
}

/** No record refers to these. rocprofv3 gives `OWN_KIND` other operations than our records have. */
export function callbackKinds(process: Process): Kind[] {
  return kindsBy('callback', process).map((entry) =>
    entry.kind === OWN_KIND ? { ...entry, operations: untracedNames(OWN_KIND) } : entry,
  );
}

function kindsBy(numbering: 'buffer' | 'callback', process: Process): Kind[] {
  const [own, known] = [process.operations, catalog()].map(byKind);
  return kindRows()
    .filter((row) => row[numbering] !== undefined)
    .sort((a, b) => Number(a[numbering]) - Number(b[numbering]))
    .map(({ kind }) => ({
      kind,
      operations: namesOf(own.get(withoutExt(kind)) ?? known.get(withoutExt(kind))) ?? untracedNames(kind),
    }));
}

/** `X_EXT` is `X` with arguments, and has the same operations. */
function withoutExt(kind: string): string {
  return kind.endsWith('_EXT') ? kind.slice(0, -'_EXT'.length) : kind;
}

function byKind(operations: readonly Operation[]): Map<string, Operation[]> {
  return groupBy(operations, ({ kind }) => withoutExt(kind));
}

function namesOf(operations: readonly Operation[] = []): string[] | undefined {
  const names: string[] = [];
  for (const { index, name } of operations) names[index] = name;
  return names.length > 0 ? Array.from(names, (name) => name ?? '') : undefined;
}

function untracedNames(kind: string): readonly string[] {
  return kindRows().find((row) => row.kind === withoutExt(kind))?.operations ?? [];
}
