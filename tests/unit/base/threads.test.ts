import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resultsOf } from '../../../src/base/threads';
import { tempFolder } from '../../support/temp';

/** It takes the next task, says so, and dies. */
const DYING_HELPER = `
const { cells, data: taken } = require('node:worker_threads').workerData;
Atomics.store(taken, 0, Atomics.add(cells, 0, 1) + 1);
Atomics.notify(taken, 0);
process.exit(1);
`;

test('the caller does the task of a helper that died', () => {
  const script = join(tempFolder(), 'helper.cjs');
  writeFileSync(script, DYING_HELPER);
  const taken = new Int32Array(new SharedArrayBuffer(4));
  function run(task: number) {
    Atomics.wait(taken, 0, 0);
    return { task };
  }
  const results = resultsOf(3, run, { count: 1, script, data: taken, orderOf: () => null });
  expect([...results]).toEqual([{ task: 0 }, { task: 1 }, { task: 2 }]);
  expect(taken[0]).toBeOneOf([1, 2]);
});
