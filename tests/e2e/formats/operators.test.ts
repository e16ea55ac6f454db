// What only other tools record: operators, Python frames, collectives, fills and CUDA's calls.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { openTrace } from '../../../src/library/index.js';
import { readChrome } from '../../support/readers/chrome.js';
import { schemaErrors } from '../../support/readers/json-schema.js';
import { readOtf2 } from '../../support/readers/otf2.js';
import { readPerfetto } from '../../support/readers/perfetto.js';
import { reportOn, saved, succeeding } from '../../support/subcommands.js';

const host = (cat: string, name: string, ts: number, dur: number, args = {}, tid = 7) => ({
  ...{ ph: 'X', cat, name, pid: 7, tid, ts: 1000 + ts, dur, args },
});
const operator = (name: string, ts: number, dur: number, dims: unknown[], more = {}, tid = 7) =>
  host('cpu_op', name, ts, dur, { 'Input Dims': dims, 'Input type': dims.map(() => 'float'), ...more }, tid);
/** A call at `ts`, and the work that it launches. */
const launch = (call: string, cat: string, name: string, ts: number, dur: number, more = {}) => [
  host('cuda_runtime', call, ts, 1, { correlation: ts }),
  { ...host(cat, name, 1000 + 100 * ts, dur, { device: 0, stream: 3, correlation: ts, ...more }, 3), pid: 0 },
];
const kernel = (name: string, ts: number, dur: number) => launch('cudaLaunchKernel', 'kernel', name, ts, dur);
const traceOf = (traceEvents: unknown[]) =>
  JSON.stringify({ schemaVersion: 1, deviceProperties: [{ id: 0, name: 'NVIDIA H200' }], traceEvents });

const FRAME = 'train.py(9): "main", <é>';
const EVENTS = [
  // The frame ends inside the range, as that of `record_function.__enter__` does.
  host('python_function', FRAME, 0, 5),
  host('user_annotation', 'step', 2, 98),
  operator('aten::linear', 10, 20, [[8, 4]]),
  operator('aten::mm', 11, 8, [
    [8, 4],
    [4, 2],
  ]),
  operator('aten::other_thread', 12, 30, [[1]], {}, 8),
  ...kernel('gemm', 13, 40),
  ...launch('cudaMemsetAsync', 'gpu_memset', 'Memset (Device)', 15, 2, { bytes: 64 }),
  ...kernel('bias', 22, 5),
  operator('aten::mm', 31, 4, [
    [8, 4],
    [4, 2],
  ]),
  ...kernel('gemm', 32, 30),
  operator('aten::mm', 41, 4, [
    [1, 4],
    [4, 2],
  ]),
  ...kernel('gemm', 42, 9),
  operator('record_param_comms', 50, 10, [[[256]]], {
    ...{ 'Collective name': 'allreduce', 'In msg nelems': 256, 'Out msg nelems': 256, dtype: 'Float' },
    ...{ 'Process Group Name': '0', 'Group size': 2, 'Process Group Ranks': '[0, 1]' },
  }),
  host('user_annotation', 'nccl:all_reduce', 51, 8),
  ...kernel('ncclDevKernel', 52, 20),
  ...kernel('outside', 70, 3),
];
const OPERATORS = [
  { name: 'aten::mm', input_shapes: '[[8,4],[4,2]]', calls: 2, launches: 3, gpu_ns: 72_000 },
  { name: 'record_param_comms', input_shapes: '[[[256]]]', calls: 1, launches: 1, gpu_ns: 20_000 },
  { name: 'aten::mm', input_shapes: '[[1,4],[4,2]]', calls: 1, launches: 1, gpu_ns: 9_000 },
  { name: 'aten::linear', input_shapes: '[[8,4]]', calls: 1, launches: 1, gpu_ns: 5_000 },
];

let input: string;
const output = (ending: string) => join(dirname(input), `train${ending}`);
beforeAll(async () => {
  input = saved('train.pt.trace.json', traceOf(EVENTS));
  await succeeding('convert', input, '-f', 'csv', 'json', 'rocpd', 'pftrace', 'otf2', 'chrome');
});

async function frameworkRecords(path: string) {
  const trace = await openTrace(path);
  const records = [...trace.records(['OPERATOR', 'python_frame'])];
  trace.close();
  return records.map((it) => it.type === 'call' && [it.kind, it.operation, it.startNs, it.endNs, it.args]);
}

test('work goes to the innermost operator of its thread, and operators are no calls or ranges', async () => {
  const report = await reportOn(input);
  expect(report.operators).toEqual(OPERATORS);
  expect(report.calls?.map(({ name }) => name)).toEqual(['cudaLaunchKernel', 'cudaMemsetAsync']);
  expect(report.ranges?.map(({ name }) => name)).toEqual(['step', 'nccl:all_reduce']);
  expect(report.copies).toMatchObject([{ name: 'fill', bytes: 64 }]);
  expect((await succeeding('report', input)).stdout).toMatch(/^aten::mm \[8,4\] \[4,2\] +2 +3 +72.0 µs$/m);
});

test.each(['_results.json', '_results.db', '_operator_trace.csv'])(
  'they read back from %s',
  async (ending) => {
    const csv = readdirSync(dirname(input)).filter((name) => name.endsWith('.csv'));
    const folder = dirname(saved(csv[0], ''));
    for (const name of csv) saved(name, readFileSync(join(dirname(input), name)), folder);
    const path = ending.endsWith('.csv') ? folder : output(ending);
    expect((await reportOn(path)).operators).toEqual(OPERATORS);
    const records = await frameworkRecords(path);
    expect(records).toHaveLength(7);
    expect(records).toEqual(await frameworkRecords(input));
  },
);

test('our JSON keeps to its schema', () => {
  expect(schemaErrors(readFileSync(output('_results.json'), 'utf8'))).toEqual([]);
});

test('timelines nest operators in ranges, and keep frames apart', async () => {
  const { slices, complaints } = await readPerfetto(output('_results.pftrace'));
  const named = (name: string) => slices.find((slice) => slice.name === name);
  expect(complaints).toEqual([]);
  expect(named('aten::mm')).toMatchObject({ category: 'operator', args: { input_shapes: '[[8,4],[4,2]]' } });
  expect(named('aten::mm')?.parent?.parent?.name).toBe('step');
  expect(named('record_param_comms')?.args).toMatchObject({ collective: 'allreduce', bytes: 1024n });
  expect(named(FRAME)).toMatchObject({ category: 'python_frame', track: 'PYTHON 0 (7)' });

  const { spans } = await readOtf2(output('_results.otf2'));
  expect(spans.find(({ name }) => name === 'aten::mm')).toMatchObject({ category: 'operator', depth: 2 });
  expect(spans.find(({ name }) => name === FRAME)?.location).toBe('Thread 7, Python');

  const names = readChrome(output('.chrome.json')).slices.map(({ name }) => name);
  expect(names).toEqual(expect.arrayContaining([FRAME, 'aten::mm', 'cudaLaunchKernel']));
});

test("the manual's query leads from a kernel to its collective", async () => {
  const manual = readFileSync(join(import.meta.dirname, '../../../docs/operators.md'), 'utf8');
  const { stdout } = await succeeding('query', input, /```sql\n(.*?)```/s.exec(manual)?.[1] ?? '', '--json');
  expect(JSON.parse(stdout)).toEqual([{ collective: 'allreduce', bytes: 1024, duration: 20_000 }]);
});

test("advice on an NVIDIA trace names CUDA's functions", async () => {
  const steps = Array.from({ length: 60 }, (_, i) => [
    ...kernel('step', 1 + i, 10).map((event) => ({ ...event, ts: 1000 * i + (event.pid ? 0 : 5) })),
    { ...host('cuda_runtime', 'cudaStreamSynchronize', 0, 900, { correlation: 100 + i }), ts: 1000 * i + 2 },
  ]);
  const { findings, operators } = await reportOn(saved('waits.json', traceOf(steps.flat())));
  expect(operators).toBeUndefined();
  expect(findings.find(({ rule }) => rule === 'excess-sync')).toMatchObject({
    evidence: expect.stringContaining('60 calls of cudaStreamSynchronize'),
    next_step: expect.stringContaining('cudaStreamWaitEvent'),
  });
});

test('of very many shapes, the table keeps the largest and sums up the rest', async () => {
  const count = 20_005;
  const events = Array.from({ length: count }, (_, i) => [
    operator('aten::add', 4 * i + 1, 3, [[i]]),
    ...kernel('add', 4 * i + 2, i === 0 || i === count - 1 ? 2 : 1),
  ]);
  const { operators = [] } = await reportOn(saved('shapes.json', traceOf(events.flat())));
  expect(operators.slice(0, 2).map((it) => it.input_shapes)).toEqual(['[[0]]', `[[${count - 1}]]`]);
  expect(operators).toHaveLength(10_001);
  expect(operators.at(-1)).toMatchObject({
    rest: true,
    calls: count - 10_000,
    gpu_ns: 1000 * (count - 10_000),
  });
});
