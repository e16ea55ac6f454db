// Runs in the report's page: draws the curves, and sorts the tables.

const COLOURS = ['#2f6fdb', '#e0701a', '#1f9d6b', '#c8405c', '#8a5cd0', '#a3801a', '#1a9db3', '#7a8594'];
const CHART_HEIGHT = 220;

function scaled(value, step, units, digits = 3) {
  const power = Math.min(units.length - 1, Math.floor(Math.log(Math.max(1, value)) / Math.log(step)));
  return `${Number((value / step ** power).toPrecision(digits))} ${units[power]}`;
}

const SPELL = {
  time: (ns) => scaled(ns, 1000, ['ns', 'µs', 'ms', 's'], 6),
  bytes: (bytes) => scaled(bytes, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']),
  share: (share) => `${Math.round(100 * share)}%`,
};

function drawCurves(element) {
  const { unit, startNs, stepNs, lines } = JSON.parse(element.dataset.curves);
  const colour = (name) => () => getComputedStyle(element).getPropertyValue(name);
  const reading = (spell) => (_, value) => (value === null ? '–' : spell(value));
  const axis = (spell) => ({
    stroke: colour('--faint'),
    grid: { stroke: colour('--rule'), width: 1 },
    ticks: { show: false },
    values: (_, ticks) => ticks.map((tick) => spell(tick)),
  });
  const series = lines.map(({ label }, index) => ({
    label,
    value: reading(SPELL[unit]),
    stroke: COLOURS[index % COLOURS.length],
    fill: lines.length <= 2 ? `${COLOURS[index]}33` : undefined,
    paths: uPlot.paths.stepped({ align: 1 }),
    points: { show: false },
  }));
  const size = () => ({ width: element.clientWidth, height: CHART_HEIGHT });
  const powersOfTwo = Array.from({ length: 50 }, (_, power) => 2 ** power);
  const options = {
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
function sortBy(heading) {
  const [body] = heading.closest('table').tBodies;
  const column = heading.cellIndex;
  const ascending = heading.ariaSort ? heading.ariaSort === 'descending' : column === 0;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = ascending ? 'ascending' : 'descending';
  const compare = (a, b) =>
    column === 0 ? a.textContent.localeCompare(b.textContent) : a.dataset.value - b.dataset.value;
  body.append(
    ...[...body.rows].sort((a, b) => (ascending ? 1 : -1) * compare(a.cells[column], b.cells[column])),
  );
}

for (const element of document.querySelectorAll('[data-curves]')) drawCurves(element);
for (const heading of document.querySelectorAll('.scroll th'))
  heading.addEventListener('click', () => sortBy(heading));
