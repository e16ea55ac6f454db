// The tracer, built with each sanitizer, in a threaded program on the real runtime and collector.
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, describe, expect, test } from 'vitest';
import { TRACER_LIBRARY } from '../../src/base/paths';
import { projectRoot } from '../setup/cache.mjs';
import { workOf } from '../support/checks/gpu-work.js';
import {
  type BuildOptions,
  buildApp,
  findRuntime,
  gpuEnvironment,
  newestRuntime,
  trace,
} from '../support/index.js';
import { stressQueues } from '../support/programs/queue-stress.js';

const [THREADS, MARKS, KERNELS] = [8, 30_000, 50];

const FINDING = /Sanitizer|runtime error/;

const SANITIZERS = [
  { name: 'thread', flags: 'thread', runtime: 'libtsan' },
  { name: 'address', flags: 'address,undefined', runtime: 'libasan' },
];

const OPTIONS = {
  // AMD's libraries are not instrumented, so how they order their own accesses cannot be seen.
  TSAN_OPTIONS: 'ignore_noninstrumented_modules=1',
  // The runtime and the tracer keep their state to the end. The runtime also gives a thread a signal stack from
  // the heap, which the sanitizer would take for its own and unmap.
  ASAN_OPTIONS: 'detect_leaks=0:use_sigaltstack=0',
  UBSAN_OPTIONS: 'halt_on_error=1:print_stacktrace=1',
};

const compilerFile = async (name: string): Promise<string> =>
  (await execa`c++ -print-file-name=${name}`).stdout;

/** Only what has changed is compiled again. */
async function buildTracer(name: string, flags: string): Promise<string> {
  const folder = join(projectRoot, 'build', `sanitize-${name}`);
  await execa`cmake -S ${projectRoot} -B ${folder} -DROCPROF_TS_SANITIZE=${flags}`;
  await execa`cmake --build ${folder} --target rocprof-ts-tracer --parallel ${availableParallelism()}`;
  return join(folder, 'lib', basename(TRACER_LIBRARY));
}

describe.each(SANITIZERS)('-fsanitize=$flags', ({ name, flags, runtime: library }) => {
  let tracer: string;
  beforeAll(async () => {
    tracer = await buildTracer(name, flags);
  }, 900_000);

  /** The command that runs a program with this tracer, which comes before the one that rocprof-ts adds. */
  async function sanitized(program: string, options: BuildOptions): Promise<string[]> {
    const [sanitizer, starter] = await Promise.all(
      [`${library}.so`, `${library}_preinit.o`].map(compilerFile),
    );
    // The sanitizer must start before any library does, as each of those calls the tracer's `__gmon_start__`.
    const app = await buildApp(program, { ...options, flags: [`-Wl,${starter},${sanitizer}`] });
    const variables = Object.entries({ ...OPTIONS, ...gpuEnvironment(`${sanitizer}:${tracer}`) });
    return ['env', ...variables.map((entry) => entry.join('=')), app];
  }

  test('finds nothing in threads that mark, launch and copy', async () => {
    const run = await trace(
      ['--sys-trace', '-f', 'capture', '--manifest', 'manifest.json'],
      [...(await sanitized('busy_threads', { link: ['hip', 'roctx'] })), String(MARKS), String(KERNELS)],
    );
    expect(run.stderr).not.toMatch(FINDING);
    expect(run.exitCode, run.stderr).toBe(0);
    const { problems, processes } = JSON.parse(readFileSync(run.file('manifest.json'), 'utf8'));
    expect(problems).toEqual([]);
    expect(processes[0].counts.MARKER_API).toBe(THREADS * (MARKS + KERNELS + 1));
    const work = workOf(run);
    expect(work.kernels).toHaveLength(THREADS * KERNELS);
    // HIP 7 makes some copies with kernels.
    expect(work.dispatches.length + work.copies.length).toBe(2 * THREADS * KERNELS);
  });

  describe.each([newestRuntime, findRuntime('6.3.3')])('on ROCm $version', (runtime) => {
    test.each([1, 2, 3, 4, 5, 6])('finds nothing in the queue stress with seed %i', async (seed) => {
      const run = await stressQueues(await sanitized('queue_stress', { runtime, link: ['hsa'] }), seed);
      expect(run.stderr).not.toMatch(FINDING);
    });
  });
});
