// A program behaves under GPU tracing as it does alone.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { expectTruth, workOf } from '../../support/checks/gpu-work.js';
import {
  buildApp,
  type GpuOperation,
  LEAK_WARNING,
  type Run,
  type RunOptions,
  readGpuLog,
  runtimes,
  tempFolder,
  trace,
  untraced,
} from '../../support/index.js';
import { idleKernel } from '../../support/programs/hsa-programs.js';

const KERNELS = '--kernel-trace';
const COPIES = '--memory-copy-trace';
const TOLERANCE_NS = 1000;
/** Long enough to tell a kernel from the barrier that follows it. */
const LONG_KERNELS = { VGPU_KERNEL_NS: '2000000' };

const lengthOf = ({ start, end }: GpuOperation) => Number(end - start);
const isNear = (a: bigint, b: bigint) => Math.abs(Number(a - b)) <= TOLERANCE_NS;
const kernelsOf = (run: Run, name: string) =>
  run.gpuLog().filter((work) => work.op === 'dispatch' && work.name.includes(name));

async function succeeded(running: Promise<Run>): Promise<Run> {
  const run = await running;
  expect(run.exitCode, run.stderr).toBe(0);
  return run;
}

const aloneAndTraced = (flags: string[], command: string[], options: RunOptions) =>
  Promise.all([succeeded(untraced(command, options)), succeeded(trace(flags, command, options))]);

describe.each(runtimes)('ROCm $version', (runtime) => {
  const buildHsa = (name: string) => buildApp(name, { runtime, link: ['hsa'] });

  // The virtual GPU's own polling takes up to 5% of a core. Load only lowers the figure.
  test.each(['1', '6', '6 scratch'])('no thread spins while goes_idle %s sleeps', async (words) => {
    const app = await buildApp('goes_idle', { runtime });
    const run = await succeeded(trace(['-r'], [app, ...words.split(' ')]));
    expect(Number.parseFloat(run.stdout)).toBeLessThan(0.3);
  });

  test.each([[[KERNELS, COPIES]], [[COPIES]]])('signals and profiling calls, with %s', async (flags) => {
    const env = { ...idleKernel, ...LONG_KERNELS };
    const [alone, traced] = await aloneAndTraced(flags, [await buildHsa('own_signals')], { env });
    expect(traced.stdout).toBe(alone.stdout);
    expect(traced.stdout).toContain('two copies: kernel of two kernels; copy of two copies');
    // Of two kernels that share a signal, the later one counts.
    const answered = (run: Run) =>
      [...run.stderr.matchAll(/^kernel (\d+) (\d+)$/gm)].map(([, start, end]) =>
        kernelsOf(run, 'idle').findIndex(
          (real) => isNear(real.start, BigInt(start)) && isNear(real.end, BigInt(end)),
        ),
      );
    expect(answered(traced)).toEqual(answered(alone));
    expect(answered(traced)).not.toContain(-1);
  });

  test('hipEventElapsedTime, and hipDeviceReset with work in flight', async () => {
    const command = [await buildApp('event_times', { runtime }), 'reset'];
    for (const run of await aloneAndTraced(['-r'], command, { env: LONG_KERNELS })) {
      const printed = (name: string) =>
        [...run.stdout.matchAll(new RegExp(`^${name} (.+)$`, 'gm'))].map(([, ns]) => Number(ns));
      const uploads = run.gpuLog().filter((work) => work.op === 'copy' && work.bytes === 8 << 20);
      const errors = kernelsOf(run, 'timed').map((real, i) =>
        Math.abs(printed('attached')[i] - lengthOf(real)),
      );
      expect(errors).toHaveLength(12);
      // From HIP 7 on, a launch's start event comes before its kernel, as one that is recorded does.
      if (Number.parseInt(runtime.version, 10) < 7) expect(Math.max(...errors)).toBeLessThan(TOLERANCE_NS);
      for (const [name, truth] of [
        ['attached', kernelsOf(run, 'timed')],
        ['kernel', kernelsOf(run, 'other')],
        ['copy', uploads],
      ] as const) {
        printed(name).forEach((ns, round) => {
          expect(ns, name).toBeGreaterThan(lengthOf(truth[round]) - TOLERANCE_NS);
          expect(ns, name).toBeLessThan(printed(`${name}-on-host`)[round]);
        });
      }
    }
  });

  test('a HIP program exits with work in flight', async () => {
    const command = [await buildApp('event_times', { runtime }), 'exit'];
    const [alone, traced] = await aloneAndTraced(['-r'], command, { env: LONG_KERNELS });
    expect(traced.stderr).not.toMatch(/MISSING/);
    expect(traced.stderr.match(LEAK_WARNING)).toEqual(alone.stderr.match(LEAK_WARNING));
  });

  test.each([
    ['exit', 'stuck'],
    ['shut-down', 'running'],
    ['destroy-queue', 'running'],
    ['destroy-queue', 'stuck'],
  ])('%s while work is %s leaves no more signals than alone', async (...words) => {
    const env = { ...idleKernel, HSA_TOOLS_LIB: await buildApp('signal_counter', { runtime, shared: true }) };
    const app = await buildHsa('work_in_flight');
    // Untraced, nothing waits for the kernels at a shut-down, and they may fault on the memory that it frees.
    const safeWords = words[0] === 'shut-down' ? ['shut-down', 'done'] : words;
    const [alone, traced] = await Promise.all([
      succeeded(untraced([app, ...safeWords], { env })),
      succeeded(trace([KERNELS, COPIES], [app, ...words], { env })),
    ]);
    expect(traced.stdout).toBe(alone.stdout);
    if (words[0] === 'destroy-queue') expect(traced.stdout).toBe('0 signals left\n'.repeat(2));
    expect(traced.stderr.search(LEAK_WARNING) < 0).toBe(alone.stderr.search(LEAK_WARNING) < 0);
  });

  test('in steady state a dispatch makes no signal, allocation or system call', async () => {
    const env = { ...idleKernel, VGPU_KERNEL_NS: '0' };
    const run = await succeeded(trace([KERNELS], [await buildHsa('steady_state')], { env }));
    const counts = JSON.parse(run.stdout);
    expect(counts).toMatchObject({ allocations: 0, fewestSystemCalls: 0 });
    expect(counts.warmUpAllocations).toBeGreaterThan(500);
    expect(run.csv('kernel_trace')).toHaveLength(10_000);
  });
});

describe('beside a tool that puts its own signal on every kernel and copy', () => {
  async function traceBeside(variable: string, tool: string) {
    const PROBE_LOG = join(tempFolder(), 'probe.jsonl');
    const env = { [variable]: await buildApp(tool, { shared: true, preloadable: true }), PROBE_LOG };
    const run = await succeeded(trace([KERNELS, COPIES], [await buildApp('event_times')], { env }));
    const truth = [...kernelsOf(run, 'timed'), ...kernelsOf(run, 'other')];
    const unreported = (starts: bigint[]) =>
      truth.filter((real) => !starts.some((start) => isNear(start, real.start)));
    expect(truth).toHaveLength(24);
    expect(unreported(readGpuLog(PROBE_LOG).map(({ start }) => start))).toEqual([]);
    const ours = run.csv('kernel_trace').map((row) => BigInt(row.Start_Timestamp));
    return { stderr: run.stderr, recorded: ours.length, mistimed: unreported(ours).length };
  }

  test('both get true times if it is loaded after us', async () => {
    const { stderr, mistimed } = await traceBeside('LD_PRELOAD', 'late_tool');
    expect(mistimed).toBe(0);
    expect(stderr).toContain('complete: no record was lost');
  });

  test.each([
    ['destroys', undefined],
    ['resets', '1'],
  ])("copies are true if it %s a signal before the copy's call returns", async (_, PROBE_RESETS_SIGNALS) => {
    const env = {
      HSA_TOOLS_LIB: await buildApp('slow_copy_calls', { shared: true }),
      LD_PRELOAD: await buildApp('late_tool', { shared: true, preloadable: true }),
      PROBE_LOG: '/dev/null',
      PROBE_RESETS_SIGNALS,
    };
    for (const flags of [[KERNELS, COPIES], ['-s']]) {
      const work = workOf(await succeeded(trace(flags, [await buildApp('event_times')], { env })));
      expectTruth(work);
      expect(work.copies).toHaveLength(12);
    }
  });

  test('if it is loaded first it keeps the times to itself, and we say so', async () => {
    const { stderr, recorded } = await traceBeside('HSA_TOOLS_LIB', '../virtual-gpu/tests/probe');
    expect(recorded).toBeGreaterThanOrEqual(24);
    expect(stderr).toMatch(/\d+ kernels or copies whose TIMES ARE MISSING.*HSA_TOOLS_LIB/);
  });
});
