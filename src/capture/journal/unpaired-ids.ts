const SLOTS = 1 << 12;
const EMPTY = -1;

/**
 * Keys that were seen once, and not yet twice. Most meet their pair soon, and wait in a fixed table: a `Map`
 * that takes and deletes millions of keys leaves some hundred MiB of its old tables for the collector.
 */
export class Halves<T> {
  private readonly keys = new Float64Array(SLOTS).fill(EMPTY);
  private readonly recent: (T | undefined)[] = new Array(SLOTS).fill(undefined);
  private readonly older = new Map<number, T | undefined>();

  /** `key` is a whole number from 0. */
  add(key: number, value?: T): void {
    const { keys, recent, older } = this;
    const slot = key & (SLOTS - 1);
    if (keys[slot] === key) {
      keys[slot] = EMPTY;
      recent[slot] = undefined;
    } else if (older.size === 0 || !older.delete(key)) {
      if (keys[slot] !== EMPTY) older.set(keys[slot], recent[slot]);
      keys[slot] = key;
      recent[slot] = value;
    }
  }

  /** Those that came with a key that is still alone, by key. */
  values(): T[] {
    const alone = [...this.older];
    this.recent.forEach((value, slot) => {
      if (value !== undefined) alone.push([this.keys[slot], value]);
    });
    return alone.sort(([a], [b]) => a - b).flatMap(([, value]) => (value === undefined ? [] : [value]));
  }
}
