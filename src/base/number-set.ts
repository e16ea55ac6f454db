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
}
