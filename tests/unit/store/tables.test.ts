import { expect, test } from 'vitest';
import { BATCH_ROWS } from '../../../src/model/batch';
import { BlockFile } from '../../../src/store/blocks';
import { readTable, TableWriter } from '../../../src/store/tables';
import { memoryProcess } from '../../support/made-up/memory-trace';
import { tempFolder } from '../../support/temp';

test('a batch tells the earliest start that follows it, also where a long range ends blocks later', () => {
  const calls = Array.from({ length: 4 * BATCH_ROWS }, (_, i) => ({ name: 'hipFree', start: i, end: i + 1 }));
  calls[2 * BATCH_ROWS + 5].start = 7;
  const { read, operations } = memoryProcess({ calls });
  const file = new BlockFile(tempFolder());
  const writer = new TableWriter('calls', file, operations);
  for (const batch of read('calls')) writer.add(batch);
  const batches = readTable({ table: 'calls', file, blocks: writer.blocks, operations });
  expect(Array.from(batches, ({ laterStart }) => laterStart)).toEqual([7, 7, 3 * BATCH_ROWS, Infinity]);
  file.close();
});
