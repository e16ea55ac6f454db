import { UserError } from '../../base/errors';
import type { Table } from '../../model/batch';
import { catalog } from '../../model/catalog/catalog';
import { type Operation, TABLE_OF_DOMAIN } from '../../model/operation';

const MAX_OPERATIONS = 4096;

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

/** The operations of an input, which names them. Those of a later ROCm than ours are added as they turn up. */
export class Operations {
  readonly list: Operation[];
  /** By kind, as the input spells it, and then by name. */
  private readonly ids = new Map<string, Map<string, number>>();

  /** Only our own JSON has what calls stored through their pointers. */
  constructor(hasOutputs: boolean) {
    this.list = catalog().map((operation) => {
      if (hasOutputs || !operation.parameters.some(({ output }) => output)) return operation;
      return { ...operation, parameters: operation.parameters.map(({ name, type }) => ({ name, type })) };
    });
  }

  /** Whether there is such a kind, with its records in `table` if that is given. */
  knows(kind: string, table?: Table): boolean {
    const [id] = this.namesOf(kind).values();
    return id !== undefined && (!table || TABLE_OF_DOMAIN[this.list[id].domain] === table);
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

  private namesOf(kind: string): Map<string, number> {
    let names = this.ids.get(kind);
    if (!names) {
      const wanted = family(kind);
      names = new Map(this.list.flatMap((it, id) => (family(it.kind) === wanted ? [[it.name, id]] : [])));
      this.ids.set(kind, names);
    }
    return names;
  }

  private add(kind: string, name: string): number {
    if (this.list.length === MAX_OPERATIONS)
      throw new UserError(`it names more than the limit of ${MAX_OPERATIONS} functions.`);
    const names = this.namesOf(kind);
    const siblings = [...names.values()].map((id) => this.list[id]);
    const index = 1 + Math.max(...siblings.map(({ index }) => index));
    const returns = siblings[siblings.length - 1].returns;
    names.set(name, this.list.push({ ...siblings[0], name, index, returns, parameters: [] }) - 1);
    return this.list.length - 1;
  }
}
