// Ranges with serial numbers, and names that are wider than they are long, from a real run.
import { beforeAll, expect, test } from 'vitest';
import { buildApp, trace } from '../../support/index.js';
import { diffOf, refusal, reportOn, saved, succeeding } from '../../support/subcommands.js';

const EXPECTED = { 'step N': 30, 'load fp16': 1, 前向传播: 1 };
let base: string;
let next: string;

const counts = (rows: readonly { name: string; calls: number }[] | null) =>
  Object.fromEntries((rows ?? []).map(({ name, calls }) => [name, calls]));

beforeAll(async () => {
  const app = await buildApp('numbered_ranges', { link: ['hip', 'roctx'] });
  const captureOf = async (first: string) => (await trace([], [app, '30', first])).file('.capture');
  [base, next] = [await captureOf('0'), await captureOf('1000')];
});

test('ranges are grouped, and so are the kernels that are named after them', async () => {
  const { ranges, kernels } = await reportOn(base, '--kernel-rename');
  expect([counts(ranges), counts(kernels)]).toEqual([EXPECTED, EXPECTED]);
  const isSteps = ({ name }: { name: string }) => name === 'step N';
  expect(ranges?.find(isSteps)?.gpu_ns).toBe(kernels?.find(isSteps)?.total_ns);
});

test('the closing lines group them too', async () => {
  const run = await trace(
    ['--kernel-rename'],
    [await buildApp('numbered_ranges', { link: ['hip', 'roctx'] }), '30', '0'],
  );
  expect(run.stderr).toMatch(/top kernel: .* in 30 launches of step N\n/);
});

test('other serial numbers are no change, also against a baseline that lists each step', async () => {
  const { engine_copies, kernel_copies, copy_kernels, ...report } = await reportOn(base, '--kernel-rename');
  const oneByOne = (rows: typeof report.kernels) =>
    rows?.flatMap(({ renamed, ...row }) =>
      Array.from({ length: row.calls }, (_, i) => ({
        ...row,
        name: row.name.replace('N', `${i}`),
        calls: 1,
      })),
    );
  const baseline = { ...report, kernels: oneByOne(report.kernels), ranges: oneByOne(report.ranges) };
  for (const side of [base, saved('baseline.json', JSON.stringify(baseline))]) {
    const { exitCode, kernels, ranges } = await diffOf(
      side,
      next,
      '--kernel-rename',
      '--max-count-increase',
      '0%',
    );
    expect(exitCode).toBe(0);
    for (const changes of [kernels, ranges])
      expect(Object.fromEntries((changes ?? []).map((it) => [it.name, it.base?.calls]))).toEqual(EXPECTED);
  }
});

test('a baseline with a line for each of very many steps is read as their group', async () => {
  const { stdout } = await succeeding('report', base, '--json');
  const figures = { calls: 1, total_ns: 7, p25_ns: 7, median_ns: 7, p75_ns: 7, p99_ns: 7, gpu_ns: 0 };
  const lines = Array.from(
    { length: 25_000 },
    (_, i) => `    ${JSON.stringify({ name: `batch ${i}`, ...figures })},\n`,
  );
  const long = stdout.replace('"ranges": [\n', (opening) => opening + lines.join(''));
  const { ranges } = await diffOf(saved('baseline.json', long), next);
  expect(Object.fromEntries((ranges ?? []).map((it) => [it.name, it.base?.calls]))).toEqual({
    ...EXPECTED,
    'batch N': 25_000,
  });
  expect(ranges?.find(({ name }) => name === 'batch N')?.base).toEqual({
    calls: 25_000,
    total_ns: 175_000,
    median_ns: 7,
  });
  expect(
    await refusal(2, 'diff', saved('baseline.json', long.replace('"calls":1,"total_ns":7,', '')), next),
  ).toContain('not a whole report');
});

test('a Chinese name lines up in report, diff and query', async () => {
  const sql = "select '前向传播' as name, 1 as calls union all select 'load fp16', 2";
  for (const words of [
    ['report', base],
    ['diff', base, next],
    ['query', base, sql],
  ]) {
    const lines = (await succeeding(...words)).stdout.split('\n');
    const [wide, narrow] = ['前向传播', 'load fp16'].map((name) =>
      lines.find((line) => line.startsWith(name)),
    );
    // Each of its four characters takes two columns.
    expect(Number(wide?.length) + 4, words[0]).toBe(narrow?.length);
  }
});
