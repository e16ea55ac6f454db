import { grouped, printable } from '../../model/text';
import { brief } from '../../model/units';
import type { Cell, Document, Table } from './document';

const NAME_WIDTH = 120;

/** What could start markup, a table cell, a mention or a link. */
const SPECIAL = /[\\`*_[\]<>|~&$#@!]|:(?=\S)|(?<=www)\./g;

const escaped = (text: string): string => printable(text).replace(SPECIAL, '\\$&');

/** A code span shows any text as it is, but for a bar in a table, and so suits a name. */
function code(name: string): string {
  const text = printable(brief(name, NAME_WIDTH));
  if (!text.trim() || /[`|]/.test(text)) return escaped(text);
  return `\`${text}\``;
}

/** GitHub's dialect, as for a job summary. */
export function markdown({ title, lead, tables, conclusion }: Document): string {
  const items = conclusion.items.map(
    ({ title, lines }, index) =>
      `${index + 1}. **${escaped(title.trim())}**: ${lines.map(escaped).join(' ')}`,
  );
  const blocks = [
    `## ${escaped(title)}`,
    ...lead.map(escaped),
    `### ${escaped(conclusion.title)}`,
    items.join('\n') || escaped(conclusion.whenEmpty),
    ...tables.flatMap(tableBlocks),
  ];
  return `${blocks.join('\n\n')}\n`;
}

function tableBlocks({ title, columns, rows, more }: Table): string[] {
  const line = (cells: readonly string[]): string => `| ${cells.join(' | ')} |`;
  const cellOf = (cell: Cell): string => (typeof cell === 'string' ? code(cell) : cell.text);
  const lines = [
    columns,
    columns.map((_, i) => (i === 0 ? '---' : '---:')),
    ...rows.map((row) => row.map(cellOf)),
  ].map(line);
  return [`### ${title}`, lines.join('\n'), ...(more > 0 ? [`And ${grouped(more)} more.`] : [])];
}
