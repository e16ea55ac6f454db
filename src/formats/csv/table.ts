import { at, UserError } from '../../base/errors';
import { readHead, readText } from '../../base/files/read-text';
import { withoutGuard } from '../../base/text/csv-cell';
import { decodeText } from '../../base/text/text';
import { columnKey, findHeader, type Header, lineEndOf, rawSplitter, splitRow } from './dialect';

export const HEAD_BYTES = 64 << 10;
const MAX_ROW_CHARACTERS = 4 << 20;
const MAX_ROW_LINES = 2000;
/** What Excel and LibreOffice keep of a number. */
const SPREADSHEET_DIGITS = 15;
const AS_WRITTEN = 'Use the file as it was written, or import its columns as text.';

/** The row that is being read. A column that the file lacks is empty. */
export class CsvRow {
  /** The first and last of all timestamps so far. */
  span?: [bigint, bigint];
  cells: readonly string[] = [];
  /** Of the timestamps that are longer than a spreadsheet keeps. */
  private readonly long = { count: 0, areRound: true, areCoarse: true };
  private readonly indexes = new Map<string, number>();

  constructor(readonly header: Header) {}

  has(column: string): boolean {
    return this.indexOf(column) >= 0;
  }

  /** A word of rocprofv3's, such as a kind. */
  word(column: string): string {
    return this.cells[this.indexOf(column)]?.trim() ?? '';
  }

  /** The program's own text. */
  text(column: string): string {
    const text = this.cells[this.indexOf(column)] ?? '';
    if (!/^#(NAME\?|VALUE!|REF!|ERROR!)$/.test(text)) return withoutGuard(text);
    throw new UserError(`${column} is ${text}: a spreadsheet took the name for a formula. ${AS_WRITTEN}`);
  }

  /** NaN if it is empty. */
  number(column: string): number {
    const digits = this.digits(column);
    return digits ? Number(digits) : Number.NaN;
  }

  /** Refuses a row that has none of `columns`, without which it would count for less than it is. */
  require(...columns: string[]): void {
    if (!columns.some((column) => this.word(column))) throw new UserError(`it has no ${columns[0]}.`);
  }

  timestamp(column: string): bigint {
    this.require(column);
    const digits = this.digits(column);
    const { long } = this;
    if (long.areRound && digits.length > SPREADSHEET_DIGITS) {
      long.count++;
      long.areRound = /^0+$/.test(digits.slice(SPREADSHEET_DIGITS));
      long.areCoarse &&= digits[SPREADSHEET_DIGITS - 1] === '0';
    }
    const ns = BigInt(digits);
    this.span ??= [ns, ns];
    if (ns < this.span[0]) this.span[0] = ns;
    if (ns > this.span[1]) this.span[1] = ns;
    return ns;
  }

  /** A clock that only ticks in hundreds would have zeros further to the left too. */
  checkTimestamps(): void {
    const { count, areRound, areCoarse } = this.long;
    if (count >= 4 && areRound && !areCoarse)
      throw new UserError(
        `its timestamps were rounded to ${SPREADSHEET_DIGITS} digits, as a spreadsheet does. ${AS_WRITTEN}`,
      );
  }

  private digits(column: string): string {
    const text = this.word(column);
    if (/^(\d{0,20}|0x[\da-f]{1,16})$/i.test(text)) return text;
    if (/^\d{1,3}([,.' \u00a0\u202f])\d{3}(\1\d{3}){0,5}$/.test(text)) return text.replace(/\D/g, '');
    const [, whole] = /^(\d{1,16})[.,]00?$/.exec(text) ?? [];
    if (whole && Number.isSafeInteger(Number(whole))) return whole;
    // An exponent is harmless if every digit is there.
    const [, lead, rest = '', exponent] = /^(\d)(?:[.,](\d{1,18}))?e\+?(\d+)$/i.exec(text) ?? [];
    if (lead && rest.length === Number(exponent)) return lead + rest;
    const isRounded = /^\d+([.,]\d+)?e\+?\d+$|^\d+[.,]00?$/i.test(text);
    const cause = isRounded ? `was rounded, as a spreadsheet does. ${AS_WRITTEN}` : 'is not a whole number.';
    throw new UserError(`${column} '${text.slice(0, 40)}' ${cause}`);
  }

  private indexOf(column: string): number {
    let index = this.indexes.get(column);
    if (index === undefined) {
      index = this.header.columns.indexOf(columnKey(column));
      this.indexes.set(column, index);
    }
    return index;
  }
}

export async function headerOf(path: string): Promise<Header | undefined> {
  try {
    return findHeader((await readHead(path, HEAD_BYTES)).toString());
  } catch (error) {
    throw at(path, error);
  }
}

/** Calls `visit` for each row, until it returns true. */
export async function readRows(
  path: string,
  header: Header,
  visit: (row: CsvRow) => unknown,
): Promise<{ lines: number; span?: readonly [bigint, bigint] }> {
  const { columns, separator, isPadded } = header;
  const width = columns.findLastIndex(Boolean) + 1;
  const splitRaw = rawSplitter(header);
  const row = new CsvRow(header);
  let [line, first, open] = [0, 0, ''];
  try {
    for await (const lines of linesOf(path)) {
      for (const text of lines) {
        if (line++ <= header.line) continue;
        if (!open) first = line;
        const whole = open + text;
        const strict = splitRow(whole, separator, isPadded);
        open = '';
        if (
          strict?.every((cell) => !cell.trim()) ||
          strict?.every((cell, i) => columnKey(cell) === (columns[i] ?? ''))
        )
          continue;
        const fits = strict && strict.length >= width && !strict.slice(columns.length).some(Boolean);
        const cells = fits ? strict : splitRaw(whole);
        if (cells) {
          row.cells = cells;
          if (visit(row) === true) return { lines: line, span: row.span };
        } else if (strict) {
          throw new UserError(
            `it has ${strict.length} cells where the header has ${width}. Remove the row, or use the file as it was written.`,
          );
        } else if (line - first < MAX_ROW_LINES && whole.length < MAX_ROW_CHARACTERS) {
          open = `${whole}\n`;
        } else {
          throw unclosed();
        }
      }
    }
    if (open) throw unclosed();
    first = 0;
    row.checkTimestamps();
    return { lines: line, span: row.span };
  } catch (error) {
    throw at(first ? `${path}: line ${first}` : path, error);
  }
}

function unclosed(): UserError {
  return new UserError('a quote is never closed. The file may be cut short: copy it again.');
}

/** Without their ends, many at a time. */
async function* linesOf(path: string): AsyncGenerator<string[]> {
  let rest: Buffer = Buffer.alloc(0);
  let end: string | undefined;
  // An editor may have mixed the two, so a line that ends in a number or a quote never keeps a CR.
  const split = (bytes: Buffer): string[] =>
    decodeText(bytes).split(end === '\r' ? end : end === '\n' ? /(?:(?<=^|[\d"\n])\r)?\n/ : /\r?\n/);
  for await (const chunk of readText(path)) {
    const bytes = Buffer.concat([rest, chunk]);
    end ??= lineEndOf(bytes.toString('latin1', 0, HEAD_BYTES));
    const whole = bytes.lastIndexOf(end.slice(-1)) + 1;
    rest = bytes.subarray(whole);
    yield split(bytes.subarray(0, whole)).slice(0, -1);
    if (rest.length > MAX_ROW_CHARACTERS) throw new UserError('a line is longer than the limit of 4 MiB.');
  }
  if (rest.length > 0) yield split(rest);
}
