// Protobuf's wire format, laid straight into a buffer. Each `put` returns the position after what it laid,
// and may overwrite three bytes beyond that.

const GROUP = 2 ** 28;
const CONTINUED = 0x80808080 | 0;

/** Puts each 7 of the low 28 bits into a byte of their own. */
function spread(bits: number): number {
  return (bits & 0x7f) | ((bits & 0x3f80) << 1) | ((bits & 0x1fc000) << 2) | ((bits & 0xfe00000) << 3);
}

/** A varint below 2^28. */
export function putShortVarint(view: DataView, at: number, value: number): number {
  const continued = (Math.imul(31 - Math.clz32(value | 1), 37) >> 8) | 0; // The top bit's place / 7.
  view.setInt32(at, spread(value) | (0x808080 & ((1 << (continued << 3)) - 1)), true);
  return at + continued + 1;
}

/** A varint below 2^53. */
export function putVarint(view: DataView, at: number, value: number): number {
  return value < GROUP ? putShortVarint(view, at, value | 0) : putSum(view, at, 0, value);
}

/** The varint of `high` * 2^28 + `low`, which may pass 2^53. */
function putSum(view: DataView, at: number, high: number, low: number): number {
  view.setInt32(at, spread(low | 0) | CONTINUED, true);
  return putVarint(view, at + 4, high + Math.floor(low / GROUP));
}

/** Lays a process's times as whole clock readings, without a BigInt. */
export class Readings {
  private readonly high: number;
  private readonly low: number;

  constructor(originNs: bigint) {
    this.high = Number(originNs / BigInt(GROUP));
    this.low = Number(originNs % BigInt(GROUP));
  }

  put(view: DataView, at: number, offset: number): number {
    return putSum(view, at, this.high, this.low + offset);
  }
}

/** Fills in the `width` bytes that were left at `at` for the length of a message. Varints may be padded. */
export function patchLength(view: DataView, at: number, width: 2 | 4, end: number): void {
  const bits = spread(end - at - width);
  if (width === 2) view.setUint16(at, bits | 0x80, true);
  else view.setInt32(at, bits | 0x808080, true);
}

/** The size of a varint below 2^28. */
export const shortVarintBytes = (value: number): number => 1 + (((31 - Math.clz32(value | 1)) / 7) | 0);

const LENGTH_DELIMITED = 2;
const scratchBytes = new Uint8Array(24);
const scratch = new DataView(scratchBytes.buffer);

export const join = (fields: readonly Uint8Array[]): Uint8Array => Buffer.concat(fields);

/** One whole field, for what is rare: a number as a varint, and text or bytes after their length. */
export function field(number: number, value: number | bigint | string | Uint8Array | undefined): Uint8Array {
  if (value === undefined) return join([]);
  if (typeof value === 'number' || typeof value === 'bigint') return varints(number << 3, value);
  const bytes = typeof value === 'string' ? Buffer.from(value) : value;
  return join([varints((number << 3) | LENGTH_DELIMITED, bytes.length), bytes]);
}

/** A tag, and a value or a length. */
function varints(tag: number, value: number | bigint): Uint8Array {
  let at = putShortVarint(scratch, 0, tag);
  if (typeof value === 'number' && value >= 0 && value <= Number.MAX_SAFE_INTEGER)
    at = putVarint(scratch, at, value);
  else {
    const bits = BigInt.asUintN(64, BigInt(value));
    const [high, low] = [Number(bits / BigInt(GROUP)), Number(bits % BigInt(GROUP))];
    at = high === 0 ? putShortVarint(scratch, at, low) : putSum(scratch, at, high, low);
  }
  return scratchBytes.slice(0, at);
}
