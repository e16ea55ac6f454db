// The page's tables, which page/tables.ts sorts and filters.
import { counted, grouped } from '../../base/text/text';
import type { Cell, Listing } from '../document';
import { Budget } from './budget';
import { escaped, hint } from './markup';

const BYTES = 1_200_000;

/** The shortest tables are written first, so that the longest get the bytes that are left. */
export function tableSections(listings: readonly Listing[]): string[] {
  const sections = new Map<Listing, string>();
  let bytes = BYTES;
  for (const listing of listings.toSorted((a, b) => a.rows.length - b.rows.length)) {
    const budget = new Budget(bytes / (listings.length - sections.size));
    sections.set(listing, tableSection(listing, budget));
    bytes -= budget.spent;
  }
  return listings.map((listing) => sections.get(listing) as string);
}

function tableSection({ title, columns, rows, wholeNames, more }: Listing, budget: Budget): string {
  const body: string[] = [];
  for (const [index, row] of rows.entries()) {
    const written = `<tr>${row.map((cell, column) => cellOf(cell, budget, column === 0 ? wholeNames?.[index] : undefined)).join('')}</tr>`;
    body.push(written);
    budget.spend(written);
    if (budget.isSpent) break;
  }
  const head = columns.map((column) => `<th><button type="button">${column}</button></th>`);
  const unlisted = more + rows.length - body.length;
  const notes = [
    ...(unlisted > 0 ? [`And ${grouped(unlisted)} more, which --json has.`] : []),
    ...(budget.hasCut ? ['Long names are cut here, and whole in --json.'] : []),
  ];
  return `<section class="listing"><div class="bar"><h2>${escaped(title)}</h2>
<output class="hint">${counted(body.length, 'row')}</output>
<input type="search" placeholder="Filter" aria-label="Filter ${escaped(title)}"></div>
<div class="scroll"><table><thead><tr>${head.join('')}</tr></thead><tbody>${body.join('\n')}</tbody></table></div>
${notes.length > 0 ? hint(notes.join(' ')) : ''}</section>`;
}

/** A name's cell shows all of it when it has the focus. */
function cellOf(cell: Cell, budget: Budget, wholeName?: string): string {
  if (typeof cell !== 'string') return `<td data-value="${cell.value}">${escaped(cell.text)}</td>`;
  const whole = wholeName && wholeName !== cell ? ` title="${escaped(budget.fit(wholeName))}"` : '';
  return `<td><div tabindex="0"${whole}>${escaped(budget.fit(cell))}</div></td>`;
}
