/** Bytes that many records repeat. For short runs, a loop over 8-byte words beats a call to memcpy. */
export class Phrase {
  /** In bytes. */
  length = 0;
  private words = new Float64Array(0);
  private bytes = Buffer.from(this.words.buffer);
  /** JavaScript may change the bits of a word that spells NaN. No UTF-8 text does. */
  private spellsNaN = false;

  constructor(content: string | Uint8Array = '') {
    this.set(content);
  }

  set(content: string | Uint8Array): void {
    this.length = Buffer.byteLength(content);
    if (this.length > this.bytes.length) {
      this.words = new Float64Array(Math.ceil(this.length / 8));
      this.bytes = Buffer.from(this.words.buffer);
    }
    if (typeof content === 'string') this.bytes.write(content);
    else this.bytes.set(content);
    this.spellsNaN = this.words.includes(Number.NaN);
  }

  /** Returns the position after the phrase. It may overwrite seven bytes beyond that. */
  put(view: DataView, at: number): number {
    const { words, length } = this;
    if (this.spellsNaN)
      return at + this.bytes.copy(new Uint8Array(view.buffer), view.byteOffset + at, 0, length);
    let i = 0;
    for (; i + 8 < length; i += 16) {
      view.setFloat64(at + i, words[i >> 3], true);
      view.setFloat64(at + i + 8, words[(i >> 3) + 1], true);
    }
    if (i < length) view.setFloat64(at + i, words[i >> 3], true);
    return at + length;
  }
}

const FIRST_SLOTS = 1 << 8;
const MOST_SLOTS = 1 << 14;

/**
 * Phrases by integer key, each rendered when first needed. Keys share a bounded number of slots, so that
 * memory stays flat even if every record has a message of its own. It starts small, as each process has its own.
 */
export class PhraseCache {
  private mask = 0;
  private keys = new Float64Array(0);
  private variants = new Float64Array(0);
  private phrases: (Phrase | undefined)[] = [];

  constructor(private readonly render: (key: number, variant: number) => string | Uint8Array) {
    this.reset(FIRST_SLOTS);
  }

  /** `variant` is a second input that seldom changes for a key. The phrase lasts until the next `get`. */
  get(key: number, variant = 0): Phrase {
    const slot = key & this.mask;
    const isThere = this.keys[slot] === key && this.variants[slot] === variant;
    return isThere ? (this.phrases[slot] as Phrase) : this.load(key, variant);
  }

  private load(key: number, variant: number): Phrase {
    if (this.phrases[key & this.mask] && this.keys.length < MOST_SLOTS) this.reset(MOST_SLOTS);
    const slot = key & this.mask;
    this.phrases[slot] ??= new Phrase();
    this.phrases[slot].set(this.render(key, variant));
    this.keys[slot] = key;
    this.variants[slot] = variant;
    return this.phrases[slot];
  }

  private reset(slots: number): void {
    this.mask = slots - 1;
    this.keys = new Float64Array(slots).fill(Number.NaN);
    this.variants = new Float64Array(slots);
    this.phrases = new Array(slots).fill(undefined);
  }
}
