// The timeline's tabs, and what the pointer and the keys do to it.
import { timeText } from '../../../base/text/units';
import type { PlottedExcerpt, PlottedTimeline } from '../data';
import { element, onNewLook } from '../dom';
import { AXIS_HEIGHT, gutterOf, paint } from './paint';
import { type Scene, type Slice, sceneOf, sliceAt } from './scene';
import { showTooltip } from './tooltip';
import { View } from './view';

const MOST_HEIGHT = 640;
const REACH_PIXELS = 3;

const zoomIn = (view: View): void => view.zoom(1.5);
const zoomOut = (view: View): void => view.zoom(1 / 1.5);
const left = (view: View): void => view.pan(-0.15);
const right = (view: View): void => view.pan(0.15);
const reset = (view: View): void => view.reset();

const KEYS: Readonly<Record<string, (view: View) => void>> = {
  ...{ w: zoomIn, '+': zoomIn, '=': zoomIn, s: zoomOut, '-': zoomOut },
  ...{ a: left, arrowleft: left, d: right, arrowright: right, 0: reset, escape: reset },
};

function button(text: string, act: () => void, label = text): HTMLButtonElement {
  return Object.assign(element('button', '', text), { onclick: act, ariaLabel: label });
}

class Timeline {
  private readonly canvas = element('canvas', '');
  /** As tall as all lanes. The canvas sticks to the top of it, and draws those in sight. */
  private readonly sheet = element('div', '', this.canvas);
  private readonly lanes = element('div', 'lanes', this.sheet);
  private readonly tooltip = element('div', 'tooltip');
  private readonly note = element('p', 'hint note');
  private readonly shown = element('output', 'hint');
  private readonly tabs: HTMLButtonElement[];
  private readonly gpusOnly = button('GPUs only', () => this.showHost(this.gpusOnly.ariaPressed === 'true'));
  private excerpt!: PlottedExcerpt;
  private scene!: Scene;
  private view!: View;
  private hovered?: Slice;

  constructor(
    within: HTMLElement,
    private readonly data: PlottedTimeline,
  ) {
    this.tabs = data.excerpts.map(({ title }, index) => button(title, () => this.open(index)));
    const zooms = [
      button('−', () => this.change(zoomOut), 'Zoom out'),
      button('+', () => this.change(zoomIn), 'Zoom in'),
      button('Reset', () => this.change(reset)),
    ];
    const bar = element('div', 'bar', element('div', 'buttons', ...this.tabs), this.shown);
    bar.append(element('div', 'buttons', this.gpusOnly, ...zooms));
    Object.assign(this.lanes, { tabIndex: 0, role: 'application', ariaLabel: 'Timeline' });
    this.tooltip.role = 'tooltip';
    within.append(bar, this.lanes, this.note, this.tooltip);
    this.listen();
  }

  open(index: number): void {
    const excerpt = this.data.excerpts[index];
    for (const [at, tab] of this.tabs.entries()) tab.ariaPressed = String(at === index);
    this.excerpt = excerpt;
    this.view = new View(excerpt);
    this.note.textContent = excerpt.note;
    this.showHost(this.gpusOnly.ariaPressed !== 'true');
  }

  /** Without the host's lanes, the streams of all ranks are in sight together. */
  private showHost(isShown: boolean): void {
    this.gpusOnly.ariaPressed = String(!isShown);
    this.scene = sceneOf(this.excerpt, this.data, isShown);
    const height = AXIS_HEIGHT + this.scene.height;
    this.sheet.style.height = `${height}px`;
    this.lanes.style.height = this.canvas.style.height = `${Math.min(height, MOST_HEIGHT)}px`;
    this.change();
  }

  private listen(): void {
    const { canvas, lanes } = this;
    canvas.addEventListener('wheel', (event) => this.turn(event), { passive: false });
    canvas.addEventListener('pointerdown', (event) => this.grab(event));
    canvas.addEventListener('pointermove', (event) => event.buttons || this.hover(event));
    canvas.addEventListener('pointerleave', ({ pointerType }) => pointerType === 'touch' || this.change());
    canvas.addEventListener('dblclick', (event) => {
      const slice = this.sliceUnder(event);
      const ns = slice ? slice.end - slice.start : 0;
      this.change(slice ? (view) => view.show(slice.start - 0.1 * ns, 1.2 * ns) : reset);
    });
    lanes.addEventListener('keydown', (event) => {
      const act = KEYS[event.key.toLowerCase()];
      if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      this.change(act);
    });
    lanes.addEventListener('scroll', () => this.change());
    onNewLook(() => this.change());
  }

  private get plotWidth(): number {
    return this.canvas.clientWidth - gutterOf(this.canvas.clientWidth);
  }

  /** Negative over the lanes' titles. */
  private shareAt({ offsetX }: MouseEvent): number {
    return (offsetX - gutterOf(this.canvas.clientWidth)) / this.plotWidth;
  }

  private sliceUnder(event: MouseEvent): Slice | undefined {
    const [share, y] = [this.shareAt(event), event.offsetY - AXIS_HEIGHT];
    if (share < 0 || y < 0) return undefined;
    const reachNs = (REACH_PIXELS * this.view.spanNs) / this.plotWidth;
    return sliceAt(this.scene, this.view.at(share), y + this.lanes.scrollTop, reachNs);
  }

  /** Over the titles, and where there is nothing to zoom out of, the wheel scrolls as usual. */
  private turn(event: WheelEvent): void {
    const { deltaX, deltaY, shiftKey } = event;
    const share = this.shareAt(event);
    const pans = shiftKey || Math.abs(deltaX) > Math.abs(deltaY);
    if (share < 0 || (!pans && deltaY > 0 && this.view.isWhole && !event.ctrlKey)) return;
    event.preventDefault();
    this.change((view) =>
      pans ? view.pan((deltaX || deltaY) / this.plotWidth) : view.zoom(2 ** (-deltaY / 200), share),
    );
  }

  private grab(down: PointerEvent): void {
    const { canvas, lanes } = this;
    let last = down;
    this.hover(down);
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = (move) => {
      lanes.scrollTop += last.clientY - move.clientY;
      this.change((view) => view.pan((last.clientX - move.clientX) / this.plotWidth));
      last = move;
    };
    canvas.onpointerup = canvas.onpointercancel = () => {
      canvas.onpointermove = null;
    };
  }

  private hover(event: MouseEvent): void {
    const slice = this.sliceUnder(event);
    if (slice) showTooltip(this.tooltip, slice, event);
    if (slice !== this.hovered) this.draw(slice);
  }

  private change(act?: (view: View) => void): void {
    act?.(this.view);
    this.shown.textContent = `${timeText(this.view.spanNs)} from ${timeText(this.view.fromNs)}`;
    this.draw(undefined);
  }

  private draw(hovered: Slice | undefined): void {
    this.hovered = hovered;
    this.tooltip.hidden = !hovered;
    paint(this.canvas, { scene: this.scene, view: this.view, scrollTop: this.lanes.scrollTop, hovered });
  }
}

export function drawTimeline(within: HTMLElement, data: PlottedTimeline): void {
  new Timeline(within, data).open(0);
}
