/** Makes the value for each key once. */
export function memoized<Key, Value>(make: (key: Key) => Value): (key: Key) => Value {
  const made = new Map<Key, Value>();
  return (key) => entryOf(made, key, make);
}

/** The value of `key`, which is made and added if the map has none. */
export function entryOf<Key, Value>(
  map: Pick<Map<Key, Value>, 'get'> & { set(key: Key, value: Value): unknown },
  key: Key,
  make: (key: Key) => Value,
): Value {
  let value = map.get(key);
  if (value === undefined) {
    value = make(key);
    map.set(key, value);
  }
  return value;
}

/** Numbers the keys from 0, in the order in which they are first asked for. */
export function serialOf<Key>(serials: Map<Key, number>, key: Key): number {
  return entryOf(serials, key, () => serials.size);
}
