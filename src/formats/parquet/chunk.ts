// Writes one column of one row group: a page of data, after the dictionary of a column of text.

import { ByteWriter as PageBuffer } from 'hyparquet-writer/src/bytewriter.js';
import { writePageHeader } from 'hyparquet-writer/src/datapage.js';
import { writeRleBitPackedHybrid } from 'hyparquet-writer/src/encoding.js';
import type { writeMetadata } from 'hyparquet-writer/src/metadata.js';
import { writePlain } from 'hyparquet-writer/src/plain.js';
import { snappyCompress } from 'hyparquet-writer/src/snappy.js';
import type { ByteWriter } from '../../base/bytes/byte-writer';
import { Memo } from '../../base/memo';
import { serialOf } from '../../base/memoized';
import type { ColumnType } from './columns';
import { WIDEST_SPAN, writeDeltas, writeRepeated } from './delta';

export type RowGroup = Parameters<typeof writeMetadata>[1]['row_groups'][number];
type ChunkFacts = NonNullable<RowGroup['columns'][number]['meta_data']>;
type PageHeader = Parameters<typeof writePageHeader>[1];
type Encoding = ChunkFacts['encodings'][number];

/**
 * The most rows of a row group. Readers share their work out by groups, and we hold one group of each table in memory.
 */
export const GROUP_ROWS = 65_536;

export const PHYSICAL_TYPES = { integer: 'INT64', boolean: 'BOOLEAN', text: 'BYTE_ARRAY' } as const;

/** The cells that are not null. */
interface Values {
  readonly count: number;
  readonly least: number;
  readonly most: number;
  /** If they are all the same, it may hold only one. */
  readonly all: Float64Array;
}

/**
 * This much of a page is compressed as a test, and the page only if that saves a third. Times seldom shrink so much.
 */
const SAMPLE_BYTES = 4096;

const dictionary = new PageBuffer();
const page = new PageBuffer();
const header = new PageBuffer();
/** For each row, 1 if it has a value. */
const levels = new Int32Array(GROUP_ROWS);
const smallValues = new Int32Array(GROUP_ROWS);

/** `cells` is a number if all `rows` have the same. An array is overwritten. */
export function writeChunk(
  out: ByteWriter,
  name: string,
  column: ColumnType,
  cells: Float64Array | number,
  rows: number,
): ChunkFacts {
  const given = typeof cells === 'number' ? Float64Array.of(cells) : cells.subarray(0, rows);
  const texts = column.type === 'text' ? indexTexts(given, column.textOf) : [];
  const values = valuesOf(given);
  const count = typeof cells === 'number' ? values.count * rows : values.count;
  page.index = dictionary.index = 0;
  withLength(() =>
    count % rows === 0
      ? writeRun(rows, count / rows)
      : writeRleBitPackedHybrid(page, levels.subarray(0, rows), 1),
  );
  const { encoding, ...bounds } = writeValues(column, { ...values, count });
  const codec = texts.length > 0 || shrinks(page.getBytes()) ? 'SNAPPY' : 'UNCOMPRESSED';

  const start = out.size;
  let plainBytes = 0;
  if (texts.length > 0) {
    writePlain(dictionary, texts, 'BYTE_ARRAY', undefined);
    const dictionary_page_header = { num_values: texts.length, encoding: 'PLAIN' } as const;
    plainBytes += writePage(out, dictionary, codec, { type: 'DICTIONARY_PAGE', dictionary_page_header });
  }
  const dataStart = out.size;
  const levelEncodings = { definition_level_encoding: 'RLE', repetition_level_encoding: 'RLE' } as const;
  const data_page_header = { num_values: rows, encoding, ...levelEncodings };
  plainBytes += writePage(out, page, codec, { type: 'DATA_PAGE', data_page_header });
  return {
    type: PHYSICAL_TYPES[column.type],
    encodings: texts.length > 0 ? ['PLAIN', 'RLE', encoding] : [...new Set<Encoding>(['RLE', encoding])],
    path_in_schema: [name],
    codec,
    num_values: BigInt(rows),
    total_uncompressed_size: BigInt(plainBytes),
    total_compressed_size: BigInt(out.size - start),
    data_page_offset: BigInt(dataStart),
    dictionary_page_offset: texts.length > 0 ? BigInt(start) : undefined,
    statistics: { null_count: BigInt(rows - count), ...bounds },
  };
}

/**
 * Returns the distinct texts, and turns each cell into an index of them or NaN. Arrow refuses a dictionary with
 * repeats.
 */
function indexTexts(cells: Float64Array, textOf: (cell: number) => string | undefined): string[] {
  const indexes = new Map<string, number>();
  const indexOf = new Memo((cell) => {
    const text = Number.isNaN(cell) ? undefined : textOf(cell);
    return text ? serialOf(indexes, text) : -1;
  });
  replaceCells(cells, indexOf);
  return [...indexes.keys()];
}

function replaceCells(cells: Float64Array, indexOf: Memo<number>): void {
  for (let row = 0; row < cells.length; row++) {
    const index = indexOf.get(cells[row]);
    cells[row] = index < 0 ? Number.NaN : index;
  }
}

function valuesOf(cells: Float64Array): Values {
  const whole = boundsOf(cells);
  if (whole) return { ...whole, count: cells.length, all: cells };
  const all = cells.subarray(0, dropNulls(cells));
  return { least: 0, most: 0, ...boundsOf(all), count: all.length, all };
}

/** The least and the greatest cell. Undefined unless all are integers. */
function boundsOf(cells: Float64Array): Pick<Values, 'least' | 'most'> | undefined {
  let least = Number.POSITIVE_INFINITY;
  let most = Number.NEGATIVE_INFINITY;
  for (let row = 0; row < cells.length; row++) {
    const cell = cells[row];
    if (Math.trunc(cell) !== cell) return undefined;
    if (cell < least) least = cell;
    if (cell > most) most = cell;
  }
  return Number.isFinite(most - least) ? { least, most } : undefined;
}

/** Fills `levels`, moves the values to the front, and returns how many they are. */
function dropNulls(cells: Float64Array): number {
  let count = 0;
  for (let row = 0; row < cells.length; row++) {
    const cell = cells[row];
    const level = Number.isFinite(cell) ? 1 : 0;
    levels[row] = level;
    if (level) cells[count++] = Math.trunc(cell);
  }
  return count;
}

function writeValues(
  column: ColumnType,
  values: Values,
): { encoding: Encoding; min_value?: bigint; max_value?: bigint } {
  const { count, least, most, all } = values;
  if (count === 0) return { encoding: 'PLAIN' };
  if (column.type === 'boolean') {
    withLength(() => writeSmallValues(values, 1));
    return { encoding: 'RLE' };
  }
  if (column.type === 'text') {
    const width = 32 - Math.clz32(most | 1);
    page.appendUint8(width);
    writeSmallValues(values, width);
    return { encoding: 'RLE_DICTIONARY' };
  }
  const exact = (cell: number): bigint => BigInt.asIntN(64, column.base + BigInt(cell));
  // An address with its top bit set comes out negative, and bounds would mislead.
  const fits = [least, most].every((cell) => exact(cell) === column.base + BigInt(cell));
  const bounds = fits ? { min_value: exact(least), max_value: exact(most) } : {};
  if (least === most) writeRepeated(page, exact(least), count);
  else if (fits && most - least < WIDEST_SPAN) writeDeltas(page, all, column.base);
  else {
    for (const cell of all) page.appendInt64(exact(cell));
    return { encoding: 'PLAIN', ...bounds };
  }
  return { encoding: 'DELTA_BINARY_PACKED', ...bounds };
}

function writeSmallValues({ count, least, most, all }: Values, width: number): void {
  if (least === most) writeRun(count, least);
  else writeRleBitPackedHybrid(page, asIntegers(all), width);
}

function asIntegers(all: Float64Array): Int32Array {
  for (let i = 0; i < all.length; i++) smallValues[i] = all[i];
  return smallValues.subarray(0, all.length);
}

/** A run of the RLE encoding, of a value that takes one byte. */
function writeRun(count: number, value: number): void {
  page.appendVarInt(count << 1);
  page.appendUint8(value);
}

/** Puts the size of what `write` adds to the page in front of it. */
function withLength(write: () => void): void {
  page.appendUint32(0);
  const from = page.index;
  write();
  page.view.setUint32(from - 4, page.index - from, true);
}

function shrinks(plain: Uint8Array): boolean {
  const sample = plain.subarray(-SAMPLE_BYTES);
  return snappyCompress(sample).length < (2 / 3) * sample.length;
}

/** Writes a page, and returns its size before compression. */
function writePage(
  out: ByteWriter,
  contents: PageBuffer,
  codec: 'SNAPPY' | 'UNCOMPRESSED',
  facts: Omit<PageHeader, `${string}_page_size`>,
): number {
  const plain = contents.getBytes();
  const stored = codec === 'SNAPPY' ? snappyCompress(plain) : plain;
  header.index = 0;
  writePageHeader(header, {
    ...facts,
    uncompressed_page_size: plain.length,
    compressed_page_size: stored.length,
  });
  out.bytes(header.getBytes());
  out.bytes(stored);
  return header.index + plain.length;
}
