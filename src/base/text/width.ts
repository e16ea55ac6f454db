// How many columns a text takes in a terminal: two for a Chinese character, and none for a combining accent.
import type stringWidth from 'string-width';

/** Latin letters and our own signs take one column each. */
const NARROW = /^[\x20-\x7e\xa0-\xac\xae-\u02ff→…]*$/;

export function widthOf(text: string): number {
  if (NARROW.test(text)) return text.length;
  // The package loads Unicode's tables, for which most commands need not wait.
  const measure: typeof stringWidth = require('string-width').default;
  return measure(text);
}

const paddingOf = (text: string, width: number): string => ' '.repeat(Math.max(0, width - widthOf(text)));

export const alignLeft = (text: string, width: number): string => text + paddingOf(text, width);
export const alignRight = (text: string, width: number): string => paddingOf(text, width) + text;

let segmenter: Intl.Segmenter | undefined;

/** As much of the beginning of `text` as fits, in whole characters. */
export function beginningOf(text: string, width: number): string {
  const head = text.slice(0, width + 1);
  if (NARROW.test(head)) return head.slice(0, width);
  segmenter ??= new Intl.Segmenter();
  let room = width;
  for (const { segment, index } of segmenter.segment(text)) {
    room -= widthOf(segment);
    if (room < 0) return text.slice(0, index);
  }
  return text;
}
