// Runs tests/apps/queue_stress.cpp, and compares its trace with the GPU's log and the program's account.
import { expect } from 'vitest';
import { expectTruth, launchesOf, workOf } from '../checks/gpu-work.js';
import { type Run, trace } from '../run.js';
import { idleKernel } from './hsa-programs.js';

const ROUNDS = 3;

/** `start` is the program, with whatever goes before it. The seed also chooses how fast the GPU is. */
export async function stressQueues(start: string[], seed: number, env = {}): Promise<Run> {
  const run = await trace(['--kernel-trace', '-f', 'capture'], [...start, `${seed}`, `${ROUNDS}`], {
    env: { ...idleKernel, VGPU_KERNEL_NS: `${[0, 5000, 40_000][seed % 3]}`, ...env },
  });
  expect(run.exitCode ?? run.signal, `seed ${seed}: ${run.stderr}`).toBe(0);
  const work = workOf(run);
  expectTruth(work);
  expect(launchesOf(work).filter(([launch, kernel]) => launch.thread !== kernel.thread)).toEqual([]);
  return run;
}
