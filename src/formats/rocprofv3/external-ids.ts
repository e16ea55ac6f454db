import type { Operation } from '../../model/operation';
import type { Process } from '../../model/trace';

/** Whether its records are named by the program's message: marks, and both sorts of range. */
export function hasMessage({ domain, name }: Operation): boolean {
  return domain === 'MARKER_API' && /^roctx(Mark|ThreadRange|ProcessRange)A$/.test(name);
}

/** Under `--kernel-rename`, a text's external id is the correlation id of its first mark or push. */
export class ExternalIds {
  readonly byText = new Map<string, number>();
  /** By index into `Process.names`; 0 for other names. A renamed dispatch has that of its `rangeName`. */
  readonly byName: Float64Array;

  constructor(process: Process) {
    const first = new Float64Array(process.names.length).fill(Number.POSITIVE_INFINITY);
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
    const { names } = process;
    for (const [index, id] of first.entries())
      if (id < Number.POSITIVE_INFINITY) this.note(names.at(index), id);
    for (const { operation, name, correlation } of process.unfinished) {
      if (isMarkOrPush(operation)) this.note(name, correlation);
    }
    this.byName = first.map((_, index) => this.byText.get(names.at(index)) ?? 0);
  }

  private note(text: string, id: number): void {
    if (id < (this.byText.get(text) ?? Number.POSITIVE_INFINITY)) this.byText.set(text, id);
  }
}

function isMarkOrPush(operation: Operation): boolean {
  return hasMessage(operation) && operation.name !== 'roctxProcessRangeA';
}
