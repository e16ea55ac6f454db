// Memory from hipMallocAsync, which HSA's records show only as the pool's.
import { expect, test } from 'vitest';
import { buildApp, trace } from '../../support/index.js';
import { reportOn } from '../../support/subcommands.js';

async function leaksIn(path: string) {
  const { memory, findings } = await reportOn(path);
  const bytes = memory?.find(({ name }) => name === 'GPU 0')?.leaked_bytes;
  return [bytes, findings.some(({ rule }) => rule === 'memory-leak')];
}

test.each([0, 4, 10])('of ten buffers, those beyond the %i that were freed have leaked', async (freed) => {
  const run = await trace(
    ['-r', '-f', 'capture', 'json', 'rocpd'],
    [await buildApp('pool_leak'), `${freed}`],
  );
  for (const ending of ['.capture', '_results.json'])
    expect(await leaksIn(run.file(ending)), ending).toEqual([(10 - freed) * 2 ** 26, freed < 10]);
  expect(await leaksIn(run.file('_results.db'))).toEqual(freed ? [null, false] : [10 * 2 ** 26, true]);
});
