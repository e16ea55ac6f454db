// The page's charts of the whole run. page/curves.ts draws all but the histograms.

import {
  CURVE_STEPS,
  type Curves,
  type Device,
  type Histogram,
  type Utilisation,
} from '../../analysis/figures';
import { PARTS, type Part } from '../../analysis/gpu/parts';
import type { JobPhase } from '../../analysis/job/phases';
import { shortNames } from '../../analysis/kernels/short-names';
import { numberOf } from '../../analysis/steps/steps';
import { brief } from '../../base/text/shorten-names';
import { counted, grouped } from '../../base/text/text';
import { timeText } from '../../base/text/units';
import { PART_WORDS } from '../headline';
import type { PlottedCurves, PlottedSteps, PlottedUtilisation, Stack } from '../page/data';
import { chart, escaped, hint, processTitle, section, visible } from './markup';

const MOST_LINES = 16;
const ZOOMING = 'Drag to zoom, and double-click to go back.';

const rounded = (value: number): number => Number(value.toPrecision(4));

function stackOf(valuesOf: (part: Part) => readonly number[]): Stack {
  return PARTS.map((part) => ({
    label: PART_WORDS[part],
    colour: part,
    values: valuesOf(part).map(rounded),
  }));
}

/** Where steps are too many for a bar each, a bar is the slowest of its neighbours, so that no spike is lost. */
export function stepsSection(main: JobPhase | undefined, knowsParts: boolean): string {
  if (!main || main.count < 2) return '';
  const { phase, process, ns: slowestNs } = main.slowest;
  const { starts, ends, parts, warmUp } = phase;
  const durations = ends.map((end, step) => end - starts[step]);
  const perBar = Math.ceil(durations.length / CURVE_STEPS);
  const drawn: number[] = [];
  for (let step = 0; step < durations.length; step++) {
    const bar = Math.floor(step / perBar);
    if (bar === drawn.length || durations[step] > durations[drawn[bar]]) drawn[bar] = step;
  }
  const longestNs = Math.max(...drawn.map((step) => durations[step]));
  const steps: PlottedSteps = {
    numbers: drawn.map((step) => numberOf(phase, step)),
    perBar,
    lines: knowsParts
      ? stackOf((part) => drawn.map((step) => parts[part][step]))
      : [{ label: 'time', colour: 'range', values: drawn.map((step) => durations[step]) }],
    medianNs: main.median.ns,
    topNs: 1.05 * Math.min(longestNs, 2 * slowestNs),
  };
  const notes = [
    ...(main.members.length > 1 ? [`Of ${processTitle(process.subject)}, which has the slowest step.`] : []),
    'The dashed line is the median.',
    ...(perBar > 1 ? [`Each bar is the slowest of ${grouped(perBar)} steps.`] : []),
    ...(warmUp > 0 ? [`The first ${warmUp > 1 ? `${grouped(warmUp)} are` : 'is'} warm-up.`] : []),
    ...(longestNs > steps.topNs ? [`The longest, of ${timeText(longestNs)}, goes off the top.`] : []),
  ];
  return section('Step times', chart('steps', steps) + hint([...notes, ZOOMING].join(' ')));
}

export function utilisationSection({ startNs, stepNs, lines }: Utilisation): string {
  if (lines.length === 0) return '';
  const meanOf = (part: Part): number[] =>
    lines[0].values.map((_, at) => lines.reduce((sum, { parts }) => sum + parts[part][at], 0) / lines.length);
  const curves: PlottedUtilisation = { startNs, stepNs, lines: stackOf(meanOf) };
  const mean = lines.length > 1 ? `The mean of ${counted(lines.length, 'GPU')}. ` : '';
  const note = `${mean}Each point covers ${timeText(stepNs)}. ${ZOOMING}`;
  return section('GPU utilisation', chart('utilisation', curves) + hint(note));
}

export function memorySection(
  { startNs, stepNs, lines }: Curves,
  nameOf: (device: Device) => string,
): string {
  if (lines.length === 0) return '';
  const shown = lines
    .slice(0, MOST_LINES)
    .map(({ device, values }) => ({ label: visible(brief(nameOf(device))), values: values.map(rounded) }));
  const curves: PlottedCurves = { startNs, stepNs, lines: shown };
  const rest =
    lines.length > MOST_LINES ? ` The first ${MOST_LINES} of ${grouped(lines.length)} are shown.` : '';
  const note = `Each point covers ${timeText(stepNs)}. ${ZOOMING}${rest}`;
  return section('Memory in use', chart('memory', curves) + hint(note));
}

export function histogramsSection(histograms: readonly Histogram[]): string {
  if (histograms.length === 0) return '';
  const captions = shortNames(histograms.map(({ name }) => name));
  const figures = histograms.map((it, index) => histogram(it, captions[index]));
  return section('Kernel durations', `<div class="histograms">${figures.join('')}</div>`);
}

function histogram({ name, minNs, maxNs, counts }: Histogram, caption: string): string {
  const tallest = Math.max(...counts);
  const edge = (bin: number): string => timeText(minNs * (maxNs / minNs) ** (bin / counts.length));
  const bars = counts.map((count, bin) => {
    // A lone outlier must not vanish beside a thousand others.
    const height = Math.max(1.5, (40 * count) / tallest);
    const tip = `<title>${grouped(count)} from ${edge(bin)} to ${edge(bin + 1)}</title>`;
    return count > 0
      ? `<rect x="${bin}" y="${(40 - height).toFixed(2)}" width="0.9" height="${height.toFixed(2)}">${tip}</rect>`
      : '';
  });
  return `<figure><figcaption title="${escaped(brief(name, 1000))}">${escaped(brief(caption, 200))}</figcaption>
<svg viewBox="0 0 ${counts.length} 40" preserveAspectRatio="none" role="img" aria-label="Histogram of durations">${bars.join('')}</svg>
<div class="ticks">${[0, counts.length / 2, counts.length].map((bin) => `<span>${edge(bin)}</span>`).join('')}</div></figure>`;
}
