import { indexesOf, type Names } from '../../model/names';
import type { Operation } from '../../model/operation';
import type { Process } from '../../model/trace';

const NONE = Number.POSITIVE_INFINITY;

/** Whether its records are named by the program's message: marks, and both sorts of range. */
export function hasMessage({ domain, name }: Operation): boolean {
  return domain === 'MARKER_API' && /^roctx(Mark|ThreadRange|ProcessRange)A$/.test(name);
}

/** Under `--kernel-rename`, a text's external id is the correlation id of its first mark or push. */
export class ExternalIds {
  /** By index into `Process.names`. */
  private readonly first: Float64Array;
  private readonly names: Names;
  /** The texts that only unfinished ranges have. */
  private readonly unfinished = new Map<string, number>();

  constructor(process: Process) {
    const first = new Float64Array(process.names.length).fill(NONE);
    const counts = process.operations.map(isMarkOrPush);
    for (const { length, operation, name, correlation } of process.read('calls', ['MARKER_API'])) {
      for (let row = 0; row < length; row++) {
        if (counts[operation[row]] && correlation[row] < first[name[row]])
          first[name[row]] = correlation[row];
      }
    }
    // Ranges rename kernels even where markers are not recorded.
    for (const { length, range, rangeName } of process.read('dispatches')) {
      for (let row = 0; row < length; row++) {
        if (range[row] && range[row] < first[rangeName[row]]) first[rangeName[row]] = range[row];
      }
    }
    const open = process.unfinished.filter(({ operation }) => isMarkOrPush(operation));
    const indexes = indexesOf(process.names, new Set(open.map(({ name }) => name)));
    for (const { name, correlation } of open) {
      const index = indexes.get(name);
      if (index !== undefined && first[index] < NONE) {
        if (correlation < first[index]) first[index] = correlation;
      } else if (correlation < (this.unfinished.get(name) ?? NONE)) {
        this.unfinished.set(name, correlation);
      }
    }
    this.names = process.names;
    this.first = first;
  }

  /** By index into `Process.names`; 0 for other names. A renamed dispatch has that of its `rangeName`. */
  of(name: number): number {
    return this.first[name] < NONE ? this.first[name] : 0;
  }

  *byText(): Generator<[text: string, id: number]> {
    const { first, names } = this;
    for (let index = 0; index < first.length; index++)
      if (first[index] < NONE) yield [names.at(index), first[index]];
    yield* this.unfinished;
  }
}

function isMarkOrPush(operation: Operation): boolean {
  return hasMessage(operation) && operation.name !== 'roctxProcessRangeA';
}
