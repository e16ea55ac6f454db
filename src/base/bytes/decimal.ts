/**
 * Decimal text, laid four digits at a time without making a string.
 *
 * Every `put` takes the position to write at and returns the position after the text. It stores whole
 * words, so it may overwrite a few bytes beyond that: `NUMBER_BYTES` of room always suffice.
 */
export const NUMBER_BYTES = 24;

const MINUS = 0x2d;

/** The characters of 0000 to 9999, each as a little-endian word. */
const QUADS = new Int32Array(10_000);
const PAIRS = Int32Array.from({ length: 100 }, (_, n) => 0x3030 | Math.floor(n / 10) | ((n % 10) << 8));
for (let high = 0; high < 100; high++) {
  for (let low = 0; low < 100; low++) QUADS[100 * high + low] = PAIRS[high] | (PAIRS[low] << 16);
}

/** Lays an integer of at most 2^53 in size. NaN, the model's "unknown", lays nothing. */
export function putInteger(view: DataView, at: number, value: number): number {
  return value >= 0 && value < 1e8 ? putSmall(view, at, value | 0) : putLarge(view, at, value);
}

/** Lays any unsigned 64-bit integer exactly, given as its two unsigned words. */
export function putUint64(view: DataView, at: number, high: number, low: number): number {
  if (high < 2 ** 21) return putInteger(view, at, high * 2 ** 32 + low);
  // Without its last four digits, it fits a double.
  const rest = (high % 10_000) * 2 ** 32 + low;
  const next = putInteger(view, at, Math.floor(high / 10_000) * 2 ** 32 + Math.floor(rest / 10_000));
  view.setInt32(next, QUADS[rest % 10_000], true);
  return next + 4;
}

/** Lays `originNs + offset` exactly, for any 64-bit sum. */
export class TimestampPrinter {
  private readonly originHigh: number;
  private readonly originLow: number;
  // Neighbouring times share all but their last eight digits. These are the shared digits (as two
  // words), how many they are, and the first offset that has them.
  private readonly upper = new Float64Array(2);
  private readonly upperView = new DataView(this.upper.buffer);
  private upperLength = 0;
  private windowStart = Number.NaN;

  constructor(originNs: bigint) {
    this.originHigh = Number(originNs / 100_000_000n);
    this.originLow = Number(originNs % 100_000_000n);
  }

  /** `offset` is a whole number from 0 to 2^53. NaN lays nothing. */
  put(view: DataView, at: number, offset: number): number {
    const low = offset - this.windowStart;
    if (!(low >= 0 && low < 1e8)) return this.putInNewWindow(view, at, offset);
    view.setFloat64(at, this.upper[0], true);
    view.setFloat64(at + 8, this.upper[1], true);
    return putEight(view, at + this.upperLength, low | 0);
  }

  private putInNewWindow(view: DataView, at: number, offset: number): number {
    if (!Number.isFinite(offset)) return at;
    const whole = Math.floor(offset / 1e8);
    const rest = offset - whole * 1e8 + this.originLow;
    const carry = Math.floor(rest / 1e8);
    const high = this.originHigh + whole + carry;
    const low = rest - carry * 1e8;
    if (high <= 0) return putInteger(view, at, high * 1e8 + low);
    this.windowStart = offset - low;
    this.upperLength = putInteger(this.upperView, 0, high);
    return putEight(view, putInteger(view, at, high), low | 0);
  }
}

function putLarge(view: DataView, at: number, value: number): number {
  if (!Number.isFinite(value)) return at;
  if (value < 0) {
    view.setUint8(at, MINUS);
    return putInteger(view, at + 1, -value);
  }
  const high = Math.floor(value / 1e8);
  return putEight(view, putSmall(view, at, high | 0), (value - high * 1e8) | 0);
}

/** Up to eight digits. */
function putSmall(view: DataView, at: number, value: number): number {
  if (value < 10_000) return putLeading(view, at, value);
  const high = (value / 10_000) | 0;
  const next = putLeading(view, at, high);
  view.setInt32(next, QUADS[value - high * 10_000], true);
  return next + 4;
}

/** Up to four digits. */
function putLeading(view: DataView, at: number, value: number): number {
  const zeros = value < 100 ? (value < 10 ? 3 : 2) : value < 1000 ? 1 : 0;
  view.setInt32(at, QUADS[value] >> (zeros * 8), true);
  return at + 4 - zeros;
}

/** Exactly eight digits. */
function putEight(view: DataView, at: number, value: number): number {
  const high = (value / 10_000) | 0;
  view.setInt32(at, QUADS[high], true);
  view.setInt32(at + 4, QUADS[value - high * 10_000], true);
  return at + 8;
}
