// tests/fixtures/outputs-1.tar.gz is all that the first release made of the capture in capture-1. Never regenerate it.
import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { projectRoot } from '../../setup/cache.mjs';
import { rocprofTs, tempFolder, untraced } from '../../support/index.js';
import { readPerfetto } from '../../support/readers/perfetto.js';
import { query, queryAll } from '../../support/readers/rocpd.js';

const CAPTURE = 'version-1_results.capture';
const PERFETTO = 'version-1_results.pftrace';
const EVERYTHING = [
  ...['-f', 'csv', 'json', 'pftrace', 'otf2', 'rocpd', 'chrome', 'legacy-stats', '--stats'],
  ...['-S', '-D', '--summary-output-file', 'summary', '--output-config', '--manifest', 'manifest.json'],
];

/** MPI's setting and the names of its functions, which have come since. */
const OF_MPI = / +"mpi_api_trace": false,\n|,\{"kind":"MPI_API","operations":\[[^\]]*\]\}/g;

const fixtures = join(projectRoot, 'tests/fixtures');
const stored = tempFolder();
await execa`tar -xzf ${join(fixtures, 'outputs-1.tar.gz')} -C ${stored}`;
const storedFiles = readdirSync(stored, { recursive: true, encoding: 'utf8' }).filter((name) =>
  /\.\w+$/.test(name),
);

/** How SQLite lays out its pages is its own affair. The views have gained the rank, so they go by their other columns. */
async function contentOf(path: string): Promise<unknown> {
  if (!path.endsWith('.db')) return readFileSync(path, 'latin1').replace(OF_MPI, '');
  const { stdout } = await execa`sqlite3 ${path} .dump`;
  const views = query(path, "SELECT name FROM sqlite_master WHERE type = 'view'");
  const rows = queryAll(path, Object.fromEntries(views.map(({ name }) => [name, `SELECT * FROM ${name}`])));
  return {
    tables: stdout.replace(/^CREATE VIEW [^;]*;\n/gm, ''),
    views: Object.entries(rows).map(([name, all]) => [
      name,
      all.map(({ rank, ...rest }) => Object.entries(rest)),
    ]),
  };
}

test('that capture still gives the same files in every format', async () => {
  const cwd = tempFolder();
  copyFileSync(join(fixtures, 'capture-1', CAPTURE), join(cwd, CAPTURE));
  const run = await untraced([rocprofTs, 'convert', CAPTURE, '-d', '.', ...EVERYTHING], { cwd });
  expect(run.exitCode, run.stderr).toBe(0);
  expect(run.files()).toEqual([...storedFiles, CAPTURE].sort());
  for (const name of storedFiles.filter((it) => it !== PERFETTO))
    expect(await contentOf(join(cwd, name)), name).toEqual(await contentOf(join(stored, name)));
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

test('its database answers a query that asks for the rank', async () => {
  const sql = 'SELECT count(*) AS n FROM kernels WHERE rank IS NULL';
  const run = await untraced([rocprofTs, 'query', join(stored, 'version-1_results.db'), sql, '--json']);
  expect(JSON.parse(run.stdout)).toEqual([{ n: 16 }]);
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
