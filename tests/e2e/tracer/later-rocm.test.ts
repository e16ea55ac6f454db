// ROCm after 7.2, through a stand-in over the real runtime; and the warning for work that we cannot see.
import { describe, expect, test } from 'vitest';
import { workOf } from '../../support/checks/gpu-work.js';
import { buildApp, type Run, runtimesWithCallback, trace } from '../../support/index.js';
import { idleKernel } from '../../support/programs/hsa-programs.js';

const COMPLETE = 'complete: no record was lost';
/** What event_times launches. */
const LAUNCHES = 24;

const standIn = await buildApp('stand-ins/later_rocr_stand_in', { shared: true, preloadable: true });

async function traceOnStandIn(flags: string[], command: string[], LATER_QUEUES?: string): Promise<Run> {
  const env = { ...idleKernel, LD_PRELOAD: standIn, HSA_TOOLS_LIB: standIn, LATER_QUEUES };
  const run = await trace(flags, command, { env });
  expect(run.exitCode, run.stderr).toBe(0);
  return run;
}

describe('on a stand-in for ROCr after 7.2', () => {
  const laterCalls = () => buildApp('later_calls', { link: ['hsa'], flags: [standIn] });

  test('described queues, vendor dispatch packets and batch copies are traced', async () => {
    const run = await traceOnStandIn(['-s'], [await laterCalls(), '1']);
    expect(run.stderr).toContain(`: ${COMPLETE}`);
    const kernels = run.csv('kernel_trace');
    const grids = kernels.map((row) => [row.Grid_Size_X, row.Grid_Size_Y, row.Grid_Size_Z].join());
    expect(grids.sort()).toEqual(['7,1,1', '80,36,16']);
    const copies = run.csv('memory_copy_trace');
    expect(copies.map((row) => row.Direction).sort()).toEqual([
      'MEMORY_COPY_DEVICE_TO_HOST',
      'MEMORY_COPY_HOST_TO_DEVICE',
    ]);
    for (const row of [...kernels, ...copies]) {
      const errors = run.gpuLog().map(({ end }) => Math.abs(Number(end - BigInt(row.End_Timestamp))));
      expect(Math.min(...errors)).toBeLessThan(1000);
    }
  });

  test('descriptors of a version that we do not know still work, and are reported', async () => {
    const run = await traceOnStandIn(['-s'], [await laterCalls(), '2']);
    expect(run.stderr).toMatch(/2 queues that could not be intercepted, whose KERNELS ARE MISSING/);
    expect(run.stderr).toMatch(/2 copies that are missing/);
  });

  const laterForms = () => buildApp('later_forms', { link: ['hsa'], flags: [standIn] });

  test('each of the copies that one entry joins is traced', async () => {
    const run = await traceOnStandIn(['-r'], [await laterForms(), 'joined']);
    expect(run.stderr).toContain(`: ${COMPLETE}`);
    const { copies } = workOf(run);
    const real = run.gpuLog().filter(({ op }) => op === 'copy');
    expect(copies.map(({ size }) => size)).toEqual(real.map(({ bytes }) => bytes));
    expect(copies.map(({ id, direction }) => `${id} ${direction}`)).toEqual(
      [1, 2, 3].map((id) => `${id} MEMORY_COPY_HOST_TO_DEVICE`),
    );
    expect(copies.map((copy) => copy.destinationAddress - copies[0].destinationAddress)).toEqual([
      0, 4096, 8192,
    ]);
  });

  test.each([
    ['--kernel-trace', 'flags 0\n'],
    ['--memory-copy-trace', 'flags 3\n'],
  ])("under %s a queue that asks for the GPU's memory is told where it is", async (flag, printed) => {
    const run = await traceOnStandIn([flag], [await laterForms(), 'device-ring']);
    expect(run.stdout).toBe(printed);
    expect(run.stderr).not.toContain('MISSING');
  });

  test.each([
    ['--memory-copy-trace', true],
    ['--kernel-trace', false],
  ])("under %s, whether a copy engine's queue is reported is %s", async (flag, isReported) => {
    const run = await traceOnStandIn([flag, '--hsa-core-trace'], [await laterForms(), 'copy-queue']);
    expect(/1 queue of its own, whose COPIES ARE MISSING/.test(run.stderr)).toBe(isReported);
  });

  test('the runtime is asked for its precise timestamps', async () => {
    const run = await traceOnStandIn(['-r'], ['env', 'LATER_PRINTS=1', await laterForms(), 'joined']);
    expect(run.stdout).toBe('high precision\n');
  });

  test('HIP on described queues loses nothing', async () => {
    const run = await traceOnStandIn(['--kernel-trace'], [await buildApp('event_times')], 'described');
    expect(run.stderr).toContain(COMPLETE);
    expect(run.csv('kernel_trace')).toHaveLength(LAUNCHES);
  });

  test.each([
    ['counted', '-r'],
    ['unknown', '-r'],
    ['unknown', '--kernel-trace'],
  ])('HIP on %s queues ends in a warning, with %s', async (queues, flag) => {
    const run = await traceOnStandIn([flag], [await buildApp('event_times')], queues);
    expect(run.stderr).toContain(`made ${LAUNCHES} launches whose KERNELS ARE MISSING`);
  });

  test.each(runtimesWithCallback)('so does HIP $version when ROCr loads no tools', async (runtime) => {
    const env = { LD_PRELOAD: await buildApp('hide_tools', { shared: true }) };
    const run = await trace(['--kernel-trace'], [await buildApp('event_times', { runtime })], { env });
    expect(run.stderr).toContain(`made ${LAUNCHES} launches whose KERNELS ARE MISSING`);
  });

  test('so do graphs on unknown queues', async () => {
    const run = await traceOnStandIn(
      ['--kernel-trace'],
      [await buildApp('replay_graph', { link: ['hip', 'roctx'] }), 'chain'],
      'unknown',
    );
    expect(run.stderr).toContain('made 33 launches whose KERNELS ARE MISSING');
  });
});

describe.each(runtimesWithCallback)('HIP $version raises no false alarm', (runtime) => {
  test.each([
    ['stream capture', 'capture', {}],
    ['AMD_DIRECT_DISPATCH=0', 'reset', { AMD_DIRECT_DISPATCH: '0' }],
    ['AMD_DIRECT_DISPATCH=0 and an early exit', 'exit', { AMD_DIRECT_DISPATCH: '0' }],
  ])('with %s', async (_, then, env) => {
    const run = await trace(['-r'], [await buildApp('event_times', { runtime }), then], { env });
    expect(run.exitCode, run.stderr).toBe(0);
    expect(run.stderr).not.toMatch(/missing/i);
    expect(run.csv('kernel_trace').length).toBeGreaterThanOrEqual(LAUNCHES);
  });
});
