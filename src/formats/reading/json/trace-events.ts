// Scans the JSON of Chrome's trace events, of any size, with no object for an event. The text between two values, such
// as `, "dur": `, is parsed once and from then on only compared, with what followed the same key before.
import { readText } from '../../../base/files/read-text';
import type { Loose } from '../../rocprofv3/loose';
import { EventField, Scanned } from './event-field';
import { afterSpace, CutShort, endOfValue, INCOMPLETE, JsonSource, MALFORMED } from './json-source';

const [QUOTE, BACKSLASH, COMMA, COLON, SPACE] = Buffer.from('"\\,: ');
const [OPEN_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('[{}');
const WORD = 8;
/** These bound what a file of ever new keys costs. */
const MAX_LEADS = 4096;
const MAX_LEAD_BYTES = 256;
const MAX_FOLLOWERS = 12;

/** What a lead is followed by. */
enum Then {
  Value,
  Arguments,
  RestOfEvent,
  Nothing,
}

/** The text from one value up to the next, or up to the end of an object. */
class Lead {
  /** The leads that came after this one, the more frequent first. */
  readonly followers: Lead[] = [];
  readonly size: number;
  /** Doubles compare eight bytes at once. The last word may overlap the one before it. */
  private readonly words: number[] = [];

  constructor(
    text: Buffer,
    readonly next: Then,
    readonly inArguments: boolean,
    readonly field?: EventField,
  ) {
    this.size = text.length;
    if (text.length < WORD) this.words.push(...text);
    for (let at = 0; text.length >= WORD && at < text.length; at += WORD)
      this.words.push(text.readDoubleLE(Math.min(at, text.length - WORD)));
  }

  isAt(bytes: Buffer, view: DataView, at: number): boolean {
    const { words, size } = this;
    if (at + size > bytes.length) return false;
    if (size < WORD) {
      for (let i = 0; i < size; i++) if (bytes[at + i] !== words[i]) return false;
      return true;
    }
    const last = words.length - 1;
    for (let i = 0; i < last; i++) if (view.getFloat64(at + WORD * i, true) !== words[i]) return false;
    return view.getFloat64(at + size - WORD, true) === words[last];
  }
}

export interface EventFile {
  /** The file's members other than `traceEvents`, as far as they have been read. */
  readonly header: Record<string, Loose>;
  /** The file ends in the middle. Its whole events were visited. */
  readonly isCut: boolean;
}

/** Ask for the fields that you need, and then `scan` a file. The fields hold each event's values during its visit. */
export class TraceEvents {
  /** As in `EventFile`. During a visit, it has the members that precede the events. */
  readonly header: Record<string, Loose> = Object.create(null);
  private readonly scanned = new Scanned();
  private readonly members = new Map<string, EventField>();
  private readonly arguments = new Map<string, EventField>();
  private readonly leads = new Map<string, Lead>();
  private readonly eventStart = new Lead(Buffer.alloc(0), Then.Value, false);
  private readonly argumentsStart = new Lead(Buffer.alloc(0), Then.Value, true);

  /** A member of each event, such as `ts`. */
  member(key: string): EventField {
    return this.fieldIn(this.members, [key]);
  }

  /** A member of each event's `args`, under any of these keys. */
  argument(...keys: string[]): EventField {
    return this.fieldIn(this.arguments, keys);
  }

  /** The file may be gzipped, and may be a bare array of events. */
  async scan(path: string, visit: () => void): Promise<EventFile> {
    const { header } = this;
    const source = new JsonSource(readText(path, { mayBeCut: true }));
    const take = (bytes: Buffer, from: number): number => {
      const end = this.takeEvent(bytes, from);
      if (end >= 0) visit();
      return end;
    };
    try {
      if (await source.isList()) await source.scan(take);
      else
        for await (const key of source.members()) {
          if (key === 'traceEvents') await source.scan(take);
          else header[key] = await source.value();
        }
      await source.end();
      return { header, isCut: false };
    } catch (error) {
      if (error instanceof CutShort) return { header, isCut: true };
      throw error;
    } finally {
      await source.close();
    }
  }

  private fieldIn(fields: Map<string, EventField>, keys: readonly string[]): EventField {
    const field = fields.get(keys[0]) ?? new EventField(this.scanned);
    for (const key of keys) fields.set(key, field);
    return field;
  }

  private takeEvent(bytes: Buffer, from: number): number {
    const { scanned } = this;
    if (bytes !== scanned.bytes) {
      scanned.bytes = bytes;
      scanned.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    }
    const { view } = scanned;
    const event = ++scanned.event;
    for (let at = from, last = this.eventStart; ; ) {
      const lead = followerAt(last, bytes, view, at) ?? this.learn(last, bytes, at);
      if (typeof lead === 'number') return lead;
      at += lead.size;
      last = lead;
      if (lead.next === Then.Nothing) return at;
      if (lead.next === Then.RestOfEvent) continue;
      at = afterSpace(bytes, at);
      if (at === bytes.length) return INCOMPLETE;
      const first = bytes[at];
      if (lead.next === Then.Arguments && first === OPEN_OBJECT) {
        last = this.argumentsStart;
        continue;
      }
      const quotes = first === QUOTE ? 1 : 0;
      const start = at + quotes;
      let end: number;
      if (quotes) end = endOfText(bytes, view, start);
      else if (first === OPEN_LIST || first === OPEN_OBJECT) end = endOfNested(bytes, at);
      else end = endOfWord(bytes, at);
      if (end < 0) return end;
      const { field } = lead;
      if (field) {
        field.from = start;
        field.to = end;
        field.event = event;
      }
      at = end + quotes;
    }
  }

  /** Parses the lead at `from`, which has not come after `last` before. */
  private learn(last: Lead, bytes: Buffer, from: number): Lead | typeof INCOMPLETE | typeof MALFORMED {
    const isFirst = last === this.eventStart || last === this.argumentsStart;
    const { inArguments } = last;
    const unexpected = (at: number): -1 | -2 => (at >= bytes.length ? INCOMPLETE : MALFORMED);
    let at = afterSpace(bytes, from);
    if (bytes[at] === (isFirst ? OPEN_OBJECT : COMMA)) at = afterSpace(bytes, at + 1);
    else if (isFirst || bytes[at] !== CLOSE_OBJECT) return unexpected(at);
    let key: string | undefined;
    if (bytes[at] === CLOSE_OBJECT) {
      at++;
    } else {
      if (bytes[at] !== QUOTE) return unexpected(at);
      const colon = endOfValue(bytes, at);
      if (colon === INCOMPLETE) return INCOMPLETE;
      if (bytes[colon] !== COLON) return MALFORMED;
      key = bytes.toString('utf8', at + 1, bytes.lastIndexOf(QUOTE, colon));
      at = afterSpace(bytes, colon + 1);
    }
    const text = bytes.subarray(from, at);
    const id = `${inArguments}${text.toString('latin1')}`;
    const lead = this.leads.get(id) ?? this.newLead(text, key, inArguments);
    if (this.leads.size < MAX_LEADS && text.length <= MAX_LEAD_BYTES) {
      this.leads.set(id, lead);
      last.followers[Math.min(last.followers.length, MAX_FOLLOWERS - 1)] = lead;
    }
    return lead;
  }

  private newLead(text: Buffer, key: string | undefined, inArguments: boolean): Lead {
    if (key === undefined) return new Lead(text, inArguments ? Then.RestOfEvent : Then.Nothing, false);
    if (inArguments) return new Lead(text, Then.Value, true, this.arguments.get(key));
    return new Lead(text, key === 'args' ? Then.Arguments : Then.Value, false, this.members.get(key));
  }
}

function followerAt({ followers }: Lead, bytes: Buffer, view: DataView, at: number): Lead | undefined {
  for (let i = 0; i < followers.length; i++) {
    const lead = followers[i];
    if (!lead.isAt(bytes, view, at)) continue;
    if (i > 0) {
      followers[i] = followers[i - 1];
      followers[i - 1] = lead;
    }
    return lead;
  }
  return undefined;
}

/** Where a string's closing quote is. Kineto leaves quotes in names unescaped, so one that ends nothing is text. */
function endOfText(bytes: Buffer, view: DataView, from: number): number {
  const { length } = bytes;
  for (let at = from; at < length; at++) {
    for (; at + 4 < length; at += 4) {
      // A byte of these is 0 where the word has a quote or a backslash.
      const word = view.getInt32(at, true);
      const quotes = word ^ 0x22222222;
      const backslashes = word ^ 0x5c5c5c5c;
      const found =
        (((quotes - 0x01010101) & ~quotes) | ((backslashes - 0x01010101) & ~backslashes)) & 0x80808080;
      if (found === 0) continue;
      at += (31 - Math.clz32(found & -found)) >> 3;
      break;
    }
    if (bytes[at] === BACKSLASH) {
      at++;
    } else if (bytes[at] === QUOTE) {
      const next = afterSpace(bytes, at + 1);
      if (next < length && (bytes[next] === COMMA || bytes[next] === CLOSE_OBJECT)) return at;
    }
  }
  return INCOMPLETE;
}

function endOfNested(bytes: Buffer, from: number): number {
  let end = endOfValue(bytes, from);
  while (end > from && bytes[end - 1] <= SPACE) end--;
  return end;
}

/** Of a number, or a word such as `null` or Kineto's `inf`. */
function endOfWord(bytes: Buffer, from: number): number {
  for (let at = from; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === COMMA || byte === CLOSE_OBJECT || byte <= SPACE) return at === from ? MALFORMED : at;
  }
  return INCOMPLETE;
}
