// PyTorch carries a client of rocprofiler-sdk. That cannot be installed, so a stand-in takes its place.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { expectTruth, isKernel, launchesOf, workOf } from '../../support/checks/gpu-work.js';
import { buildApp, newestRuntime, readGpuLog, tempFolder, trace } from '../../support/index.js';
import { buildWithRegister } from '../../support/programs/handshake.js';
import { stressQueues } from '../../support/programs/queue-stress.js';
import type { Library } from '../../support/toolchain.js';

const sdk = await buildWithRegister('stand-ins/rocprofiler-sdk_stand_in');
const linkedToSdk = (name: string, link: Library[]) =>
  buildApp(name, { runtime: newestRuntime, link, linkFlags: ['-Wl,--no-as-needed', sdk] });
const sdkEnvironment = () => ({ HSA_TOOLS_LIB: sdk, SDK_LOG: join(tempFolder(), 'sdk.jsonl') });

async function traceBesideSdk(variables: string[], flags = ['-r']) {
  const env = { ...sdkEnvironment(), VGPU_KERNEL_NS: '500000', GPU_MAX_HW_QUEUES: '1' };
  const app = await linkedToSdk('launches', ['hip', 'roctx']);
  const run = await trace([...flags, '-f', 'capture'], ['env', ...variables, app, 'eight'], { env });
  expect(run.exitCode ?? run.signal, run.stderr).toBe(0);
  return { run, work: workOf(run), sdkTimes: readGpuLog(env.SDK_LOG) };
}

describe('beside a stand-in for rocprofiler-sdk', () => {
  test.each(['-r', '-s'])('both get the true times of kernels and copies, under %s', async (flag) => {
    const { run, work, sdkTimes } = await traceBesideSdk([], [flag]);
    expectTruth(work);
    expect(launchesOf(work).filter(([launch, { stream }]) => launch.stream !== `${stream}`)).toEqual([]);
    expect(work.copies).toHaveLength(8);
    const isNear = (a: bigint, b: bigint) => Math.abs(Number(a - b)) < 1000;
    const unseenBySdk = run
      .gpuLog()
      .filter((real) => isKernel(real) || real.op === 'copy')
      .filter(
        (real) => !sdkTimes.some(({ start, end }) => isNear(start, real.start) && isNear(end, real.end)),
      );
    expect(unseenBySdk).toEqual([]);
  });

  test('a script that asks for the private write index costs neither tool its kernels', async () => {
    const { work, sdkTimes } = await traceBesideSdk(['ROCPROFILER_QUEUE_INTERPOSITION=1']);
    expectTruth(work);
    expect(sdkTimes.length).toBeGreaterThanOrEqual(work.kernels.length + work.copies.length);
  });

  test.each([1, 2])(
    'its barriers disturb neither large batches nor their causes, with seed %i',
    async (seed) => {
      await stressQueues([await linkedToSdk('queue_stress', ['hsa'])], 3 * seed, sdkEnvironment());
    },
  );

  test('a program that insists on its private write index does not hang, and our times are true', async () => {
    const { work } = await traceBesideSdk(['SDK_INSISTS=1']);
    expectTruth(work);
    expect(work.kernels).toHaveLength(8);
  });

  describe('that gets the table before us', () => {
    test('the verdict says that the times may be those of its barriers', async () => {
      const { run, work } = await traceBesideSdk(['SDK_WITHOUT_HANDSHAKE=1']);
      expect(work.kernels).toHaveLength(8);
      expect(run.stderr).toMatch(/another HSA tool rewrites kernels after us, so their TIMES MAY BE WRONG/);
      expect(run.stderr).not.toContain('no record was lost');
    });

    test('its private write index hangs nothing', async () => {
      const variables = ['SDK_WITHOUT_HANDSHAKE=1', 'SDK_INSISTS=1'];
      const { work } = await traceBesideSdk(variables, ['--kernel-trace']);
      expect(work.problems).toEqual([]);
      expect(work.kernels.map(({ start, end }) => Math.round((end - start) / 10_000))).toEqual(
        Array(8).fill(50),
      );
    });
  });
});

describe.each(['ROCPROFILER_QUEUE_INTERPOSITION', 'DEBUG_CLR_DIRECT_DOORBELL'])('%s=1', (name) => {
  const printed = (flag: string) => trace([flag], ['printenv', name], { env: { [name]: '1' } });

  test('is turned off where kernels are traced, with a warning', async () => {
    const run = await printed('--kernel-trace');
    expect(run.stdout).toBe('0\n');
    expect(run.stderr).toContain(`warning: the program gets ${name}=0`);
  });

  test('is left alone otherwise', async () => {
    const run = await printed('--hip-trace');
    expect(run.stdout).toBe('1\n');
    expect(run.stderr).not.toContain(name);
  });
});
