// A GPU time that is missing or impossible is counted as missing, and never becomes a duration.
import { describe, expect, test } from 'vitest';
import { GPU_FLAGS, isKernel, workOf } from '../../support/checks/gpu-work.js';
import {
  buildApp,
  defaultRuntime,
  type Run,
  rocprofTs,
  runtimes,
  trace,
  untraced,
} from '../../support/index.js';

const KERNEL_NS = 20_000;

async function traceLaunches(way: string, env: Record<string, string>, runtime = defaultRuntime) {
  const app = await buildApp('launches', { runtime, link: ['hip', 'roctx'] });
  const run = await trace([...GPU_FLAGS, '--stats', '-f', 'csv', 'capture'], [app, way], { env });
  expect(run.exitCode, run.stderr).toBe(0);
  expect(run.stderr).not.toContain('no record was lost');
  const work = workOf(run);
  const untimed = [...work.dispatches, ...work.copies].filter(({ start, end }) => start === end);
  return { run, work, untimed };
}

function expectOnlyTrueDurations(run: Run, timedKernels: number): void {
  const rows = run.csv('kernel_stats').filter(({ Name }) => !String(Name).startsWith('__amd'));
  expect(rows.reduce((sum, { Calls }) => sum + Number(Calls), 0)).toBe(timedKernels);
  for (const { MinNs, MaxNs } of rows) {
    expect(Number(MinNs)).toBeGreaterThan(KERNEL_NS - 1000);
    expect(Number(MaxNs)).toBeLessThan(KERNEL_NS + 1000);
  }
  for (const { MinNs } of run.csv('memory_copy_stats')) expect(Number(MinNs)).toBeGreaterThan(0);
}

describe.each(runtimes)('on HIP $version', (runtime) => {
  test('stamps that the GPU omits are counted exactly, also on reused signals', async () => {
    const { run, work, untimed } = await traceLaunches('spread', { VGPU_OMIT_STAMP_PERCENT: '10' }, runtime);
    const log = run.gpuLog().filter((real) => isKernel(real) || real.op === 'copy');
    const omitted = log.filter((real) => real.omitted);
    expect(new Set(omitted.map(({ op, omitted }) => `${op} ${omitted}`)).size).toBeGreaterThan(4);
    expect(work.dispatches.length + work.copies.length).toBe(log.length);
    expect(untimed).toHaveLength(omitted.length);
    expect(run.stderr).toContain(`has ${omitted.length} kernels or copies whose TIMES ARE MISSING`);

    const timed = log.filter(isKernel).filter((real) => !real.omitted && /^(even|odd)$/.test(real.name));
    expectOnlyTrueDurations(run, timed.length);
    const report = JSON.parse((await untraced([rocprofTs, 'report', '--json', run.file('.capture')])).stdout);
    const kernels = report.kernels.filter(({ name }: { name: string }) => /^(even|odd)$/.test(name));
    expect(kernels[0].calls + kernels[1].calls).toBe(timed.length);
    expect((kernels[0].total_ns + kernels[1].total_ns) / timed.length / KERNEL_NS).toBeCloseTo(1, 2);
  });
});

describe('when the runtime gives every third time as', async () => {
  const HSA_TOOLS_LIB = await buildApp('skewed_times', { shared: true });

  test.each(['zero start', 'backwards', 'endless', 'error'])('%s, it is missing', async (SKEW) => {
    const { run, work, untimed } = await traceLaunches('eight', { HSA_TOOLS_LIB, SKEW });
    expect(untimed).toHaveLength(Math.floor(work.dispatches.length / 3) + Math.floor(work.copies.length / 3));
    expect(run.stderr).toContain(`has ${untimed.length} kernels or copies whose TIMES ARE MISSING`);
    expectOnlyTrueDurations(run, work.kernels.filter(({ start, end }) => end > start).length);
  });

  test('five seconds late, it keeps its length, and the verdict tells of the move', async () => {
    const { run, untimed } = await traceLaunches('eight', { HSA_TOOLS_LIB, SKEW: 'future' });
    expect(untimed).toEqual([]);
    expect(run.stderr).toMatch(/that the GPU's clock put up to [45][.\d]* s from when they can have run/);
    expectOnlyTrueDurations(run, 8);
  });
});
