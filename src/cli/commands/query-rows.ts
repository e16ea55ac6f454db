// The three ways to print a query's answer. Each streams, as it may have millions of rows.

import { headerRow, textCell } from '../../base/text/csv-cell';
import { printable } from '../../base/text/text';
import { alignLeft, alignRight, widthOf } from '../../base/text/width';
import type { Answer, SqlValue } from '../../formats/rocpd/query';

/** These set the columns' widths. */
const MEASURED_ROWS = 1000;
/** A longer text is printed whole, but does not widen its column. */
const WIDEST = 80;

const isText = (value: SqlValue): value is string | Buffer =>
  typeof value === 'string' || Buffer.isBuffer(value);
const textOf = (value: string | Buffer): string =>
  typeof value === 'string' ? value : value.toString('hex');

export function* csvRows({ columns, rows }: Answer): Generator<string> {
  yield headerRow(columns);
  for (const row of rows)
    yield `${row.map((value) => (isText(value) ? textCell(textOf(value)) : (value ?? ''))).join()}\n`;
}

/** An array of objects. Of columns with one name, the second is `name:2`. */
export function* jsonRows({ columns, rows }: Answer): Generator<string> {
  const keys = columns.map((name, index) => {
    const count = columns.slice(0, index + 1).filter((other) => other === name).length;
    return JSON.stringify(count > 1 ? `${name}:${count}` : name);
  });
  const spell = (value: SqlValue): string =>
    typeof value === 'bigint' ? `${value}` : JSON.stringify(isText(value) ? textOf(value) : value);
  let lead = '[\n';
  for (const row of rows) {
    yield `${lead}{${row.map((value, i) => `${keys[i]}:${spell(value)}`).join()}}`;
    lead = ',\n';
  }
  yield lead === '[\n' ? '[]\n' : '\n]\n';
}

export function* tableRows({ columns, rows }: Answer): Generator<string> {
  const first: (readonly SqlValue[])[] = [];
  let line: LinePrinter | undefined;
  for (const row of rows) {
    if (line) yield line(row);
    else if (first.push(row) === MEASURED_ROWS) line = yield* beginTable(columns, first);
  }
  if (!line) yield* beginTable(columns, first);
}

type LinePrinter = (row: readonly SqlValue[]) => string;

/** Texts go to the left of their column, and numbers to the right. */
function* beginTable(
  columns: readonly string[],
  rows: readonly (readonly SqlValue[])[],
): Generator<string, LinePrinter> {
  const spell = (value: SqlValue): string =>
    isText(value) ? printable(textOf(value)) : `${value ?? 'NULL'}`;
  const widths = columns.map((_, i) =>
    Math.min(WIDEST, Math.max(...[columns, ...rows].map((row) => widthOf(spell(row[i]))))),
  );
  const aligns = columns.map((_, i) => (rows.some((row) => isText(row[i])) ? alignLeft : alignRight));
  const line: LinePrinter = (row) =>
    `${row
      .map((value, i) => aligns[i](spell(value), widths[i]))
      .join('  ')
      .trimEnd()}\n`;
  yield* [columns, widths.map((width) => '-'.repeat(width)), ...rows].map(line);
  return line;
}
