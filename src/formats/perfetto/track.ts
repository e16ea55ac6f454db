import type { ByteWriter } from '../../base/bytes/byte-writer';
import type { Names } from '../../model/names';
import { frameText, type Stacks } from '../../model/stacks/stacks';
import { putStack, STACK_KEY } from './annotations';
import { annotationTextPacket } from './messages';
import { patchLength, putShortVarint, putVarint, shortVarintBytes } from './wire';

// Tags, and what always follows them, as little-endian words.
const PACKET = 0x0a;
const SEQUENCE_ID = 0x50;
const TIMESTAMP = 0x40;
const TRACK_EVENT = 0x5a;
const INTERNED_DATA = 0x62;
const EVENT_NAMES = 0x12;
const NAME_ID = 0x08;
const NAME_TEXT = 0x12;
/** `type`, then the tag of `name_iid`. */
const SLICE_BEGIN = 0x50_01_48;
/** A whole `track_event` that has only a `type`. */
const SLICE_END = 0x02_48_02_5a;
/** `type`, then the tag of `counter_value`. */
const COUNTER = 0x01_f0_04_48;

/** Room for a packet with every annotation at its longest. */
const PACKET_BYTES = 512;
/** What a length of two bytes can say. */
const SHORT_LENGTH = 2 ** 14;
/** A track that has more names sends some again, so that memory stays flat. */
const REMEMBERED_NAMES = 4096;
const RECENT_NAMES = 256;

/**
 * One track's events, which must come in the order of time. Each track is a packet sequence of its own,
 * so an event names no track and carries only the nanoseconds since the one before.
 */
export class Track {
  private readonly interned = new Set<number>();
  /** A cache of interned names, each plus one, by their low bits. It is quicker to ask than the set. */
  private readonly recent = new Int32Array(RECENT_NAMES);
  private readonly internedStacks = new Set<number>();
  /** Of the begin event that is being laid: where its two lengths go, and how wide they are. */
  private packetLengthAt = 0;
  private eventLengthAt = 0;
  private width: 2 | 4 = 2;

  /** `now` is the time that the sequence's clock was set to. */
  constructor(
    private readonly out: ByteWriter,
    private readonly sequence: number,
    private readonly names: Names,
    private now: number,
    private readonly stacks?: Stacks,
  ) {}

  /**
   * Opens a slice's begin event, and returns where in `out.view` its other fields go: annotations, and
   * at most `extraBytes` more. `commitBegin` takes the position after them.
   */
  begin(time: number, name: number, extraBytes: number, stack: number): number {
    const hasStack = stack > 0 && this.internStack(stack);
    if (this.recent[name & (RECENT_NAMES - 1)] !== name + 1) this.intern(name);
    const width = PACKET_BYTES + extraBytes < SHORT_LENGTH ? 2 : 4;
    const packet = this.out.reserve(PACKET_BYTES + extraBytes);
    const { view } = this.out;
    const event = this.putHeader(view, packet, width, time);
    view.setUint8(event, TRACK_EVENT);
    view.setInt32(event + 1 + width, SLICE_BEGIN, true);
    this.packetLengthAt = packet + 1;
    this.eventLengthAt = event + 1;
    this.width = width;
    const at = putShortVarint(view, event + width + 4, name + 1);
    return hasStack ? putStack(view, at, stack) : at;
  }

  commitBegin(end: number): void {
    const { out, width } = this;
    patchLength(out.view, this.packetLengthAt, width, end);
    patchLength(out.view, this.eventLengthAt, width, end);
    out.commit(end);
  }

  /** Ends the innermost open slice. */
  end(time: number): void {
    const packet = this.out.reserve(PACKET_BYTES);
    const { view } = this.out;
    const event = this.putHeader(view, packet, 1, time);
    view.setInt32(event, SLICE_END, true);
    view.setUint8(packet + 1, event + 4 - (packet + 2));
    this.out.commit(event + 4);
  }

  sample(time: number, value: number): void {
    const packet = this.out.reserve(PACKET_BYTES);
    const { view } = this.out;
    const event = this.putHeader(view, packet, 1, time);
    view.setInt32(event + 2, COUNTER, true);
    const end = putVarint(view, event + 6, value);
    view.setUint16(event, TRACK_EVENT | ((end - (event + 2)) << 8), true);
    view.setUint8(packet + 1, end - (packet + 2));
    this.out.commit(end);
  }

  private putHeader(view: DataView, packet: number, lengthWidth: number, time: number): number {
    view.setUint8(packet, PACKET);
    view.setUint8(packet + 1 + lengthWidth, SEQUENCE_ID);
    const at = putShortVarint(view, packet + 2 + lengthWidth, this.sequence);
    view.setUint8(at, TIMESTAMP);
    if (!(time > this.now)) return putShortVarint(view, at + 1, 0);
    const elapsed = time - this.now;
    this.now = time;
    return putVarint(view, at + 1, elapsed);
  }

  private intern(name: number): void {
    const { interned, recent } = this;
    if (!interned.has(name)) {
      if (interned.size === REMEMBERED_NAMES) {
        interned.clear();
        recent.fill(0);
      }
      interned.add(name);
      this.writeName(name + 1, this.names.at(name));
    }
    recent[name & (RECENT_NAMES - 1)] = name + 1;
  }

  /** False if there is no such stack. */
  private internStack(stack: number): boolean {
    if (this.internedStacks.has(stack)) return true;
    const text = this.stacks?.at(stack).map(frameText).join('\n');
    if (!text) return false;
    this.internedStacks.add(stack);
    this.out.bytes(annotationTextPacket(this.sequence, STACK_KEY, [stack, text]));
    return true;
  }

  private writeName(id: number, text: string): void {
    const { out, sequence } = this;
    const textBytes = Buffer.byteLength(text);
    const nameBytes = fieldBytes(id) + fieldBytes(textBytes) + textBytes;
    const dataBytes = fieldBytes(nameBytes) + nameBytes;
    let at = out.reserve(PACKET_BYTES);
    const { view } = out;
    at = putField(view, at, PACKET, fieldBytes(sequence) + fieldBytes(dataBytes) + dataBytes);
    at = putField(view, at, SEQUENCE_ID, sequence);
    at = putField(view, at, INTERNED_DATA, dataBytes);
    at = putField(view, at, EVENT_NAMES, nameBytes);
    at = putField(view, at, NAME_ID, id);
    out.commit(putField(view, at, NAME_TEXT, textBytes));
    out.text(text);
  }
}

/** A tag of one byte, and a value or a length. */
function putField(view: DataView, at: number, tag: number, value: number): number {
  view.setUint8(at, tag);
  return putShortVarint(view, at + 1, value);
}

const fieldBytes = (value: number): number => 1 + shortVarintBytes(value);
