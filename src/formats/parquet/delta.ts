// Parquet's DELTA_BINARY_PACKED encoding, straight from a column of doubles. The library takes a BigInt for
// each cell, and 16 times as long: see Encoding in docs/formats/parquet.md.
import type { ByteWriter } from 'hyparquet-writer/src/bytewriter.js';

const MINIBLOCK = 32;
const MINIBLOCKS = 4;
const BLOCK = MINIBLOCK * MINIBLOCKS;
/** Deltas are packed this many bits at a time. A piece and the 15 bits that may be left over fit a 32-bit integer. */
const PIECE_BITS = 16;

/** If the values lie closer together than this, doubles hold the differences of their deltas exactly. */
export const WIDEST_SPAN: number = 2 ** 52;

const deltas = new Float64Array(BLOCK);
const greatest = new Float64Array(MINIBLOCKS);
/** The most that a block takes: its least delta, its widths and its deltas. */
const BLOCK_BYTES = 10 + MINIBLOCKS + 8 * BLOCK;

/** Writes `base` plus each of `values`, of which there must be one or more. */
export function writeDeltas(out: ByteWriter, values: Float64Array, base: bigint): void {
  writeHeader(out, values.length, base + BigInt(values[0]));
  for (let from = 1; from < values.length; from += BLOCK) {
    out.ensure(BLOCK_BYTES);
    const end = packBlock(out.view, out.index, values, from, Math.min(BLOCK, values.length - from));
    out.offset += end - out.index;
    out.index = end;
  }
}

/** The same for one value, `count` times. Each block is a least delta of 0, and widths of 0. */
export function writeRepeated(out: ByteWriter, value: bigint, count: number): void {
  writeHeader(out, count, value);
  out.appendBytes(new Uint8Array(Math.ceil((count - 1) / BLOCK) * (1 + MINIBLOCKS)));
}

function writeHeader(out: ByteWriter, count: number, first: bigint): void {
  for (const number of [BLOCK, MINIBLOCKS, count]) out.appendVarInt(number);
  out.appendZigZag(first);
}

/** Each `pack` function returns where it ended. */
function packBlock(view: DataView, start: number, values: Float64Array, from: number, count: number): number {
  let least = Number.POSITIVE_INFINITY;
  let previous = values[from - 1];
  for (let miniblock = 0, i = 0; miniblock < MINIBLOCKS; miniblock++) {
    let most = Number.NEGATIVE_INFINITY;
    for (const end = Math.min(count, i + MINIBLOCK); i < end; i++) {
      const value = values[from + i];
      const delta = value - previous;
      previous = value;
      deltas[i] = delta;
      if (delta < least) least = delta;
      if (delta > most) most = delta;
    }
    greatest[miniblock] = most;
  }
  if (count < BLOCK) deltas.fill(least, count);
  const widthsAt = packZigZag(view, start, least);
  let at = widthsAt + MINIBLOCKS;
  for (let miniblock = 0; miniblock < MINIBLOCKS; miniblock++) {
    const width = bitsOf(Math.max(0, greatest[miniblock] - least));
    view.setUint8(widthsAt + miniblock, width);
    if (width > 0) at = packMiniblock(view, at, miniblock * MINIBLOCK, least, width);
  }
  return at;
}

const bitsOf = (value: number): number =>
  value < 2 ** 32 ? 32 - Math.clz32(value) : 64 - Math.clz32(value / 2 ** 32);

function packZigZag(view: DataView, start: number, value: number): number {
  let at = start;
  let rest = value < 0 ? -2 * value - 1 : 2 * value;
  for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) view.setUint8(at++, rest | 0x80);
  view.setUint8(at, rest);
  return at + 1;
}

/** A miniblock fills whole pieces, so no bit is left waiting. */
function packMiniblock(view: DataView, start: number, first: number, least: number, width: number): number {
  let at = start;
  let waiting = 0;
  let waitingBits = 0;
  for (let i = first; i < first + MINIBLOCK; i++) {
    let rest = deltas[i] - least;
    let left = width;
    for (; left > PIECE_BITS; left -= PIECE_BITS, at += 2) {
      waiting |= (rest & 0xffff) << waitingBits;
      view.setUint16(at, waiting, true);
      waiting >>= PIECE_BITS;
      rest = Math.floor(rest / 2 ** PIECE_BITS);
    }
    waiting |= rest << waitingBits;
    waitingBits += left;
    // Storing a piece that is not full yet is quicker than a branch that cannot be predicted.
    view.setUint16(at, waiting, true);
    const fullBits = waitingBits & PIECE_BITS;
    at += fullBits >> 3;
    waiting >>= fullBits;
    waitingBits -= fullBits;
  }
  return at;
}
