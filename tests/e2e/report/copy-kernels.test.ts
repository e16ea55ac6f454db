// Copies that HIP makes with kernels, against the program's own account and the virtual GPU's log.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { Report } from '../../../src/report/report.js';
import { projectRoot } from '../../setup/cache.mjs';
import { accountOf, workOf } from '../../support/checks/gpu-work.js';
import type { GpuOperation } from '../../support/gpu-log.js';
import { buildApp, defaultRuntime, newestRuntime, type Run, runtimes, trace } from '../../support/index.js';
import { diffOf, refusal, reportOn, saved, succeeding } from '../../support/subcommands.js';

interface Asked {
  way: string;
  direction: string;
  bytes: number;
  pageable: number;
  start: string;
  end: string;
}

async function traceWays(words: string, flags: string[], runtime = defaultRuntime, env = {}): Promise<Run> {
  const app = await buildApp('copy_ways', { runtime, link: ['hip', 'roctx'] });
  const run = await trace(['-o', 'run', ...flags], [app, ...words.split(' ')], { env });
  expect(run.exitCode, run.stderr).toBe(0);
  return run;
}

const isCopyKernel = (it: GpuOperation) => it.op === 'dispatch' && it.name.includes('rocclr_copy');
const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

/** What the program asked for, but for what HIP copied on the CPU. */
function onGpu(run: Run): Asked[] {
  const log = run.gpuLog().filter((it) => it.op === 'copy' || isCopyKernel(it));
  return accountOf<Asked>(workOf(run)).filter(({ way, direction, bytes, start, end }) => {
    const moved = sum(
      log.filter((it) => it.end > BigInt(start) && it.end < BigInt(end)).map((it) => it.bytes),
    );
    expect(moved, `${way}, ${direction}`).toBeOneOf([0, bytes]);
    return moved > 0;
  });
}

function bytesBy(rows: readonly { name?: string; direction?: string; bytes: number | null }[] | null) {
  const totals: Record<string, number | null> = {};
  for (const { name, direction = String(name), bytes } of rows ?? [])
    totals[direction] = bytes && (totals[direction] ?? 0) + bytes;
  return totals;
}

function expectTruth(run: Run, { copies, kernels, gpus }: Report): void {
  expect(bytesBy(copies)).toEqual(bytesBy(onGpu(run)));
  const byKernels = run.gpuLog().filter(isCopyKernel);
  expect(byKernels).not.toEqual([]);
  expect(sum(copies?.map(({ calls }) => calls) ?? [])).toBe(byKernels.length + workOf(run).copies.length);
  expect(kernels?.map(({ name }) => name).sort()).toEqual(['__amd_rocclr_fillBufferAligned', 'step()']);
  // Nothing overlaps here.
  expect(gpus?.[0].kernel_ns).toBe(sum(kernels?.map(({ total_ns }) => total_ns) ?? []));
  expect(gpus?.[0].busy_ns).toBe(Number(gpus?.[0].kernel_ns) + Number(gpus?.[0].copy_ns));
}

function expectPinning(run: Run): void {
  const { dispatches, copies } = workOf(run);
  const bytesOf = (pinned: number) =>
    sum(dispatches.filter((it) => it.copyPinned === pinned).map((it) => it.copyBytes)) +
    sum(copies.filter((it) => it.pinned === pinned).map((it) => it.size));
  const withHost = onGpu(run).filter(({ direction }) => direction.includes('host'));
  expect([0, 1].map(bytesOf)).toEqual(
    [1, 0].map((pageable) => sum(withHost.filter((it) => it.pageable === pageable).map((it) => it.bytes))),
  );
}

describe.each(runtimes)('HIP $version', (runtime) => {
  test('every plain copy counts once, from a capture, JSON and rocpd', async () => {
    const run = await traceWays('plain', ['-f', 'capture', 'json', 'rocpd', 'csv'], runtime);
    const report = await reportOn(run.file('.capture'));
    expectTruth(run, report);
    expectPinning(run);
    expect(report.unknown).toEqual(report.errors ? [] : ['failed calls']);
    for (const ending of ['.json', '.db'])
      expect((await reportOn(run.file(ending))).copies).toEqual(report.copies);

    const byKernels = run.gpuLog().filter(isCopyKernel).length;
    const rows = run.csv('kernel_trace').filter((row) => String(row.Kernel_Name).includes('rocclr_copy'));
    expect([rows.length, run.csv('memory_copy_trace').length]).toEqual([
      byKernels,
      workOf(run).copies.length,
    ]);
    expect(run.stderr).not.toMatch(/top kernel.*copy/);
    expect(report.launch_latency?.calls).toBe(2);
  });

  test('so do those of graphs, 3D calls and pools, without any HIP call in the trace', async () => {
    const run = await traceWays('indirect', ['--kernel-trace', '--memory-copy-trace'], runtime);
    expectTruth(run, await reportOn(run.folder));
    expectPinning(run);
  });
});

test('a call that becomes several kernels has its bytes once, also under HSA tracing', async () => {
  const env = { GPU_FORCE_BLIT_COPY_SIZE: '8192' };
  const run = await traceWays('plain', ['-s', '-f', 'capture', 'json'], newestRuntime, env);
  const calls = workOf(run).dispatches.flatMap(({ copyBytes, call }) => (copyBytes > 0 ? [call] : []));
  expect(new Set(calls).size).toBeLessThan(calls.length);
  for (const ending of ['.capture', '.json']) expectTruth(run, await reportOn(run.file(ending)));
});

test("a kernel moved what the engine's copies of its call did not", async () => {
  const text = readFileSync((await traceWays('within', ['-f', 'json'])).file('.json'), 'utf8');
  // The upload and the last copy kernel are given to one call, as when HIP's engine fails halfway.
  const results = JSON.parse(text);
  const { memory_copy, kernel_dispatch } = results['rocprofiler-sdk-tool'][0].buffer_records;
  memory_copy[0].bytes -= 5000;
  kernel_dispatch.at(-2).correlation_id = memory_copy[0].correlation_id;
  const { copies } = await reportOn(saved('run_results.json', JSON.stringify(results)));
  expect(bytesBy(copies)).toEqual({ 'host to device': 4 << 20, 'device to device': 39 << 10 });
});

test('where nothing tells, a copy has no direction and no size', async () => {
  const run = await traceWays('indirect', ['-f', 'capture', 'json', 'csv']);
  const byKernels = run.gpuLog().filter(isCopyKernel).length;
  const fromCsv = await reportOn(run.file('kernel_trace.csv'));
  expect(fromCsv.copies).toMatchObject([{ name: 'unknown direction', calls: byKernels, bytes: null }]);
  expect(fromCsv.unknown).toEqual(expect.arrayContaining(['direction of copies', "copy engines' copies"]));
  const { copies } = await reportOn(run.file('.json'));
  // The two copies of pooled memory have their sizes among their arguments.
  expect(copies?.find(({ name }) => name === 'unknown direction')?.calls).toBeGreaterThanOrEqual(
    byKernels - 2,
  );
  const gate = ['--max-count-increase', '0%', '--max-slowdown', '5%', '--slowdown-of', 'kernels,copies'];
  await succeeding('diff', run.file('.capture'), run.file('.json'), ...gate);
});

test('--kernel-trace alone gives the copies that kernels made, under any names', async () => {
  const run = await traceWays('within', ['--kernel-trace', '--kernel-rename']);
  for (const flags of [[], ['-M'], ['-T'], ['--kernel-rename']]) {
    const { copies, kernels, unknown } = await reportOn(run.folder, ...flags);
    expect(copies).toMatchObject([{ name: 'device to device', calls: 40, bytes: 40 << 10 }]);
    expect(sum(kernels?.map(({ calls }) => calls) ?? [])).toBe(42);
    expect(unknown).toContain("copy engines' copies");
  }
  const whole = await traceWays('within', ['--kernel-trace', '--memory-copy-trace']);
  expect(await refusal(2, 'diff', run.folder, whole.folder, '--max-count-increase', '0%')).toContain(
    'copies were not traced',
  );
});

test('a batch is one copy, on a stand-in for the kernel of HIP after 7.2', async () => {
  const run = await trace([], [await buildApp('stand-ins/copy_batch_stand_in')]);
  expect(run.exitCode, run.stderr).toBe(0);
  const { copies, kernels } = await reportOn(run.folder);
  expect([kernels, bytesBy(copies)]).toEqual([
    [],
    { 'host to device': 1003 + 64, 'unknown direction': null },
  ]);
});

describe('diff', () => {
  const GATE = ['--max-slowdown', '50%', '--slowdown-of', 'kernels', '--max-count-increase', '0%'];
  const FLAGS = ['--kernel-trace', '--memory-copy-trace', '--kernel-rename'];
  const LONG = { VGPU_KERNEL_NS: '2000000' };
  const fixture = (name: string) => join(projectRoot, `tests/fixtures/report-1-${name}.json`);
  const runOf = async (words: string, env = {}) =>
    (await traceWays(words, FLAGS, defaultRuntime, { ...LONG, ...env })).folder;

  test('more copies by kernels are more copies', async () => {
    const [once, twice] = [await runOf('within'), await runOf('within 2')];
    expect(await diffOf(fixture('copies-apart'), once, ...GATE)).toMatchObject({ exitCode: 0 });
    const { regressions, copies, kernels } = await diffOf(fixture('copies-apart'), twice, ...GATE);
    expect(regressions).toContainEqual({
      limit: 'max_count_increase',
      section: 'copies',
      name: 'device to device',
    });
    expect(copies).toContainEqual(
      expect.objectContaining({
        name: 'device to device',
        new: expect.objectContaining({ bytes: 80 << 10 }),
      }),
    );
    expect(JSON.stringify(kernels)).not.toContain('rocclr_copy');
  });

  test("the first release's baselines pass an unchanged program, and fail a changed one", async () => {
    const [same, more] = [await runOf('within'), await runOf('within 2')];
    const slower = await runOf('within', { VGPU_KERNEL_NS: '6000000' });
    const asReport = saved('new.json', (await succeeding('report', same, '--json')).stdout);
    const [old, name] = [fixture('copy-kernels'), '__amd_rocclr_copyBuffer'];
    for (const sides of [
      [old, same],
      [old, asReport],
      [same, old],
      [fixture('renamed'), same, '--kernel-rename'],
    ])
      expect(await diffOf(...sides, ...GATE)).toMatchObject({ exitCode: 0, regressions: [] });
    expect((await diffOf(old, more, ...GATE)).regressions).toContainEqual({
      limit: 'max_count_increase',
      section: 'kernels',
      name,
    });
    expect((await diffOf(old, slower, ...GATE)).regressions).toContainEqual({
      limit: 'max_slowdown',
      section: 'kernels',
      name,
    });
  });

  test('a copy that moved between an engine and a kernel is no new one', async () => {
    const forced = await runOf('within', { GPU_FORCE_BLIT_COPY_SIZE: '8192' });
    const old = fixture('copy-kernels');
    expect(await diffOf(old, forced, ...GATE)).toMatchObject({
      exitCode: 0,
      copies: [{ status: 'vanished' }],
    });
    await succeeding('diff', forced, old, ...GATE);
    await succeeding('diff', fixture('copies-apart'), forced, ...GATE);
    const fewer = saved('fewer.json', readFileSync(old, 'utf8').replace('"calls":40,', '"calls":39,'));
    expect((await diffOf(fewer, forced, ...GATE)).exitCode).toBe(1);
  });
});
