import { describe, expect, test } from 'vitest';
import {
  COPY_KERNEL,
  expectTruth,
  GPU_FLAGS,
  type GpuWork,
  launchesOf,
  traceHip,
  traceHsa,
} from '../../support/checks/gpu-work.js';
import { defaultRuntime, runtimes } from '../../support/index.js';

function expectTrueLaunches(work: GpuWork, count: number): void {
  expectTruth(work);
  const launches = launchesOf(work);
  expect(launches).toHaveLength(count);
  expect(
    launches.filter(([launch, { thread, gpu }]) => thread !== launch.thread || gpu !== launch.gpu),
  ).toEqual([]);
}

/** A thread's tags rise, so its nth launch call made its nth kernel. */
function expectOwnLaunchCalls(work: GpuWork): void {
  const calls = [...work.calls.values()].filter(({ name }) => /^hipLaunch(Cooperative)?Kernel$/.test(name));
  calls.sort((a, b) => a.thread - b.thread || a.start - b.start);
  const kernels = [...work.kernels].sort((a, b) => a.thread - b.thread || a.tag - b.tag);
  expect(kernels.map(({ call }) => call)).toEqual(calls.map(({ correlation }) => correlation));
}

describe.each(runtimes)('HIP $version', (runtime) => {
  const withHip = [...GPU_FLAGS, '--hip-trace'];

  test('4 threads with 8 streams on each of 2 GPUs', async () => {
    const work = await traceHip(['launches', 'spread'], { runtime, flags: withHip });
    expectTrueLaunches(work, 4 * 8 * 2 * 16);
    expectOwnLaunchCalls(work);
    expect(work.kernels.filter(({ correlation, call }) => correlation !== call)).toEqual([]);

    const streams = new Map(launchesOf(work).map(([launch, kernel]) => [launch.stream, kernel]));
    expect(new Set([...streams.values()].map(({ stream }) => stream)).size).toBe(64);
    expect(
      launchesOf(work).filter(([launch, { stream }]) => streams.get(launch.stream)?.stream !== stream),
    ).toEqual([]);
    const byKernel = work.dispatches.filter(({ symbol }) => symbol === COPY_KERNEL);
    for (const { stream, thread, agent } of streams.values()) {
      const copies = [...work.copies, ...byKernel].filter((it) => it.stream === stream);
      expect(copies).toMatchObject([
        { thread, sourceAgent: 0, agent },
        'symbol' in copies[1] ? { thread, agent } : { thread, sourceAgent: agent, agent: 0 },
      ]);
    }
    for (const { correlation } of [...work.copies, ...byKernel])
      expect(work.calls.get(correlation)?.name).toBe('hipMemcpyAsync');
  });

  test('8 threads on one queue that is full and wraps', async () => {
    const env = { GPU_MAX_HW_QUEUES: '1', ROC_AQL_QUEUE_SIZE: '64', VGPU_KERNEL_NS: '300000' };
    const work = await traceHip(['launches', 'crowd', '8'], { runtime, flags: withHip, env });
    expectTrueLaunches(work, 200);
    expectOwnLaunchCalls(work);
    expect(new Set(work.kernels.map(({ queue }) => queue)).size).toBe(1);
  });

  test('cooperative launches', async () => {
    const work = await traceHip(['launches', 'cooperate'], { runtime, flags: withHip });
    expectTrueLaunches(work, 24);
    expectOwnLaunchCalls(work);
    expect(new Set(launchesOf(work).map(([launch, { stream }]) => `${launch.stream} ${stream}`)).size).toBe(
      4,
    );
  });

  test('AMD_DIRECT_DISPATCH=0 loses the causes and says so, but no work', async () => {
    const work = await traceHip(['launches', 'eight'], { runtime, env: { AMD_DIRECT_DISPATCH: '0' } });
    expect(work.problems).toEqual([expect.stringContaining('AMD_DIRECT_DISPATCH=0')]);
    expectTruth({ ...work, problems: [] });
    expect(work.copies).toHaveLength(8);
    expect(launchesOf(work).map(([, { stream }]) => stream)).toEqual(Array(8).fill(0));
  });

  test('HSA: the thread is the one that moved the write index, in any way', async () => {
    expectTrueLaunches(await traceHsa('indexes', { runtime }), 20);
  });

  test('HSA: more threads wait for slots than the queue has', async () => {
    expectTrueLaunches(await traceHsa('crowd', { runtime }), 200);
  });
});

describe("a kernel's correlation id", () => {
  const crowd = async (flags: string[], queues: string) => {
    const work = await traceHip(['launches', 'crowd', '4'], {
      runtime: defaultRuntime,
      flags,
      env: { GPU_MAX_HW_QUEUES: queues },
    });
    expectTrueLaunches(work, 100);
    return work;
  };

  test.each([
    ['8', /^hsa_signal_store_screlease$/],
    // Another thread's doorbell can submit the packet.
    ['1', /^hsa_(signal_store|queue_add_write_index)_screlease$/],
  ])('is that of an HSA call inside the launch under -s, with %s queues', async (queues, name) => {
    const work = await crowd(['-s'], queues);
    expectOwnLaunchCalls(work);
    for (const { correlation, thread, call } of work.kernels)
      expect(work.calls.get(correlation)).toMatchObject({
        name: expect.stringMatching(name),
        thread,
        ancestor: call,
      });
  });

  test('is that of the range with markers alone', async () => {
    const work = await crowd([...GPU_FLAGS, '--marker-trace'], '1');
    for (const { correlation, thread, tag, range, call } of work.kernels) {
      expect(work.calls.get(correlation)).toMatchObject({ name: String(tag), thread });
      expect({ range, call }).toEqual({ range: correlation, call: 0 });
    }
  });

  test('is its own with nothing else traced', async () => {
    const { dispatches, copies } = await crowd(GPU_FLAGS, '1');
    const ids = [...dispatches, ...copies].map(({ correlation }) => correlation).sort((a, b) => a - b);
    expect(ids).toEqual(ids.map((_, index) => index + 1));
  });
});
