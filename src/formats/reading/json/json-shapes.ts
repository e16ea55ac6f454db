// The records of an array differ in their numbers and strings, and hardly in the text between those. So that text is
// learnt from a record that `JSON.parse` took, and later records are only compared with it.

import type { Loose } from '../../rocprofv3/loose';
import type { Timestamp } from '../timestamp';
import { TextCache } from './text-cache';

const [QUOTE, BACKSLASH, SPACE, ZERO] = Buffer.from('"\\ 0');
const MAX_DIGITS = 20;
/** `parseExactly` makes a string of an integer with more. */
const NUMBER_DIGITS = 15;
/** These bound what a file of ever new shapes costs. */
const MAX_LESSONS = 256;
const MAX_RECORD_BYTES = 16 << 10;
const MAX_BRANCHES = 32;
/** A key with its colon, a string, or a number. */
const TOKEN = /"[^"]*"(\s*:)?|[-\d][-+.\deE]*/g;
const WORD = 8;

/** The text that is being matched. */
let bytes: Buffer = Buffer.alloc(0);
let view: DataView = new DataView(bytes.buffer);
const texts = new TextCache((bytes, from, to) => bytes.toString('utf8', from, to));

enum Holds {
  Digits,
  Text,
  /** The end of a record. */
  Nothing,
}

/** Fixed text and the value after it, as the last record that matched had it. Slots form a tree of all known shapes. */
class Slot {
  from = 0;
  to = 0;
  sum = 0;
  /** The first of the slots that may follow this one, and the next to try if this one does not match. */
  child: Slot | undefined = undefined;
  sibling: Slot | undefined = undefined;
  /** At the end of a record: the record, with slots in place of its numbers and strings. */
  record: Loose = undefined;
  private readonly fixedBytes: number;
  /** Doubles compare eight bytes at once. The last word may overlap the one before it. */
  private readonly words: number[] = [];

  /** `fixed` is in Latin-1. */
  constructor(
    readonly fixed: string,
    readonly holds: Holds,
  ) {
    this.fixedBytes = fixed.length;
    const own = Buffer.from(fixed, 'latin1');
    if (own.length < WORD) this.words.push(...own);
    for (let at = 0; own.length >= WORD && at < own.length; at += WORD)
      this.words.push(own.readDoubleLE(Math.min(at, own.length - WORD)));
  }

  /** Returns where the value ends, or -1 if the text at `at` is not this slot's. */
  match(text: Buffer, wordView: DataView, at: number): number {
    const { words, fixedBytes } = this;
    const { length } = text;
    const from = at + fixedBytes;
    if (from >= length) return -1;
    if (fixedBytes < WORD) {
      for (let i = 0; i < fixedBytes; i++) if (text[at + i] !== words[i]) return -1;
    } else {
      const last = words.length - 1;
      for (let i = 0; i < last; i++) if (wordView.getFloat64(at + WORD * i, true) !== words[i]) return -1;
      if (wordView.getFloat64(from - WORD, true) !== words[last]) return -1;
    }
    let to = from;
    if (this.holds === Holds.Digits) {
      let sum = 0;
      for (; to < length; to++) {
        const digit = text[to] - ZERO;
        if (digit < 0 || digit > 9) break;
        sum = sum * 10 + digit;
      }
      if (to === from || to - from > MAX_DIGITS || (text[from] === ZERO && to - from > 1)) return -1;
      this.sum = sum;
    } else if (this.holds === Holds.Text) {
      for (; to < length; to++) {
        const byte = text[to];
        if (byte === QUOTE) break;
        if (byte === BACKSLASH || byte < SPACE) return -1;
      }
    }
    this.from = from;
    this.to = to;
    return to;
  }

  /** The child with this text and value, which is added if it is new. Undefined if there are too many. */
  branch(fixed: string, holds: Holds): Slot | undefined {
    let count = 0;
    let last: Slot | undefined;
    for (let slot = this.child; slot; last = slot, slot = slot.sibling, count++)
      if (slot.fixed === fixed && slot.holds === holds) return slot;
    if (count === MAX_BRANCHES) return undefined;
    const added = new Slot(fixed, holds);
    if (last) last.sibling = added;
    else this.child = added;
    return added;
  }
}

/** A member of a record, as `parseExactly` would give it. Take it before the next record is matched. */
export function plain(member: unknown): unknown {
  if (!(member instanceof Slot)) return member;
  const { from, to } = member;
  if (member.holds === Holds.Digits && to - from <= NUMBER_DIGITS) return member.sum;
  return texts.get(bytes, view, from, to);
}

export function setTimestamp(timestamp: Timestamp, member: unknown): void {
  if (member instanceof Slot && member.holds === Holds.Digits)
    timestamp.setDigits(member.sum, bytes, member.from, member.to);
  else timestamp.set(plain(member));
}

export class Shapes {
  /** Where the record that was matched last ends. */
  end = 0;
  private readonly root = new Slot('', Holds.Nothing);
  private lessons = 0;

  /** The object at `from`, if it has a known shape. Read its members with `plain`. */
  match(text: Buffer, from: number): Loose {
    if (text !== bytes) {
      bytes = text;
      view = new DataView(text.buffer, text.byteOffset, text.length);
    }
    const wordView = view;
    let at = from;
    for (let slot = this.root.child; slot; ) {
      const next = slot.match(text, wordView, at);
      if (next < 0) {
        slot = slot.sibling;
      } else if (slot.holds === Holds.Nothing) {
        this.end = next;
        return slot.record;
      } else {
        at = next;
        slot = slot.child;
      }
    }
    return undefined;
  }

  /** `record` must be valid JSON. Only objects without escapes, whose numbers are plain digits, are learnt. */
  learn(record: Buffer): void {
    if (this.lessons === MAX_LESSONS || record.length > MAX_RECORD_BYTES || record.includes(BACKSLASH))
      return;
    const text = record.toString('latin1').trimEnd();
    if (text[0] !== '{') return;
    this.lessons++;
    const slots: Slot[] = [];
    let slot: Slot | undefined = this.root;
    let at = 0;
    const numbered = text.replace(TOKEN, (token: string, colon: string | undefined, from: number) => {
      if (colon || !slot) return token;
      const quotes = token[0] === '"' ? 1 : 0;
      const isPlain = quotes || !/\D/.test(token);
      slot = isPlain
        ? slot.branch(text.slice(at, from + quotes), quotes ? Holds.Text : Holds.Digits)
        : undefined;
      at = from + token.length - quotes;
      return slot ? `${slots.push(slot) - 1}` : token;
    });
    const last = slot?.branch(text.slice(at), Holds.Nothing);
    if (last)
      last.record ??= JSON.parse(numbered, (_, value) => (typeof value === 'number' ? slots[value] : value));
  }
}
