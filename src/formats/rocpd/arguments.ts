import { argumentLayout } from '../../model/arguments';
import type { Names } from '../../model/names';
import type { Operation } from '../../model/operation';
import { type PrintedArgument, printedArguments } from '../rocprofv3/arguments';
import type { ProcessTables } from './events';
import { type Inserter, sqlText } from './inserter';

/** Each argument remembers the texts of 2^this values. */
const SLOT_BITS = 8;

/** The rows in `rocpd_arg` of one function's calls. */
export class ArgumentRows {
  /** A call's arguments were kept if its `argumentsSize` equals this. */
  readonly size: number;
  private readonly list: readonly PrintedArgument[];
  private readonly rows: Inserter;
  private readonly names: Names;
  /** Where each argument starts, and the last one ends, in 32-bit words. */
  private readonly bounds: readonly number[];
  /** By slot, a call's worth of bytes and of texts. A value that comes again needs no new string. */
  private readonly words: Int32Array;
  private readonly texts: (string | undefined)[];

  constructor({ database, process }: ProcessTables, operation: Operation) {
    const { offsets, size } = argumentLayout(operation);
    this.size = size;
    this.list = printedArguments(operation).list;
    this.names = process.names;
    this.bounds = [...offsets, size].map((offset) => offset / 4);
    this.words = new Int32Array((size / 4) << SLOT_BITS);
    this.texts = new Array(this.list.length << SLOT_BITS).fill(undefined);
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
      const from = bounds[i];
      const to = bounds[i + 1];
      let hash = 0;
      for (let word = from; word < to; word++)
        hash = Math.imul(hash ^ source.getInt32(call + 4 * word, true), 0x9e3779b1 | 0);
      const slot = hash >>> (32 - SLOT_BITS);
      const firstWord = slot * bounds[list.length];
      let text = texts[slot * list.length + i];
      for (let word = from; word < to; word++) {
        const bits = source.getInt32(call + 4 * word, true);
        if (bits !== words[firstWord + word]) text = undefined;
        words[firstWord + word] = bits;
      }
      if (text === undefined) {
        text = list[i].text(source, call, this.names);
        texts[slot * list.length + i] = text;
      }
      values[at++] = event;
      values[at++] = text;
    }
  }
}
