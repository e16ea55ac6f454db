// programs/loop.cpp, which every tracer is timed on.
import { execa, type Options } from 'execa';
import { buildApp } from '../support/apps.js';
import { gpuEnvironment } from '../support/machine.js';
import type { Times } from './measure.js';

export interface Loop {
  readonly workload: 'rdtsc' | 'device' | 'copy' | 'range';
  readonly threads: number;
  /** On each thread. */
  readonly calls: number;
  readonly keepArguments: boolean;
  /** Time only the fastest of so many parts of the loop. */
  readonly batches?: number;
}

export function buildLoop(flags: string[] = []): Promise<string> {
  return buildApp('../bench/programs/loop', { link: ['hip', 'roctx'], flags });
}

export const plainLoop = await buildLoop();

/** `command` ends in the loop program. */
export function startLoop([file, ...words]: string[], loop: Loop, env: Options['env'] = {}) {
  const { workload, threads, calls, batches = 0 } = loop;
  return execa(file, [...words, workload, `${threads}`, `${calls}`, `${batches}`], {
    env: { ...gpuEnvironment(), ...env },
  });
}

export async function timeLoop(command: string[], loop: Loop, env?: Options['env']): Promise<Times> {
  return JSON.parse((await startLoop(command, loop, env)).stdout);
}
