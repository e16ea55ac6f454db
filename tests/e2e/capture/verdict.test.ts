// Every run knows whether it is complete, and says the same wherever it says it.
import { readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { buildApp, rocprofTs, trace, untraced } from '../../support/index.js';
import { startServer } from '../../support/programs/server.js';
import { query } from '../../support/readers/rocpd.js';
import { kindsOf, manifestOf, WITH_MANIFEST } from '../../support/verdict.js';

const STRICT = ['-r', '--fail-on-incomplete', ...WITH_MANIFEST];
const LINK = { link: ['hip', 'roctx'] as ('hip' | 'roctx')[] };
let app: string;

beforeAll(async () => {
  app = await buildApp('endings', LINK);
});

test.each([
  { name: 'a whole run', script: '"$0" return', kinds: [] },
  { name: 'a worker that is killed', script: '"$0" SIGKILL; true', kinds: ['killed'] },
  { name: 'work that is not waited for', script: '"$1"', kinds: ['unfinished'] },
])('the lines, manifest, JSON, database and capture agree on $name', async ({ script, kinds }) => {
  const command = ['sh', '-c', script, app, await buildApp('never_ends', LINK)];
  const run = await trace([...STRICT, '-f', 'json', 'rocpd', 'capture'], command);
  expect(run.exitCode, run.stderr).toBe(kinds.length > 0 ? 3 : 0);
  const manifest = manifestOf(run);
  const { complete, problems } = manifest;
  expect(kindsOf(manifest)).toEqual(kinds);
  for (const { message } of problems) expect(run.stderr).toContain(`incomplete: ${message}\n`);

  const [json] = JSON.parse(readFileSync(run.file('results.json'), 'utf8'))['rocprofiler-sdk-tool'];
  expect(json.metadata.verdict).toEqual({ complete, problems });
  const [{ value }] = query(run.file('.db'), "select value from rocpd_metadata where tag = 'verdict'");
  expect(JSON.parse(String(value))).toEqual({ complete, problems });
  const queried = await untraced([rocprofTs, 'query', run.file('.db'), 'SELECT 1']);
  for (const { message } of problems) expect(queried.stderr).toContain(`incomplete: ${message}\n`);
  const converted = await untraced([rocprofTs, 'convert', run.file('.capture'), ...STRICT.slice(1)]);
  expect(converted.exitCode).toBe(run.exitCode);
  expect(manifestOf(converted)).toMatchObject({ complete, problems });
});

test('a program that is killed before it finishes anything is said to be killed once', async () => {
  const server = await startServer(['--kernel-trace=no', ...WITH_MANIFEST]);
  process.kill(server.pid, 'SIGTERM');
  const run = await server.finished;
  expect(kindsOf(manifestOf(run))).toEqual(['killed', 'untraced']);
});

test('the manifest gives each process, its counts and its files', async () => {
  const run = await trace(STRICT, [app, 'return']);
  const { capture, processes } = manifestOf(run);
  const [{ pid, counts, files }] = processes;
  expect(processes).toMatchObject([
    { rank: null, command: [app, 'return'], ended: { how: 'exited', status: 0 } },
  ]);
  expect(`${pid}`).toBe(run.csv('hip_api_trace')[0].Process_Id);
  expect(counts).toMatchObject({
    KERNEL_DISPATCH: 20,
    MARKER_API: 2,
    HIP_API: run.csv('hip_api_trace').length,
  });
  expect([...files, capture, 'manifest.json'].sort()).toEqual(run.files());
});

test.each([
  { flags: [], script: 'true', status: 0 },
  { flags: ['--fail-on-incomplete'], script: 'true', status: 3 },
  { flags: ['--fail-on-incomplete'], script: 'exit 4', status: 4 },
])('no traced process: $flags and `$script` give $status', async ({ flags, script, status }) => {
  const run = await trace([...flags, ...WITH_MANIFEST], ['sh', '-c', script]);
  expect(run.exitCode, run.stderr).toBe(status);
  expect(manifestOf(run)).toMatchObject({ problems: [{ kind: 'untraced' }], processes: [] });
});

test('--quiet still says why it fails', async () => {
  const run = await trace([...STRICT, '--quiet'], ['true']);
  expect([run.exitCode, run.stderr]).toEqual([3, 'rocprof-ts: incomplete: no process made a traced call.\n']);
});

test('a manifest that cannot be written fails the run, and the outputs stay', async () => {
  const run = await trace(['-r', '--manifest', '/dev/full'], [app, 'return']);
  expect(run.exitCode, run.stderr).toBe(3);
  expect(run.stderr).toMatch(/error: .*\/dev\/full/);
  expect(run.stderr).not.toContain('rocprof-ts: complete');
  expect(run.csv('kernel_trace')).toHaveLength(20);
});
