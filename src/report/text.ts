import { shortenNames } from '../base/text/shorten-names';
import { grouped, printable } from '../base/text/text';
import { alignLeft, alignRight, widthOf } from '../base/text/width';
import type { Cell, Document, Listing } from './document';

const GUTTER = '  ';
const LEAST_NAME_WIDTH = 24;

const textOf = (cell: Cell): string => printable(typeof cell === 'string' ? cell : cell.text);

/** For a terminal that is `width` wide. */
export function plainText(
  { title, verdict = [], lead, tables, conclusion }: Document,
  width: number,
): string {
  const items = conclusion.items.flatMap(({ title, lines }, index) =>
    [`${index + 1}. ${title}: ${lines[0]}`, ...lines.slice(1)].flatMap((line, i) =>
      wrapped(line, width, i === 0 ? '' : '   ', '   '),
    ),
  );
  const blocks = [
    [title, ...verdict, ...lead].flatMap((line) => wrapped(line, width, '', GUTTER)),
    ...tables.map((table) => tableLines(table, width)),
    items.length > 0
      ? [conclusion.title, ...items]
      : wrapped(`${conclusion.title}. ${conclusion.whenEmpty}`, width, '', GUTTER),
  ];
  return blocks.map((lines) => `${lines.join('\n')}\n`).join('\n');
}

/** The names take the room that the figures leave. */
function tableLines({ columns, rows, more, summaries = 0 }: Listing, width: number): string[] {
  const shown = rows.length - summaries;
  const heading = more > 0 ? `${columns[0]} (${shown} of ${grouped(shown + more)})` : columns[0];
  const grid = [[heading, ...columns.slice(1)], ...rows.map((row) => row.map(textOf))];
  const widths = columns.map((_, i) => grid.reduce((most, row) => Math.max(most, widthOf(row[i])), 0));
  const room = Math.max(
    LEAST_NAME_WIDTH,
    width - widths.slice(1).reduce((sum, it) => sum + it + GUTTER.length, 0),
  );
  const nameWidth = Math.min(room, Math.max(widths[0], LEAST_NAME_WIDTH));
  const names = shortenNames(
    grid.map(([name]) => name),
    nameWidth,
  );
  return grid.map(([, ...figures], row) =>
    [alignLeft(names[row], nameWidth), ...figures.map((text, i) => alignRight(text, widths[i + 1]))].join(
      GUTTER,
    ),
  );
}

function wrapped(text: string, width: number, first: string, indent: string): string[] {
  const [word, ...words] = printable(text).split(' ');
  const lines = [first + word];
  for (const next of words) {
    if (widthOf(lines[lines.length - 1]) + widthOf(next) < width) lines[lines.length - 1] += ` ${next}`;
    else lines.push(indent + next);
  }
  return lines;
}
