import { closeSync, constants, openSync } from 'node:fs';
import { writeFully } from '../../base/files/write-fully';
import {
  CHUNK_HEADER_BYTES,
  chunkHeader,
  END_OF_FILE,
  EVENT_CHUNK_BYTES,
  putCompressed,
  putLargeCompressed,
  STRING_TYPE,
  UINT64_TYPE,
} from './encoding';

const TIMESTAMP = 5;
const ATTRIBUTE_LIST = 6;
const ENTER = 12;
const LEAVE = 13;
/** The start of a list of 6 bytes: its id, its length, and a compressed count of 1. */
const ONE_ATTRIBUTE = ATTRIBUTE_LIST | (6 << 8) | (1 << 16) | (1 << 24);
/** The rest of it: attribute 0, its type, and the count of a one-byte id, which follows. */
const CATEGORY = (STRING_TYPE << 8) | (1 << 16);
/** A timestamp, an attribute list and an event, and then the end of the chunk or file. */
const EVENT_BYTES = 9 + 8 + 6 + END_OF_FILE.length;
/** A further attribute: its id, its type and its value. */
const VALUE_BYTES = 2 + 1 + 8;

const ARENA_BYTES = 16 << 20;
const FIRST_SLICE_BYTES = 256;
const LARGEST_SLICE_BYTES = 256 << 10;
const WORD = 2 ** 32;

/** The memory that all event files buffer in, so that it is bounded however many there are. */
class Arena {
  readonly bytes = new Uint8Array(ARENA_BYTES);
  readonly view = new DataView(this.bytes.buffer);
  private readonly holders = new Set<EventFile>();
  private used = 0;

  /** Returns the position of a slice. If there is no room, every file gives its slice up first. */
  take(holder: EventFile, size: number): number {
    if (this.used + size > ARENA_BYTES) {
      for (const file of this.holders) file.evict();
      this.clear();
    }
    this.holders.add(holder);
    this.used += size;
    return this.used - size;
  }

  /** For when no file has anything left to write. */
  clear(): void {
    this.holders.clear();
    this.used = 0;
  }
}

/** One arena for all processes, which are written one after the other. Pages that are never used take no memory. */
export const arena = new Arena();
const { view } = arena;

/** The events of one location. It holds a descriptor only while it writes. */
export class EventFile {
  count = 0;
  /** The regions that were entered and not yet left, outermost first. */
  private readonly open: number[] = [];
  private readonly originHigh: number;
  private readonly originLow: number;
  private readonly eventBytes: number;
  private lastTime = Number.NaN;
  // Its slice of the arena, the position of the next event, and the last one at which an event fits.
  private from = 0;
  private size = 0;
  private at = 0;
  private limit = -1;
  // Where in the file the chunk begins, where the slice belongs, and the number of the chunk's first event.
  private chunkOffset = 0;
  private offset = CHUNK_HEADER_BYTES;
  private firstEvent = 1;

  /** `mostValues` is for `enterWith`. */
  constructor(
    private readonly path: string,
    originNs: bigint,
    mostValues: number,
  ) {
    this.eventBytes = EVENT_BYTES + mostValues * VALUE_BYTES;
    this.originHigh = Number(originNs >> 32n);
    this.originLow = Number(BigInt.asUintN(32, originNs));
  }

  /** `category` is the id of a string, from 1 to 255. */
  enter(time: number, region: number, category: number): void {
    this.open.push(region);
    const at = this.begin(time);
    view.setInt32(at, ONE_ATTRIBUTE, true);
    view.setInt32(at + 4, CATEGORY | (category << 24), true);
    view.setUint8(at + 8, ENTER);
    this.at = putCompressed(view, at + 9, region);
  }

  /** The same with further attributes. Value n belongs to the attribute `which` + 1, and is left out unless it is 0 or more. */
  enterWith(
    time: number,
    region: number,
    category: number,
    places: readonly { readonly which: number }[],
    values: readonly Float64Array[],
    row: number,
  ): void {
    this.open.push(region);
    const list = this.begin(time);
    view.setInt32(list, ONE_ATTRIBUTE, true);
    view.setInt32(list + 4, CATEGORY | (category << 24), true);
    let at = list + 8;
    let count = 1;
    for (let index = 0; index < places.length; index++) {
      const value = values[index][row];
      if (!(value >= 0 && value <= Number.MAX_SAFE_INTEGER)) continue;
      at = putCompressed(view, at, places[index].which + 1);
      view.setUint8(at, UINT64_TYPE);
      at = putLargeCompressed(view, at + 1, value);
      count++;
    }
    view.setUint8(list + 1, at - list - 2);
    view.setUint8(list + 3, count);
    view.setUint8(at, ENTER);
    this.at = putCompressed(view, at + 1, region);
  }

  /** Leaves the innermost region. */
  leave(time: number): void {
    const at = this.begin(time);
    view.setUint8(at, LEAVE);
    this.at = putCompressed(view, at + 1, this.open.pop() as number);
  }

  finish(): void {
    this.flush((fd) => {
      writeFully(fd, Uint8Array.from(END_OF_FILE), this.offset);
      this.writeHeader(fd);
    });
  }

  evict(): void {
    if (this.at > this.from) this.flush();
    this.size = 0;
    this.limit = -1;
  }

  private begin(time: number): number {
    if (this.at > this.limit) this.makeRoom();
    const { at } = this;
    this.count++;
    if (time === this.lastTime) return at;
    this.lastTime = time;
    const sum = this.originLow + time;
    view.setUint8(at, TIMESTAMP);
    view.setInt32(at + 1, sum | 0, true);
    view.setInt32(at + 5, (this.originHigh + Math.floor(sum / WORD)) | 0, true);
    return at + 9;
  }

  private makeRoom(): void {
    if (this.roomInChunk() < this.at - this.from + this.eventBytes) this.flush((fd) => this.nextChunk(fd));
    else if (this.size === LARGEST_SLICE_BYTES) this.flush();
    else this.growSlice();
    this.limit = this.from + Math.min(this.size, this.roomInChunk()) - this.eventBytes;
    if (this.at > this.limit) this.makeRoom();
  }

  private roomInChunk(): number {
    return this.chunkOffset + EVENT_CHUNK_BYTES - this.offset;
  }

  private growSlice(): void {
    const size = Math.max(FIRST_SLICE_BYTES, 2 * this.size);
    const from = arena.take(this, size);
    arena.bytes.copyWithin(from, this.from, this.at);
    this.at += from - this.from;
    this.from = from;
    this.size = size;
  }

  /** The padding is the gap that is left in the file. */
  private nextChunk(fd: number): void {
    this.writeHeader(fd);
    this.chunkOffset += EVENT_CHUNK_BYTES;
    this.offset = this.chunkOffset + CHUNK_HEADER_BYTES;
    this.firstEvent = this.count + 1;
    this.lastTime = Number.NaN;
  }

  private writeHeader(fd: number): void {
    writeFully(fd, chunkHeader(this.firstEvent, this.count), this.chunkOffset);
  }

  private flush(writeMore?: (fd: number) => void): void {
    const fd = openSync(this.path, constants.O_WRONLY | constants.O_CREAT);
    try {
      writeFully(fd, arena.bytes.subarray(this.from, this.at), this.offset);
      this.offset += this.at - this.from;
      this.at = this.from;
      writeMore?.(fd);
    } finally {
      closeSync(fd);
    }
  }
}
