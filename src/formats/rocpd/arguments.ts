import { argumentLayout } from '../../model/arguments';
import type { Names } from '../../model/names';
import type { Operation } from '../../model/operation';
import { type PrintedArgument, printedArguments } from '../rocprofv3/arguments';
import type { ProcessTables } from './events';
import { type Inserter, sqlText } from './inserter';

/** The rows in `rocpd_arg` of one function's calls. */
export class ArgumentRows {
  /** A call's arguments were kept if its `argumentsSize` equals this. */
  readonly size: number;
  private readonly list: readonly PrintedArgument[];
  private readonly rows: Inserter;
  private readonly names: Names;
  /** Where each argument starts, and the last one ends, in 32-bit words. */
  private readonly bounds: readonly number[];
  /** The last call's bytes and texts. An argument that repeats needs no new string. */
  private readonly words: Int32Array;
  private readonly texts: (string | undefined)[];

  constructor({ database, process }: ProcessTables, operation: Operation) {
    const { offsets, size } = argumentLayout(operation);
    this.size = size;
    this.list = printedArguments(operation).list;
    this.names = process.names;
    this.bounds = [...offsets, size].map((offset) => offset / 4);
    this.words = new Int32Array(size / 4);
    this.texts = this.list.map(() => undefined);
    const templates = this.list.map(({ name, type }, position) => ({
      ...{ event_id: '?', position },
      ...{ type: sqlText(type.demangled), name: sqlText(name), value: '?' },
    }));
    this.rows = database.inserter('arg', ...templates);
  }

  /** The call's arguments lie at `call` in `source`. */
  add(event: number, source: DataView, call: number): void {
    const { list, rows, bounds, words, texts } = this;
    const { values } = rows;
    let at = rows.reserve();
    for (let i = 0; i < list.length; i++) {
      let text = texts[i];
      for (let word = bounds[i]; word < bounds[i + 1]; word++) {
        const bits = source.getInt32(call + 4 * word, true);
        if (bits !== words[word]) text = undefined;
        words[word] = bits;
      }
      text ??= list[i].text(source, call, this.names);
      texts[i] = text;
      values[at++] = event;
      values[at++] = text;
    }
  }
}
