import { UserError } from '../../base/errors';
import { withoutGuard } from '../../base/text/csv-cell';
import { decodeText } from '../../base/text/text';
import { TextCache } from '../reading/json/text-cache';
import { Timestamp } from '../reading/timestamp';
import { OTHER_NAMES } from './columns';
import { columnKey, type Header } from './dialect';

/** What Excel and LibreOffice keep of a number. */
const SPREADSHEET_DIGITS = 15;
const MAX_DIGITS = 20;
const AS_WRITTEN = 'Use the file as it was written, or import its columns as text.';
const [QUOTE, SPACE, ZERO, CR, LF, HASH] = Buffer.from('" 0\r\n#');
const NOT_DIGITS = -1;

const texts = new TextCache((bytes, from, to) => decodeText(bytes.subarray(from, to)));

/** The cells of the row that is being read: places in `bytes` after `scan`, or else the strings of `take`. */
class Cells {
  bytes: Buffer = Buffer.alloc(0);
  view: DataView = new DataView(this.bytes.buffer);
  strings: readonly string[] | undefined = undefined;
  readonly froms: Int32Array;
  readonly tos: Int32Array;
  /** What a cell's digits add up to, if it has nothing else. */
  readonly sums: Float64Array;

  /** One more cell, always empty, stands for the columns that the file lacks. */
  constructor(readonly width: number) {
    this.froms = new Int32Array(width + 1);
    this.tos = new Int32Array(width + 1);
    this.sums = new Float64Array(width + 1).fill(NOT_DIGITS);
  }

  text(index: number): string {
    if (this.strings) return index < this.width ? (this.strings[index] ?? '') : '';
    return texts.get(this.bytes, this.view, this.froms[index], this.tos[index]);
  }
}

/** A column's cell in the row that is being read. It is empty if the file lacks the column. */
export class Column {
  readonly exists: boolean;

  constructor(
    readonly name: string,
    readonly index: number,
    private readonly cells: Cells,
  ) {
    this.exists = index < cells.width;
  }

  /** A word of rocprofv3's, such as a kind. */
  word(): string {
    return this.exists ? this.cells.text(this.index).trim() : '';
  }

  /** The program's own text. */
  text(): string {
    const text = this.cells.text(this.index);
    if (!text || text.charCodeAt(0) !== HASH || !/^#(NAME\?|VALUE!|REF!|ERROR!)$/.test(text))
      return withoutGuard(text);
    throw new UserError(`${this.name} is ${text}: a spreadsheet took the name for a formula. ${AS_WRITTEN}`);
  }

  /** NaN if it is empty. */
  number(): number {
    const sum = this.cells.sums[this.index];
    if (sum >= 0 && sum <= Number.MAX_SAFE_INTEGER) return sum;
    return this.exists ? Number(this.digits() || Number.NaN) : Number.NaN;
  }

  /** Whether two cells are spelt the same. */
  equals(other: Column): boolean {
    const { sums } = this.cells;
    const differs = sums[this.index] >= 0 && sums[other.index] >= 0 && sums[this.index] !== sums[other.index];
    return !differs && this.word() === other.word();
  }

  /** Refuses a row that lacks both this and `other`, without which it would count for less than it is. */
  require(other?: Column): void {
    if (!this.word() && !other?.word()) throw new UserError(`it has no ${this.name}.`);
  }

  digits(): string {
    const text = this.word();
    if (/^(\d{0,20}|0x[\da-f]{1,16})$/i.test(text)) return text;
    if (/^\d{1,3}([,.' \u00a0\u202f])\d{3}(\1\d{3}){0,5}$/.test(text)) return text.replace(/\D/g, '');
    const [, whole] = /^(\d{1,16})[.,]00?$/.exec(text) ?? [];
    if (whole && Number.isSafeInteger(Number(whole))) return whole;
    // An exponent is harmless if every digit is there.
    const [, lead, rest = '', exponent] = /^(\d)(?:[.,](\d{1,18}))?e\+?(\d+)$/i.exec(text) ?? [];
    if (lead && rest.length === Number(exponent)) return lead + rest;
    const isRounded = /^\d+([.,]\d+)?e\+?\d+$|^\d+[.,]00?$/i.test(text);
    const cause = isRounded ? `was rounded, as a spreadsheet does. ${AS_WRITTEN}` : 'is not a whole number.';
    throw new UserError(`${this.name} '${text.slice(0, 40)}' ${cause}`);
  }
}

/** The row that is being read. One object serves all rows of a file. */
export class CsvRow {
  /** The first and last of all timestamps so far. */
  span: [Timestamp, Timestamp] | undefined = undefined;
  /** The row is the file's last, and has no line end. */
  mayBeCut = false;
  private readonly cells: Cells;
  private readonly separator: number;
  private readonly startIndex: number;
  /** What is known of the timestamps that have more digits than a spreadsheet keeps. */
  private readonly long = { count: 0, areRound: true, areCoarse: true };

  constructor(readonly header: Header) {
    this.cells = new Cells(header.columns.length);
    this.separator = header.separator.charCodeAt(0);
    this.startIndex = this.column('Start_Timestamp').index;
  }

  /** The column of this name. Keep the result, which serves every row. */
  column(name: string): Column {
    const key = columnKey(name);
    const indexes = [key, ...(OTHER_NAMES[key] ?? [])].map((it) => this.header.columns.indexOf(it));
    return new Column(name, indexes.find((index) => index >= 0) ?? this.cells.width, this.cells);
  }

  /** Becomes a row that was split as text. */
  take(strings: readonly string[]): void {
    this.cells.strings = strings;
    this.cells.sums.fill(NOT_DIGITS);
  }

  /**
   * Becomes the line at `from` if that is plain: a cell for each column, digits for its start, and no quote or line
   * end inside a cell. Returns where the next line begins, or else -1. `bytes` must end in a line feed.
   */
  scan(bytes: Buffer, from: number): number {
    const { cells, separator } = this;
    if (cells.bytes !== bytes) {
      cells.bytes = bytes;
      cells.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    }
    const { froms, tos, sums, width, view } = cells;
    cells.strings = undefined;
    for (let index = 0, at = from; ; at++) {
      const isQuoted = bytes[at] === QUOTE;
      if (isQuoted) at++;
      const first = at;
      let sum = 0;
      for (let digit = bytes[at] - ZERO; digit >= 0 && digit <= 9; digit = bytes[++at] - ZERO)
        sum = sum * 10 + digit;
      const digitsEnd = at;
      if (isQuoted) at = endOfQuoted(bytes, view, at);
      else if (bytes[first] === SPACE) return -1;
      else while (bytes[at] !== separator && bytes[at] > CR) at++;
      const isNumber = at === digitsEnd && at > first && at - first <= MAX_DIGITS;
      froms[index] = first;
      tos[index] = at;
      sums[index] = isNumber ? sum : NOT_DIGITS;
      if (isQuoted && bytes[at++] !== QUOTE) return -1;
      if (++index === width) {
        if (bytes[at] === CR && (isQuoted || isNumber)) at++;
        return bytes[at] === LF && sums[this.startIndex] >= 0 ? at + 1 : -1;
      }
      if (bytes[at] !== separator) return -1;
    }
  }

  readTimestamp(column: Column, timestamp: Timestamp): Timestamp {
    const { sums, froms, tos, bytes } = this.cells;
    const { index } = column;
    const mayBeRounded = this.long.areRound && tos[index] - froms[index] > SPREADSHEET_DIGITS;
    if (sums[index] >= 0 && !mayBeRounded) timestamp.setDigits(sums[index], bytes, froms[index], tos[index]);
    else timestamp.set(this.timestampIn(column));
    this.span ??= [new Timestamp().copy(timestamp), new Timestamp().copy(timestamp)];
    const { span } = this;
    if (timestamp.since(span[0]) < 0) span[0].copy(timestamp);
    if (timestamp.since(span[1]) > 0) span[1].copy(timestamp);
    return timestamp;
  }

  /** A clock that only ticks in hundreds would have zeros further to the left too. */
  checkTimestamps(): void {
    const { count, areRound, areCoarse } = this.long;
    if (count >= 4 && areRound && !areCoarse)
      throw new UserError(
        `its timestamps were rounded to ${SPREADSHEET_DIGITS} digits, as a spreadsheet does. ${AS_WRITTEN}`,
      );
  }

  private timestampIn(column: Column): bigint {
    column.require();
    const digits = column.digits();
    const { long } = this;
    if (long.areRound && digits.length > SPREADSHEET_DIGITS) {
      long.count++;
      long.areRound = /^0+$/.test(digits.slice(SPREADSHEET_DIGITS));
      long.areCoarse &&= digits[SPREADSHEET_DIGITS - 1] === '0';
    }
    return BigInt(digits);
  }
}

/** Finds the first quote, or byte up to CR. Kernel names are long, so it passes four bytes at a time. */
function endOfQuoted(bytes: Buffer, view: DataView, from: number): number {
  let at = from;
  for (const last = bytes.length - 4; at <= last; at += 4) {
    const word = view.getInt32(at, true);
    const unquoted = word ^ 0x22222222;
    // Subtracting borrows from the top bit of a byte that is too small.
    if ((((unquoted - 0x01010101) & ~unquoted) | ((word - 0x0e0e0e0e) & ~word)) & 0x80808080) break;
  }
  while (bytes[at] !== QUOTE && bytes[at] > CR) at++;
  return at;
}
