// Draws GPU time by call stack, with the outermost frames at the top.
import { percentText, timeText } from '../../../base/text/units';
import type { PlottedFlame } from '../data';
import { element, placeTooltip } from '../dom';
import { type Box, timeOf, treeOf } from './tree';

const ROW_PIXELS = 22;
/** The least share of the width that is drawn. A narrower box shows once the graph is zoomed. */
const LEAST_SHARE = 0.001;

interface Placed {
  readonly box: Box;
  readonly row: number;
  /** As shares of the graph's width. */
  readonly left: number;
  readonly width: number;
}

/** The callers of `focus` fill the width, as it does. Below it, the widest box is on the left. */
function layOut(focus: Box): Placed[] {
  const callers: Box[] = [];
  for (let box = focus.parent; box; box = box.parent) callers.unshift(box);
  const placed: Placed[] = [{ box: focus, row: callers.length, left: 0, width: 1 }];
  for (const { box, row, left: from } of placed) {
    let left = from;
    for (const child of [...box.children.values()].sort((a, b) => b.ns - a.ns)) {
      const width = child.ns / focus.ns;
      if (width >= LEAST_SHARE) placed.push({ box: child, row: row + 1, left, width });
      left += width;
    }
  }
  return [...callers.map((box, row) => ({ box, row, left: 0, width: 1 })), ...placed];
}

export function drawFlame(within: HTMLElement, flame: PlottedFlame): void {
  const [fold, reset] = ['Fold libraries', 'Reset'].map((title) => element('button', '', title));
  const [search, found] = [element('input', ''), element('output', 'hint')];
  Object.assign(search, { type: 'search', placeholder: 'Search', ariaLabel: 'Search the call stacks' });
  const [graph, tooltip] = [element('div', 'flame'), element('div', 'tooltip')];
  const keys = { own: 'own code', library: 'libraries', compute: 'kernels', copies: 'copies' };
  const legend = Object.entries(keys).map(([kind, title]) => element('span', `key ${kind}`, title));
  tooltip.hidden = true;
  within.append(
    element('div', 'bar', element('div', 'buttons', fold, reset), ...legend, found, search),
    graph,
    tooltip,
  );
  let folds = flame.labels.some(([kind]) => kind === 'own');
  let root = treeOf(flame, folds);
  let drawn = new Map<HTMLElement, Box>();
  const amountText = (ns: number): string => `${timeText(ns)}, ${percentText(ns / flame.ns)} of the GPU time`;

  function highlight(): void {
    const words = search.value.toLowerCase().match(/\S+/g);
    const matches = ({ label }: Box): boolean =>
      !!words?.every((word) => label[2].toLowerCase().includes(word));
    for (const [button, box] of drawn) button.classList.toggle('match', matches(box));
    graph.classList.toggle('searched', words !== null);
    // Folded frames count too.
    found.textContent = words ? `Found: ${amountText(timeOf(treeOf(flame, false), matches))}` : '';
  }

  function buttonOf({ box, row, left, width }: Placed): HTMLElement {
    const button = element('button', `box ${box.label[0]}`, box.label[1]);
    Object.assign(button.style, {
      top: `${row * ROW_PIXELS}px`,
      left: `${100 * left}%`,
      width: `${100 * width}%`,
    });
    button.addEventListener('click', () => zoom(box)?.focus({ preventScroll: true }));
    return button;
  }

  /** Returns the button of `focus`. */
  function zoom(focus: Box): HTMLElement | undefined {
    const placed = layOut(focus);
    drawn = new Map(placed.map((it) => [buttonOf(it), it.box]));
    graph.replaceChildren(...drawn.keys());
    graph.style.height = `${(placed[placed.length - 1].row + 1) * ROW_PIXELS}px`;
    fold.ariaPressed = String(folds);
    tooltip.hidden = true;
    highlight();
    return [...drawn].find(([, box]) => box === focus)?.[0];
  }

  graph.addEventListener('mousemove', (event) => {
    const box = drawn.get(event.target as HTMLElement);
    tooltip.hidden = true;
    if (!box) return;
    const [, short, whole] = box.label;
    tooltip.replaceChildren(
      element('b', 'name', short),
      element('p', '', amountText(box.ns)),
      element('p', '', `${box.launches.toLocaleString('en')} ${box.launches === 1 ? 'launch' : 'launches'}`),
      ...(short === whole ? [] : [element('p', 'name hint', whole)]),
    );
    placeTooltip(tooltip, event);
  });
  graph.addEventListener('mouseleave', () => {
    tooltip.hidden = true;
  });
  graph.addEventListener('keydown', ({ key }) => key === 'Escape' && zoom(root));
  search.addEventListener('input', highlight);
  reset.addEventListener('click', () => zoom(root));
  fold.addEventListener('click', () => {
    folds = !folds;
    root = treeOf(flame, folds);
    zoom(root);
  });
  zoom(root);
}
