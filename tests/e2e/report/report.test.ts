// The report, beside the virtual GPU's log, and in each of its views.
import { readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { buildApp, type Run, trace } from '../../support/index.js';
import { traceAwkward } from '../../support/programs/awkward.js';
import { cli, refusal, reportOn, saved, succeeding } from '../../support/subcommands.js';

let run: Run;

beforeAll(async () => {
  const app = await buildApp('faults', { link: ['hip', 'roctx'] });
  const env = { VGPU_SPREAD_PERCENT: '50', VGPU_OVERLAP_PERCENT: '100', VGPU_KERNEL_NS: '200000' };
  run = await trace(['-o', 'run', '-f', 'capture'], [app, 'gpu-idle', 'faulty'], { env });
});

test("busy time is the union of the GPU's own log", async () => {
  const ran = run.gpuLog().filter((it) => it.op === 'dispatch' && it.name.includes('step'));
  let [busy, until] = [0n, 0n];
  for (const { start, end } of ran) [busy, until] = [busy + end - (start > until ? start : until), end];
  const total = ran.reduce((sum, { start, end }) => sum + end - start, 0n);
  expect(busy).toBeLessThan(total);

  const { gpus, kernels, ranges, calls, launch_latency, complete, unknown } = await reportOn(run.folder);
  // The two clocks agree to a tick of 40 ns, and drift.
  const near = (ns: bigint) => expect.closeTo(Number(ns), -4.5);
  expect(gpus).toMatchObject([
    { name: 'GPU 0', busy_ns: near(busy), span_ns: near(until - ran[0].start), copy_ns: 0 },
  ]);
  expect(kernels).toMatchObject([{ name: 'step(int*)', calls: 20, total_ns: near(total) }]);
  expect(ranges).toMatchObject([
    { name: 'work', calls: 1, gpu_ns: kernels?.[0].total_ns },
    { name: 'load batch', calls: 5, gpu_ns: 0 },
  ]);
  expect(calls?.find(({ name }) => name === 'hipLaunchKernel')?.calls).toBe(20);
  expect([launch_latency?.calls, complete, unknown]).toEqual([20, true, []]);
});

test('the end of a run shows its top kernels and finding, unless it is quiet', async () => {
  expect(run.stderr).toMatch(
    /top kernel: 100% .* in 20 launches of step\(int\*\)\n.*top finding: gpu-idle, up to/,
  );
  expect(run.stderr).toContain('for the whole report: rocprof-ts report run_results.capture\n');
  expect((await trace(['--quiet'], [await buildApp('one_kernel')])).stderr).not.toContain('rocprof-ts');
});

test('the text fits a screen', async () => {
  const lines = (await succeeding('report', run.folder)).stdout.split('\n');
  expect(lines.length).toBeLessThan(45);
  expect(Math.max(...lines.map(({ length }) => length))).toBeLessThanOrEqual(110);
  expect(lines.join('\n')).toMatch(/^step\(int\*\) +20 .*\n[\s\S]*^1\. gpu-idle/m);
});

test('what was not traced is unknown, and an incomplete trace says so', async () => {
  const killed = await trace(
    ['--hip-trace'],
    [await buildApp('endings', { link: ['hip', 'roctx'] }), 'SIGKILL'],
  );
  const report = await reportOn(killed.folder);
  expect(report).toMatchObject({
    complete: false,
    gpus: null,
    kernels: null,
    copies: null,
    memory: null,
    ranges: null,
  });
  expect((await cli('report', killed.folder)).stdout).toMatch(
    /Incomplete: .*SIGKILL[\s\S]*Unknown from this input: kernels/,
  );
});

const HOSTILE = '</script><img src=x onerror=alert(1)> | `a` [b](c) \x1b[31m';

function hostileCsv(): string {
  const rows = [HOSTILE, 'b', 'c'].map(
    (name, i) => `"Agent 1",${i + 1},"${name}",${1e7 * i},${1e7 * i + [900, 2e6, 30e3][i]}`,
  );
  return saved(
    'kernel_trace.csv',
    `Agent_Id,Kernel_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n${rows.join('\n')}\n`,
  );
}

test("the program's text stays text in a terminal and in Markdown", async () => {
  const awkward = await traceAwkward([]);
  for (const input of [awkward.folder, hostileCsv()]) {
    for (const flags of [[], ['--markdown']])
      expect((await succeeding('report', input, ...flags)).stdout.replaceAll('\n', '')).not.toMatch(
        /\p{Cc}/u,
      );
  }
  const { stdout } = await succeeding('report', hostileCsv(), '--markdown');
  expect(stdout).toContain(
    '| \\</script\\>\\<img src=x onerror=alert(1)\\> \\| \\`a\\` \\[b\\](c) \\\\x1b\\[31m | 1 |',
  );
});

test('the page never replaces an input', async () => {
  const path = hostileCsv();
  const before = readFileSync(path);
  expect(await refusal(2, 'report', path, '--html', path)).toContain('is an input');
  expect(readFileSync(path)).toEqual(before);
});
