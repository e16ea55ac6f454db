import { type DomainStats, type NameStats, rowsOf } from '../../analysis/statistics';
import { fixed, scientific } from '../../base/text/printf';
import { printable } from '../../base/text/text';
import type { Names } from '../../model/names';
import type { Tallies, Tally } from '../../model/tallies';
import type { SummaryOptions } from '../output-options';

type Unit = SummaryOptions['unit'];

const NS_IN: Record<Unit, number> = { sec: 1e9, msec: 1e6, usec: 1e3, nsec: 1 };
const LEAST_NAME_WIDTH = 40;
const LEAST_DOMAIN_WIDTH = 12;
const NUMBER_WIDTHS = [15, 15, 15, 13, 15, 15, 15];

/** The header, the rule and the rows of one table over `domains`. */
export function* tableLines(domains: readonly DomainStats[], names: Names, unit: Unit): Generator<string> {
  const [rows, owners] = merged(domains, names);
  const totalNs = Number(domains.reduce((sum, { tally }) => sum + tally.totalNs, 0n));
  const widths = [LEAST_NAME_WIDTH, LEAST_DOMAIN_WIDTH, ...NUMBER_WIDTHS];
  for (const [index, owner] of owners.entries()) {
    if (!owner) continue;
    widths[0] = Math.max(widths[0], widthOf(printable(names.at(index))));
    widths[1] = Math.max(widths[1], domains[owner - 1].name.length);
  }
  const headings = [
    ...['NAME', 'DOMAIN', 'CALLS', `DURATION (${unit})`, `AVERAGE (${unit})`],
    ...['PERCENT (INC)', `MIN (${unit})`, `MAX (${unit})`, 'STDDEV'],
  ];
  yield line(headings.map((heading, i) => centred(heading, widths[i])));
  yield `|${widths.map((width) => '-'.repeat(width + 2)).join('|')}|`;
  for (const { name: text, index, tally } of rows) {
    const name = printable(text);
    yield line([
      name + ' '.repeat(widths[0] - widthOf(name)),
      domains[owners[index] - 1].name.padEnd(widths[1]),
      ...numbers(tally, totalNs, unit).map((cell, i) => cell.padStart(NUMBER_WIDTHS[i])),
    ]);
  }
}

/**
 * A name that several domains have is one row, under the first of them. The second result has, by name, the
 * place of that domain counted from 1.
 */
function merged(domains: readonly DomainStats[], names: Names): [Iterable<NameStats>, Uint8Array] {
  const owners = new Uint8Array(names.length);
  const parts = domains.map(({ tallies }) => tallies);
  const listed = new Int32Array(names.length);
  let size = 0;
  for (const [place, tallies] of parts.entries()) {
    for (let row = 0; row < tallies.size; row++) {
      const name = tallies.nameAt(row);
      if (owners[name]) continue;
      owners[name] = place + 1;
      listed[size++] = name;
    }
  }
  // Nothing is copied, as there can be millions of names.
  const fromEach = <T>(row: number, read: (tallies: Tallies, ownRow: number) => T): T[] =>
    parts.filter((it) => it.find(listed[row]) >= 0).map((it) => read(it, it.find(listed[row])));
  const all = {
    size,
    nameAt: (row: number): number => listed[row],
    totalAt: (row: number): number => fromEach(row, (it, own) => it.totalAt(own)).reduce((a, b) => a + b),
    tallyAt: (row: number): Tally => fromEach(row, (it, own) => it.tallyAt(own)).reduce((a, b) => a.plus(b)),
  };
  const tie = (a: number, b: number): number => owners[a] - owners[b] || a - b;
  return [rowsOf(all, names, tie), owners];
}

function numbers(tally: Tally, tableTotalNs: number, unit: Unit): string[] {
  const duration = (ns: number | bigint): string =>
    unit === 'nsec' ? String(ns) : shortest(Number(ns) / NS_IN[unit]);
  return [
    String(tally.count),
    duration(tally.totalNs),
    scientific(tally.meanNs / NS_IN[unit], 3),
    fixed(tableTotalNs === 0 ? 0 : (Number(tally.totalNs) / tableTotalNs) * 100, 6),
    duration(tally.minNs),
    duration(tally.maxNs),
    scientific(tally.deviationNs / NS_IN[unit], 3),
  ];
}

/** The fewest digits that give the same double back. JavaScript would begin to use an exponent later. */
function shortest(value: number): string {
  return value > 0 && value < 1e-4 ? value.toExponential().replace(/(?<=e-)\d$/, '0$&') : String(value);
}

const widthOf = (text: string): number => [...text].length;

const line = (cells: readonly string[]): string => `| ${cells.join(' | ')} |`;

function centred(heading: string, width: number): string {
  return heading.padStart((width + heading.length) >> 1).padEnd(width);
}
