// Programs that we did not write: AMD's tests of rocRAND and rocFFT, as Debian 13 builds them.
// Their kernels do not execute, so those that check a result fail, traced or not.
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { downloaded } from '../setup/downloads.mjs';
import { expectSameFlows, expectSameNesting, expectSameRecords } from '../support/checks/agreement.js';
import { FIVE_FORMATS, readFiveFormats } from '../support/checks/five-formats.js';
import { expectTruth, isKernel, LIFELIKE, workOf } from '../support/checks/gpu-work.js';
import { expectSameWork } from '../support/checks/same-work.js';
import { findRuntime, type Run, tempFolder, trace, untraced } from '../support/index.js';
import { reportOn, succeeding } from '../support/subcommands.js';
import { manifestOf, WITH_MANIFEST } from '../support/verdict.js';

const PROGRAMS = [
  {
    name: "rocRAND's generators",
    words: ['librocrand1-tests/test_rocrand_generate_poisson'],
    status: 0,
    kernel: 'rocrand_host::detail::generate_kernel<',
  },
  {
    name: "rocRAND's device functions",
    words: ['librocrand1-tests/test_rocrand_kernel_mtgp32'],
    status: 1,
    kernel: 'rocrand_poisson_kernel<',
  },
  {
    name: 'rocFFT, which compiles its kernels as it runs',
    words: 'librocfft0-tests/rocfft-test --gtest_filter=manual.vs_fftw --length 64 32 --seed 1'.split(' '),
    status: 1,
    kernel: 'fft_rtc_fwd_len32x64',
  },
];

const FLAGS = [
  '--sys-trace',
  // HIP calls it 43,000 times to load rocRAND, which only slows the readers.
  '--api-exclude-regex=hsa_executable_symbol_get_info',
  ...WITH_MANIFEST,
  ...['-f', ...FIVE_FORMATS, 'capture'],
];

/** They need Debian 13's glibc, so its loader starts them. */
function commandOf([program, ...args]: string[]): string[] {
  const folder = downloaded('third-party');
  const { loader, libraries } = findRuntime('5.7');
  if (!folder || !loader) throw new Error('The programs are not set up. Run `npm run test:full`.');
  const path = `${libraries}:${folder}/usr/lib/x86_64-linux-gnu`;
  const file = join(folder, 'usr/libexec/rocm', program);
  return [loader, '--library-path', path, file, '--gtest_print_time=0', ...args];
}

// rocFFT would keep kernels below HOME, and compile in a helper that it starts without that loader.
const options = () => ({ env: { ...LIFELIKE, HOME: tempFolder(), ROCFFT_RTC_PROCESS: '0' } });

describe.each(PROGRAMS)('$name', ({ words, status, kernel }) => {
  let run: Run;
  let kernels: number;
  let copies: number;

  beforeAll(async () => {
    run = await trace(FLAGS, commandOf(words), options());
    kernels = run.gpuLog().filter(isKernel).length;
    copies = run.gpuLog().filter(({ op }) => op === 'copy').length;
    expect(Math.min(kernels, copies), run.stderr).toBeGreaterThan(0);
  });

  test('prints, ends and uses the GPU as it does untraced', async () => {
    const alone = await untraced(commandOf(words), options());
    expect([alone.exitCode, run.exitCode], run.stderr).toEqual([status, status]);
    expect(run.stdout).toBe(alone.stdout);
    expect(run.stderr.replace(/^rocprof-ts: .*\n/gm, '')).toBe(alone.stderr);
    expectSameWork(run, alone);
  });

  test("the trace is complete, and has the kernels and copies of the GPU's log", () => {
    expectTruth(workOf(run));
    expect(manifestOf(run)).toMatchObject({
      complete: true,
      processes: [
        { ended: { how: 'exited', status }, counts: { KERNEL_DISPATCH: kernels, MEMORY_COPY: copies } },
      ],
    });
  });

  test('five formats agree, and lead from a call to each kernel and copy', async () => {
    const views = await readFiveFormats(join(run.folder, 'run'));
    expectSameRecords(views);
    expect(expectSameNesting(views)).toBeGreaterThan(0);
    expect(expectSameFlows(views)).toBe(kernels + copies);
    expect(views.csv.map(({ name }) => name)).toContainEqual(expect.stringContaining(kernel));
  });

  test("the report has the log's figures, and tells the kernels apart", async () => {
    const report = await reportOn(run.folder);
    const sum = (numbers: number[] = []) => numbers.reduce((total, it) => total + it, 0);
    const log = run.gpuLog();
    const kernelNs = sum(log.filter(isKernel).map(({ start, end }) => Number(end - start)));
    expect(report.complete).toBe(true);
    expect(sum(report.kernels?.map(({ calls }) => calls))).toBe(kernels);
    expect(sum(report.kernels?.map(({ total_ns }) => total_ns)) / kernelNs).toBeCloseTo(1, 2);
    expect(sum(report.copies?.map(({ bytes }) => bytes ?? 0))).toBe(
      sum(log.map(({ op, bytes }) => (op === 'copy' ? bytes : 0))),
    );

    const { stdout } = await succeeding('report', run.folder, '--top', '100');
    expect(stdout).toMatch(/^Report on ld-linux-x86-64.so.2: 1 process/);
    const rows = /^Kernel .*\n((?:.+\n)+)/m.exec(stdout)?.[1].trimEnd().split('\n') ?? [];
    expect(new Set(rows.map((row) => row.split('  ')[0])).size, stdout).toBe(report.kernels?.length);
  });
});
