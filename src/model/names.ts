/**
 * The names that a process's records use, each once, with the empty one first. They are valid Unicode: other
 * bytes are spelled `\xNN`.
 *
 * Servers put a serial number in each range's text, so there can be millions, and most wait on disk. Reading
 * them in order is cheap. Keep no string, and no object, for each.
 */
export interface Names {
  readonly length: number;
  /** Empty if there is no such name. */
  at(index: number): string;
}

/** For a few names that are held in memory. */
export const namesIn = (list: readonly string[]): Names => ({
  get length() {
    return list.length;
  },
  at: (index) => list[index] ?? '',
});

/** The index of each of `wanted` that is among `names`. It reads them all. */
export function indexesOf(names: Names, wanted: ReadonlySet<string>): Map<string, number> {
  const found = new Map<string, number>();
  // The keys are the strings of `wanted`, so that memory holds no second copy.
  const own = new Map(wanted.entries());
  for (let index = 0; index < names.length && found.size < wanted.size; index++) {
    const name = own.get(names.at(index));
    if (name !== undefined) found.set(name, index);
  }
  return found;
}

/** `names` with those of `wanted` that it lacks added at the end, and the index of each of `wanted`. */
export function including(names: Names, wanted: ReadonlySet<string>): [Names, Map<string, number>] {
  const indexes = indexesOf(names, wanted);
  const added = [...wanted].filter((name) => !indexes.has(name));
  const { length } = names;
  for (const [offset, name] of added.entries()) indexes.set(name, length + offset);
  // These are in memory anyway, and all who ask get the same string.
  const held = new Map(Array.from(indexes, ([name, index]) => [index, name]));
  const at = (index: number): string => held.get(index) ?? (index < length ? names.at(index) : '');
  return [{ length: length + added.length, at }, indexes];
}
