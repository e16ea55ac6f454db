// Takes a capture of version 2 apart as docs/formats/capture.md says, with none of the product's readers.
import { readFileSync } from 'node:fs';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { addon } from '../../../src/base/addon/addon';
import type { Contents } from '../../../src/capture/packed/contents';
import type { Place } from '../../../src/store/blocks';

const HEADER_BYTES = 32;

export function unpack(path: string) {
  const file = readFileSync(path);
  const start = HEADER_BYTES + file.readUInt32LE(16);
  const index: Contents = JSON.parse(inflateRawSync(file.subarray(HEADER_BYTES, start)).toString());
  const plain = ({ offset, bytes }: Place) =>
    inflateRawSync(file.subarray(start + offset, start + offset + bytes));
  return { file, start, index, plain };
}

/** The capture `file`, with another index and other blocks. */
export function packed(file: Buffer, index: Contents, blocks: Buffer): Buffer {
  const json = Buffer.from(JSON.stringify(index));
  const stored = deflateRawSync(json);
  const words = Uint32Array.of(stored.length, json.length, addon.checksum(stored), 0);
  return Buffer.concat([file.subarray(0, 16), new Uint8Array(words.buffer), stored, blocks]);
}

/** What describes the run and its processes, as plain bytes. */
export function inflated(path: string): Buffer {
  const { index, plain } = unpack(path);
  const descriptions = index.processes.map(({ description }) => plain(description));
  return Buffer.concat([inflateRawSync(plain(index.launch)), ...descriptions]);
}

/** The columns of a block of `rows` rows. */
export function columnsIn(block: Buffer, rows: number): number[][] {
  const columns: number[][] = [];
  for (let at = 0; at < block.length; ) {
    const [predictor, width] = [block.readInt8(at), block[at + 1]];
    const [base, first] = [block.readDoubleLE(at + 2), block.readDoubleLE(at + 10)];
    const planes = block.subarray(at + 18);
    const values: number[] = [];
    for (let row = 0; row < rows; row++) {
      const bytes = Buffer.from(Array.from({ length: width }, (_, plane) => planes[plane * rows + row]));
      const coded = (code: number) => (code ? base + code - 1 : Number.NaN);
      const distance =
        width === 0 ? base : width === 8 ? bytes.readDoubleLE() : coded(bytes.readUIntLE(0, width));
      const prediction =
        predictor === -1 ? 0 : predictor === -2 ? (values[row - 1] ?? first) : columns[predictor][row];
      values.push(prediction + distance);
    }
    columns.push(values);
    at += 18 + width * rows;
  }
  return columns;
}
