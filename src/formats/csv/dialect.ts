// How a CSV file was saved. Its rows are split here and not by a library, as none reads rocprofv3's unescaped quotes.
import { UserError } from '../../base/errors';
import { isCounter, numbersGpus } from './columns';

const SEPARATORS = [',', ';', '\t', '|'];
/** The header must lie within this many lines. Titles and empty rows may come before it. */
const HEADER_WITHIN_LINES = 50;

/** `untimed` is dispatches without timestamps. */
export type Sort = 'calls' | 'dispatches' | 'copies' | 'memory' | 'agents' | 'statistics' | 'untimed';

export interface Header {
  /** From 0. */
  readonly line: number;
  readonly separator: string;
  /** By `columnKey`. */
  readonly columns: readonly string[];
  /** Blanks were put around the cells, and are no part of them. */
  readonly isPadded: boolean;
  readonly sort: Sort;
}

/** `Kernel_Name`, `kernel name` and `KERNELNAME` are one column. */
export function columnKey(name: string): string {
  return name.toLowerCase().replace(/[^a-z\d]/g, '');
}

export function lineEndOf(head: string): string {
  return /\r\n|\n|\r/.exec(head)?.[0] ?? '\n';
}

/** Undefined if the text does not begin like a trace or a list of agents. */
export function findHeader(head: string): Header | undefined {
  for (const [line, text] of head.split(lineEndOf(head), HEADER_WITHIN_LINES).entries()) {
    for (const separator of SEPARATORS) {
      const cells = splitRow(text.replace(/\r$/, ''), separator, false) ?? [];
      const columns = cells.map(columnKey);
      const sort = sortOf(new Set(columns));
      if (!sort) continue;
      // Counters are not read, and `FETCH_SIZE` and `FetchSize` are two.
      const mayRepeat = numbersGpus(columns) ? isCounter : () => false;
      const seen = new Set<string>();
      const twice =
        cells[columns.findIndex((key) => key && !mayRepeat(key) && seen.size === seen.add(key).size)];
      if (twice) throw new UserError(`it has two columns named ${twice}. Remove one.`);
      return { line, separator, columns, sort, isPadded: cells.some((cell) => cell !== cell.trim()) };
    }
  }
  return undefined;
}

function sortOf(columns: ReadonlySet<string>): Sort | undefined {
  if (columns.has('logicalnodeid')) return 'agents';
  if (['name', 'calls', 'totaldurationns'].every((key) => columns.has(key))) return 'statistics';
  const hasAny = (...keys: string[]): boolean => keys.some((key) => columns.has(key));
  if (!hasAny('starttimestamp', 'endtimestamp', 'beginns', 'endns'))
    return columns.has('kernelname') && hasAny('gpuid', 'countername') ? 'untimed' : undefined;
  if (columns.has('function')) return 'calls';
  if (columns.has('kernelname')) return 'dispatches';
  if (columns.has('direction')) return 'copies';
  // The graph launches of `rocpd convert` go here too, where their kind gets its note.
  return hasAny('operation', 'graphexecid') ? 'memory' : undefined;
}

/** By RFC 4180, but for blanks around quotes. Undefined if the quotes do not pair up. */
export function splitRow(text: string, separator: string, trim: boolean): string[] | undefined {
  const cells: string[] = [];
  for (let at = 0; at <= text.length; at++) {
    let open = at;
    while (text[open] === ' ') open++;
    if (text[open] === '"') {
      let close = text.indexOf('"', open + 1);
      while (close >= 0 && text[close + 1] === '"') close = text.indexOf('"', close + 2);
      if (close < 0) return undefined;
      cells.push(text.slice(open + 1, close).replaceAll('""', '"'));
      for (at = close + 1; text[at] === ' '; ) at++;
      if (at < text.length && text[at] !== separator) return undefined;
    } else {
      const end = text.indexOf(separator, at);
      const cell = text.slice(at, end < 0 ? text.length : end);
      cells.push(trim ? cell.trim() : cell);
      at += cell.length;
    }
  }
  return cells;
}

/** Splits a row as rocprofv3 writes it, with a name in quotes that may hold any others, and only numbers after it. */
export function rawSplitter({ columns, sort }: Header): (text: string) => string[] | undefined {
  const [names, number] =
    sort === 'statistics' ? [['name'], '[\\d.e+-]+'] : [['function', 'kernelname'], '\\d+'];
  const before = columns.findIndex((column) => names.includes(column));
  if (before < 0) return () => undefined;
  const pattern = new RegExp(
    `^((?:[^,]*,){${before}})"(.*)"((?:,${number}){${columns.length - before - 1}})$`,
    's',
  );
  return (text) => {
    const [, left, name, right] = (/\d$/.test(text) && pattern.exec(text)) || [];
    const first = left === undefined ? undefined : splitRow(left, ',', false);
    return first && [...first.slice(0, -1), name, ...right.split(',').slice(1)];
  };
}
