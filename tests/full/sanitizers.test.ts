// The tracer, built with each sanitizer, in a threaded program on the real runtime and collector.
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { TRACER_LIBRARY } from '../../src/paths';
import { projectRoot } from '../setup/cache.mjs';
import { buildApp, gpuEnvironment, trace } from '../support/index.js';

const [THREADS, MARKS, KERNELS] = [8, 30_000, 50];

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

test.each(SANITIZERS)(
  '-fsanitize=$flags finds nothing',
  { timeout: 900_000 },
  async ({ name, flags, runtime }) => {
    const tracer = await buildTracer(name, flags);
    const [sanitizer, starter] = await Promise.all(
      [`${runtime}.so`, `${runtime}_preinit.o`].map(compilerFile),
    );
    // The sanitizer must start before any library does, as each of those calls the tracer's `__gmon_start__`.
    const app = await buildApp('busy_threads', {
      link: ['hip', 'roctx'],
      flags: [`-Wl,${starter},${sanitizer}`],
    });
    const variables = Object.entries({ ...OPTIONS, ...gpuEnvironment(`${sanitizer}:${tracer}`) });
    const run = await trace(
      ['--sys-trace', '-f', 'capture', '--manifest', 'manifest.json'],
      ['env', ...variables.map((entry) => entry.join('=')), app, String(MARKS), String(KERNELS)],
    );
    expect(run.stderr).not.toMatch(/Sanitizer|runtime error/);
    expect(run.exitCode, run.stderr).toBe(0);
    const { problems, processes } = JSON.parse(readFileSync(run.file('manifest.json'), 'utf8'));
    expect(problems).toEqual([]);
    expect(processes[0].counts).toMatchObject({
      MARKER_API: THREADS * (MARKS + KERNELS + 1),
      KERNEL_DISPATCH: THREADS * KERNELS,
      MEMORY_COPY: THREADS * KERNELS,
    });
  },
);
