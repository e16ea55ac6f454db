// Draws the part of a scene that is in sight.
import { memoized } from '../../../base/memoized';
import { colourOf } from '../dom';
import { roundStep, tickTexts } from '../ticks';
import { HEADING_HEIGHT, ROW_HEIGHT, type Scene, type Slice } from './scene';
import type { View } from './view';

export const AXIS_HEIGHT = 24;
const FONT = '11px system-ui, sans-serif';
const LEAST_LABELLED_WIDTH = 22;
const MOST_LINKS = 200;

/** The width of the lanes' titles. */
export const gutterOf = (width: number): number => (width < 600 ? 104 : 184);

/** Neighbours of one kind differ in shade, and a name keeps its shade. */
const shadeOf = memoized(
  (name: string): number => 0.7 + 0.1 * ([...name].reduce((sum, it) => sum + it.charCodeAt(0), 0) % 4),
);

export interface Frame {
  readonly scene: Scene;
  readonly view: View;
  readonly scrollTop: number;
  readonly hovered?: Slice;
}

export function paint(canvas: HTMLCanvasElement, { scene, view, scrollTop, hovered }: Frame): void {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext('2d') as CanvasRenderingContext2D;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = FONT;
  const colour = memoized(colourOf);
  const gutter = gutterOf(width);
  const xOf = (ns: number): number => gutter + ((ns - view.fromNs) / view.spanNs) * (width - gutter);
  const clamped = (ns: number): number => Math.max(gutter, Math.min(width, xOf(ns)));
  const yOf = (top: number): number => AXIS_HEIGHT + top - scrollTop;
  const isInSight = ({ top }: { top: number }): boolean => yOf(top) > 0 && yOf(top) < height;
  const tickNs = roundStep((view.spanNs * 100) / (width - gutter));
  const ticks: number[] = [];
  for (let tick = Math.ceil(view.fromNs / tickNs); tick * tickNs <= view.at(1); tick++)
    ticks.push(tick * tickNs);

  function box(name: string, x: number, y: number, across: number, down: number, alpha = 1): void {
    pen.fillStyle = colour(name);
    pen.globalAlpha = alpha;
    pen.fillRect(x, y, across, down);
    pen.globalAlpha = 1;
  }

  function write(name: string, text: string, x: number, baseline: number, room: number): void {
    let shown = text.slice(0, room / 3);
    for (let over = pen.measureText(shown).width / room; over > 1; over = pen.measureText(shown).width / room)
      shown = shown.slice(0, Math.min(shown.length - 1, shown.length / over));
    pen.fillStyle = colour(name);
    pen.fillText(shown === text ? text : `${shown.slice(0, -2)}…`, x, baseline);
  }

  function paintRow(row: readonly Slice[]): void {
    const y = yOf(row[0].top);
    let painted = 0;
    for (const { start, end, label, count, busyShare } of row) {
      if (end < view.fromNs || start > view.at(1)) continue;
      const left = clamped(start);
      const across = Math.max(1, clamped(end) - left);
      // Slices within one pixel are drawn once.
      if (left + across < painted + 0.5) continue;
      painted = left + across;
      const [kind, name, short = name] = label;
      const alpha = count > 1 ? 0.3 + 0.6 * busyShare : shadeOf(short);
      box(kind, left, y, across > 3 ? across - 1 : across, ROW_HEIGHT - 1, alpha);
      if (across >= LEAST_LABELLED_WIDTH)
        write('ink', count > 1 ? `${count} merged` : short, left + 3, y + 13, across - 6);
    }
  }

  function paintHovered(slice: Slice): void {
    const [launch, ...work] = slice.linked ?? [slice];
    const partners = slice === launch ? work.slice(0, MOST_LINKS) : [slice];
    pen.strokeStyle = colour('ink');
    for (const { start, end, top } of [launch, ...partners]) {
      if (end >= view.fromNs && start <= view.at(1))
        pen.strokeRect(clamped(start), yOf(top), Math.max(1, clamped(end) - clamped(start)), ROW_HEIGHT - 1);
    }
    if (partners.length === 0) return;
    pen.moveTo(clamped(launch.start), yOf(launch.top) + ROW_HEIGHT - 1);
    pen.lineTo(clamped(partners[0].start), yOf(partners[0].top));
    pen.stroke();
  }

  box('card', gutter, 0, clamped(0) - gutter, height);
  for (const tick of ticks) box('rule', Math.round(xOf(tick)), 0, 1, height, 0.6);
  for (const row of scene.rows) if (isInSight(row[0])) paintRow(row);
  if (view.fromNs < 0) box('ink', xOf(0), 0, 1, height);
  for (const { title, top } of scene.lanes.filter(isInSight)) {
    box('rule', 0, yOf(top), width, 1);
    write('faint', title, 8, yOf(top) + 16, gutter - 12);
  }
  pen.font = `bold ${FONT}`;
  for (const { title, top } of scene.headings.filter(isInSight)) {
    box('card', 0, yOf(top), width, HEADING_HEIGHT);
    write('ink', title, 8, yOf(top) + 16, width - 16);
  }
  if (hovered) paintHovered(hovered);
  box('paper', 0, 0, width, AXIS_HEIGHT);
  box('rule', 0, AXIS_HEIGHT - 1, width, 1);
  const passed = scene.headings.findLast(({ top }) => top < scrollTop);
  if (passed) write('ink', passed.title, 8, 16, gutter - 12);
  pen.font = FONT;
  for (const [index, text] of tickTexts(ticks, tickNs).entries()) {
    const x = Math.round(xOf(ticks[index]));
    box('faint', x, AXIS_HEIGHT - 8, 1, 8);
    if (x + 4 + pen.measureText(text).width < width) write('faint', text, x + 4, 16, 100);
  }
}
