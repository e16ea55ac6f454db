// Prints the records of CSV and JSON. Times and ids are new in every record, but the text between them is
// not: a program calls the same functions with the same arguments, and launches the same kernels on the same
// grids. So each such stretch is spelled once, and copied from then on.
import { ByteBuffer } from '../../base/bytes/byte-writer';
import { NUMBER_BYTES, putInteger, TimestampPrinter } from '../../base/bytes/decimal';
import { putAddress } from '../../base/bytes/hexadecimal';
import { Phrase } from '../../base/bytes/phrase';
import type { Batch, Column, Table } from '../../model/batch';
import { ROWS_AT_ONCE, RowIndex } from './row-index';

/** A record's text, in order: literal text, the numbers in columns, and text that is made from columns. */
export type RecordLayout<T extends Table> = readonly Part<T>[];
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
const EVER_NEW: readonly string[] = [...TIMES, 'correlation', 'ancestor', 'id', 'node', 'gridX'];

const MOST_STRETCHES = EVER_NEW.length + 1;
/** A text of this length is copied by a call. For a shorter one, a loop is quicker. */
const LONG_BYTES = 96;
const MOST_BYTES = 8 << 20;

/** For the rows at hand, by stretch and then by row: the text's entry or 0, and the number after it. */
const found = new Int32Array(MOST_STRETCHES * ROWS_AT_ONCE);
const numbers = new Float64Array(MOST_STRETCHES * ROWS_AT_ONCE);

export class RecordPrinter<T extends Table> {
  private readonly stretches: Stretch<T>[] = [];
  /** A bit for each stretch that ends in a time. */
  private readonly times: number;
  private readonly clock: TimestampPrinter;
  private readonly unknown: Phrase;
  /** Each entry is a key, the text's length and its index in `longTexts` as 32 bits each, the text, and zeros. */
  private readonly entries = new ByteBuffer();
  private readonly longTexts: Uint8Array[] = [];
  private batch?: Batch<T>;
  private readonly nextColumns: Float64Array[] = [];

  /** `unknown` is the text of a cell that has no value. */
  constructor(layout: RecordLayout<T>, originNs: bigint, unknown: string) {
    this.clock = new TimestampPrinter(originNs);
    this.unknown = new Phrase(unknown);
    let parts: Part<T>[] = [];
    for (const part of layout) {
      if (typeof part !== 'string' && 'column' in part && EVER_NEW.includes(part.column)) {
        this.stretches.push(stretchOf(parts, part.column));
        parts = [];
      } else {
        parts.push(part);
      }
    }
    this.stretches.push(stretchOf(parts));
    this.times = this.stretches.reduce(
      (bits, { next }, i) => bits | (Number(TIMES.includes(next ?? '')) << i),
      0,
    );
  }

  /** Call it before printing the rows of each batch. */
  use(batch: Batch<T>): void {
    this.batch = batch;
    for (const [i, { index, next }] of this.stretches.entries()) {
      index.use(batch);
      if (next) this.nextColumns[i] = batch[next];
    }
  }

  print(out: ByteBuffer, from: number, to: number): void {
    const { stretches, nextColumns } = this;
    for (let first = from; first < to; first += ROWS_AT_ONCE) {
      const count = Math.min(ROWS_AT_ONCE, to - first);
      for (let i = 0; i < stretches.length; i++)
        stretches[i].index.find(this.entries.view, first, count, found, i * ROWS_AT_ONCE);
      for (let i = 0; i < nextColumns.length; i++)
        numbers.set(nextColumns[i].subarray(first, first + count), i * ROWS_AT_ONCE);
      // The loop that prints has no slow path but to stop, which keeps it quick for V8 to compile.
      const end = count * stretches.length;
      for (let done = this.printFound(out, 0, end); done < end; done = this.printFound(out, done, end))
        this.prepare(out, first, done);
    }
  }

  /** Counts in stretches from the first row at hand. Stops at one that has no entry yet, or no room in `out`. */
  private printFound(out: ByteBuffer, from: number, to: number): number {
    const { clock, times, longTexts } = this;
    const texts = this.entries.view;
    const last = this.stretches.length - 1;
    let at = out.reserve(0);
    const { view, buffer } = out;
    const limit = at + out.room - NUMBER_BYTES;
    // In the bundle, a module's constants are variables, which a loop would read and check in every step.
    const entries = found;
    const values = numbers;
    const stride = ROWS_AT_ONCE | 0;
    const longBytes = LONG_BYTES | 0;
    let i = from % (last + 1);
    let place = i * stride + ((from / (last + 1)) | 0);
    let done = from;
    for (; done < to; done++) {
      const entry = entries[place];
      const length = texts.getInt32(entry, true);
      if (entry === 0 || at + length > limit) break;
      if (length >= longBytes) buffer.set(longTexts[texts.getInt32(entry + 4, true)], at);
      else {
        // Doubles keep their bits, as no UTF-8 spells NaN.
        for (let byte = 0; byte < length; byte += 8)
          view.setFloat64(at + byte, texts.getFloat64(entry + 8 + byte, true), true);
      }
      at += length;
      if (i === last) {
        i = 0;
        place += 1 - last * stride;
        continue;
      }
      const value = values[place];
      if (Number.isNaN(value)) at = this.unknown.put(view, at);
      else at = (times >> i) & 1 ? clock.put(view, at, value) : putInteger(view, at, value);
      i++;
      place += stride;
    }
    out.commit(at);
    return done;
  }

  /** Gives the stretch that `printFound` stopped at an entry, and room. */
  private prepare(out: ByteBuffer, first: number, done: number): void {
    const { stretches, entries } = this;
    const i = done % stretches.length;
    const offset = (done - i) / stretches.length;
    const place = i * ROWS_AT_ONCE + offset;
    // An earlier row at hand may have brought the same text.
    stretches[i].index.find(entries.view, first + offset, 1, found, place);
    if (found[place] === 0) {
      if (entries.size > MOST_BYTES) this.forget();
      found[place] = this.add(stretches[i], this.batch as Batch<T>, first + offset);
    }
    out.reserve(entries.view.getInt32(found[place], true) + NUMBER_BYTES);
  }

  private add({ index, parts }: Stretch<T>, batch: Batch<T>, row: number): number {
    const { entries } = this;
    const entry = index.add(entries, row);
    entries.commit(entries.reserve(8) + 8);
    for (const part of parts) {
      if (part instanceof Phrase) entries.phrase(part);
      else if ('write' in part) part.write(entries, batch, row, index.source);
      else if (Number.isNaN(batch[part.column][row])) entries.phrase(this.unknown);
      else entries.integer(batch[part.column][row]);
    }
    const end = entries.reserve(8);
    const { view, buffer } = entries;
    view.setInt32(entry, end - entry - 8, true);
    if (end - entry - 8 >= LONG_BYTES)
      view.setInt32(
        entry + 4,
        this.longTexts.push(new Uint8Array(buffer.buffer, entry + 8, end - entry - 8)) - 1,
        true,
      );
    view.setFloat64(end, 0);
    entries.commit(end + 8);
    return entry;
  }

  private forget(): void {
    this.entries.commit(0);
    this.longTexts.length = 0;
    found.fill(0);
    for (const { index } of this.stretches) index.clear();
  }
}

/** The text up to the column `next`, or to the record's end. */
interface Stretch<T extends Table> {
  readonly parts: readonly (Phrase | Cell<T> | Spelled<T>)[];
  readonly index: RowIndex<T>;
  readonly next?: Column<T>;
}

function stretchOf<T extends Table>(parts: RecordLayout<T>, next?: Column<T>): Stretch<T> {
  const columns = parts.flatMap((part) =>
    typeof part === 'string' ? [] : 'column' in part ? [part.column] : part.columns,
  );
  return {
    parts: parts.map((part) => (typeof part === 'string' ? new Phrase(part) : part)),
    index: new RowIndex([...new Set(columns)]),
    next,
  };
}
