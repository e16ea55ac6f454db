// --from, --to and --steps, on a trace whose host launches all eight steps before the GPU has ended the second.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { buildApp, tempFolder, trace } from '../../support/index.js';
import { diffOf, refusal, reportOn, saved, succeeding } from '../../support/subcommands.js';

const US = 1000;
const CALLS = 'Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp';
const KERNELS =
  'Kind,Agent_Id,Queue_Id,Thread_Id,Dispatch_Id,Kernel_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp';

/** Step N is a range of 80 µs at N * 100 µs. Its two kernels take 500 + N µs each, and the first begins at 1 ms. */
function runAhead(pid = 7): string {
  const [ranges, calls, kernels] = [[CALLS], [CALLS], [KERNELS]];
  const times = (start: number, length: number) => `${1e9 + start * US},${1e9 + (start + length) * US}`;
  ranges.push(`MARKER_CORE_RANGE_API,epoch,${pid},${pid},1,${times(0, 10_000)}`);
  let gpuUs = 1000;
  for (let step = 1; step <= 8; step++) {
    ranges.push(`MARKER_CORE_RANGE_API,step ${step},${pid},${pid},${10 * step},${times(100 * step, 80)}`);
    for (const [index, name] of ['gemm', 'relu'].entries()) {
      const id = 10 * step + index + 1;
      calls.push(
        `HIP_RUNTIME_API,hipLaunchKernel,${pid},${pid},${id},${times(100 * step + 10 + 30 * index, 20)}`,
      );
      kernels.push(
        `KERNEL_DISPATCH,Agent 1,1,${pid},${2 * step + index - 1},${index + 1},${name},${id},${times(gpuUs, 500 + step)}`,
      );
      gpuUs += 500 + step;
    }
  }
  const folder = tempFolder();
  for (const [name, rows] of Object.entries({ marker_api: ranges, hip_api: calls, kernel: kernels }))
    saved(`${pid}_${name}_trace.csv`, `${rows.join('\n')}\n`, folder);
  return folder;
}

let input: string;
beforeAll(() => {
  input = runAhead();
});

const totals = (rows: readonly { name: string; calls: number; total_ns: number }[] | null) =>
  Object.fromEntries((rows ?? []).map(({ name, calls, total_ns }) => [name, [calls, total_ns / US]]));

async function contents(...words: string[]) {
  const { kernels, calls, ranges, filtered, steps, findings } = await reportOn(...words);
  const rows = { ...totals(kernels), ...totals(calls), ...totals(ranges) };
  return { rows, filtered, findings, steps: [steps?.count, steps?.median_ns] };
}

const THREE_TO_FIVE = {
  rows: { gemm: [3, 1512], relu: [3, 1512], hipLaunchKernel: [6, 120], 'step N': [3, 240] },
  filtered: ['--steps 3-5'],
  findings: [],
  steps: [3, 1008 * US],
};

test('steps keep their kernels, calls and times', async () => {
  expect(await contents(input, '--steps', '3-5')).toEqual(THREE_TO_FIVE);
  expect((await reportOn(input, '--steps', '3-5')).steps?.slowest.index).toBe(5);
  expect((await contents(input, '--steps', '7-')).rows.gemm).toEqual([2, 1015]);
  expect((await contents(input, '--steps', '5')).steps).toEqual([1, 1010 * US]);
});

test.each(['json', 'rocpd', 'csv'])('so does a %s file of them, which can be cut again', async (format) => {
  const out = tempFolder();
  await succeeding('convert', input, '--steps', '3-5', '-f', format, '-d', out, '-o', 'part');
  expect(await contents(out)).toEqual(THREE_TO_FIVE);
  expect((await contents(out, '--steps', '4')).rows.gemm).toEqual([1, 504]);
  expect(await refusal(1, 'report', out, '--steps', '1-2')).toContain('the trace has steps 3 to 5');
});

test('a time keeps the kernels that began in it, whole, and the calls that launched them', async () => {
  const { rows, filtered } = await contents(input, '--from', '2ms', '--to', '3.1ms');
  expect(rows).toEqual({ gemm: [2, 1005], relu: [1, 502], hipLaunchKernel: [3, 60] });
  expect(filtered).toEqual(['--from 2ms', '--to 3.1ms']);
});

test('a time has the steps that lie whole in it', async () => {
  expect((await contents(input, '--from', '2.5ms', '--to', '6.5ms')).steps).toEqual(THREE_TO_FIVE.steps);
  expect((await reportOn(input, '--to', '1.7ms')).steps).toBeNull();
});

test.each(['0.002s', '2 ms', '2000us', '2,000 µs', '2,0MS'])('%s is a time', async (time) => {
  expect((await reportOn(input, '--from', time)).filtered).toEqual(['--from 2ms']);
});

test('query and merge cut too', async () => {
  const out = tempFolder();
  await succeeding('merge', input, '--steps', '2-7', '-f', 'rocpd', '-d', out);
  const count = async (...flags: string[]) =>
    JSON.parse(
      (await succeeding('query', out, 'select count(*) as n from kernels', '--json', ...flags)).stdout,
    );
  expect([await count(), await count('--steps', '3')]).toEqual([[{ n: 12 }], [{ n: 2 }]]);
});

test('diff cuts both sides, and takes a baseline only of the same cut', async () => {
  const baseline = saved('base.json', (await succeeding('report', input, '--steps', '3-5', '--json')).stdout);
  for (const base of [input, baseline]) {
    const { exitCode, kernels } = await diffOf(base, input, '--steps', '3-5', '--max-count-increase', '0%');
    expect([exitCode, kernels?.map((it) => it.base?.calls)]).toEqual([0, [3, 3]]);
  }
  expect(await refusal(2, 'diff', baseline, input, '--steps', '4')).toContain('is a baseline');
});

test.each([
  [2, ['--from', '2'], 'with its unit'],
  [2, ['--from', '2ms', '--to', '1ms'], '--to 1ms must be later than --from 2ms'],
  [2, ['--steps', '5-3'], 'earlier step comes first'],
  [2, ['--steps', '0-3'], 'count from 1'],
  [2, ['--steps', '3', '--to', '1s'], 'cannot be used with'],
  [1, ['--steps', '7-9'], 'the trace has 8 steps'],
  [1, ['--from', '1s'], 'lasts 10.0 ms'],
])('status %i for %j', async (status, flags, message) => {
  expect(await refusal(status, 'report', input, ...flags)).toContain(message);
});

test("a capture's statistics are those of the cut, which has no leak", async () => {
  const app = await buildApp('numbered_ranges', { link: ['hip', 'roctx'] });
  const [capture, out] = [(await trace([], [app, '30', '1'])).file('.capture'), tempFolder()];
  await succeeding('convert', capture, '--steps', '10-20', '--stats', '-f', 'csv', '-d', out, '-o', 'part');
  const stats = join(out, 'part_kernel_stats.csv');
  expect(readFileSync(stats, 'utf8').split('\n')[1]).toMatch(/",11,/);
  expect((await reportOn(capture, '--steps', '10-20')).memory).toBeNull();
  expect(await refusal(2, 'report', stats, '--to', '1s')).toContain('has only totals');
});

test('each of several runs is cut alike', async () => {
  const both = [input, runAhead(8)];
  const bySteps = await contents(...both, '--steps', '3-5');
  expect(bySteps).toMatchObject({ rows: { gemm: [6, 3024] }, steps: THREE_TO_FIVE.steps });
  expect((await contents(...both, '--from', '2ms', '--to', '3.1ms')).rows.gemm).toEqual([4, 2010]);
});
