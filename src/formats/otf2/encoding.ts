/**
 * OTF2 3.0 as libotf2 lays it on disk, little-endian.
 *
 * Definition and event files are rows of equal chunks: a header, whole records, and at least one zero of
 * padding. The last chunk is not padded, and ends with `END_OF_FILE`.
 */
export const EVENT_CHUNK_BYTES = 2_000_000;
export const DEFINITION_CHUNK_BYTES = 8_000_000;
export const CHUNK_HEADER_BYTES = 18;

/** Opens every chunk and the anchor: a marker, and the byte order. */
export const MAGIC = [0x03, 0x42];
export const END_OF_FILE = [0x02, 0x01];

/** The type of an attribute whose value is a string's id. */
export const STRING_TYPE = 11;
export const UINT64_TYPE = 4;
/** In place of a compressed integer. */
export const UNDEFINED = 0xff;

export function uint64(value: number | bigint): number[] {
  return [...new Uint8Array(BigUint64Array.of(BigInt(value)).buffer)];
}

/** A count of bytes, then that many low bytes. */
export function compressed(value: number | bigint): number[] {
  const bytes = [0];
  if (typeof value === 'bigint')
    for (let rest = value; rest > 0n; rest >>= 8n) bytes.push(Number(rest & 0xffn));
  else for (let rest = value; rest > 0; rest = Math.floor(rest / 256)) bytes.push(rest % 256);
  bytes[0] = bytes.length - 1;
  return bytes;
}

/** `compressed` for a hot loop and a value below 2^31. It needs five bytes of room. */
export function putCompressed(view: DataView, at: number, value: number): number {
  const count = (39 - Math.clz32(value)) >> 3;
  view.setUint8(at, count);
  view.setInt32(at + 1, value, true);
  return at + 1 + count;
}

/** The same for a value below 2^53. It needs eight bytes of room. */
export function putLargeCompressed(view: DataView, at: number, value: number): number {
  let end = at + 1;
  for (let rest = value; rest > 0; rest = Math.floor(rest / 256)) view.setUint8(end++, rest % 256);
  view.setUint8(at, end - at - 1);
  return end;
}

/** Events count from 1. A chunk of definitions has none, so it runs from 1 to 0. */
export function chunkHeader(firstEvent = 1, lastEvent = 0): Uint8Array {
  return Uint8Array.from([...MAGIC, ...uint64(firstEvent), ...uint64(lastEvent)]);
}
