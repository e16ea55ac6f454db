const WORD_BITS = 32;

/** Whole numbers, at a bit each where they lie close together. */
export class NumberSet {
  private readonly words = new Map<number, number>();

  add(value: number): void {
    const word = Math.floor(value / WORD_BITS);
    this.words.set(word, (this.words.get(word) ?? 0) | (1 << (value % WORD_BITS)));
  }

  has(value: number): boolean {
    return ((this.words.get(Math.floor(value / WORD_BITS)) ?? 0) & (1 << (value % WORD_BITS))) !== 0;
  }

  /** Returns whether it was there. */
  delete(value: number): boolean {
    if (!this.has(value)) return false;
    const word = Math.floor(value / WORD_BITS);
    this.words.set(word, (this.words.get(word) as number) & ~(1 << (value % WORD_BITS)));
    return true;
  }

  /** False only if it has none from `lowest` to `highest`. Neighbours of the two ends, and deleted numbers, count too. */
  mayHaveAnyOf(lowest: number, highest: number): boolean {
    const [first, last] = [lowest, highest].map((value) => Math.floor(value / WORD_BITS));
    if (last - first > this.words.size) return [...this.words.keys()].some((at) => at >= first && at <= last);
    for (let at = first; at <= last; at++) if (this.words.has(at)) return true;
    return false;
  }
}
