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
    if (this.spellsNaN) this.bytes.copy(new Uint8Array(view.buffer), view.byteOffset + at, 0, length);
    else for (let i = 0; i < length; i += 8) view.setFloat64(at + i, words[i >> 3], true);
    return at + length;
  }
}

const SLOTS = 1 << 14;

/**
 * Phrases by integer key, each rendered when first needed. Keys share a fixed number of slots, so that
 * memory stays flat even if every record has a message of its own.
 */
export class PhraseCache {
  private readonly keys = new Float64Array(SLOTS).fill(Number.NaN);
  private readonly variants = new Float64Array(SLOTS);
  private readonly phrases: (Phrase | undefined)[] = new Array(SLOTS).fill(undefined);

  constructor(private readonly render: (key: number, variant: number) => string | Uint8Array) {}

  /** `variant` is a second input that seldom changes for a key. The phrase lasts until the next `get`. */
  get(key: number, variant = 0): Phrase {
    const slot = key & (SLOTS - 1);
    if (this.keys[slot] !== key || this.variants[slot] !== variant) this.load(slot, key, variant);
    return this.phrases[slot] as Phrase;
  }

  private load(slot: number, key: number, variant: number): void {
    this.phrases[slot] ??= new Phrase();
    this.phrases[slot].set(this.render(key, variant));
    this.keys[slot] = key;
    this.variants[slot] = variant;
  }
}
