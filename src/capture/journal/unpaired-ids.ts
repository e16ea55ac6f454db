const MOST_SLOTS = 1 << 12;
const EMPTY = -1;

/**
 * Pairs the start of a kernel, copy or range with its end. The unpaired never finished.
 *
 * Most ids meet their pair soon, and wait in a table of slots: a `Map` that takes and deletes millions of keys
 * leaves some hundred MiB of its old tables for the garbage collector.
 */
export class UnpairedIds<T> {
  /** Few at first, as a job has thousands of processes. */
  private keys = new Float64Array(8).fill(EMPTY);
  private recent: (T | undefined)[] = new Array(8).fill(undefined);
  private readonly older = new Map<number, T | undefined>();

  /** `key` is a whole number from 0. */
  add(key: number, value?: T): void {
    const { keys, recent, older } = this;
    const slot = key & (keys.length - 1);
    if (keys[slot] === key) {
      keys[slot] = EMPTY;
      recent[slot] = undefined;
    } else if (older.size === 0 || !older.delete(key)) {
      if (keys[slot] !== EMPTY) older.set(keys[slot], recent[slot]);
      keys[slot] = key;
      recent[slot] = value;
      if (older.size > keys.length && keys.length < MOST_SLOTS) this.grow();
    }
  }

  private grow(): void {
    for (const [slot, key] of this.keys.entries()) if (key !== EMPTY) this.older.set(key, this.recent[slot]);
    this.keys = new Float64Array(8 * this.keys.length).fill(EMPTY);
    this.recent = new Array(this.keys.length).fill(undefined);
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
