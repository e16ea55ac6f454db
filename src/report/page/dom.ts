/** Text goes in as text, never as markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export const find = <Found extends HTMLElement>(within: Element, selector: string): Found =>
  within.querySelector(selector) as Found;

/** A colour of page.css, in the scheme that holds now. */
export const colourOf = (name: string): string =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** A canvas keeps its size and colours until it is drawn again. */
export function onNewLook(redraw: () => void): void {
  addEventListener('resize', redraw);
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', redraw);
}

const MARGIN = 14;

/** Shows it beside the pointer, and within the window. */
export function placeTooltip(tooltip: HTMLElement, { clientX, clientY }: MouseEvent): void {
  tooltip.hidden = false;
  const { offsetWidth, offsetHeight, style } = tooltip;
  const fitsBelow = clientY + MARGIN + offsetHeight < innerHeight;
  style.left = `${Math.max(0, Math.min(clientX + MARGIN, document.documentElement.clientWidth - offsetWidth - 4))}px`;
  style.top = `${Math.max(0, fitsBelow ? clientY + MARGIN : clientY - MARGIN - offsetHeight)}px`;
}
