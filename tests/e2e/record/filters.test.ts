// Choosing what: the filters on functions and on kernels.
import { expect, test } from 'vitest';
import { capturedCalls } from '../../support/captured-calls.js';
import { rocprofTs, runtimes, trace, untraced } from '../../support/index.js';
import { launches, traceScript } from '../../support/programs/switches.js';

test.each(runtimes)('an excluded call still gives its work a stream, on HIP $version', async (runtime) => {
  const flags = '-s --api-include-regex ^hip(Malloc|Free|Launch) --api-exclude-regex Launch';
  const run = await traceScript(flags, 'allocate upload push range 1 pop free', runtime);
  expect(capturedCalls(run).map(({ name }) => name)).toEqual(['hipMalloc', 'range', 'hipFree']);
  expect(run.csv('memory_copy_trace')).toMatchObject([{ Stream_Id: '1' }]);
  expect(run.csv('kernel_trace')).toMatchObject([{ Stream_Id: '1' }]);
  expect(run.stderr).toContain('complete: no record was lost');
  expect(run.stderr).not.toContain('warning');
});

test.each([
  [
    '--hip-trace --api-include-regex hipmalloc',
    'warning: --api-include-regex "hipmalloc" matches no function',
  ],
  ['--hip-trace --api-exclude-regex ^hsa_', 'warning: --api-exclude-regex "^hsa_" matches no function'],
  ['--hip-trace --api-exclude-regex .', 'leaves no function to trace'],
  [
    '--hip-trace --api-include-regex hipGraph',
    'no trace: there was no traced call that the --api-*-regex filters let through',
  ],
  ['--kernel-trace --kernel-include-regex gemm', 'the kernel filters keep 0 of 1 kernel. They match names'],
])('%s says what it left', async (flags, says) => {
  expect((await traceScript(flags, '1')).stderr).toContain(says);
});

const SCRIPT = '1 backward 2 3 backward 4 push range 5 pop backward 6 7';

test.each([
  ['--kernel-include-regex ^forward\\( --kernel-rename', [1, 3, 5, 7]],
  ['--kernel-include-regex ward --kernel-exclude-regex ^_Z7 -M', [2, 4, 6]],
  ['--kernel-iteration-range [1,[3-9]]', [1, 2, 5, 6, 7]],
  ['--kernel-iteration-range 2 4 --kernel-exclude-regex back', [3, 7]],
])('%s keeps %j, in a run and from its capture', async (flags, expected) => {
  const run = await traceScript(`--kernel-trace --stats ${flags}`, SCRIPT);
  expect(launches(run)).toEqual(expected);
  expect(run.csv('kernel_stats').reduce((sum, row) => sum + Number(row.Calls), 0)).toBe(expected.length);
  expect(run.stderr).toContain(`the kernel filters keep ${expected.length} of 7 kernels.`);
  expect(run.stderr).toMatch(/for other formats: .*--kernel-(include|iteration)/);
  const convert = (words: string[]) =>
    untraced([rocprofTs, 'convert', run.file('.capture'), '-o', 'out', ...words]);
  expect(launches(await convert(flags.split(' ')))).toEqual(expected);
  expect(launches(await convert([]))).toHaveLength(7);
});

test.each(['pftrace', 'json', 'otf2', 'rocpd', 'chrome'])(
  '%s is written from a window, with filters',
  async (format) => {
    const flags = `-s --capture-range s --kernel-rename --kernel-iteration-range 2 --api-exclude-regex Memcpy -f ${format}`;
    const run = await traceScript(flags, 'allocate push all 1 push s 2 3 upload free pop pop');
    expect(run.stderr).toContain('the kernel filters keep 1 of 2 kernels.');
    expect(run.stderr).toContain('complete: no record was lost');
  },
);

test.each([
  ['--kernel-iteration-range=0', 'launches from 1'],
  ['--kernel-iteration-range=5-3', 'rising ranges'],
  ['--api-include-regex=(', 'Invalid regular expression'],
])('%s is refused', async (flag, says) => {
  const run = await trace([flag], ['echo', 'ran']);
  expect([run.stdout, run.stderr]).toEqual(['', expect.stringContaining(says)]);
});
