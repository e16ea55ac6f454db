/** Bytes that many records repeat, kept as words: for short runs, a loop beats a call to memcpy. */
export class Phrase {
  /** In bytes. */
  length = 0;
  private words = new Int32Array(0);
  private bytes = Buffer.from(this.words.buffer);

  constructor(content: string | Uint8Array = '') {
    this.set(content);
  }

  set(content: string | Uint8Array): void {
    this.length = Buffer.byteLength(content);
    if (this.length > this.bytes.length) {
      this.words = new Int32Array(Math.ceil(this.length / 4));
      this.bytes = Buffer.from(this.words.buffer);
    }
    if (typeof content === 'string') this.bytes.write(content);
    else this.bytes.set(content);
  }

  /** Returns the position after the phrase. It may overwrite three bytes beyond that. */
  put(view: DataView, at: number): number {
    const { words, length } = this;
    for (let i = 0; i < length; i += 4) view.setInt32(at + i, words[i >> 2], true);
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
  private readonly phrases: (Phrase | undefined)[] = new Array(SLOTS).fill(undefined);

  constructor(private readonly render: (key: number) => string | Uint8Array) {}

  /** The phrase is valid until the next `get`. */
  get(key: number): Phrase {
    const slot = key & (SLOTS - 1);
    return this.keys[slot] === key ? (this.phrases[slot] as Phrase) : this.load(slot, key);
  }

  private load(slot: number, key: number): Phrase {
    const phrase = this.phrases[slot] ?? new Phrase();
    phrase.set(this.render(key));
    this.phrases[slot] = phrase;
    this.keys[slot] = key;
    return phrase;
  }
}
