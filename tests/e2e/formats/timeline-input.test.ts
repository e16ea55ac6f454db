// Our Chrome timeline, read back, against the capture of the same run.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { projectRoot } from '../../setup/cache.mjs';
import { tempFolder } from '../../support';
import { traceAwkward } from '../../support/programs/awkward';
import { reportOn, succeeding } from '../../support/subcommands';

test('a timeline has the records of its capture, and counts once beside it', async () => {
  const folder = tempFolder();
  await traceAwkward(['-r', '-f', 'chrome', 'capture', '-d', folder, '-o', 'run']);
  const [capture, timeline] = ['run_results.capture', 'run.chrome.json'].map((name) => join(folder, name));
  for (const sql of [
    'SELECT name, start, duration, pid, tid, queue_id FROM kernels ORDER BY start, 1',
    'SELECT name, start, duration, tid, size FROM memory_copies ORDER BY start, 1',
    'SELECT category, name, start, duration, tid FROM regions ORDER BY start, duration, 2',
  ]) {
    const [truth, read] = await Promise.all(
      [capture, timeline].map((it) => succeeding('query', it, sql, '--csv')),
    );
    expect(truth.stdout.split('\n').length, sql).toBeGreaterThan(2);
    expect(read.stdout, sql).toBe(truth.stdout);
  }
  expect((await reportOn(folder)).kernels).toEqual((await reportOn(capture)).kernels);
});

test('arrows tie each kernel to its call', async () => {
  const [capture, folder] = [
    join(projectRoot, 'tests/fixtures/capture-1/version-1_results.capture'),
    tempFolder(),
  ];
  await succeeding('convert', capture, '-f', 'chrome', '-d', folder);
  const sql = 'SELECT k.start, r.name, r.start FROM kernels k JOIN regions r USING (stack_id) ORDER BY 1';
  const [truth, read] = await Promise.all(
    [capture, folder].map((it) => succeeding('query', it, sql, '--csv')),
  );
  expect(truth.stdout).toContain('hipLaunchKernel');
  expect(read.stdout).toBe(truth.stdout);
});
