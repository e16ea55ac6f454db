import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BlockFile } from '../../../src/store/blocks';
import { decodeColumns, encodeColumns, mostEncodedBytes, Predictor } from '../../../src/store/column-codec';
import { NameTable } from '../../../src/store/names';
import { tempFolder } from '../../support/temp.js';

const around = (middle: number, reach: number) => fc.integer({ min: 0, max: reach }).map((it) => middle + it);
const column = (rows: number) =>
  fc
    .tuple(
      fc.constantFrom(0, -5, 2 ** 31, 2 ** 45, 2 ** 53 - 2 ** 34),
      fc.constantFrom(0, 254, 255, 2 ** 16, 2 ** 24, 2 ** 32 - 2, 2 ** 32, 2 ** 33),
      fc.constantFrom(0, 1),
    )
    .chain(([middle, reach, unknown]) => {
      const cell = fc.oneof(
        { arbitrary: around(middle, reach), weight: 6 },
        { arbitrary: fc.constant(Number.NaN), weight: unknown },
      );
      return fc.array(cell, { minLength: rows, maxLength: rows });
    });

test('columns come back as they were, whatever their range and their prediction', () => {
  const block = fc
    .integer({ min: 1, max: 40 })
    .chain((rows) => fc.array(column(rows), { minLength: 4, maxLength: 4 }));
  fc.assert(
    fc.property(block, (lists) => {
      const columns = lists.map((list) => Float64Array.from(list));
      const rows = lists[0].length;
      const out = Buffer.alloc(mostEncodedBytes(4, rows));
      const size = encodeColumns(columns, [Predictor.RowAbove, 0, Predictor.None, 2], rows, out);
      const back = lists.map(() => new Float64Array(rows));
      expect(decodeColumns(out.subarray(0, size), back, rows)).toBe(true);
      expect(back).toEqual(columns);
      expect(decodeColumns(out.subarray(0, size - 1), back, rows)).toBe(false);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('each distinct name gets one index, also when it has long left memory', () => {
  const file = new BlockFile(tempFolder());
  const table = new NameTable(file);
  const names = Array.from({ length: 30_000 }, (_, index) => `step ${index} ${'é😀'.repeat(index % 7)}`);
  const indexes = names.map((name) => table.intern(name));
  expect(indexes).toEqual(names.map((_, index) => index + 1));
  expect(names.map((name) => table.intern(name))).toEqual(indexes);
  expect(indexes.map((index) => table.at(index))).toEqual(names);
  file.close();
});
