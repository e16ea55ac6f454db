// Turns columns of whole numbers into few bytes, and back. docs/formats/capture.md specifies the result.
//
// Each value is stored as its distance from a prediction, less the smallest such distance, in as few bytes as
// the column needs. Equal bytes of all rows lie together, in planes, which is what deflate packs well.
// The loops are small functions of their own, so that V8 compiles them early in a cold process.
import { BATCH_ROWS } from '../model/batch';

/** What a value is expected to equal: nothing, the row above, or from 0 the same row of an earlier column. */
export const Predictor = { None: -1, RowAbove: -2 } as const;

const Field = { Predictor: 0, Width: 1, Base: 2, First: 10 } as const;
const HEADER_BYTES = 18;
/** The width of a column that is stored as it is. */
const DOUBLES = 8;
const CODE_BYTES = 4;
const LARGEST_CODE = 2 ** 32 - 1;

const distances = new Float64Array(BATCH_ROWS);
const distanceBytes = new Uint8Array(distances.buffer);
const planeBytes = new Uint8Array(CODE_BYTES * BATCH_ROWS);
const planeWords = new Int32Array(planeBytes.buffer);
/** What `measure` found. A field of a typed array holds a double without allocating. */
const range = new Float64Array(2);

export const mostEncodedBytes = (columns: number, rows: number): number =>
  columns * (HEADER_BYTES + DOUBLES * rows);

/** The length that columns should have for decoding, which takes four rows a step. */
export const roomFor = (rows: number): number => (rows + 3) & ~3;

/** Returns how many bytes of `out` it filled. `rows` is from 1 to `BATCH_ROWS`. */
export function encodeColumns(
  columns: readonly Float64Array[],
  predictors: readonly number[],
  rows: number,
  out: Buffer,
): number {
  let at = 0;
  for (const [index, values] of columns.entries()) {
    const header = at;
    at += HEADER_BYTES;
    let [predictor, width, base]: number[] = [Predictor.None, 0, values[0]];
    if (!isConstant(values, rows)) {
      predictor = predictors[index];
      if (predictor === Predictor.RowAbove) subtractAbove(values, rows, distances);
      else if (predictor >= 0) subtract(values, columns[predictor], rows, distances);
      // An unknown value predicts nothing.
      if (predictor !== Predictor.None && !measure(distances, rows)) predictor = Predictor.None;
      if (predictor === Predictor.None) measure(values, rows);
      base = range[0];
      width = widthFor(range[1] - base + 1);
      if (width === DOUBLES) predictor = Predictor.None;
      at = writePlanes(predictor === Predictor.None ? values : distances, base, width, rows, out, at);
    }
    out.writeInt8(predictor, header + Field.Predictor);
    out[header + Field.Width] = width;
    out.writeDoubleLE(base, header + Field.Base);
    out.writeDoubleLE(values[0], header + Field.First);
  }
  return at;
}

/**
 * Returns false if `bytes` are not that many columns of that many whole or unknown numbers. `constants` gets the
 * columns that have one value throughout.
 */
export function decodeColumns(
  bytes: Buffer,
  columns: readonly Float64Array[],
  rows: number,
  constants?: Set<Float64Array>,
): boolean {
  let at = 0;
  for (const [index, values] of columns.entries()) {
    if (at + HEADER_BYTES > bytes.length) return false;
    const predictor = bytes.readInt8(at + Field.Predictor);
    const width = bytes[at + Field.Width];
    const base = bytes.readDoubleLE(at + Field.Base);
    const first = bytes.readDoubleLE(at + Field.First);
    at += HEADER_BYTES;
    if (at + width * rows > bytes.length || predictor >= index || !isCell(base) || !isCell(first))
      return false;
    if (width === 0) values.fill(base, 0, rows);
    else if (width <= CODE_BYTES) readCodes(bytes, at, width, base - 1, values, rows);
    else if (width !== DOUBLES || !readDoubles(bytes, at, values, rows)) return false;
    at += width * rows;
    if (width === 0 && predictor === Predictor.None) constants?.add(values);
    if (predictor === Predictor.RowAbove) accumulate(values, first, rows);
    else if (predictor >= 0) add(values, columns[predictor], rows);
  }
  return at === bytes.length;
}

const isCell = (value: number): boolean => Number.isInteger(value) || Number.isNaN(value);

function widthFor(largestCode: number): number {
  const isExact = largestCode <= LARGEST_CODE && Math.max(-range[0], range[1]) <= Number.MAX_SAFE_INTEGER;
  return isExact ? 4 - (Math.clz32(largestCode) >> 3) : DOUBLES;
}

/** Compares the column with itself one row on, which Node does far quicker than a loop. */
function isConstant(values: Float64Array, rows: number): boolean {
  if (Number.isNaN(values[0])) return isUnknown(values, rows);
  const bytes = Buffer.from(values.buffer, values.byteOffset, DOUBLES * rows);
  return bytes.compare(bytes, DOUBLES, bytes.length, 0, bytes.length - DOUBLES) === 0;
}

/** Whether all values are NaN. Comparing bytes cannot tell, since NaN has many bit patterns. */
function isUnknown(values: Float64Array, rows: number): boolean {
  let row = 1;
  while (row < rows && Number.isNaN(values[row])) row++;
  return row === rows;
}

// In the bundle, a module's constants are variables, which a loop would read and check in every step. So the
// loops take their arrays as parameters.
function subtractAbove(values: Float64Array, rows: number, out: Float64Array): void {
  out[0] = 0;
  for (let row = 1; row < rows; row++) out[row] = values[row] - values[row - 1];
}

function subtract(values: Float64Array, others: Float64Array, rows: number, out: Float64Array): void {
  for (let row = 0; row < rows; row++) out[row] = values[row] - others[row];
}

/** Leaves the least and the greatest known value in `range`. Returns whether all are known. */
function measure(values: Float64Array, rows: number): boolean {
  let least = Number.POSITIVE_INFINITY;
  let greatest = Number.NEGATIVE_INFINITY;
  let sum = 0;
  for (let row = 0; row < rows; row++) {
    const value = values[row];
    if (value < least) least = value;
    if (value > greatest) greatest = value;
    sum += value;
  }
  range[0] = least;
  range[1] = greatest;
  return !Number.isNaN(sum);
}

function writePlanes(
  values: Float64Array,
  base: number,
  width: number,
  rows: number,
  out: Buffer,
  at: number,
): number {
  if (width === DOUBLES) {
    distances.set(values.subarray(0, rows));
    for (let plane = 0; plane < width; plane++) writeDoublePlane(plane, rows, out, at + plane * rows);
  } else {
    writeCodes(values, base, width, rows, out.subarray(at));
  }
  return at + width * rows;
}

/** Code 0 is for an unknown value, which is what NaN becomes as an integer. */
function writeCodes(values: Float64Array, base: number, width: number, rows: number, out: Buffer): void {
  for (let row = 0; row < rows; row++) {
    const code = (values[row] - base + 1) | 0;
    out[row] = code;
    if (width > 1) out[rows + row] = code >> 8;
    if (width > 2) out[2 * rows + row] = code >> 16;
    if (width > 3) out[3 * rows + row] = code >> 24;
  }
}

function writeDoublePlane(plane: number, rows: number, out: Buffer, at: number): void {
  for (let row = 0; row < rows; row++) out[at + row] = distanceBytes[DOUBLES * row + plane];
}

function readDoubles(bytes: Buffer, at: number, values: Float64Array, rows: number): boolean {
  for (let plane = 0; plane < DOUBLES; plane++) {
    for (let row = 0; row < rows; row++)
      distanceBytes[DOUBLES * row + plane] = bytes[at + plane * rows + row];
  }
  const read = distances.subarray(0, rows);
  values.set(read);
  return read.every(isCell);
}

/** `zero` is the value that code 0 would have. */
function readCodes(
  bytes: Buffer,
  at: number,
  width: number,
  zero: number,
  values: Float64Array,
  rows: number,
): void {
  for (let plane = 0; plane < width; plane++) {
    const from = bytes.byteOffset + at + plane * rows;
    planeBytes.set(new Uint8Array(bytes.buffer, from, rows), plane * BATCH_ROWS);
  }
  if (width > 1) planeBytes.fill(0, width * BATCH_ROWS);
  const mayHaveUnknowns = (width === 1 ? readPlane : joinPlanes)(planeWords, zero, values, rows);
  if (mayHaveUnknowns) markUnknowns(values, zero, rows);
}

// The next two take four rows a step, as a step costs more than its sums. Each tells if a code may be 0.

function readPlane(words: Int32Array, zero: number, values: Float64Array, rows: number): boolean {
  const offset = +zero;
  let zeroBytes = 0;
  for (let row = 0; row < rows; row += 4) {
    const word = words[row >> 2];
    zeroBytes |= (word - 0x01010101) & ~word;
    values[row + 3] = offset + (word >>> 24);
    values[row + 2] = offset + ((word >> 16) & 0xff);
    values[row + 1] = offset + ((word >> 8) & 0xff);
    values[row] = offset + (word & 0xff);
  }
  return (zeroBytes & 0x80808080) !== 0;
}

function joinPlanes(words: Int32Array, zero: number, values: Float64Array, rows: number): boolean {
  const offset = +zero;
  const plane = words.length >> 2;
  let zeroBytes = 0;
  for (let row = 0; row < rows; row += 4) {
    const at = row >> 2;
    const a = words[at];
    const b = words[at + plane];
    const c = words[at + 2 * plane];
    const d = words[at + 3 * plane];
    const any = a | b | c | d;
    zeroBytes |= (any - 0x01010101) & ~any;
    // Each of these holds 16 bits of two rows.
    const evenLow = (a & 0xff00ff) | ((b & 0xff00ff) << 8);
    const evenHigh = (c & 0xff00ff) | ((d & 0xff00ff) << 8);
    const oddLow = ((a >> 8) & 0xff00ff) | (b & ~0xff00ff);
    const oddHigh = ((c >> 8) & 0xff00ff) | (d & ~0xff00ff);
    values[row + 3] = offset + (((oddLow >>> 16) | (oddHigh & ~0xffff)) >>> 0);
    values[row + 2] = offset + (((evenLow >>> 16) | (evenHigh & ~0xffff)) >>> 0);
    values[row + 1] = offset + (((oddLow & 0xffff) | (oddHigh << 16)) >>> 0);
    values[row] = offset + (((evenLow & 0xffff) | (evenHigh << 16)) >>> 0);
  }
  return (zeroBytes & 0x80808080) !== 0;
}

function markUnknowns(values: Float64Array, zero: number, rows: number): void {
  for (let row = 0; row < rows; row++) if (values[row] === zero) values[row] = Number.NaN;
}

function accumulate(values: Float64Array, first: number, rows: number): void {
  // Without the plus, V8 keeps the sum as an object, and makes one for each row.
  let value = +first;
  for (let row = 0; row < rows; row++) {
    value += values[row];
    values[row] = value;
  }
}

function add(values: Float64Array, others: Float64Array, rows: number): void {
  for (let row = 0; row < rows; row++) values[row] += others[row];
}
