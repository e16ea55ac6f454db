import { type DomainStats, largestFirst, type NamedStats } from '../../analysis/statistics';
import { fixed, scientific } from '../../base/text/printf';
import { printable } from '../../base/text/text';
import { Tally } from '../../model/tally';
import type { SummaryOptions } from '../output-options';

type Unit = SummaryOptions['unit'];

interface Row extends NamedStats {
  readonly domain: string;
}

const NS_IN: Record<Unit, number> = { sec: 1e9, msec: 1e6, usec: 1e3, nsec: 1 };
const LEAST_NAME_WIDTH = 40;
const LEAST_DOMAIN_WIDTH = 12;
const NUMBER_WIDTHS = [15, 15, 15, 13, 15, 15, 15];

/** The header, the rule and the rows of one table over `domains`. */
export function* tableLines(domains: readonly DomainStats[], unit: Unit): Generator<string> {
  const rows = largestFirst(merged(domains)).map((row) => ({ ...row, name: printable(row.name) }));
  const totalNs = Number(rows.reduce((sum, { tally }) => sum + tally.totalNs, 0n));
  const widths = [
    rows.reduce((most, { name }) => Math.max(most, widthOf(name)), LEAST_NAME_WIDTH),
    rows.reduce((most, { domain }) => Math.max(most, domain.length), LEAST_DOMAIN_WIDTH),
    ...NUMBER_WIDTHS,
  ];
  const headings = [
    ...['NAME', 'DOMAIN', 'CALLS', `DURATION (${unit})`, `AVERAGE (${unit})`],
    ...['PERCENT (INC)', `MIN (${unit})`, `MAX (${unit})`, 'STDDEV'],
  ];
  yield line(headings.map((heading, i) => centred(heading, widths[i])));
  yield `|${widths.map((width) => '-'.repeat(width + 2)).join('|')}|`;
  for (const { name, domain, tally } of rows) {
    yield line([
      name + ' '.repeat(widths[0] - widthOf(name)),
      domain.padEnd(widths[1]),
      ...numbers(tally, totalNs, unit).map((cell, i) => cell.padStart(NUMBER_WIDTHS[i])),
    ]);
  }
}

/** A name that several domains have is one row, under the first of them. */
function merged(domains: readonly DomainStats[]): Row[] {
  const byName = new Map<string, Row>();
  for (const { name: domain, rows } of domains) {
    for (const { name, tally } of rows) {
      const row = byName.get(name) ?? { name, domain, tally: new Tally() };
      row.tally.merge(tally);
      byName.set(name, row);
    }
  }
  return [...byName.values()];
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
