// One page with everything in it. It loads nothing, and its policy runs no script but its own.

import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Curves, Device, Histogram } from '../analysis/figures';
import { PAGE_ASSETS } from '../base/paths';
import { brief } from '../base/text/shorten-names';
import { grouped, printable } from '../base/text/text';
import { timeText } from '../base/text/units';
import type { Cell, Document, Listing } from './document';
import type { PlottedCurves } from './page/curves';
import type { Charts } from './report';

const MOST_LINES = 16;

const escaped = (text: string): string =>
  printable(text).replace(/[&<>"']/g, (special) => `&#${special.charCodeAt(0)};`);
const asset = (name: string): string => readFileSync(join(PAGE_ASSETS, name), 'utf8');

export function htmlPage(document: Document, charts: Charts, nameOf: (device: Device) => string): string {
  const { title, lead, tables, conclusion } = document;
  const script = `/*\n${asset('uPlot.LICENSE')}*/\n${asset('uPlot.iife.min.js')}\n${asset('page.js')}`;
  const hash = createHash('sha256').update(script).digest('base64');
  const items = conclusion.items.map(
    ({ title, lines }) => `<li><h3>${escaped(title)}</h3>${lines.map(paragraph).join('')}</li>`,
  );
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-${hash}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${escaped(title)}</title>
<style>${asset('uPlot.min.css')}${asset('page.css')}</style>
<header><h1>${escaped(title)}</h1>${lead.map(paragraph).join('')}</header>
${section(conclusion.title, items.length > 0 ? `<ol class="findings">${items.join('')}</ol>` : paragraph(conclusion.whenEmpty))}
${curves('GPU utilisation', 'share', charts.utilisation, nameOf)}
${curves('Memory in use', 'bytes', charts.memory, nameOf)}
${charts.histograms.length > 0 ? section('Kernel durations', `<div class="histograms">${charts.histograms.map(histogram).join('')}</div>`) : ''}
${tables.map(table).join('\n')}
<script>${script}</script>
</html>
`;
}

function paragraph(text: string): string {
  return `<p>${escaped(text)}</p>`;
}

function section(title: string, body: string): string {
  return `<section><h2>${escaped(title)}</h2>${body}</section>`;
}

function curves(
  title: string,
  unit: PlottedCurves['unit'],
  { startNs, stepNs, lines }: Curves,
  nameOf: (device: Device) => string,
): string {
  if (lines.length === 0) return '';
  const shown = lines.slice(0, MOST_LINES).map(({ device, values }) => ({
    label: nameOf(device),
    values: values.map((value) => Number(value.toPrecision(4))),
  }));
  const data = escaped(JSON.stringify({ unit, startNs, stepNs, lines: shown } satisfies PlottedCurves));
  const rest = lines.length > MOST_LINES ? ` The first ${MOST_LINES} of ${lines.length} are shown.` : '';
  const hint = `<p class="hint">In steps of ${timeText(stepNs)}. Drag to zoom, and double-click to go back.${rest}</p>`;
  return section(
    title,
    `<div class="curves" role="img" aria-label="${title} over time" data-curves="${data}"></div>${hint}`,
  );
}

function histogram({ name, minNs, maxNs, counts }: Histogram): string {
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
  return `<figure><figcaption title="${escaped(name)}">${escaped(brief(name, 200))}</figcaption>
<svg viewBox="0 0 ${counts.length} 40" preserveAspectRatio="none" role="img" aria-label="Histogram of durations">${bars.join('')}</svg>
<div class="ticks">${[0, counts.length / 2, counts.length].map((bin) => `<span>${edge(bin)}</span>`).join('')}</div></figure>`;
}

function table({ title, columns, rows, more }: Listing): string {
  const cellOf = (cell: Cell): string =>
    typeof cell === 'string'
      ? `<td><div tabindex="0">${escaped(cell)}</div></td>`
      : `<td data-value="${cell.value}">${cell.text}</td>`;
  const head = columns.map((column) => `<th><button type="button">${column}</button></th>`).join('');
  const body = rows.map((row) => `<tr>${row.map(cellOf).join('')}</tr>`).join('\n');
  const rest = more > 0 ? `<p class="hint">And ${grouped(more)} more, which --json has.</p>` : '';
  return section(
    title,
    `<div class="scroll"><table><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table></div>${rest}`,
  );
}
