// The names and details that a timeline's slices share, within a bound on their bytes.
import { directionNamed } from '../../analysis/copies/copy-totals';
import type { Slice } from '../../analysis/excerpts/rows';
import { isCollective } from '../../analysis/kernels/collective-names';
import { familyOf } from '../../analysis/kernels/families';
import { shortName } from '../../analysis/kernels/short-names';
import { bytesText, rateText } from '../../base/text/units';
import { isCopyKernel } from '../../model/code';
import type { Process } from '../../model/trace';
import type { Label, SliceKind } from '../page/data';
import { Budget } from './budget';
import { inertJson, visible } from './markup';

const BYTES = 500_000;

const KIND_OF_DOMAIN: Readonly<Record<string, SliceKind>> = {
  MARKER_API: 'range',
  OPERATOR: 'operator',
  KERNEL_DISPATCH: 'compute',
  MEMORY_COPY: 'copies',
};

/** The slices that are asked for first get their names, so ask for the longest first. */
export class Labels {
  readonly labels: Label[] = [];
  readonly details: string[] = [''];
  readonly budget = new Budget(BYTES);
  /** The indexes into both lists, by their entries' JSON. */
  private readonly indexes = new Map<string, number>();
  /** By `Process`, and then by name and operation. */
  private readonly known = new Map<Process, Map<string, number>>();

  labelOf(process: Process, { name, operation }: Slice): number {
    const known = this.known.get(process) ?? new Map<string, number>();
    const key = `${name} ${operation}`;
    const kind = KIND_OF_DOMAIN[process.operations[operation].domain] ?? 'call';
    const index = known.get(key) ?? this.indexIn(this.labels, this.spell(kind, process.names.at(name)));
    this.known.set(process, known.set(key, index));
    return index;
  }

  detailOf({ gridX, gridY, gridZ, bytes, longestNs, count }: Slice): number {
    if (count > 1 || !(bytes > 0 || gridX > 0)) return 0;
    const rate = longestNs > 0 ? ` at ${rateText((1e9 * bytes) / longestNs)}` : '';
    const detail = bytes > 0 ? bytesText(bytes) + rate : `grid ${gridX} × ${gridY} × ${gridZ}`;
    return this.budget.isSpent ? 0 : this.indexIn(this.details, detail);
  }

  private spell(kind: SliceKind, name: string): Label {
    const isKernel = kind === 'compute';
    const part =
      isKernel && isCollective(name) ? 'communication' : isKernel && isCopyKernel(name) ? 'copies' : kind;
    if (this.budget.isSpent) return [part, '(name left out)'];
    const fitted = (text: string): string => visible(this.budget.fit(text));
    if (isKernel) return [part, fitted(name), fitted(shortName(name)), `${familyOf(name)} kernel`];
    if (kind !== 'copies') return [kind, fitted(name)];
    const direction = fitted(directionNamed(name));
    return [kind, direction, direction, 'copy'];
  }

  private indexIn<Entry>(list: Entry[], entry: Entry): number {
    const json = inertJson(entry);
    if (!this.indexes.has(json)) {
      this.indexes.set(json, list.push(entry) - 1);
      this.budget.spend(json);
    }
    return this.indexes.get(json) as number;
  }
}
