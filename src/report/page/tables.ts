// Sorts and filters the tables.
import { find } from './dom';

/** A name's cell may show less than it is known by. */
const textOf = (cell: HTMLElement): string => `${cell.textContent} ${find(cell, 'div').title}`;

/** Figures sort from the largest first, and names from A. */
function sortBy(heading: HTMLTableCellElement, body: HTMLTableSectionElement): void {
  const column = heading.cellIndex;
  const hasNames = body.rows[0].cells[column].dataset.value === undefined;
  const ascending = heading.ariaSort ? heading.ariaSort === 'descending' : hasNames;
  for (const other of (heading.parentElement as HTMLTableRowElement).cells) other.ariaSort = null;
  heading.ariaSort = ascending ? 'ascending' : 'descending';
  const compare = (a: HTMLElement, b: HTMLElement): number =>
    hasNames
      ? a.textContent.localeCompare(b.textContent, undefined, { numeric: true })
      : Number(a.dataset.value) - Number(b.dataset.value);
  body.append(
    ...[...body.rows].sort((a, b) => (ascending ? 1 : -1) * compare(a.cells[column], b.cells[column])),
  );
}

/** Keeps the rows whose names have every word, in any case. Returns how many. */
function filter(body: HTMLTableSectionElement, query: string): number {
  const words = query.toLowerCase().split(/\s+/);
  for (const row of body.rows) {
    const names = [...row.cells].filter(({ dataset }) => dataset.value === undefined);
    const text = names.map(textOf).join(' ').toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
  return [...body.rows].filter(({ hidden }) => !hidden).length;
}

export function enliven(listing: HTMLElement): void {
  const body = find<HTMLTableSectionElement>(listing, 'tbody');
  const [box, count] = [find<HTMLInputElement>(listing, 'input'), find(listing, 'output')];
  const whole = count.textContent;
  for (const heading of listing.querySelectorAll('th'))
    heading.addEventListener('click', () => sortBy(heading, body));
  box.addEventListener('input', () => {
    const kept = filter(body, box.value);
    count.textContent = box.value.trim() ? `${kept.toLocaleString('en')} of ${whole}` : whole;
  });
}
