// Traces of PyTorch's profiler, beside what `JSON.parse` finds in them.
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { runsOf } from '../../../src/analysis/runs';
import { openTraces } from '../../../src/formats/read';
import { TraceEvents } from '../../../src/formats/reading/json/trace-events';
import { argumentsOf } from '../../../src/model/arguments';
import { type Batch, TABLES, type Table } from '../../../src/model/batch';
import { frameText } from '../../../src/model/stacks/stacks';
import type { Process } from '../../../src/model/trace';
import { kinetoFixture, nanosecondsOf, parseKineto, RECORDED, unpacked } from '../../support/kineto';
import { saved } from '../../support/subcommands';
import { tempFolder } from '../../support/temp';

function rowsOf<T extends Table>(process: Process, table: T) {
  const rows = [];
  for (const batch of process.read(table)) {
    for (let row = 0; row < batch.length; row++) {
      const columns = batch as unknown as Record<string, Float64Array>;
      const cells = Object.fromEntries(TABLES[table].map((column) => [column, columns[column][row]]));
      const values = table === 'calls' ? argumentsOf(process, batch as Batch<'calls'>, row) : [];
      rows.push({
        ...(cells as Record<(typeof TABLES)[T][number], number>),
        text: process.names.at(cells.name),
        domain: process.operations[cells.operation].domain,
        span: [cells.start, cells.end].map((it) => process.originNs + BigInt(it)).join(' '),
        values: values?.map(({ value }) => value),
      });
    }
  }
  return rows;
}

async function read(path: string) {
  const { trace, notes } = await openTraces([path]);
  const [process] = trace.processes;
  const tables = {
    calls: rowsOf(process, 'calls'),
    kernels: rowsOf(process, 'dispatches'),
    copies: rowsOf(process, 'copies'),
  };
  trace.close();
  return { ...tables, tables, trace, process, notes };
}

const event = (cat: string, name: string, ts: number, dur: number, args: object = {}, rest: object = {}) => ({
  ...{ ph: 'X', cat, name, pid: 40, tid: 41, ts, dur, args, ...rest },
});
const work = (cat: string, name: string, ts: number, correlation: number, args: object = {}) =>
  event(cat, name, ts, 2, { device: 0, stream: 7, correlation, ...args }, { pid: 0, tid: 7 });
const textOf = (traceEvents: object[], header: object = {}) =>
  JSON.stringify({ schemaVersion: 1, deviceProperties: [], ...header, traceEvents });
const readText = (text: string | Buffer) => read(saved('trace.json', text));
const readEvents = (events: object[], header?: object) => readText(textOf(events, header));

const HEALTHY = unpacked(kinetoFixture('healthy'));

test.each(['healthy', 'graphed'] as const)(
  'every event of %s is a record, exact to the nanosecond',
  async (name) => {
    const { traceEvents, baseTimeNanoseconds } = parseKineto(unpacked(kinetoFixture(name)));
    const expected = traceEvents
      .filter(({ cat = '' }) => RECORDED.test(cat))
      .map(({ cat = '', name, ts, dur, args }) => {
        const start = BigInt(baseTimeNanoseconds) + nanosecondsOf(ts);
        return `${start} ${start + nanosecondsOf(dur)} ${cat.startsWith('gpu_mem') ? args?.bytes : name}`;
      });
    const { calls, kernels, copies, process, notes } = await read(kinetoFixture(name));
    const found = [...calls, ...kernels].map(({ span, text }) => `${span} ${text}`);
    expect([...found, ...copies.map(({ span, size }) => `${span} ${size}`)].sort()).toEqual(expected.sort());
    expect(process.hostname).toBe('node');
    expect(process.agents[kernels[0].agent].productName).toBe('NVIDIA H200');
    expect(notes).toEqual([]);
  },
);

test('a kernel has its grid in work-items, its stream, and the thread and time of its call', async () => {
  const { traceEvents } = parseKineto(HEALTHY);
  const expected = traceEvents
    .filter(({ cat }) => cat === 'kernel')
    .map(({ args = {}, ts }) => {
      const call = traceEvents.find(
        (it) => /^cuda_/.test(it.cat ?? '') && it.args?.correlation === args.correlation,
      );
      const [grid, block] = [args.grid, args.block] as number[][];
      const wait = Math.max(0, Number(nanosecondsOf(ts) - nanosecondsOf(call?.ts)));
      return [...grid.map((size, axis) => size * block[axis]), args.stream, call?.tid, wait];
    });
  const { kernels } = await read(kinetoFixture('healthy'));
  expect(
    kernels.map((it) => [it.gridX, it.gridY, it.gridZ, it.stream, it.thread, it.start - it.enqueued]),
  ).toEqual(expected);
});

test('launches of one graph share its id, and number their nodes', async () => {
  const { kernels } = await read(kinetoFixture('graphed'));
  const nodes = Array.from({ length: kernels.length / 2 }, (_, node) => [1, node]);
  expect(kernels.map(({ graph, node }) => [graph, node])).toEqual([...nodes, ...nodes]);
});

test('graphs are told apart by their work, which may come before their calls', async () => {
  const { kernels, copies } = await readEvents([
    ...[work('kernel', 'a', 20, 1), work('gpu_memset', 'Memset (Device)', 23, 1), work('kernel', 'b', 26, 1)],
    ...[work('kernel', 'a', 30, 2), work('kernel', 'a', 40, 3), work('kernel', 'b', 43, 3)],
    ...['hipGraphLaunch', 'hipGraphLaunch', 'hipMemset'].map((name, i) =>
      event('cuda_runtime', name, 10 + i, 1, { correlation: i + 1 }),
    ),
  ]);
  expect([...kernels, ...copies].map(({ graph, node }) => `${graph}.${node}`).join(' ')).toBe(
    '1.0 1.2 2.0 0.0 0.0 1.1',
  );
});

test.each<[string, (text: string) => string | Buffer]>([
  [
    'indented, with CRLF and a byte order mark',
    (text) => `\ufeff${JSON.stringify(JSON.parse(text), null, 2).replaceAll('\n', '\r\n')}`,
  ],
  [
    'with its keys reversed',
    (text) =>
      JSON.stringify(JSON.parse(text), (_, it) =>
        it?.constructor === Object ? Object.fromEntries(Object.entries(it).reverse()) : it,
      ),
  ],
  ['with times as strings', (text) => JSON.stringify(parseKineto(text))],
  ['with a comma after its last event', (text) => text.replace(/\](,"traceName")/, ',]$1')],
])('a trace reads the same %s', async (_, respell) => {
  const text = respell(HEALTHY);
  expect(text).not.toBe(HEALTHY);
  expect((await readText(text)).tables).toEqual((await readText(HEALTHY)).tables);
});

test.each([
  ['1712867402348700.001', '0.999', '1712867402348700001 1712867402348701000'],
  ['1712867402348700', '12.5', '1712867402348700000 1712867402348712500'],
  ['1.7128674023487e+15', '1e-3', '1712867402348700000 1712867402348700001'],
  ['5.0004999', '0.0029999999', '5000 5003'],
])('the time %s with the duration %s is exact', async (ts, dur, span) => {
  const text = `[{"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":${ts},"dur":${dur}}]`;
  expect((await readText(text)).kernels[0].span).toBe(span);
});

test('names keep their escapes, and the quotes that the profiler left unescaped', async () => {
  const names = ['é "x", \\ {y}\n', 'RAW'];
  const text = textOf(names.map((name) => event('user_annotation', name, 1, 1))).replace(
    'RAW',
    'say "hi" now',
  );
  expect((await readText(text)).calls.map(({ text }) => text)).toEqual([names[0], 'say "hi" now']);
});

test('the categories of PyTorch 1 are read', async () => {
  const onGpu = { pid: 1, tid: 'stream 7' };
  const { calls, kernels, copies, notes } = await readEvents([
    event('Operator', 'ProfilerStep#3', 100, 50, {}, { tid: '41' }),
    event('Operator', 'aten::mm', 101, 10, { 'Input dims': [[2, 3], []] }, { tid: '41' }),
    event('Runtime', 'cudaLaunchKernel', 102, 3, { correlation: 9 }, { tid: '41' }),
    event('Kernel', 'gemm', 110, 5, { correlation: 9 }, onGpu),
    event('Memcpy', 'Memcpy HtoD (Pageable -> Device)', 120, 5, { bytes: 64 }, onGpu),
    event('Memset', 'Memset (Device)', 130, 5, { bytes: 8 }, onGpu),
  ]);
  expect(calls.map(({ domain, values }) => [domain, values?.[1]])).toEqual([
    ['MARKER_API', undefined],
    ['CUDA_API', undefined],
    ['OPERATOR', '[[2,3],[]]'],
  ]);
  expect(kernels).toMatchObject([{ thread: 41, stream: 7, agent: 2, range: calls[0].correlation }]);
  expect(copies).toMatchObject([
    { text: 'MEMORY_COPY_HOST_TO_DEVICE', size: 64, pinned: 0, sourceAgent: 0, agent: 2 },
    { text: 'MEMORY_COPY_FILL', size: 8 },
  ]);
  expect(notes).toEqual([]);
});

test('on AMD GPUs, calls give the sizes that their work lacks', async () => {
  const sizes = { grid: [512, 1, 1], block: [256, 1, 1] };
  const { kernels, copies, process } = await readEvents(
    [
      event('cuda_runtime', 'hipLaunchKernel', 1, 1, { correlation: 1, ...sizes }),
      event('cuda_runtime', 'hipExtModuleLaunchKernel', 2, 1, { correlation: 2, ...sizes }),
      event('cuda_runtime', 'hipMemcpyAsync', 3, 1, { correlation: 3, bytes: '128' }),
      ...[1, 2, 99].map((id) => work('kernel', 'k', 10, id, { device: 2 })),
      work('gpu_memcpy', 'Memcpy DtoH (Device -> Host)', 20, 3),
    ],
    { deviceProperties: [{ id: 0, name: 'AMD Instinct MI300X' }] },
  );
  expect(kernels.map(({ gridX }) => gridX)).toEqual([512 * 256, 512, Number.NaN]);
  expect(copies).toMatchObject([{ size: 128, pinned: Number.NaN, agent: 0 }]);
  expect(process.agents[kernels[0].agent].productName).toBe('AMD Instinct MI300X');
});

test('a collective has its name, size and group, and frames nest in each other', async () => {
  const { calls } = await readEvents([
    event('python_function', 'train.py(3): main', 1, 20),
    event('python_function', 'train.py(9): step', 2, 10),
    event('cpu_op', 'record_param_comms', 3, 5, {
      ...{ 'Collective name': 'allgather', dtype: 'BFloat16', 'In msg nelems': 10, 'Out msg nelems': 20 },
      ...{ 'Process Group Name': '0', 'Group size': 2, 'Process Group Ranks': '[0, 1]' },
    }),
  ]);
  const [collective, outer, inner] = calls;
  expect(collective.values).toEqual(['record_param_comms', '', '', 'allgather', 40n, '0', 2n, '[0,1]']);
  expect([inner.text, inner.ancestor]).toEqual(['train.py(9): step', outer.correlation]);
});

test('calls and their work have the frames around them, and a backward kernel those of backward()', async () => {
  const autograd = { tid: 42 };
  const launch = (ts: number, correlation: number, rest = {}) => [
    event('cuda_runtime', 'hipLaunchKernel', ts, 2, { correlation }, rest),
    work('kernel', `k${correlation}`, 200 + 2 * correlation, correlation),
  ];
  const { kernels, calls, process } = await readEvents([
    ...[...launch(0, 1), ...launch(10, 2), ...launch(20, 3), ...launch(32, 4, autograd)],
    ...[...launch(41, 5, autograd), ...launch(60, 6, autograd)],
    event('python_function', 'my (2): dir/train.py(3): main', 5, 100),
    event('python_function', 'nn.Module: Linear_0', 9, 6),
    event('python_function', '<built-in method mm of Tensor object at 0x7f03be955310>', 10, 2),
    event('python_function', '<built-in method run_backward of torch._C._EngineBase object at 0x7f>', 30, 40),
    event('cpu_op', 'autograd::engine::evaluate_function: MmBackward0', 31, 20, {}, autograd),
    event('python_function', 'hooks.py(7): hook', 40, 5, {}, autograd),
  ]);
  const textsOf = ({ stack }: { stack: number }) => process.stacks?.at(stack).map(frameText);
  const main = 'main (my (2): dir/train.py:3)';
  const backward = [main, '<built-in method run_backward of torch._C._EngineBase object>'];
  const expected = [
    ...[[], [main, 'nn.Module: Linear_0', '<built-in method mm of Tensor object>'], [main]],
    ...[backward, [...backward, 'hook (hooks.py:7)'], []],
  ];
  expect(kernels.map(textsOf)).toEqual(expected);
  expect(calls.filter(({ text }) => text === 'hipLaunchKernel').map(textsOf)).toEqual(expected);
  expect((await readText(HEALTHY)).process.stacks).toBeUndefined();
});

test('what becomes no record is counted in a note, but for the shadows of ranges', async () => {
  const { kernels, calls, notes } = await readEvents([
    ...[work('kernel', 'k', 1, 1), work('gpu_user_annotation', 'step', 1, 0)],
    ...[
      event('mtia_runtime', 'a', 1, 1),
      event('mtia_runtime', 'b', 2, 1),
      event('kernel', 'k', 5, Number.NaN),
    ],
  ]);
  expect([kernels.length, calls.length]).toEqual([1, 0]);
  expect(notes.join()).toContain(
    "2 events of category 'mtia_runtime', 1 event 'kernel' without a valid time",
  );
});

test('a file that is cut at any byte gives its whole events', async () => {
  const events = [1, 2, 3].map((id) => work('kernel', 'k"', 10 * id, id, { grid: [1, 2, 3] }));
  const text = textOf(events);
  const ends = events.map((it) => text.indexOf(JSON.stringify(it)) + JSON.stringify(it).length);
  const folder = tempFolder();
  for (let size = ends[1] - 2; size < text.length; size++) {
    let visited = 0;
    const { isCut } = await new TraceEvents().scan(
      saved('cut.json', text.slice(0, size), folder),
      () => visited++,
    );
    expect([visited, isCut]).toEqual([ends.filter((end) => end <= size).length, true]);
  }
});

test('a gzipped file that is cut gives what it has, and is incomplete', async () => {
  const packed = readFileSync(kinetoFixture('healthy'));
  const { calls, trace } = await readText(packed.subarray(0, packed.length >> 1));
  expect(calls.length).toBeGreaterThan(100);
  expect(trace.problems[0].kind).toBe('cut');
});

test('broken JSON is refused with its place', async () => {
  const text = textOf([work('kernel', 'k', 1, 1)]).replace('"dur":', '"dur" ');
  await expect(readText(text)).rejects.toThrow(/trace\.json.* byte \d+/);
});

test.each([
  ['the ranks of a job are one run', [0, 1], [2]],
  ['a rank that comes twice is of two runs', [0, 1, 0, 1], [2, 2]],
  ['files without ranks from different times are two runs', [undefined, undefined], [1, 1]],
])('in a folder, %s', async (_, ranks, sizes) => {
  const folder = tempFolder();
  for (const [i, rank] of ranks.entries()) {
    const events = [event('cpu_op', 'aten::mm', 1.7e15 + i * 1e6, 5, {}, { pid: 40 + i })];
    const text = textOf(events, {
      distributedInfo: rank === undefined ? undefined : { rank, world_size: 2 },
    });
    saved(`${i}.pt.trace.json`, text, folder);
    saved(`${i}.pt.trace.json.gz`, gzipSync(text), folder);
  }
  const { trace } = await openTraces([folder]);
  expect(runsOf(trace).map(({ length }) => length)).toEqual(sizes);
  trace.close();
});

test('events with impossible times are left out with a note, and spoil no others', async () => {
  const good = [1, 2, 3].map((id) => work('kernel', 'good', 1.7e15 + 10 * id, id));
  const { kernels, notes } = await readEvents([
    work('kernel', 'untimed', 0, 4),
    ...good,
    event('kernel', 'backwards', 1.7e15, -5),
  ]);
  expect(kernels.map(({ span }) => span)).toEqual(
    [1, 2, 3].map((id) => `17000000000000${id}0000 17000000000000${id}2000`),
  );
  expect(notes.join()).toMatch(/\b2 records/);
});
