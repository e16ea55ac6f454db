// Cuts the names of one list. Instances of a C++ template often differ only after hundreds of characters.
import { beginningOf } from './width';

const LEAST_WIDTH_TO_SPLIT = 16;

/** A name within `width` columns. */
export function brief(name: string, width = 60): string {
  if (beginningOf(name, width) === name) return name;
  const text = name.replace(/^void /, '');
  return beginningOf(text, width) === text ? text : `${beginningOf(text, width - 1)}…`;
}

/** Each within `width` columns. Those that would look alike skip to where they differ, or else are numbered. */
export function shortenNames(names: readonly string[], width = 60): string[] {
  const places = new Map<string, Map<string, number>>();
  return skippingAhead(names, width).map((text, index) => {
    const rivals = places.get(text) ?? new Map<string, number>();
    const place = rivals.get(names[index]) ?? rivals.size + 1;
    places.set(text, rivals.set(names[index], place));
    const mark = ` #${place}`;
    return place > 1 ? brief(text, width - mark.length) + mark : text;
  });
}

function skippingAhead(names: readonly string[], width: number): string[] {
  const shown = names.map((name) => brief(name, width));
  if (width < LEAST_WIDTH_TO_SPLIT) return shown;
  const alike = new Map<string, number[]>();
  for (const [index, text] of shown.entries()) {
    if (!alike.get(text)?.push(index)) alike.set(text, [index]);
  }
  for (const indices of alike.values()) {
    const group = indices.map((index) => names[index].replace(/^void /, ''));
    if (group.every((name) => name === group[0])) continue;
    const head = brief(group[0], width >> 1);
    const from = firstDifference(group, width >> 2);
    const tails = skippingAhead(
      group.map((name) => name.slice(from)),
      width - (width >> 1),
    );
    for (const [at, index] of indices.entries()) shown[index] = head + tails[at];
  }
  return shown;
}

/** Goes back to the start of the word, by `most` characters at most. The names are not all equal. */
function firstDifference(names: readonly string[], most: number): number {
  const [first] = names;
  let at = 0;
  while (names.every((name) => name.codePointAt(at) === first.codePointAt(at))) at++;
  return at - (/\w*$/.exec(first.slice(Math.max(0, at - most), at))?.[0].length ?? 0);
}
