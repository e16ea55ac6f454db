// One page with everything in it. It loads nothing, and its policy runs no script but its own.

import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Device } from '../analysis/figures';
import { PAGE_ASSETS } from '../base/paths';
import { brief } from '../base/text/shorten-names';
import type { Document } from './document';
import { histogramsSection, memorySection, stepsSection, utilisationSection } from './html/charts';
import { flameSection } from './html/flame';
import { escaped, paragraph, section } from './html/markup';
import { tableSections } from './html/tables';
import { timelineSection } from './html/timeline';
import type { Charts } from './report';

const asset = (name: string): string => readFileSync(join(PAGE_ASSETS, name), 'utf8');

export function htmlPage(document: Document, charts: Charts, nameOf: (device: Device) => string): string {
  const { title, tables, conclusion } = document;
  const script = `/*\n${asset('uPlot.LICENSE')}*/\n${asset('uPlot.iife.min.js')}\n${asset('page.js')}`;
  const hash = createHash('sha256').update(script).digest('base64');
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-${hash}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${escaped(brief(title, 200))}</title>
<style>${asset('uPlot.min.css')}${asset('page.css')}</style>
${header(document)}
${findings(conclusion)}
${flameSection(charts.stacks)}${stepsSection(charts.steps, charts.utilisation.lines.length > 0)}
${utilisationSection(charts.utilisation)}
${timelineSection(charts.excerpts, charts.processCount)}
${memorySection(charts.memory, nameOf)}
${tableSections(tables).join('\n')}
${histogramsSection(charts.histograms)}
<script>${script}</script>
</html>
`;
}

/** The verdict's first line is the heading, where there is one. */
function header({ title, verdict = [], lead }: Document): string {
  const [heading = title, ...lines] = verdict;
  return `<header><h1>${escaped(brief(heading, 200))}</h1><div class="verdict">${lines.map(paragraph).join('')}</div>
<div class="hint">${[...(verdict.length > 0 ? [title] : []), ...lead].map(paragraph).join('')}</div></header>`;
}

function findings({ title, items, whenEmpty }: Document['conclusion']): string {
  const list = items.map(
    ({ title, lines }) => `<li><h3>${escaped(title)}</h3>${lines.map(paragraph).join('')}</li>`,
  );
  return section(
    title,
    list.length > 0 ? `<ol class="findings">${list.join('')}</ol>` : paragraph(whenEmpty),
  );
}
