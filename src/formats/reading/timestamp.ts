import { timestampIn } from '../rocprofv3/loose';

const SECOND = 1e9;
const FRACTION_DIGITS = 9;
const ZERO = 0x30;

/** A clock reading that stays exact beyond 2^53 with no BigInt. A reader sets the same one for each record. */
export class Timestamp {
  private seconds = 0;
  /** May be more than a second. */
  private ns = 0;

  /** Takes a whole number of any type, and refuses all else. */
  set(value: unknown): this {
    if (Number.isSafeInteger(value)) return this.setParts(0, value as number);
    const ns = timestampIn(value);
    return this.setParts(Number(ns / BigInt(SECOND)), Number(ns % BigInt(SECOND)));
  }

  /** Takes at most 20 digits, which add up to `sum` as a double. */
  setDigits(sum: number, bytes: Buffer, from: number, to: number): this {
    if (sum <= Number.MAX_SAFE_INTEGER) return this.setParts(0, sum);
    const point = to - FRACTION_DIGITS;
    return this.setParts(sumOfDigits(bytes, from, point), sumOfDigits(bytes, point, to));
  }

  /** `whole` is a safe integer. */
  setMicroseconds(whole: number, ns: number): this {
    const seconds = Math.floor(whole / 1e6);
    return this.setParts(seconds, (whole - seconds * 1e6) * 1000 + ns);
  }

  add(ns: number): this {
    return this.setParts(this.seconds, this.ns + ns);
  }

  copy(other: Timestamp): this {
    return this.setParts(other.seconds, other.ns);
  }

  /** In nanoseconds. It is exact if it is a safe integer. */
  since(other: Timestamp): number {
    return (this.seconds - other.seconds) * SECOND + (this.ns - other.ns);
  }

  toBigInt(): bigint {
    return BigInt(this.seconds) * BigInt(SECOND) + BigInt(this.ns);
  }

  private setParts(seconds: number, ns: number): this {
    this.seconds = seconds;
    this.ns = ns;
    return this;
  }
}

function sumOfDigits(bytes: Buffer, from: number, to: number): number {
  let sum = 0;
  for (let at = from; at < to; at++) sum = sum * 10 + (bytes[at] - ZERO);
  return sum;
}
