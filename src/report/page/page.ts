// Runs in the report's page: draws the curves, and sorts the tables.
import type UPlot from 'uplot';
import type { PlottedCurves } from './curves';

/** The page has uPlot's own script before this one. */
declare const uPlot: typeof UPlot;

type Spell = (value: number) => string;

const COLOURS = ['#2f6fdb', '#e0701a', '#1f9d6b', '#c8405c', '#8a5cd0', '#a3801a', '#1a9db3', '#7a8594'];
const CHART_HEIGHT = 220;

function scaled(value: number, step: number, units: readonly string[], digits = 3): string {
  const power = Math.min(units.length - 1, Math.floor(Math.log(Math.max(1, value)) / Math.log(step)));
  return `${Number((value / step ** power).toPrecision(digits))} ${units[power]}`;
}

const SPELL: Readonly<Record<PlottedCurves['unit'] | 'time', Spell>> = {
  time: (ns) => scaled(ns, 1000, ['ns', 'µs', 'ms', 's'], 6),
  bytes: (bytes) => scaled(bytes, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']),
  share: (share) => `${Math.round(100 * share)}%`,
};

function drawCurves(element: HTMLElement): void {
  const { unit, startNs, stepNs, lines }: PlottedCurves = JSON.parse(element.dataset.curves as string);
  const colour = (name: string) => (): string => getComputedStyle(element).getPropertyValue(name);
  const reading =
    (spell: Spell) =>
    (_: UPlot, value: number | null): string =>
      value === null ? '–' : spell(value);
  const axis = (spell: Spell): UPlot.Axis => ({
    stroke: colour('--faint'),
    grid: { stroke: colour('--rule'), width: 1 },
    ticks: { show: false },
    values: (_, ticks) => ticks.map((tick) => spell(tick)),
  });
  const series = lines.map(
    ({ label }, index): UPlot.Series => ({
      label,
      value: reading(SPELL[unit]),
      stroke: COLOURS[index % COLOURS.length],
      fill: lines.length <= 2 ? `${COLOURS[index]}33` : undefined,
      paths: uPlot.paths.stepped?.({ align: 1 }),
      points: { show: false },
    }),
  );
  const size = (): { width: number; height: number } => ({
    width: element.clientWidth,
    height: CHART_HEIGHT,
  });
  const powersOfTwo = Array.from({ length: 50 }, (_, power) => 2 ** power);
  const options: UPlot.Options = {
    ...size(),
    scales: { x: { time: false }, y: { range: (_, __, most) => [0, unit === 'share' ? 1 : 1.05 * most] } },
    axes: [
      { ...axis(SPELL.time), space: 90 },
      { ...axis(SPELL[unit]), size: 70, ...(unit === 'bytes' && { incrs: powersOfTwo }) },
    ],
    series: [{ label: 'Time', value: reading(SPELL.time) }, ...series],
  };
  const times = lines[0].values.map((_, step) => startNs + step * stepNs);
  const plot = new uPlot(options, [times, ...lines.map(({ values }) => values)], element);
  addEventListener('resize', () => plot.setSize(size()));
}

/** Figures sort from the largest first, and names from A. */
function sortBy(heading: HTMLTableCellElement): void {
  const [body] = (heading.closest('table') as HTMLTableElement).tBodies;
  const column = heading.cellIndex;
  const ascending = heading.ariaSort ? heading.ariaSort === 'descending' : column === 0;
  for (const other of (heading.parentElement as HTMLTableRowElement).cells) other.ariaSort = null;
  heading.ariaSort = ascending ? 'ascending' : 'descending';
  const compare = (a: HTMLElement, b: HTMLElement): number =>
    column === 0
      ? a.textContent.localeCompare(b.textContent)
      : Number(a.dataset.value) - Number(b.dataset.value);
  body.append(
    ...[...body.rows].sort((a, b) => (ascending ? 1 : -1) * compare(a.cells[column], b.cells[column])),
  );
}

for (const element of document.querySelectorAll<HTMLElement>('[data-curves]')) drawCurves(element);
for (const heading of document.querySelectorAll<HTMLTableCellElement>('.scroll th'))
  heading.addEventListener('click', () => sortBy(heading));
