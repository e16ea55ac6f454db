import { UserError } from '../../base/errors';
import { memoized } from '../../base/memoized';
import type { Table } from '../../model/batch';
import { catalog } from '../../model/catalog/catalog';
import { READ_ONLY_KINDS, READ_ONLY_OPERATIONS } from '../../model/catalog/read-only';
import { MAX_OPERATIONS, type Operation, TABLE_OF_DOMAIN } from '../../model/operation';

/** Before ROCm 7, a range went by the call that opened or closed it. */
const OLDER_NAMES = new Map([
  ['roctxRangePushA', 'roctxThreadRangeA'],
  ['roctxRangePop', 'roctxThreadRangeA'],
  ['roctxRangeStartA', 'roctxProcessRangeA'],
  ['roctxRangeStop', 'roctxProcessRangeA'],
]);

/** `X_EXT` is `X` with arguments, and ROCm 6 had no kind for ranges. */
function family(kind: string): string {
  return kind.toUpperCase().replace(/_EXT$/, '').replace('_RANGE_API', '_API');
}

/** Only our own JSON has what calls stored through their pointers. */
const knownOperations = memoized((hasOutputs: boolean): readonly Operation[] =>
  catalog().map((operation) => {
    if (hasOutputs || !operation.parameters.some(({ output }) => output)) return operation;
    return { ...operation, parameters: operation.parameters.map(({ name, type }) => ({ name, type })) };
  }),
);

const familyOfKnown = memoized(family);

/** By name, the ids of a family's operations in the catalog. */
const knownIds = memoized(
  (wanted: string): ReadonlyMap<string, number> =>
    new Map(catalog().flatMap((it, id) => (familyOfKnown(it.kind) === wanted ? [[it.name, id]] : []))),
);

const idsInDomain = memoized(
  (domain: string): ReadonlyMap<string, number> =>
    new Map(catalog().flatMap((it, id) => (it.domain === domain ? [[it.name, id]] : []))),
);

/**
 * The operations of an input, which names them. Those of a later ROCm than ours are added as they turn up. Until
 * then all processes share one list, as there may be thousands.
 */
export class Operations {
  list: readonly Operation[];
  /** By kind, as the input spells it, and then by name. */
  private readonly ids = new Map<string, ReadonlyMap<string, number>>();

  constructor(hasOutputs: boolean) {
    this.list = knownOperations(hasOutputs);
  }

  /** Whether there is such a kind, with its records in `table` if that is given. */
  knows(kind: string, table?: Table): boolean {
    const [id] = this.namesOf(kind).values();
    const member = id === undefined ? READ_ONLY_KINDS.get(family(kind)) : this.list[id];
    return member !== undefined && (!table || TABLE_OF_DOMAIN[member.domain] === table);
  }

  /** For one of catalog/read-only.ts. `ProcessBuilder.addNamed` takes operators, collectives and frames. */
  of({ kind, name }: Operation): number {
    return this.idOf(kind, name);
  }

  /** A function of HIP, or of CUDA's runtime or driver, by its name alone. */
  ofRuntimeCall(name: string): number {
    if (/^_*cuda/.test(name)) return this.idOf('CUDA_RUNTIME_API', name);
    if (/^cu[A-Z]/.test(name)) return this.idOf('CUDA_DRIVER_API', name);
    return this.idOf(name.startsWith('__hip') ? 'HIP_COMPILER_API' : 'HIP_RUNTIME_API', name);
  }

  /** A function of a domain that is known by its name alone, whichever of the domain's tables has it. */
  named(name: string, domain: string): number | undefined {
    return idsInDomain(domain).get(name);
  }

  /** For a format that may have a marker's message in place of its operation. It is then taken as a pushed range. */
  ofCall(kind: string, name: string, takesNoTime: boolean): number {
    const known = this.find(kind, name);
    if (known !== undefined) return known;
    if (family(kind) !== 'MARKER_CORE_API') return this.add(kind, name);
    return this.idOf(kind, takesNoTime ? 'roctxMarkA' : 'roctxThreadRangeA');
  }

  /** `kind` must be known. */
  idOf(kind: string, name: string): number {
    return this.find(kind, name) ?? this.add(kind, name);
  }

  private find(kind: string, name: string): number | undefined {
    return this.namesOf(kind).get(OLDER_NAMES.get(name) ?? name);
  }

  private namesOf(kind: string): ReadonlyMap<string, number> {
    let names = this.ids.get(kind);
    if (!names) {
      const wanted = family(kind);
      const added = this.list.slice(catalog().length).filter((it) => family(it.kind) === wanted);
      names = knownIds(wanted);
      if (added.length > 0)
        names = new Map([...names, ...added.map((it) => [it.name, this.list.indexOf(it)] as const)]);
      this.ids.set(kind, names);
    }
    return names;
  }

  private add(kind: string, name: string): number {
    const id = this.list.length;
    if (id === MAX_OPERATIONS)
      throw new UserError(`it names more than the limit of ${MAX_OPERATIONS} functions.`);
    const names = this.namesOf(kind);
    const siblings = [...names.values()].map((id) => this.list[id]);
    this.list = [...this.list, newOperation(family(kind), name, siblings)];
    this.ids.set(kind, new Map(names).set(name, id));
    return id;
  }
}

function newOperation(kind: string, name: string, siblings: readonly Operation[]): Operation {
  const readOnly = READ_ONLY_OPERATIONS.find((it) => it.kind === kind && it.name === name);
  if (readOnly) return readOnly;
  const first = READ_ONLY_KINDS.get(kind) ?? siblings[0];
  const index = 1 + Math.max(-1, ...siblings.map(({ index }) => index));
  return { ...first, name, index, returns: (siblings.at(-1) ?? first).returns, parameters: [] };
}
