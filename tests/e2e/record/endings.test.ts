// However a program ends, what it had done is in every format, and what it had not is named.
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { FIVE_FORMATS, readFiveFormats, type Span } from '../../support/checks/five-formats.js';
import { buildApp, type Run, startTrace, trace } from '../../support/index.js';
import { query } from '../../support/readers/rocpd.js';
import { kindsOf, manifestOf, WITH_MANIFEST } from '../../support/verdict.js';

const FLAGS = ['-r', '--stats', ...WITH_MANIFEST, '-f', ...FIVE_FORMATS];
let app: string;

beforeAll(async () => {
  app = await buildApp('endings', { link: ['hip', 'roctx'] });
});

const count = (spans: readonly Span[], name: string): number =>
  spans.filter((span) => span.name === name).length;

async function expectFinishedWorkOnly(run: Run): Promise<void> {
  const views = await readFiveFormats(join(run.folder, 'run'));
  const ran = run.gpuLog().filter((it) => it.op === 'dispatch' && it.name.includes('waited_for'));
  expect(ran).toHaveLength(20);
  const done = {
    allocate: 1,
    hipMalloc: 1,
    hipMemcpyAsync: 1,
    hipStreamSynchronize: 1,
    MEMORY_COPY_HOST_TO_DEVICE: 1,
    'waited_for()': 20,
    ...{ run: 0, step: 0, hipDeviceSynchronize: 0, 'stuck()': 0 },
  };
  for (const format of FIVE_FORMATS) {
    // Perfetto shows what is open with a length of -1.
    const ended = views[format].filter(({ start, end }) => end >= start);
    const found = Object.fromEntries(Object.keys(done).map((name) => [name, count(ended, name)]));
    expect(found, format).toEqual(done);
  }
  const names = (kind: string): string[] => run.csv(`${kind}_stats`).map(({ Name }) => Name);
  expect(names('kernel')).toEqual(['waited_for()']);
  expect(names('marker_api')).toEqual(['allocate']);
  expect(names('hip_api')).not.toContain('hipDeviceSynchronize');
  expect(query(run.file('.db'), 'select name from top_kernels')).toEqual([{ name: 'waited_for()' }]);
}

test.each([
  { ending: 'SIGKILL', status: 'SIGKILL', ended: { how: 'killed', signal: 'SIGKILL' } },
  { ending: 'SIGSEGV', status: 'SIGSEGV', ended: { how: 'killed', signal: 'SIGSEGV' } },
  { ending: 'abort', status: 'SIGABRT', ended: { how: 'killed', signal: 'SIGABRT' } },
  { ending: '_exit', status: 5, ended: { how: 'exited', status: 5 } },
  { ending: 'exec', status: 6, ended: { how: 'exec' } },
])('$ending loses nothing, in any format', async ({ ending, status, ended }) => {
  const run = await trace(FLAGS, [app, ending]);
  expect(run.signal ?? run.exitCode, run.stderr).toBe(status);
  await expectFinishedWorkOnly(run);
  const manifest = manifestOf(run);
  expect(manifest.processes.map((process) => process.ended)).toEqual([ended]);
  expect(kindsOf(manifest)).toEqual(ended.how === 'killed' ? ['killed'] : []);
  expect(run.stderr).toMatch(/still open in process (\d+), thread \1: "run"\n/);
});

test('Ctrl-C in a hang names the call, its ranges and the kernels that it waits for', async () => {
  const running = startTrace(FLAGS, [app, 'hang']);
  await running.printed('hanging');
  process.kill(-Number(running.subprocess.pid), 'SIGINT');
  const run = await running.finished;
  expect(run.signal, run.stderr).toBe('SIGINT');
  expect(run.stderr).toMatch(
    /still open in process \d+, thread \d+: "run" > "step" > hipDeviceSynchronize\n/,
  );
  expect(run.stderr).toMatch(/unfinished on the GPU in process \d+: stuck\(\) \(2 times\)\n/);
  expect(kindsOf(manifestOf(run))).toEqual(['killed', 'unfinished']);
  await expectFinishedWorkOnly(run);
});

test('exit() in a signal handler that interrupts the tracer does not hang, or lose a kernel unsaid', async () => {
  const env = { HSA_TOOLS_LIB: await buildApp('interrupt_harvest', { shared: true, link: ['hsa'] }) };
  const run = await trace(['-r', ...WITH_MANIFEST], [app, 'exit in handler'], { env });
  expect(run.exitCode, run.stderr).toBe(7);
  const ran = run.gpuLog().filter((it) => it.op === 'dispatch' && it.name.includes('waited_for'));
  expect(run.csv('kernel_trace')).toHaveLength(ran.length - 1);
  expect(run.stderr).toContain('launched 1 kernel or copy that had not finished');
  expect(run.csv('hip_api_trace').map((row) => row.Function)).toContain('hipFree');
});
