/** The characters of 00 to ff, each as a little-endian half-word. */
const PAIRS = Uint16Array.from({ length: 256 }, (_, byte) =>
  Buffer.from(byte.toString(16).padStart(2, '0')).readUInt16LE(),
);
const ZERO_X = 0x7830;
const WORD = 2 ** 32;

/** Lays `0x` and 16 lower-case digits, and returns the position after them. */
export function putAddress(view: DataView, at: number, address: number): number {
  view.setUint16(at, ZERO_X, true);
  putWord(view, at + 2, (address / WORD) >>> 0);
  putWord(view, at + 10, address >>> 0);
  return at + 18;
}

function putWord(view: DataView, at: number, word: number): void {
  view.setInt32(at, PAIRS[word >>> 24] | (PAIRS[(word >>> 16) & 0xff] << 16), true);
  view.setInt32(at + 4, PAIRS[(word >>> 8) & 0xff] | (PAIRS[word & 0xff] << 16), true);
}

/** Lays `0x` and the digits of a 64-bit value without leading zeros, as C++ prints a pointer. */
export function putPointer(view: DataView, at: number, high: number, low: number): number {
  view.setUint16(at, ZERO_X, true);
  if (high === 0) return putLeadingWord(view, at + 2, low);
  const next = putLeadingWord(view, at + 2, high);
  putWord(view, next, low);
  return next + 8;
}

function putLeadingWord(view: DataView, at: number, word: number): number {
  const zeros = Math.clz32(word | 1) >> 2;
  putWord(view, at, word << (zeros * 4));
  return at + 8 - zeros;
}
