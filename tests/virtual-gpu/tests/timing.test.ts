import { expect, test } from 'vitest';
import { LIFELIKE } from '../../support/checks/gpu-work.js';
import { buildApp, type GpuOperation, untraced } from '../../support/index.js';

/** The kernels of one queue, most of which wait behind another. */
async function chain(env: Record<string, string>): Promise<GpuOperation[]> {
  const run = await untraced([await buildApp('replay_graph', { link: ['hip', 'roctx'] }), 'chain'], { env });
  expect(run.exitCode, run.stderr).toBe(0);
  const kernels = run.gpuLog().filter((it) => it.op === 'dispatch' && /^(even|odd)$/.test(it.name));
  return kernels.filter(({ queue }) => queue === kernels[0].queue);
}

const lengths = (kernels: GpuOperation[]) => kernels.map(({ start, end }) => Number(end - start));
const gaps = (kernels: GpuOperation[]) =>
  kernels.slice(1).map(({ start }, index) => start - kernels[index].end);

test('kernels are alike and apart by default', async () => {
  const kernels = await chain({});
  expect(new Set(lengths(kernels))).toEqual(new Set([20_000]));
  expect(gaps(kernels).filter((gap) => gap < 0)).toEqual([]);
});

test('kernels differ, overlap and abut as asked, and end in order', async () => {
  const kernels = await chain({ ...LIFELIKE, VGPU_KERNEL_NS: '100000' });
  const percent = (counts: (gap: bigint) => boolean) =>
    (100 * gaps(kernels).filter(counts).length) / kernels.length;
  expect(Math.abs(percent((gap) => gap < 0n) - 3)).toBeLessThan(2);
  expect(Math.abs(percent((gap) => gap === 0n) - 28)).toBeLessThan(8);
  expect(Math.round(Math.min(...lengths(kernels)) / 10_000)).toBe(1);
  expect(Math.round(Math.max(...lengths(kernels)) / 10_000)).toBe(19);
  expect(kernels.slice(1).filter(({ end }, index) => end <= kernels[index].end)).toEqual([]);
});

test('the seed decides the durations', async () => {
  const [first, again, other] = await Promise.all(
    ['7', '7', '8'].map((VGPU_SEED) => chain({ ...LIFELIKE, VGPU_SEED })),
  );
  expect(lengths(again)).toEqual(lengths(first));
  expect(lengths(other)).not.toEqual(lengths(first));
});
