// Tracing sends packets through the runtime's intercept queue, which a program never meets untraced.
import { describe, expect, test } from 'vitest';
import { accountOf, expectTruth, traceHip, workOf } from '../../support/checks/gpu-work.js';
import { buildApp, isFull, type Run, runtimes, trace, untraced } from '../../support/index.js';
import { idleKernel } from '../../support/programs/hsa-programs.js';
import { stressQueues } from '../../support/programs/queue-stress.js';

const SEEDS = Array.from({ length: isFull ? 24 : 3 }, (_, index) => index + 1);

describe.each(runtimes)('ROCm $version', (runtime) => {
  const buildHsa = (name: string) => buildApp(name, { runtime, link: ['hsa'] });

  test.each(SEEDS)('takes any queue size, batch size and number of threads, with seed %i', async (seed) => {
    const run = await stressQueues([await buildHsa('queue_stress')], seed);
    expect(run.stderr).not.toMatch(/interceptor/);
  });

  test.each([
    { way: 'launches', threads: 1, kernels: 5000, queue: 1024, ns: 100_000 },
    { way: 'graphs', threads: 1, kernels: 300, queue: 64, ns: 20_000 },
    { way: 'graphs', threads: 4, kernels: 600, queue: 4096, ns: 0 },
  ])(
    '$threads threads run $kernels kernels ahead, as $way, on a queue of $queue',
    async ({ way, threads, kernels, queue, ns }) => {
      const env = { GPU_MAX_HW_QUEUES: '1', ROC_AQL_QUEUE_SIZE: `${queue}`, VGPU_KERNEL_NS: `${ns}` };
      const work = await traceHip(['far_ahead', way, `${threads}`, `${kernels}`], { runtime, env });
      expectTruth(work);
      const isGraph = way === 'graphs';
      expect(work.kernels).toHaveLength(threads * kernels * (isGraph ? 4 : 1));
      const threadOf = new Map(accountOf(work).map(({ tag, thread }) => [tag, thread]));
      const wrong = work.kernels.filter(({ tag, thread, node }) => {
        const place = (tag - 1) % kernels;
        return thread !== threadOf.get(tag - place) || node !== (isGraph ? place : 0);
      });
      expect(wrong).toEqual([]);
    },
  );

  test('a program that is far ahead when it exits can still wait for its kernels', async () => {
    const env = { ROC_AQL_QUEUE_SIZE: '64', VGPU_KERNEL_NS: '10000000' };
    const work = await traceHip(['exit_far_ahead'], { runtime, env });
    expectTruth(work);
    expect(work.kernels).toHaveLength(200);
  });

  test('shut-downs that are not the last end nothing, though we did not see their starts', async () => {
    const HSA_TOOLS_LIB = await buildApp('uncounted_init', { runtime, shared: true });
    const env = { ...idleKernel, VGPU_KERNEL_NS: '0', HSA_TOOLS_LIB };
    const run = await trace(['--kernel-trace', '-f', 'capture'], [await buildHsa('early_shut_downs')], {
      env,
    });
    expect(run.exitCode ?? run.signal, run.stderr).toBe(0);
    const work = workOf(run);
    expectTruth(work);
    expect(work.kernels).toHaveLength(4000);
  });

  test.each(['running', 'nested', 'cooperative'])('shuts down in the state "%s"', async (way) => {
    const command = [await buildHsa('runtime_end'), way];
    const env = { ...idleKernel, VGPU_KERNEL_NS: '2000000' };
    // Untraced, running kernels may fault on the memory that a shut-down frees.
    if (way !== 'running') expect((await untraced(command, { env })).exitCode).toBe(0);
    // A shut-down waits only so long for running kernels, and a busy host can hold the virtual GPU up for longer.
    let run: Run;
    do {
      run = await trace(['-r', '-f', 'capture'], command, { env });
      expect(run.exitCode ?? run.signal, run.stderr).toBe(0);
    } while (way === 'running' && run.stderr.includes('that had not finished'));
    const work = workOf(run);
    expectTruth(work);
    expect(work.kernels).toHaveLength(10);
  });
});
