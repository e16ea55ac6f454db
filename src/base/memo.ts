const KEYS = 3;
const UNKNOWN = -1;

/** Makes the value for up to three ids when it is first asked for. NaN is an id like any other. */
export class Memo<T> {
  /** In the order in which they were made. */
  readonly values: T[] = [];
  private keys = new Float64Array(KEYS).fill(Number.NaN);
  /** An open hash table of indexes into `values`, each plus one. At most a quarter are in use. */
  private slots = new Int32Array(4);
  /** Neighbouring records mostly ask for the same. */
  private last = 0;

  constructor(private readonly make: (first: number, second: number, third: number) => T) {}

  get(first: number, second = 0, third = 0): T {
    return this.values[this.indexOf(first, second, third)];
  }

  /** The value's place in `values`. */
  indexOf(first: number, second = 0, third = 0): number {
    const { keys } = this;
    const at = KEYS * this.last;
    if (keys[at] !== first || keys[at + 1] !== second || keys[at + 2] !== third)
      this.find(first, second, third);
    return this.last;
  }

  private find(first: number, second: number, third: number): void {
    const found = this.slots[this.slotOf(known(first), known(second), known(third))];
    this.last = found > 0 ? found - 1 : this.add(first, second, third);
  }

  private slotOf(first: number, second: number, third: number): number {
    const { keys, slots } = this;
    const mask = slots.length - 1;
    const hash = Math.imul(first ^ Math.imul(second ^ Math.imul(third, 8191), 127), 0x9e3779b1 | 0);
    for (let slot = (hash >> 12) & mask; ; slot = (slot + 1) & mask) {
      const at = KEYS * (slots[slot] - 1);
      if (at < 0 || (keys[at] === first && keys[at + 1] === second && keys[at + 2] === third)) return slot;
    }
  }

  private add(first: number, second: number, third: number): number {
    const index = this.values.push(this.make(first, second, third)) - 1;
    const isFull = KEYS * index === this.keys.length;
    if (isFull) {
      const old = this.keys;
      this.slots = new Int32Array(4 * this.slots.length);
      this.keys = new Float64Array((KEYS * this.slots.length) / 4);
      this.keys.set(old);
    }
    const { keys, slots } = this;
    keys.set([first, second, third].map(known), KEYS * index);
    for (let each = isFull ? 0 : index; each <= index; each++)
      slots[this.slotOf(keys[KEYS * each], keys[KEYS * each + 1], keys[KEYS * each + 2])] = each + 1;
    return index;
  }
}

const known = (id: number): number => (Number.isNaN(id) ? UNKNOWN : id);
