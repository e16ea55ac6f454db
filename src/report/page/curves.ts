// The charts over the whole run: steps, utilisation and memory.
import type UPlot from 'uplot';
import { bytesText, percentText, timeText } from '../../base/text/units';
import type { PlottedCurves, PlottedSteps, PlottedUtilisation, Stack } from './data';
import { colourOf, onNewLook } from './dom';
import { roundStep, tickTexts } from './ticks';

/** The page has uPlot's own script before this one. */
declare const uPlot: typeof UPlot;

type Spell = (value: number) => string;
type Values = readonly number[];

const COLOURS = ['#2f6fdb', '#e0701a', '#1f9d6b', '#c8405c', '#8a5cd0', '#a3801a', '#1a9db3', '#7a8594'];
const HEIGHT = 190;
const WHOLE_STEPS = [0, 1, 2, 3, 4, 5, 6, 7].flatMap((power) => [1, 2, 5].map((it) => it * 10 ** power));

const AXIS: UPlot.Axis = {
  stroke: () => colourOf('faint'),
  grid: { stroke: () => colourOf('rule'), width: 1 },
  ticks: { show: false },
};
const X_AXIS: UPlot.Axis = { ...AXIS, size: 28, space: 90, grid: { show: false } };
const Y_AXIS: UPlot.Axis = { ...AXIS, size: 64 };
const timeTicks: UPlot.Axis.Values = (_, ticks, __, ___, step) => tickTexts(ticks, step);

/** For the legend, which shows the values under the pointer. */
const reading =
  (values: Values, spell: Spell): UPlot.Series.Value =>
  (_, __, ___, index) =>
    index === null ? '–' : spell(values[index]);

function plot(
  within: HTMLElement,
  options: Omit<UPlot.Options, 'width' | 'height'>,
  data: readonly Values[],
): void {
  const size = (): { width: number; height: number } => ({ width: within.clientWidth, height: HEIGHT });
  const cursor = { y: false, points: { show: false } };
  const chart = new uPlot({ ...size(), cursor, ...options }, data as UPlot.AlignedData, within);
  onNewLook(() => chart.setSize(size()));
}

/** Each line is drawn up to the sum so far. The top one comes first, so that the lower ones cover it. */
function stacked(lines: Stack, spell: Spell, paths?: UPlot.Series.PathBuilder): [UPlot.Series[], Values[]] {
  const series = lines.map(({ label, colour, values }): UPlot.Series => {
    const paint = (): string => colourOf(colour);
    const value = reading(values, spell);
    return { label, value, paths, fill: paint, stroke: paint, width: 0, points: { show: false } };
  });
  const tops = lines.map((_, last) =>
    lines[0].values.map((_, at) => lines.slice(0, last + 1).reduce((sum, it) => sum + it.values[at], 0)),
  );
  return [series.reverse(), tops.reverse()];
}

function timesOf({ startNs, stepNs, lines }: PlottedCurves): [UPlot.Series, Values] {
  const times = lines[0].values.map((_, step) => startNs + step * stepNs);
  return [
    { label: 'Time', value: (_, ns) => (ns === null ? '–' : tickTexts([ns], roundStep(stepNs / 2))[0]) },
    times,
  ];
}

export function drawSteps(within: HTMLElement, steps: PlottedSteps): void {
  const { numbers, perBar, lines, medianNs, topNs } = steps;
  const [series, tops] = stacked(lines, timeText, uPlot.paths.bars?.({ size: [0.85, 56, 1] }));
  const places = numbers.map((_, bar) => 1 + bar * perBar);
  const step: UPlot.Series = {
    label: 'Step',
    value: (_, __, ___, at) => (at === null ? '–' : `${numbers[at]}, ${timeText(tops[0][at])}`),
  };
  const drawMedian = (chart: UPlot): void => {
    const { ctx, bbox } = chart;
    const y = Math.round(chart.valToPos(medianNs, 'y', true));
    ctx.fillStyle = colourOf('ink');
    for (let x = 0; x < bbox.width; x += 8) ctx.fillRect(bbox.left + x, y, 4, 1);
  };
  const options = {
    scales: {
      x: { time: false, range: (_, first, last) => [first - perBar / 2, last + perBar / 2] },
      y: { range: [0, topNs] },
    } satisfies UPlot.Scales,
    axes: [
      { ...X_AXIS, space: 50, incrs: WHOLE_STEPS },
      { ...Y_AXIS, values: timeTicks },
    ],
    series: [step, ...series],
    hooks: { draw: [drawMedian] },
  };
  plot(within, options, [places, ...tops]);
}

export function drawUtilisation(within: HTMLElement, curves: PlottedUtilisation): void {
  const [series, tops] = stacked(curves.lines, percentText, uPlot.paths.stepped?.({ align: 1 }));
  const [time, times] = timesOf(curves);
  const axes: UPlot.Axis[] = [
    { ...X_AXIS, values: timeTicks },
    { ...Y_AXIS, values: (_, ticks) => ticks.map(percentText) },
  ];
  const scales: UPlot.Scales = { x: { time: false }, y: { range: [0, 1] } };
  plot(within, { scales, axes, series: [time, ...series] }, [times, ...tops]);
}

export function drawMemory(within: HTMLElement, curves: PlottedCurves): void {
  const { lines } = curves;
  const series = lines.map(
    ({ label, values }, index): UPlot.Series => ({
      label,
      value: reading(values, bytesText),
      stroke: COLOURS[index % COLOURS.length],
      fill: lines.length <= 2 ? `${COLOURS[index]}33` : undefined,
      paths: uPlot.paths.stepped?.({ align: 1 }),
      points: { show: false },
    }),
  );
  const [time, times] = timesOf(curves);
  const incrs = Array.from({ length: 50 }, (_, power) => 2 ** power);
  const axes: UPlot.Axis[] = [
    { ...X_AXIS, values: timeTicks },
    { ...Y_AXIS, incrs, values: (_, ticks) => ticks.map(bytesText) },
  ];
  const scales: UPlot.Scales = { x: { time: false }, y: { range: (_, __, most) => [0, 1.05 * most] } };
  plot(within, { scales, axes, series: [time, ...series] }, [times, ...lines.map(({ values }) => values)]);
}
