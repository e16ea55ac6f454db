// What users stored must open whole in every later release. tests/fixtures has one run's capture in each
// format version, and the CSV files that the run wrote. Never regenerate one.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { CAPTURE_VERSION } from '../../../src/capture/header';
import { projectRoot } from '../../setup/cache.mjs';
import { rocprofTs, tempFolder, untraced } from '../../support/index.js';
import { lastMarks, marksIn } from '../../support/programs/server.js';

const versions = Array.from({ length: CAPTURE_VERSION }, (_, index) => index + 1);

test.each(versions)('a capture of version %i still gives the files of its run', async (version) => {
  const folder = join(projectRoot, 'tests/fixtures/capture-1');
  const capture = join(projectRoot, `tests/fixtures/capture-${version}/version-${version}_results.capture`);
  const formats = ['csv', 'json', 'pftrace', 'otf2', 'rocpd'];
  const run = await untraced([
    rocprofTs,
    'convert',
    capture,
    '-d',
    '.',
    '-o',
    'version-1',
    '--fail-on-incomplete',
    '-f',
    ...formats,
  ]);
  expect(run.exitCode, run.stderr).toBe(0);
  const stored = readdirSync(folder).filter((name) => name.endsWith('.csv'));
  expect(run.files().filter((name) => name.endsWith('.csv'))).toEqual(stored);
  for (const name of stored)
    expect(readFileSync(run.file(name), 'utf8')).toBe(readFileSync(join(folder, name), 'utf8'));
  expect(readFileSync(run.file('results.json'), 'utf8')).toContain('"name":"sizeBytes"');
});

test('so does one of limited size, whose oldest events were overwritten', async () => {
  const capture = join(tempFolder(), 'limited.capture');
  writeFileSync(
    capture,
    gunzipSync(readFileSync(join(projectRoot, 'tests/fixtures/capture-1/limited.capture.gz'))),
  );
  const run = await untraced([rocprofTs, 'convert', capture, '-d', '.', '--fail-on-incomplete']);
  expect(run.exitCode, run.stderr).toBe(0);
  expect(marksIn(run.csv('marker_api_trace'))).toEqual(lastMarks(16_050, 22_000));
  expect(run.csv('kernel_trace').map((row) => row.Kernel_Name)).toEqual(Array(3).fill('serve()'));
});
