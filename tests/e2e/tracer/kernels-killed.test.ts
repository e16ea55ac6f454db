// What a program has waited for is in its trace, though it is killed in the next instant.
import { describe, expect, test } from 'vitest';
import { expectTruth, type GpuWork, launchesOf, traceHip, traceHsa } from '../../support/checks/gpu-work.js';
import { defaultRuntime, isFull, runtimes } from '../../support/index.js';

function expectAllKept(work: GpuWork, copies: number): void {
  expect(work.run.signal).toBe('SIGKILL');
  expect(work.problems).toEqual([expect.stringContaining('was killed by SIGKILL')]);
  expectTruth({ ...work, problems: [] });
  expect(launchesOf(work)).toHaveLength(50);
  expect(work.copies).toHaveLength(copies);
}

describe.each(isFull ? runtimes : [defaultRuntime])('HIP $version', (runtime) => {
  test.each([
    'hipDeviceSynchronize',
    'hipStreamSynchronize',
    'hipEventSynchronize',
    'hipStreamQuery',
    'hipEventQuery',
    'hipStreamWaitEvent',
    'hipMemcpy',
    'hipFree',
  ])('SIGKILL after %s', async (call) => {
    expectAllKept(await traceHip(['wait_and_die', call], { runtime }), call === 'hipMemcpy' ? 2 : 1);
  });

  test.each([
    'hsa_signal_wait_scacquire',
    'hsa_signal_load_relaxed',
    'hsa_signal_group_wait_any_scacquire',
    'hsa_amd_signal_wait_any',
  ])('SIGKILL after %s', async (call) => {
    expectAllKept(await traceHsa(call, { runtime }), 0);
  });
});
