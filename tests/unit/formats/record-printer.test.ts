import { expect, test } from 'vitest';
import { ByteBuffer } from '../../../src/base/bytes/byte-writer';
import { cell, type RecordLayout, RecordPrinter, text } from '../../../src/formats/rocprofv3/record-printer';
import { type Batch, createBatch } from '../../../src/model/batch';

function printed(layout: RecordLayout<'calls'>, batch: Batch<'calls'>): string[] {
  const [printer, out] = [new RecordPrinter([...layout, '\n'], 0n, '?'), new ByteBuffer()];
  printer.use(batch);
  printer.print(out, 0, batch.length);
  return out.contents.toString().split('\n').slice(0, -1);
}

function calls(column: 'name' | 'thread', values: number[]): Batch<'calls'> {
  const batch = createBatch('calls', values.length);
  batch.length = values.length;
  batch[column].set(values);
  return batch;
}

test('values with one hash keep their own texts', () => {
  const values = Array.from({ length: 1000 }, (_, row) => [0, 2 ** 32, NaN, 2 ** 40][row % 4]);
  expect(printed([cell('thread')], calls('thread', values))).toEqual(
    values.map((value) => (Number.isNaN(value) ? '?' : `${value}`)),
  );
});

test('arguments with one hash keep their own texts', () => {
  // The hash adds a word and multiplies, so the second word can make up for the first.
  const pairs = Array.from({ length: 1000 }, (_, row) => [row % 3, Math.imul(-(row % 3), 0x9e3779b1)]);
  const batch = calls('name', Array(pairs.length).fill(0));
  batch.bytes = Buffer.from(Int32Array.from(pairs.flat()).buffer);
  batch.argumentsSize.fill(8);
  batch.argumentsAt.set(pairs.map((_, row) => 8 * row));
  const layout: RecordLayout<'calls'> = [
    {
      columns: ['argumentsSize'],
      write: (out, { argumentsAt }, row, source) => out.integer(source.getInt32(argumentsAt[row], true)),
    },
  ];
  expect(printed(layout, batch)).toEqual(pairs.map(([first]) => `${first}`));
});

test('texts are right after the printer has had to forget them', () => {
  const names = Array.from({ length: 3000 }, (_, row) => (row % 2 ? row : row % 6));
  const spell = (name: number) => `${name}é`.repeat(name % 6 ? 3000 : 1);
  const lines = printed([text(['name'], spell), cell('start'), '.'], calls('name', names));
  expect(lines.filter((line, row) => line !== `${spell(names[row])}0.`).length).toBe(0);
  expect(lines.length).toBe(names.length);
});
