// Names wait on disk in pages: the end of each name as 32 bits, and then all their UTF-8.
import type { Names } from '../model/names';
import type { BlockFile, BlockReader, Place } from './blocks';

/** Small, so that a name whose page is not in memory costs microseconds. */
export const PAGE_NAMES = 256;
/** The cache's size. It costs about twice this, since dropped pages wait for a full garbage collection. */
const CACHE_BYTES = 8 << 20;
/** This many strings are kept ready, by the low bits of their index. */
const READY_NAMES = 4096;
const REMEMBERED_NAMES = 8192;

/** The pages that were read last, of all processes. A `Map` keeps the order in which they came. */
const cache = new Map<Place, Buffer>();
let cachedBytes = 0;

export function pageAt(file: BlockReader, place: Place): Buffer {
  const known = cache.get(place);
  if (known) return known;
  const page = file.read(place);
  cachedBytes += page.length;
  if (cachedBytes > CACHE_BYTES) {
    // In one sweep, since a `Map` is slow to find its first entry after many deletions.
    for (const [oldest, { length }] of cache) {
      if (cachedBytes < 0.75 * CACHE_BYTES) break;
      cache.delete(oldest);
      cachedBytes -= length;
    }
  }
  cache.set(place, page);
  return page;
}

export class StoredNames implements Names {
  private readonly ready: string[] = [];
  private readonly readyIndexes: number[] = [];

  /** The names of a page that is missing are empty. */
  constructor(
    private readonly reader: BlockReader,
    readonly pages: (Place | undefined)[],
    protected stored: number,
  ) {}

  get length(): number {
    return this.stored;
  }

  at(index: number): string {
    const slot = index & (READY_NAMES - 1);
    if (this.readyIndexes[slot] !== index) {
      this.ready[slot] = this.read(index);
      this.readyIndexes[slot] = index;
    }
    return this.ready[slot];
  }

  private read(index: number): string {
    const row = index % PAGE_NAMES;
    const place = index < this.stored && this.pages[(index - row) / PAGE_NAMES];
    if (!place) return '';
    const page = pageAt(this.reader, place);
    const text = 4 * Math.min(PAGE_NAMES, this.stored - (index - row));
    if (page.length < text) throw this.reader.damaged();
    return page.toString(
      'utf8',
      text + (row && page.readUInt32LE(4 * row - 4)),
      text + page.readUInt32LE(4 * row),
    );
  }
}

/** Names that are still being added. */
export class NameWriter extends StoredNames {
  private waiting: string[] = [];

  constructor(private readonly file: BlockFile) {
    super(file, [], 0);
  }

  override get length(): number {
    return this.stored + this.waiting.length;
  }

  override at(index: number): string {
    return index < this.stored ? super.at(index) : (this.waiting[index - this.stored] ?? '');
  }

  append(name: string): void {
    if (this.waiting.push(name) === PAGE_NAMES) this.flush();
  }

  /** A page that is not full must be the last. */
  flush(): void {
    const { waiting } = this;
    if (waiting.length === 0) return;
    let end = 0;
    const ends = Uint32Array.from(waiting, (name) => {
      end += Buffer.byteLength(name);
      return end;
    });
    this.pages.push(
      this.file.append(Buffer.concat([new Uint8Array(ends.buffer), Buffer.from(waiting.join(''))])),
    );
    this.stored += waiting.length;
    this.waiting = [];
  }
}

/** Gives each distinct name its index. Memory holds only a hash of each. */
export class NameTable extends NameWriter {
  private readonly recent = new Map<string, number>();
  /** An open hash table of pairs: a name's hash, and its index plus one. At most half are in use. */
  private slots = new Int32Array(2 * 64);

  constructor(file: BlockFile) {
    super(file);
    this.intern('');
  }

  intern(name: string): number {
    return this.recent.get(name) ?? this.lookUp(name);
  }

  private lookUp(name: string): number {
    // A copy, as a slice of a string keeps all of that string alive. It also mends lone surrogates.
    const bytes = Buffer.from(name);
    const own = bytes.toString();
    const hash = hashOf(bytes);
    const slot = this.slotFor(hash, own);
    const index = this.slots[slot + 1] ? this.slots[slot + 1] - 1 : this.length;
    if (index === this.length) {
      this.append(own);
      this.slots[slot] = hash;
      this.slots[slot + 1] = index + 1;
      if (4 * this.length > this.slots.length) this.grow();
    }
    if (this.recent.size === REMEMBERED_NAMES) this.recent.clear();
    this.recent.set(own, index);
    return index;
  }

  /** The slot of `name`, or else the free one that it would take. */
  private slotFor(hash: number, name?: string): number {
    const { slots } = this;
    const mask = slots.length - 1;
    let slot = (hash << 1) & mask;
    while (slots[slot + 1] && !(slots[slot] === hash && this.at(slots[slot + 1] - 1) === name))
      slot = (slot + 2) & mask;
    return slot;
  }

  private grow(): void {
    const old = this.slots;
    this.slots = new Int32Array(2 * old.length);
    for (let from = 0; from < old.length; from += 2) {
      if (!old[from + 1]) continue;
      const slot = this.slotFor(old[from]);
      this.slots[slot] = old[from];
      this.slots[slot + 1] = old[from + 1];
    }
  }
}

/** FNV-1a, with its high bits folded down to where the table looks. */
function hashOf(bytes: Buffer): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < bytes.length; at++) hash = Math.imul(hash ^ bytes[at], 0x01000193);
  return hash ^ (hash >>> 15);
}
