const SLOTS = 1 << 13;
const STORE_BYTES = 1 << 20;

/** Gives the same string again for the same bytes, since a trace repeats few texts many times. Its size is fixed. */
export class TextCache {
  private readonly texts: string[] = new Array(SLOTS).fill('');
  /** For each slot, where its bytes are in `store`, and how many they are. */
  private readonly places = new Int32Array(2 * SLOTS);
  private readonly store = new DataView(new ArrayBuffer(STORE_BYTES));
  private used = 0;

  constructor(private readonly decode: (bytes: Buffer, from: number, to: number) => string) {}

  /** `view` is of the same memory as `bytes`. */
  get(bytes: Buffer, view: DataView, from: number, to: number): string {
    const size = to - from;
    if (size === 0) return '';
    if (size < 4 || size > STORE_BYTES) return this.decode(bytes, from, to);
    const { places, store } = this;
    // The last word may overlap the one before it.
    const lastWord = view.getInt32(to - 4, true);
    let hash = lastWord;
    for (let at = from; at < to - 4; at += 4)
      hash = Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) ^ view.getInt32(at, true);
    const slot = (Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) >>> 16) & (SLOTS - 1);
    const place = places[2 * slot];
    if (places[2 * slot + 1] === size && store.getInt32(place + size - 4, true) === lastWord) {
      let at = 0;
      while (at < size - 4 && store.getInt32(place + at, true) === view.getInt32(from + at, true)) at += 4;
      if (at >= size - 4) return this.texts[slot];
    }
    this.keep(slot, view, from, size);
    this.texts[slot] = this.decode(bytes, from, to);
    return this.texts[slot];
  }

  private keep(slot: number, view: DataView, from: number, size: number): void {
    if (this.used + size > STORE_BYTES) {
      this.places.fill(0);
      this.texts.fill('');
      this.used = 0;
    }
    for (let at = 0; at < size; at++) this.store.setUint8(this.used + at, view.getUint8(from + at));
    this.places[2 * slot] = this.used;
    this.places[2 * slot + 1] = size;
    this.used += size;
  }
}
