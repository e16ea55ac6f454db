// Runs in the report's page. Each `data-chart` holds its data as JSON, and names the function that draws it.

import { drawMemory, drawSteps, drawUtilisation } from './curves';
import { find } from './dom';
import { drawFlame } from './flame/flame';
import { enliven } from './tables';
import { drawTimeline } from './timeline/timeline';

const CHARTS: Readonly<Record<string, (within: HTMLElement, data: never) => void>> = {
  steps: drawSteps,
  utilisation: drawUtilisation,
  timeline: drawTimeline,
  flame: drawFlame,
  memory: drawMemory,
};

for (const chart of document.querySelectorAll<HTMLElement>('[data-chart]'))
  CHARTS[chart.dataset.chart as string](chart, JSON.parse(find(chart, 'script').textContent) as never);
for (const listing of document.querySelectorAll<HTMLElement>('.listing')) enliven(listing);
