// Splits a CSV file into rows. A plain line is scanned as bytes, and any other is split as text.
import { at, UserError } from '../../base/errors';
import { ChunkJoiner, readHead, readText } from '../../base/files/read-text';
import { decodeText } from '../../base/text/text';
import { columnKey, findHeader, type Header, lineEndOf, rawSplitter, splitRow } from './dialect';
import type { CsvRow } from './row';

export const HEAD_BYTES = 64 << 10;
const MAX_ROW_CHARACTERS = 4 << 20;
const MAX_ROW_LINES = 2000;

/** Returns true to stop. */
type Visit = () => unknown;

export async function headerOf(path: string): Promise<Header | undefined> {
  try {
    let head = await readHead(path, HEAD_BYTES);
    // A column for each counter can make the header longer than the head.
    if (/\.csv(\.gz)?$/i.test(path) && head.length > HEAD_BYTES && !hasLineEnd(head)) {
      head = await readHead(path, MAX_ROW_CHARACTERS);
      if (head.length > MAX_ROW_CHARACTERS && !hasLineEnd(head)) throw tooLong();
    }
    return findHeader(head.toString());
  } catch (error) {
    throw at(path, error);
  }
}

/** Makes `row` each of the file's in turn, and calls `visit`. Returns how many lines it has read. */
export async function readCsvRows(path: string, row: CsvRow, visit: Visit): Promise<number> {
  const lines = new Lines(row, visit);
  const joiner = new ChunkJoiner();
  try {
    let rest: Buffer = Buffer.alloc(0);
    let end: string | undefined;
    for await (const chunk of readText(path)) {
      const bytes = joiner.join(rest, chunk);
      if (!end && hasLineEnd(bytes)) end = lineEndOf(bytes.toString('latin1'));
      const whole = end ? bytes.lastIndexOf(end.slice(-1)) + 1 : 0;
      rest = bytes.subarray(whole);
      if (end && lines.takeWhole(bytes.subarray(0, whole), end)) return lines.count;
      if (rest.length > MAX_ROW_CHARACTERS) throw tooLong();
    }
    row.mayBeCut = true;
    if (rest.length > 0 && lines.takeText(decodeText(rest))) return lines.count;
    if (lines.open) throw unclosed();
    lines.first = 0;
    row.checkTimestamps();
    return lines.count;
  } catch (error) {
    throw at(lines.first ? `${path}: line ${lines.first}` : path, error);
  }
}

/** Splits text into lines and rows. Its methods return true once `visit` has asked to stop. */
class Lines {
  count = 0;
  /** The line on which the current row begins. */
  first = 0;
  /** The lines so far of a row whose quote is not closed yet. */
  open = '';
  private readonly width: number;
  private readonly splitRaw: ReturnType<typeof rawSplitter>;

  constructor(
    private readonly row: CsvRow,
    private readonly visit: Visit,
  ) {
    this.width = row.header.columns.findLastIndex(Boolean) + 1;
    this.splitRaw = rawSplitter(row.header);
  }

  /** `bytes` are whole lines, in a file whose first line ends in `end`. */
  takeWhole(bytes: Buffer, end: string): boolean {
    const { row } = this;
    const { line: headerLine, isPadded } = row.header;
    const mayBePlain = end !== '\r' && !isPadded;
    const lastByte = end.charCodeAt(end.length - 1);
    for (let from = 0; from < bytes.length; ) {
      let next = mayBePlain && this.count > headerLine && !this.open ? row.scan(bytes, from) : -1;
      if (next >= 0) {
        this.first = ++this.count;
        if (this.visit() === true) return true;
      } else {
        next = bytes.indexOf(lastByte, from) + 1;
        if (this.takeText(withoutCr(decodeText(bytes.subarray(from, next - 1)), end))) return true;
      }
      from = next;
    }
    return false;
  }

  takeText(text: string): boolean {
    const { columns, separator, isPadded, line: headerLine } = this.row.header;
    if (this.count++ <= headerLine) return false;
    if (!this.open) this.first = this.count;
    const whole = this.open + text;
    const strict = splitRow(whole, separator, isPadded);
    this.open = '';
    if (strict?.every((cell) => !cell.trim())) return false;
    if (strict?.every((cell, i) => columnKey(cell) === (columns[i] ?? ''))) return false;
    const fits = strict && strict.length >= this.width && !strict.slice(columns.length).some(Boolean);
    const cells = fits ? strict : this.splitRaw(whole);
    if (cells) {
      this.row.take(cells);
      return this.visit() === true;
    }
    if (strict)
      throw new UserError(
        `it has ${strict.length} cells where the header has ${this.width}. Remove the row, or use the file as it was written.`,
      );
    if (this.count - this.first >= MAX_ROW_LINES || whole.length >= MAX_ROW_CHARACTERS) throw unclosed();
    this.open = `${whole}\n`;
    return false;
  }
}

/** An editor may have mixed line ends, so a line that ends in a number or a quote never keeps a CR. */
function withoutCr(line: string, end: string): string {
  const isLineEnd = line.endsWith('\r') && (end !== '\n' || /^\r$|[\d"]\r/.test(line.slice(-2)));
  return isLineEnd ? line.slice(0, -1) : line;
}

function hasLineEnd(bytes: Buffer): boolean {
  return bytes.includes('\n') || bytes.includes('\r');
}

function tooLong(): UserError {
  return new UserError('a line is longer than the limit of 4 MiB.');
}

function unclosed(): UserError {
  return new UserError('a quote is never closed. The file may be cut short: copy it again.');
}
