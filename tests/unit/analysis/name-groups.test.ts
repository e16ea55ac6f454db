// Ranges whose names differ only in numbers, in a report and in a comparison.
import { expect, test } from 'vitest';
import { runsOf } from '../../../src/analysis/runs';
import { MOST_GROUPS, REST } from '../../../src/analysis/totals/name-groups';
import { analyse } from '../../../src/report/analyse';
import { compare } from '../../../src/report/diff/compare';
import type { Report } from '../../../src/report/report';
import { memoryTrace, type PlainProcess } from '../../support/made-up/memory-trace';
import { tempFolder } from '../../support/temp';

const tmp = tempFolder();
const GATE = { max_slowdown: 0.05, max_count_increase: 0 };

const reportOf = (...processes: PlainProcess[]) =>
  analyse(runsOf(memoryTrace(...processes)), { mangled: false, truncate: false, rename: false }, tmp).report;

/** A process with these ranges, one after another. */
function ranges(names: string[], nsOf = (_index: number) => 1000) {
  const calls = names.map((name, i) => ({
    domain: 'MARKER_API' as const,
    name,
    start: i * 1e6,
    end: i * 1e6 + nsOf(i),
  }));
  return { calls };
}

const counts = ({ ranges }: Report) => Object.fromEntries((ranges ?? []).map((it) => [it.name, it.calls]));
const steps = (count: number, first = 0) => Array.from({ length: count }, (_, i) => `step ${first + i}`);
/** A different word for each number. */
const word = (number: number) => `job ${String(number).replace(/\d/g, (digit) => 'ghijklmopq'[+digit])}`;
const words = (count: number) => Array.from({ length: count }, (_, i) => word(i));

test.each<[string[], object]>([
  [['step 1', 'step 22', 'step 1', 'conv2d'], { 'step N': 3, conv2d: 1 }],
  [['layer 7', 'layer 7'], { 'layer 7': 2 }],
  [['conv2d, step 1', 'conv2d, step 2'], { 'conv2d, step N': 2 }],
  [['NCCL 1:5', 'NCCL 1:6', 'NCCL 2:6'], { 'NCCL N:N': 3 }],
  [['step 1', 'step N'], { 'step N': 2 }],
  [['free 0x7f3a', 'free 0xbeef'], { 'free N': 2 }],
  [['cmpl-9f86d081ab', 'cmpl-deadbeefca', 'cmpl-0123456789'], { 'cmpl-N': 3 }],
  [['3f2504e0-4f89-11d3-9a0c-0305e82c3301', 'C56A4180-65AA-42EC-A945-5FD21DEC0538'], { N: 2 }],
  [['add 1', 'face 2', 'decade 3'], { 'add 1': 1, 'face 2': 1, 'decade 3': 1 }],
])('%j are listed as %j', (names, expected) => {
  expect(counts(reportOf(ranges(names)))).toEqual(expected);
});

test('a group has the figures of all its ranges, from all processes', () => {
  const kernel = {
    operation: 'KERNEL_DISPATCH_COMPLETE',
    agent: 1,
    name: 'k',
    start: 50,
    end: 57,
    enqueued: 5,
  };
  const processes = [10, 30, 20].map((ns, i) => ({
    ...ranges([`step ${i}`], () => ns),
    pid: i + 1,
    dispatches: [kernel],
  }));
  expect(reportOf(...processes).ranges).toMatchObject([
    { name: 'step N', calls: 3, total_ns: 60, median_ns: 20, gpu_ns: 21 },
  ]);
});

test("kernels' own names are not grouped", () => {
  const dispatches = ['gemm<64>', 'gemm<128>'].map((name) => ({
    operation: 'KERNEL_DISPATCH_COMPLETE',
    agent: 1,
    name,
    start: 1,
    end: 2,
  }));
  const report = reportOf({ ...ranges(['gemm<1>', 'gemm<2>']), dispatches });
  expect(compare([report], [report], {}).kernels?.map(({ name }) => name)).toEqual(['gemm<128>', 'gemm<64>']);
});

test('a long table lists the largest, wherever they come, and sums up the rest', () => {
  const count = MOST_GROUPS + 500;
  const listed = reportOf(ranges(words(count), (i) => 1 + i)).ranges ?? [];
  expect(listed.filter(({ rest }) => rest)).toMatchObject([
    { name: REST, calls: 500, total_ns: (500 * 501) / 2 },
  ]);
  expect(listed.flatMap(({ name, rest }) => (rest ? [] : [name]))).toEqual(words(count).slice(500).reverse());
});

test('what one side has only in its rest has neither appeared nor vanished', () => {
  const names = words(MOST_GROUPS + 500);
  const [base, next] = [(i: number) => 1e5 + i, (i: number) => 1e5 - i].map((nsOf) =>
    reportOf(ranges(names, nsOf)),
  );
  const { passed, ranges: changes } = compare([base], [next], { max_count_increase: 0 });
  expect(passed).toBe(true);
  expect(changes?.find(({ name }) => name === REST)).toMatchObject({
    base: { calls: 1000 },
    new: { calls: 1000 },
  });
});

test('two sides share a group, though each has only some of its names', () => {
  for (const names of [['step 9'], steps(2, 5)]) {
    const { ranges: changes } = compare([reportOf(ranges(['step 1']))], [reportOf(ranges(names))], {});
    expect(changes).toMatchObject([{ name: 'step N', base: { calls: 1 }, new: { calls: names.length } }]);
  }
});

test.each([1, 2, 3, 40, 600])(
  'a baseline that lists each step, with %i calls, is compared as their group',
  (calls) => {
    const names = steps(20).flatMap((name) => Array(calls).fill(name));
    const nsOf = (i: number) => 10_000 + ((i * 7919) % 1000);
    const rows = steps(20).flatMap(
      (name, step) => reportOf(ranges(Array(calls).fill(name), (i) => nsOf(step * calls + i))).ranges ?? [],
    );
    const grouped = reportOf(ranges(names, nsOf));
    const baseline = { ...grouped, ranges: rows };
    const [change] = compare([baseline], [grouped], GATE).ranges ?? [];
    expect(change).toMatchObject({
      name: 'step N',
      status: 'same',
      base: { calls: names.length, total_ns: change.new?.total_ns },
    });
    expect(Math.abs(Number(change.median_change))).toBeLessThanOrEqual(calls > 3 ? 0.005 : 0.0001);
    const slower = reportOf(ranges([...names, 'step 99'], (i) => Math.round(1.2 * nsOf(i))));
    expect(compare([baseline], [slower], GATE).regressions.map(({ limit }) => limit)).toEqual([
      'max_slowdown',
      'max_count_increase',
    ]);
  },
);
