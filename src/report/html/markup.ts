// The pieces of HTML that the page's sections share. All of the user's text passes through these.
import type { Subject } from '../../analysis/subjects';
import { brief } from '../../base/text/shorten-names';
import { printable } from '../../base/text/text';
import { rankOf } from '../../model/job/rank';

const LONGEST_PARAGRAPH = 1000;

/** Controls are spelled out, and so are the marks that would turn the text around them backwards. */
export const visible = (text: string): string =>
  printable(text).replace(
    /\p{Bidi_Control}/gu,
    (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

export const escaped = (text: string): string =>
  visible(text).replace(/[&<>"']/g, (special) => `&#${special.charCodeAt(0)};`);

/** No `<` is left to end the script that holds it. */
export const inertJson = (data: unknown): string => JSON.stringify(data).replaceAll('<', '\\u003c');

export const paragraph = (text: string): string => `<p>${escaped(brief(text, LONGEST_PARAGRAPH))}</p>`;

export const hint = (text: string): string => `<p class="hint">${escaped(text)}</p>`;

export const section = (title: string, body: string): string =>
  `<section><h2>${escaped(title)}</h2>${body}</section>`;

/** `name` is a key of `CHARTS` in page/page.ts. */
export const chart = (name: string, data: unknown): string =>
  `<div data-chart="${name}"><script type="application/json">${inertJson(data)}</script></div>`;

export function processTitle({ process: { environment, pid, hostname } }: Subject): string {
  const rank = rankOf(environment)?.rank;
  const who = rank === undefined ? `Process ${pid || ''}`.trim() : `Rank ${rank}`;
  return hostname ? `${who} on ${visible(brief(hostname))}` : who;
}
