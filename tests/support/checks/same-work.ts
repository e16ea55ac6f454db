// Whether tracing changes what a program gives the GPU.
import { expect } from 'vitest';
import type { GpuOperation } from '../gpu-log.js';
import type { Run } from '../run.js';

/** HIP 7 copies with a kernel when it finds no free copy engine, which depends on timing. */
function described(it: GpuOperation): string {
  if (it.op !== 'dispatch') return `${it.op} ${it.bytes}`;
  return it.name === '__amd_rocclr_copyBuffer' ? `copy ${it.bytes}` : `${it.name} ${it.grid} ${it.workgroup}`;
}

/** The two logs have the same kernels and copies on each GPU, whatever their times and addresses. */
export function expectSameWork(traced: Run, alone: Run): void {
  const [seen, wanted] = [traced, alone].map((run) =>
    run
      .gpuLog()
      .map((it) => `${it.gpu} ${described(it)}`)
      .sort(),
  );
  expect(seen).toEqual(wanted);
}
