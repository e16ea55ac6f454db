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
