import type { Timestamp } from '../timestamp';
import { TextCache } from './text-cache';

const [POINT, ZERO] = Buffer.from('.0');
const NS_DIGITS = 3;

/** The text that is being scanned, and the number of the event in it that was scanned last. */
export class Scanned {
  bytes: Buffer = Buffer.alloc(0);
  view: DataView = new DataView(this.bytes.buffer);
  event = 0;
  readonly texts = new TextCache(decode);
}

function decode(bytes: Buffer, from: number, to: number): string {
  const text = bytes.toString('utf8', from, to);
  try {
    return text.includes('\\') ? JSON.parse(`"${text}"`) : text;
  } catch {
    // Older versions of Kineto escape nothing, not even a Windows path.
    return text;
  }
}

/** One member of the event that is being visited. A number may be written as a string, and the other way round. */
export class EventField {
  /** Where the value lies, without a string's quotes, and which event last had it. */
  from = 0;
  to = 0;
  event = -1;
  /** The nanoseconds that `microseconds` left over. */
  private ns = 0;

  constructor(private readonly scanned: Scanned) {}

  get isPresent(): boolean {
    return this.event === this.scanned.event;
  }

  /** A string's text, or the JSON of any other value. Empty if it is absent. */
  text(): string {
    const { bytes, view, texts } = this.scanned;
    return this.isPresent ? texts.get(bytes, view, this.from, this.to) : '';
  }

  /** NaN if it is absent or no number. */
  number(): number {
    if (!this.isPresent || this.from === this.to) return Number.NaN;
    const { bytes } = this.scanned;
    let sum = 0;
    for (let at = this.from; at < this.to; at++) {
      const digit = bytes[at] - ZERO;
      if (digit < 0 || digit > 9) return Number(this.text());
      sum = sum * 10 + digit;
    }
    return sum;
  }

  /** Takes it as microseconds. NaN if it is absent or no number. */
  nanoseconds(): number {
    return this.microseconds() * 1000 + this.ns;
  }

  /** Takes it as microseconds on a clock. False if it is absent or no such number. */
  setTime(timestamp: Timestamp): boolean {
    const whole = this.microseconds();
    timestamp.setMicroseconds(whole, this.ns);
    return Number.isSafeInteger(whole);
  }

  /** The whole microseconds. Digits are added up on each side of the point, as one double cannot hold them all. */
  private microseconds(): number {
    if (!this.isPresent || this.from === this.to) return Number.NaN;
    const { bytes } = this.scanned;
    const { to } = this;
    let at = this.from;
    let whole = 0;
    for (; at < to && bytes[at] !== POINT; at++) {
      const digit = bytes[at] - ZERO;
      if (digit < 0 || digit > 9) return this.unusualMicroseconds();
      whole = whole * 10 + digit;
    }
    let ns = 0;
    for (let place = 1; place <= NS_DIGITS || at + place < to; place++) {
      const digit = at + place < to ? bytes[at + place] - ZERO : 0;
      if (digit < 0 || digit > 9) return this.unusualMicroseconds();
      if (place <= NS_DIGITS) ns = ns * 10 + digit;
      else if (place === NS_DIGITS + 1 && digit >= 5) ns++;
    }
    this.ns = ns;
    return whole;
  }

  /** With a sign or an exponent, as a tool that held it in a double may write it. */
  private unusualMicroseconds(): number {
    const value = this.number();
    this.ns = Math.round((value - Math.trunc(value)) * 1000);
    return Math.trunc(value);
  }
}
