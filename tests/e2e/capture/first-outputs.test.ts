// tests/fixtures/outputs-1.tar.gz is all that the first release made of the capture in capture-1. Never regenerate it.
import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { projectRoot } from '../../setup/cache.mjs';
import { rocprofTs, tempFolder, untraced } from '../../support/index.js';
import { readPerfetto } from '../../support/readers/perfetto.js';

const CAPTURE = 'version-1_results.capture';
const PERFETTO = 'version-1_results.pftrace';
const EVERYTHING = [
  ...['-f', 'csv', 'json', 'pftrace', 'otf2', 'rocpd', 'chrome', 'legacy-stats', '--stats'],
  ...['-S', '-D', '--summary-output-file', 'summary', '--output-config', '--manifest', 'manifest.json'],
];

const fixtures = join(projectRoot, 'tests/fixtures');
const stored = tempFolder();
await execa`tar -xzf ${join(fixtures, 'outputs-1.tar.gz')} -C ${stored}`;
const storedFiles = readdirSync(stored, { recursive: true, encoding: 'utf8' }).filter((name) =>
  /\.\w+$/.test(name),
);

/** How SQLite lays out its pages is its own affair. */
async function contentOf(path: string): Promise<string> {
  return path.endsWith('.db') ? (await execa`sqlite3 ${path} .dump`).stdout : readFileSync(path, 'latin1');
}

test('that capture still gives the same files in every format', async () => {
  const cwd = tempFolder();
  copyFileSync(join(fixtures, 'capture-1', CAPTURE), join(cwd, CAPTURE));
  const run = await untraced([rocprofTs, 'convert', CAPTURE, '-d', '.', ...EVERYTHING], { cwd });
  expect(run.exitCode, run.stderr).toBe(0);
  expect(run.files()).toEqual([...storedFiles, CAPTURE].sort());
  for (const name of storedFiles.filter((it) => it !== PERFETTO))
    expect(await contentOf(join(cwd, name)), name).toBe(await contentOf(join(stored, name)));
  // One annotation has been renamed since, so that only kernels have an `agent`.
  const expected = await readPerfetto(join(stored, PERFETTO));
  const renamed = expected.slices.filter(
    ({ category, args }) => category !== 'kernel_dispatch' && args.agent,
  );
  for (const { args } of renamed) {
    args.agent_id = args.agent;
    delete args.agent;
  }
  expect(renamed).not.toEqual([]);
  expect(await readPerfetto(join(cwd, PERFETTO))).toEqual(expected);
});

test.each(['version-1_results.json', 'version-1_results.db', 'version-1_kernel_trace.csv'])(
  '%s still opens whole',
  async (name) => {
    const run = await untraced([rocprofTs, 'convert', join(stored, name), '-d', '.', '-f', 'csv', '--stats']);
    expect(run.exitCode, run.stderr).toBe(0);
    const kinds = name.endsWith('.csv')
      ? ['kernel']
      : ['hip_api', 'marker_api', 'kernel', 'memory_copy', 'memory_allocation'];
    for (const file of kinds.flatMap((kind) => [`_${kind}_trace.csv`, `_${kind}_stats.csv`])) {
      const lines = (path: string) => readFileSync(path, 'utf8').split('\n').sort();
      expect(lines(run.file(file)), file).toEqual(lines(join(stored, `version-1${file}`)));
    }
  },
);
