// The other tests take the virtual GPU's log as the truth, so check it against AMD's runtimes alone.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  type BuildOptions,
  buildApp,
  type GpuOperation,
  readGpuLog,
  runtimes,
  tempFolder,
  untraced,
} from '../../support/index.js';

const TOLERANCE_NS = 1000n;

const build = (name: string, options?: BuildOptions) => buildApp(`../virtual-gpu/tests/${name}`, options);
const isNear = (a: bigint, b: bigint) => a - b <= TOLERANCE_NS && b - a <= TOLERANCE_NS;
const only = (op: string, log: GpuOperation[]) => log.filter((record) => record.op === op);
const subjectOf = (record: GpuOperation) => (record.op === 'dispatch' ? record.kernel_object : record.bytes);

describe.each(runtimes)('HIP $version', (runtime) => {
  test('copies, fills, launches and replays graphs on two GPUs', async () => {
    const run = await untraced([await build('hip_smoke', { runtime })]);
    expect(run, run.stderr).toMatchObject({ exitCode: 0, stdout: 'hip_smoke: ok on 2 device(s)\n' });
  });
});

test("an exit waits for HIP's late handlers", async () => {
  const env = { LD_PRELOAD: await build('late_handlers', { shared: true }) };
  const run = await untraced([await buildApp('event_times')], { env });
  expect(run, run.stderr).toMatchObject({ exitCode: 0, signal: undefined });
});

test('serves a pure HSA program', async () => {
  const run = await untraced([await build('hsa_smoke', { link: ['hsa'] })]);
  expect(run.exitCode, run.stderr).toBe(0);
});

/** What the GPU did, and what the runtime told a tool about it. */
async function probed(env?: Record<string, string>) {
  const [program, probe] = await Promise.all([build('hip_smoke'), build('probe', { shared: true })]);
  const probeLog = join(tempFolder(), 'probe.jsonl');
  const run = await untraced([program], { env: { HSA_TOOLS_LIB: probe, PROBE_LOG: probeLog, ...env } });
  expect(run.exitCode, run.stderr).toBe(0);
  return { truth: run.gpuLog(), reported: readGpuLog(probeLog) };
}

test('logs the times that the runtime reports to a tool', async () => {
  const { truth, reported } = await probed();

  // ROCr's own kernels run on internal queues, which a queue hook does not see.
  const visible = truth.filter((record) => record.op === 'dispatch' && !record.name.startsWith('<rocr'));
  expect(only('dispatch', reported)).toHaveLength(visible.length);

  const happened = (seen: GpuOperation) =>
    truth.some(
      (real) =>
        (seen.op === 'dispatch' ? subjectOf(real) : real.bytes) === subjectOf(seen) &&
        isNear(real.start, seen.start) &&
        isNear(real.end, seen.end),
    );
  for (const op of ['dispatch', 'copy'])
    expect(only(op, reported).filter((seen) => !happened(seen))).toEqual([]);
  for (const op of ['dispatch', 'copy', 'scratch_alloc', 'scratch_free'])
    expect(only(op, reported)).not.toEqual([]);
});

test('omits the timestamps that its log says it omits', async () => {
  const { truth, reported } = await probed({ VGPU_OMIT_STAMP_PERCENT: '50' });
  const kernels = truth.filter((it) => it.op === 'dispatch' && !it.name.startsWith('<rocr'));
  expect(new Set(kernels.map((it) => it.omitted))).toEqual(new Set([undefined, 'start', 'end', 'both']));
  // The probe does not see rectangular copies.
  const copies = only('copy', truth).filter((real) => reported.some((seen) => seen.bytes === real.bytes));
  for (const [op, done] of Object.entries({ dispatch: kernels, copy: copies })) {
    const isReported = (real: GpuOperation) =>
      only(op, reported).some((seen) => isNear(real.start, seen.start) && isNear(real.end, seen.end));
    expect(new Set(done.filter((it) => it.omitted).map(isReported)), op).toEqual(new Set([false]));
    expect(new Set(done.filter((it) => !it.omitted).map(isReported)), op).toEqual(new Set([true]));
  }
});
