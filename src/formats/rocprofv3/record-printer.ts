// Prints the records of CSV and JSON. Times and ids are new in every record, but the text between them is
// not: a program calls the same functions with the same arguments, and launches the same kernels on the same
// grids. So each such stretch is spelled once, and copied from then on.
import { ByteBuffer } from '../../base/bytes/byte-writer';
import { NUMBER_BYTES, putInteger, TimestampPrinter } from '../../base/bytes/decimal';
import { putAddress } from '../../base/bytes/hexadecimal';
import { Phrase } from '../../base/bytes/phrase';
import type { Batch, Column, Table } from '../../model/batch';
import { viewOf } from './arguments';

/** A record's text, in order: literal text, the numbers in columns, and text that is made from columns. */
export type Layout<T extends Table> = readonly Part<T>[];
export type Part<T extends Table> = string | Cell<T> | Spelled<T>;

interface Cell<T extends Table> {
  readonly column: Column<T>;
}

export interface Spelled<T extends Table> {
  /** All that the text depends on. `argumentsSize` stands for the arguments too. */
  readonly columns: readonly Column<T>[];
  /** Lays UTF-8. `source` is a view of `batch.bytes`, if the row has arguments and they are among `columns`. */
  write(out: ByteBuffer, batch: Batch<T>, row: number, source: DataView): void;
}

export const cell = <T extends Table>(column: Column<T>): Cell<T> => ({ column });

/** `spell` gets the row's values of `columns`. */
export function text<T extends Table>(
  columns: readonly Column<T>[],
  spell: (...values: number[]) => string | number,
): Spelled<T> {
  return {
    columns,
    write: (out, batch, row) => out.text(String(spell(...columns.map((column) => batch[column][row])))),
  };
}

export const ADDRESS: Spelled<'memory'> = {
  columns: ['address'],
  write(out, { address }, row) {
    const at = out.reserve(NUMBER_BYTES);
    out.commit(putAddress(out.view, at, address[row]));
  },
};

const TIMES: readonly string[] = ['start', 'end'];
/** The columns whose values seldom come again. Each ends a stretch. */
const EVER_NEW: readonly string[] = [...TIMES, 'correlation', 'ancestor', 'id', 'node'];

const NO_COLUMN = new Float64Array(0);
const NO_ARGUMENTS = new DataView(new ArrayBuffer(0));

export class RecordPrinter<T extends Table> {
  private readonly stretches: Stretch<T>[] = [];
  private readonly clock: TimestampPrinter;
  private readonly unknown: Phrase;

  /** `unknown` is the text of a cell that has no value. */
  constructor(layout: Layout<T>, originNs: bigint, unknown: string) {
    this.clock = new TimestampPrinter(originNs);
    this.unknown = new Phrase(unknown);
    let parts: Part<T>[] = [];
    for (const part of layout) {
      if (typeof part !== 'string' && 'column' in part && EVER_NEW.includes(part.column)) {
        this.stretches.push(new Stretch(parts, this.unknown, part.column));
        parts = [];
      } else {
        parts.push(part);
      }
    }
    this.stretches.push(new Stretch(parts, this.unknown));
  }

  /** Call it before printing the rows of each batch. */
  use(batch: Batch<T>): void {
    for (const stretch of this.stretches) stretch.use(batch);
  }

  print(out: ByteBuffer, row: number): void {
    const { stretches } = this;
    for (let i = 0; i < stretches.length; i++) {
      const stretch = stretches[i];
      const entry = stretch.fixed || stretch.find(row);
      const texts = stretch.entries.view;
      const length = texts.getInt32(entry, true);
      let at = out.reserve(length + NUMBER_BYTES);
      const { view } = out;
      // For runs this short, a loop beats a call to memcpy. Doubles keep their bits, as no UTF-8 spells NaN.
      for (let done = 0; done < length; done += 16) {
        view.setFloat64(at + done, texts.getFloat64(entry + done + 8, true), true);
        view.setFloat64(at + done + 8, texts.getFloat64(entry + done + 16, true), true);
      }
      at += length;
      if (i < stretches.length - 1) {
        const value = stretch.numbers[row];
        if (Number.isNaN(value)) at = this.unknown.put(view, at);
        else at = stretch.endsInTime ? this.clock.put(view, at, value) : putInteger(view, at, value);
      }
      out.commit(at);
    }
  }
}

const FIRST_SLOTS = 1 << 6;
const MOST_SLOTS = 1 << 16;
const MOST_BYTES = 8 << 20;
const GOLDEN_RATIO = 0x9e3779b1 | 0;
const PADDING = new Uint8Array(16);

/** The texts that one stretch has had, by the values that they were made from. When full, it forgets them all. */
class Stretch<T extends Table> {
  /** Each is its key's values, its text's length as a word, its text, and zeros. It is known by the length's place. */
  readonly entries = new ByteBuffer();
  /** The only entry, if the text depends on nothing. */
  fixed = 0;
  /** The column that is printed after it. */
  numbers: Float64Array = NO_COLUMN;
  readonly endsInTime: boolean;
  private readonly columns: readonly Column<T>[];
  private readonly hasArguments: boolean;
  private readonly parts: readonly (Phrase | Cell<T> | Spelled<T>)[];
  /** An open hash table of entries. At most half are in use. */
  private slots = new Int32Array(FIRST_SLOTS);
  private count = 0;
  private batch?: Batch<T>;
  private values: Float64Array[] = [];
  private source?: DataView;

  constructor(
    parts: Layout<T>,
    private readonly unknown: Phrase,
    private readonly next?: Column<T>,
  ) {
    const columnsOf = (part: Part<T>): readonly Column<T>[] =>
      typeof part === 'string' ? [] : 'column' in part ? [part.column] : part.columns;
    this.columns = [...new Set(parts.flatMap(columnsOf))];
    this.hasArguments = (this.columns as readonly string[]).includes('argumentsSize');
    this.parts = parts.map((part) => (typeof part === 'string' ? new Phrase(part) : part));
    this.endsInTime = TIMES.includes(next ?? '');
    this.forget();
    if (this.columns.length === 0) this.fixed = this.add(0, 0, 0, 0);
  }

  use(batch: Batch<T>): void {
    this.batch = batch;
    this.source = undefined;
    this.values = this.columns.map((column) => batch[column]);
    if (this.next) this.numbers = batch[this.next];
  }

  find(row: number): number {
    const { values, slots } = this;
    let hash = 0;
    for (let i = 0; i < values.length; i++) hash = Math.imul(hash + (values[i][row] | 0), GOLDEN_RATIO);
    let from = 0;
    let size = 0;
    let source: DataView = NO_ARGUMENTS;
    if (this.hasArguments) {
      const batch = this.batch as Batch<'calls'>;
      from = batch.argumentsAt[row] | 0;
      size = batch.argumentsSize[row] & ~3;
      // A capture inflates a batch's arguments only when they are asked for.
      if (size > 0) source = this.source ??= viewOf(batch.bytes);
      for (let at = 0; at < size; at += 4)
        hash = Math.imul(hash + source.getInt32(from + at, true), GOLDEN_RATIO);
    }

    const { view } = this.entries;
    const mask = slots.length - 1;
    for (let slot = Math.imul(hash ^ (hash >>> 15), GOLDEN_RATIO) >>> Math.clz32(mask); ; slot++) {
      const entry = slots[slot & mask];
      if (entry === 0) return this.add(slot & mask, row, from, size);
      const key = entry - 8 * values.length;
      let i = 0;
      while (i < values.length && Object.is(view.getFloat64(key + 8 * i, true), values[i][row])) i++;
      if (i < values.length) continue;
      // The arguments lie before the values, one of which is their size.
      let at = 0;
      while (at < size && view.getInt32(key - size + at, true) === source.getInt32(from + at, true)) at += 4;
      if (at >= size) return entry;
    }
  }

  private add(slot: number, row: number, from: number, size: number): number {
    const { entries, values, source = NO_ARGUMENTS } = this;
    if (2 * this.count === this.slots.length || entries.size > MOST_BYTES) {
      this.forget();
      return this.find(row);
    }
    const start = entries.reserve(size + 8 * values.length + 8);
    for (let at = 0; at < size; at += 4)
      entries.view.setInt32(start + at, source.getInt32(from + at, true), true);
    for (let i = 0; i < values.length; i++)
      entries.view.setFloat64(start + size + 8 * i, values[i][row], true);
    const entry = start + size + 8 * values.length;
    entries.commit(entry + 8);
    this.spell(row, source);
    entries.view.setInt32(entry, entries.size - entry - 8, true);
    entries.bytes(PADDING);
    this.count++;
    this.slots[slot] = entry;
    return entry;
  }

  private spell(row: number, source: DataView): void {
    const { entries } = this;
    const batch = this.batch as Batch<T>;
    for (const part of this.parts) {
      if (part instanceof Phrase) entries.phrase(part);
      else if ('write' in part) part.write(entries, batch, row, source);
      else if (Number.isNaN(batch[part.column][row])) entries.phrase(this.unknown);
      else entries.integer(batch[part.column][row]);
    }
  }

  /** It starts small, as each of thousands of processes has its own. */
  private forget(): void {
    if (this.count > 0) this.slots = new Int32Array(Math.min(MOST_SLOTS, 32 * this.slots.length));
    this.count = 0;
    // No entry lies at 0, which marks a free slot.
    this.entries.commit(8);
  }
}
