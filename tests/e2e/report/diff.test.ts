// The gate, on real runs.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { projectRoot } from '../../setup/cache.mjs';
import { buildApp, tempFolder, trace } from '../../support/index.js';
import { cli, diffOf, refusal, saved, succeeding } from '../../support/subcommands.js';

/** Only the kernels' times are the same in every run, whatever else the machine does. */
const KERNELS_GATE = ['--max-slowdown', '5%', '--slowdown-of', 'kernels'];
const GATE = [...KERNELS_GATE, '--max-count-increase', '0%'];
let base: string;
let baseline: string;

/** Traces faults.hip, and returns the folder. */
async function runOf(
  program: string,
  { kernelNs = 200_000, flags = [] as string[], cwd = tempFolder() } = {},
): Promise<string> {
  const app = await buildApp('faults', { link: ['hip', 'roctx'] });
  const env = { VGPU_KERNEL_NS: `${kernelNs}`, VGPU_SPREAD_PERCENT: '5', VGPU_SEED: `${kernelNs}` };
  const run = await trace(flags, [app, ...program.split(' ')], { env, cwd });
  expect(run.exitCode, run.stderr).toBe(0);
  return cwd;
}

beforeAll(async () => {
  base = await runOf('excess-sync repaired');
  baseline = (await succeeding('report', base, '--json')).stdout;
});

test('the same program passes, and a slower kernel fails', async () => {
  expect(
    await diffOf(base, await runOf('excess-sync repaired', { kernelNs: 202_000 }), ...GATE),
  ).toMatchObject({ exitCode: 0, regressions: [] });
  const slower = await runOf('excess-sync repaired', { kernelNs: 224_000 });
  expect(await diffOf(base, slower, ...GATE)).toMatchObject({
    exitCode: 1,
    regressions: [{ limit: 'max_slowdown', section: 'kernels', name: 'step(int*)' }],
    kernels: [
      {
        status: 'slower',
        base: { calls: 400 },
        new: { calls: 400 },
        median_change: expect.closeTo(0.12, 1.5),
      },
    ],
  });
  expect((await cli('diff', base, slower, ...GATE)).stdout).toMatch(
    /Failed: 1 regression\n1\. Kernel step\(int\*\): The same launches take \+1\d%/,
  );
  expect((await cli('diff', base, slower, ...GATE, '--markdown')).stdout).toMatch(
    /### Failed: 1 regression[\s\S]*\| `step\(int\*\)` \| 400 \|/,
  );
  for (const words of [
    [base, slower],
    [base, slower, ...KERNELS_GATE.with(1, '20%')],
    [slower, base, ...GATE],
  ])
    await succeeding('diff', ...words);
});

test('more calls fail the count gate alone', async () => {
  const waiting = await runOf('excess-sync faulty');
  await succeeding('diff', base, waiting, ...KERNELS_GATE);
  expect(await diffOf(base, waiting, ...GATE)).toMatchObject({
    exitCode: 1,
    regressions: [{ limit: 'max_count_increase', section: 'calls', name: 'hipStreamSynchronize' }],
  });
});

test('a function that left a loop is not slower, nor is one that entered a loop faster', async () => {
  const withFrees = (calls: number, ns: number) => {
    const report = JSON.parse(baseline);
    const times = { median_ns: ns, min_ns: ns, max_ns: ns, p99_ns: ns, total_ns: calls * ns };
    const like = report.calls.find(({ name }: { name: string }) => name === 'hipLaunchKernel');
    const spelt = Object.entries(like).map(([key, it]) => [key, key.endsWith('_ns') ? ns : it]);
    report.calls = [{ ...Object.fromEntries(spelt), ...times, name: 'hipFree', calls }];
    return saved('report.json', JSON.stringify(report));
  };
  const gate = ['--max-slowdown', '5%', '--slowdown-of', 'calls'];
  const inLoop = withFrees(2000, 1e5);
  expect((await succeeding('diff', inLoop, withFrees(20, 1e6), ...gate)).stdout).toMatch(
    /hipFree .* fewer calls/,
  );
  expect((await succeeding('diff', withFrees(20, 1e6), inLoop)).stdout).toMatch(/hipFree .* more calls/);
  expect(await diffOf(inLoop, withFrees(20, 1e8), ...gate)).toMatchObject({ exitCode: 1 });
});

test('it shows what appeared and vanished, bytes and peak memory', async () => {
  const copying = await runOf('blocking-copy repaired');
  const { copies, memory } = await diffOf(copying, await runOf('memory-leak faulty'));
  expect(copies).toMatchObject([
    { name: 'host to device', status: 'vanished', base: { bytes: 160 << 20 }, new: null },
  ]);
  expect(memory?.[0].new_peak_bytes).toBe(Number(memory?.[0].base_peak_bytes) + (12 << 20));
  expect((await diffOf(base, copying)).copies).toMatchObject([{ status: 'appeared' }]);
});

test('one slow run among three does not fail, whatever the formats', async () => {
  const cwd = tempFolder();
  for (const [format, kernelNs] of [
    ['csv', 200_000],
    ['json', 400_000],
    ['rocpd', 201_000],
  ] as const)
    await runOf('excess-sync repaired', { kernelNs, cwd, flags: ['-f', format] });
  expect(await diffOf(base, cwd, ...KERNELS_GATE)).toMatchObject({
    exitCode: 0,
    runs: { base: 1, new: 3 },
    kernels: [{ new: { calls: 400 } }],
  });
});

test('a report serves as BASE, also as an editor saves it', async () => {
  const expected = await diffOf(base, base, ...GATE);
  expect(baseline.length).toBeLessThan(6000);
  for (const content of [baseline, Buffer.from(`\ufeff${baseline.replaceAll('\n', '\r\n')}`, 'utf16le')])
    expect(await diffOf(saved('baseline.json', content), base, ...GATE)).toEqual(expected);
});

test('a stored report of version 1 still serves', async () => {
  const folder = join(projectRoot, 'tests/fixtures');
  const { exitCode, kernels } = await diffOf(
    join(folder, 'report-1.json'),
    join(folder, 'capture-1/version-1_results.capture'),
    ...GATE,
  );
  expect([exitCode, new Set(kernels?.map(({ median_change }) => median_change))]).toEqual([0, new Set([0])]);
});

test.each<[string, () => Promise<string> | string, RegExp]>([
  ['a missing path', () => 'nowhere', /no such file/],
  ['an empty folder', tempFolder, /there is no trace/],
  [
    'a header without rows',
    () => saved('kernel_trace.csv', 'Kernel_Name,Start_Timestamp,End_Timestamp\n'),
    /there is no trace/,
  ],
  [
    'a killed run',
    async () => (await trace([], [await buildApp('endings', { link: ['hip', 'roctx'] }), 'SIGKILL'])).folder,
    /is incomplete: .*SIGKILL/,
  ],
  [
    'a cut capture',
    async () =>
      saved(
        'a.capture',
        readFileSync((await trace([], [await buildApp('one_kernel')])).file('.capture')).subarray(0, -90),
      ),
    /is incomplete/,
  ],
  [
    'a run without its kernels',
    () => runOf('excess-sync repaired', { flags: ['--hip-trace'] }),
    /kernels were not traced in every run/,
  ],
  ['another program', () => runOf('scratch-use faulty'), /none of their kernels in common/],
  [
    'an incomplete report',
    () => saved('a.json', baseline.replace('"complete": true', '"complete": false')),
    /is incomplete/,
  ],
  [
    'a report without medians',
    () => saved('a.json', baseline.replaceAll('median_ns', 'median')),
    /not a whole report: .*median_ns/,
  ],
  [
    'a later report',
    () => saved('a.json', baseline.replace('"version": 1', '"version": 2')),
    /Update rocprof-ts/,
  ],
  ['a merge conflict', () => saved('a.json', baseline.replace('\n', '\n<<<<<<< HEAD\n')), /merge conflict/],
])('%s cannot be compared, on either side', async (_, pathOf, message) => {
  const path = await pathOf();
  for (const sides of [
    [base, path],
    [path, base],
  ])
    expect(await refusal(2, 'diff', ...sides, ...GATE)).toMatch(message);
});

test('the count gate does not pass what it cannot see', async () => {
  const reportWith = (parts: object): string =>
    saved('a.json', JSON.stringify({ ...JSON.parse(baseline), ...parts }));
  const [withoutCalls, limit] = [reportWith({ calls: null }), ['--max-count-increase', '0%']];
  expect(await refusal(2, 'diff', base, withoutCalls, ...limit)).toContain('calls were not traced');
  expect(await refusal(2, 'diff', withoutCalls, base, ...limit)).toContain('calls were not traced');
  expect(await refusal(2, 'diff', base, reportWith({ kernels: [] }), ...limit)).toContain(
    'without any kernel',
  );
  // CSV files cannot tell that there were no copies.
  await succeeding('diff', base, reportWith({ copies: null }), ...limit);
});

test.each<readonly [string, string, string, RegExp]>([
  ['the program', 'capture', '"$@" return; exit 9', /sh exited with status 9/],
  ...['capture', 'json', 'rocpd', 'csv'].map(
    (format) => ['a worker', format, '"$@" _exit; true', /process \d+ exited with status 5/] as const,
  ),
])('it cannot compare if %s failed, by its %s or its baseline', async (_, format, script, message) => {
  const app = await buildApp('endings', { link: ['hip', 'roctx'] });
  const { folder } = await trace(['-f', format], ['sh', '-c', script, 'sh', app]);
  const report = saved('baseline.json', (await succeeding('report', folder, '--json')).stdout);
  for (const side of [folder, report]) expect(await refusal(2, 'diff', side, side)).toMatch(message);
});

test('a span cannot be held to a limit if a flight recorder dropped some of it', async () => {
  const overwritten = { maxCaptureBytes: 1 << 20, keptSeconds: 1 };
  const recent = saved('a.json', JSON.stringify({ ...JSON.parse(baseline), steps: null, overwritten }));
  expect(await refusal(2, 'diff', base, recent, '--max-slowdown', '5%')).toContain(
    'a flight recorder dropped',
  );
  await succeeding('diff', base, recent, ...KERNELS_GATE);
});

test('a limit needs its percent sign', async () => {
  expect(await refusal(2, 'diff', base, base, '--max-slowdown', '0.05')).toContain('such as 5%');
});
