import { shortenNames } from '../base/text/shorten-names';
import { grouped, printable } from '../base/text/text';
import type { Cell, Document, Listing } from './document';

const NAME_WIDTH = 120;

/** What could start markup, a table cell, a mention or a link. */
const SPECIAL = /[\\`*_[\]<>|~&$#@!]|:(?=\S)|(?<=www)\./g;

const escaped = (text: string): string => printable(text).replace(SPECIAL, '\\$&');

/** A code span shows any text as it is, but for a bar in a table, and so suits a name. */
function code(name: string): string {
  const text = printable(name);
  if (!text.trim() || /[`|]/.test(text)) return escaped(text);
  return `\`${text}\``;
}

/** GitHub's dialect, as for a job summary. */
export function markdown({ title, verdict = [], lead, tables, conclusion }: Document): string {
  const items = conclusion.items.map(
    ({ title, lines }, index) =>
      `${index + 1}. **${escaped(title.trim())}**: ${lines.map(escaped).join(' ')}`,
  );
  const blocks = [
    `## ${escaped(title)}`,
    ...verdict.map((line, i) => (i === 0 ? `**${escaped(line.trim())}**` : escaped(line))),
    ...lead.map(escaped),
    `### ${escaped(conclusion.title)}`,
    items.join('\n') || escaped(conclusion.whenEmpty),
    ...tables.flatMap(tableBlocks),
  ];
  return `${blocks.join('\n\n')}\n`;
}

function tableBlocks({ title, columns, rows, more }: Listing): string[] {
  const line = (cells: readonly string[]): string => `| ${cells.join(' | ')} |`;
  const cellOf = (cell: Cell): string => (typeof cell === 'string' ? code(cell) : cell.text);
  const names = shortenNames(
    rows.map(([name]) => (typeof name === 'string' ? name : name.text)),
    NAME_WIDTH,
  );
  const lines = [
    columns,
    columns.map((_, i) => (i === 0 ? '---' : '---:')),
    ...rows.map(([, ...figures], row) => [names[row], ...figures].map(cellOf)),
  ].map(line);
  return [`### ${title}`, lines.join('\n'), ...(more > 0 ? [`And ${grouped(more)} more.`] : [])];
}
