// Call stacks in every format that has them, through those formats' own readers.
import { readFileSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { openTrace, type StackFrame, TracedRun } from '../../../src/library/index.js';
import { projectRoot } from '../../setup/cache.mjs';
import { buildApp, type Run, trace } from '../../support/index.js';
import { kinetoFixture } from '../../support/kineto.js';
import { gpuEnvironment } from '../../support/machine.js';
import { schemaErrors } from '../../support/readers/json-schema.js';
import { readPerfetto } from '../../support/readers/perfetto.js';
import { query } from '../../support/readers/rocpd.js';
import { saved, succeeding } from '../../support/subcommands.js';
import { tempFolder } from '../../support/temp.js';

const SOURCE = 'two_lines.hip';
const lineOf = (text: string) =>
  readFileSync(join(projectRoot, 'tests/apps', SOURCE), 'utf8')
    .split('\n')
    .findIndex((line) => line.includes(text)) + 1;
const LAUNCHES = [...Array(3).fill(lineOf('// Thrice')), lineOf('// Once')];
const mainLine = (stack?: readonly StackFrame[]) => stack?.find((it) => it.function === 'main')?.line;
const mainLineIn = (text: unknown) =>
  Number(/\bmain \([^;\n]*two_lines\.hip:(\d+)\)/.exec(String(text))?.[1]);

let app: string;
let run: Run;
beforeAll(async () => {
  app = await buildApp('two_lines', { flags: ['-g'] });
  // `folded` asks for the kernels and the stacks.
  const formats = ['folded', 'csv', 'json', 'rocpd', 'pftrace', 'capture'];
  run = await trace(['--hip-runtime-trace', '--memory-allocation-trace', '-o', 'x', '-f', ...formats], [app]);
  expect(run.exitCode, run.stderr).toBe(0);
});

async function folded(command: string, ...words: string[]) {
  const folder = tempFolder();
  await succeeding(command, ...words, '-d', folder, '-o', 'y', '-f', 'folded');
  return readFileSync(join(folder, 'y_results.folded'), 'utf8');
}

async function recordsIn(path: string) {
  const saved = await openTrace(path);
  const records = [...saved.records()].filter((it) => 'correlationId' in it);
  saved.close();
  return records;
}

test('a folded line has a stack, its kernel and their time', async () => {
  const text = readFileSync(run.file('.folded'), 'utf8');
  const [a, b, c, d] = run
    .csv('kernel_trace')
    .sort((x, y) => Number(x.Dispatch_Id) - Number(y.Dispatch_Id))
    .filter((row) => row.Kernel_Name.startsWith('touch'))
    .map((row) => BigInt(row.End_Timestamp) - BigInt(row.Start_Timestamp));
  const lines = text.split('\n').filter((line) => line.includes(';touch(int*) '));
  expect(lines.map((line) => [mainLineIn(line), line.split(';').at(-1)])).toEqual([
    [LAUNCHES[0], `touch(int*) ${a + b + c}`],
    [LAUNCHES[3], `touch(int*) ${d}`],
  ]);
  expect(await folded('convert', run.file('.capture'))).toBe(text);
  expect(await folded('convert', run.file('.capture'), '-T')).toContain(`;touch ${d}\n`);
});

test('the library has them from a capture, JSON and rocpd alike', async () => {
  const [capture, ...others] = await Promise.all(
    ['.capture', '.json', '.db'].map((it) => recordsIn(run.file(it))),
  );
  const linesOf = (name: string) =>
    capture
      .filter((it) => it.operation === name || ('kernelName' in it && it.kernelName === name))
      .map((it) => mainLine(it.stack))
      .sort();
  expect(linesOf('touch(int*)')).toEqual(LAUNCHES);
  expect(linesOf('hipMalloc')).toEqual([lineOf('hipMalloc')]);
  expect(linesOf('MEMORY_ALLOCATION_ALLOCATE')).toContain(lineOf('hipMalloc'));
  expect(capture.find((it) => it.operation === 'hipGetLastError')).not.toHaveProperty('stack');
  const main = capture.flatMap((it) => it.stack ?? []).find((it) => it.function === 'main');
  expect(main).toMatchObject({ kind: 'native', address: expect.any(BigInt), inlined: false });
  expect([main?.file, main?.binary].map((it) => basename(it ?? ''))).toEqual([SOURCE, basename(app)]);

  const stacksOf = (records: typeof capture) =>
    new Map(records.flatMap((it) => (it.stack ? [[`${it.operation} ${it.startNs}`, it.stack]] : [])));
  for (const other of others) expect(stacksOf(other)).toEqual(stacksOf(capture));
  expect(schemaErrors(readFileSync(run.file('.json'), 'utf8'))).toEqual([]);
});

test('callbacks have them', async () => {
  const seen: string[] = [];
  const env = { ...process.env, ...gpuEnvironment() };
  const live = new TracedRun([app], { env, stdio: 'ignore', callStacks: true });
  const note = (it: { phase: string; type: string; stack?: readonly StackFrame[] }) =>
    seen.push(`${it.type} ${it.phase} ${mainLine(it.stack)}`);
  live.subscribe('HIP_RUNTIME_API', note, ['hipLaunchKernel']).subscribe('KERNEL_DISPATCH', note);
  expect((await live.start()).exitCode).toBe(0);
  const sorts = ['call enter', 'call exit', 'dispatch none', 'enqueue none'];
  expect(seen.sort()).toEqual(sorts.flatMap((sort) => LAUNCHES.map((line) => `${sort} ${line}`)));
});

test("Perfetto's slices have them", async () => {
  const { slices, complaints } = await readPerfetto(run.file('.pftrace'));
  const linesOf = (name: string) =>
    slices.filter((it) => it.name === name).map((it) => mainLineIn(it.args.call_stack));
  expect([linesOf('touch(int*)'), linesOf('hipLaunchKernel')]).toEqual([LAUNCHES, LAUNCHES]);
  expect(linesOf('MEMORY_ALLOCATION_ALLOCATE')).toContain(lineOf('hipMalloc'));
  expect(slices.find((it) => it.name === 'hipGetLastError')?.args).not.toHaveProperty('call_stack');
  expect(complaints).toEqual([]);
});

test("rocpd's events have them innermost first, with the user's line, and SQL groups by that", async () => {
  const rows = query(run.file('.db'), "SELECT * FROM regions WHERE name = 'hipLaunchKernel' ORDER BY start");
  const places = rows.map((row) => JSON.parse(String(row.line_info)).entries[0].program_counter);
  expect(places.map((it) => [it.function, it.line_number])).toEqual(LAUNCHES.map((line) => ['main', line]));
  expect(JSON.parse(String(rows[0].call_stack)).frames.at(-1).program_counter.function).toBe('_start');
  const sql =
    "SELECT function, line, count(*) FROM kernel_lines WHERE name GLOB 'touch*' GROUP BY file, line";
  for (const input of ['.capture', '.db'])
    expect((await succeeding('query', run.file(input), sql, '--csv')).stdout).toMatch(
      new RegExp(`main"?,${LAUNCHES[0]},3\n"?main"?,${LAUNCHES[3]},1\n$`),
    );
});

/** A trace of PyTorch's profiler, in which each kernel takes 2 µs and is launched below all the frames. */
function pytorchTrace(frames: string[], kernels: string[], pid = 7): string {
  const event = (cat: string, name: string, ts: number, dur: number, correlation?: number) => ({
    ...{ ph: 'X', cat, name, pid, tid: pid, ts: ts + pid, dur, args: { device: 0, stream: 1, correlation } },
  });
  const traceEvents = [
    ...frames.map((name, i) => event('python_function', name, i, 1e6 - 2 * i)),
    ...kernels.flatMap((name, i) => [
      event('cuda_runtime', 'hipLaunchKernel', 1000 + 4 * i, 1, i + 1),
      event('kernel', name, 1001 + 4 * i, 2, i + 1),
    ]),
  ];
  return saved(`${pid}.json`, JSON.stringify({ schemaVersion: 1, deviceProperties: [], traceEvents }));
}

test('no name breaks a folded line, and merging adds up equal ones', async () => {
  const inputs = [7, 8].map((pid) => pytorchTrace(['a;b.py(3): f\ng'], ['k;\r\n1', 'step 3', 'step 3'], pid));
  expect(await folded('merge', ...inputs)).toBe('f g (a:b.py:3);k: _1 4000\nf g (a:b.py:3);step_3 8000\n');
});

test('without stacks, a folded line is a kernel alone, and a note says so', async () => {
  const { stdout, stderr } = await succeeding(
    'convert',
    kinetoFixture('healthy'),
    '-d',
    'stdout',
    '-f',
    'folded',
  );
  expect(stdout).toMatch(/^([^;\n]+ \d+\n)+$/);
  expect(stderr).toContain('the trace has no call stacks');
});

test('a database holds a deep stack of many launches a few times, and shows it for each', async () => {
  const frames = Array.from({ length: 60 }, (_, i) => `train.py(${i + 1}): layer${i}`);
  const input = pytorchTrace(frames, Array(4000).fill('k'));
  await succeeding('convert', input, '-d', dirname(input), '-o', 'deep', '-f', 'rocpd');
  const database = join(dirname(input), 'deep_results.db');
  // In every event, the stack would take 44 MB.
  expect(statSync(database).size).toBeLessThan(12e6);
  const sql = "SELECT count(*) AS n FROM rocpd_event WHERE json_array_length(call_stack, '$.frames') = 60";
  expect(query(database, sql)).toEqual([{ n: 8000n }]);
  const ofCalls = "SELECT count(*) AS n FROM regions WHERE call_stack LIKE '%layer0%'";
  for (const path of [input, database])
    expect(JSON.parse((await succeeding('query', path, ofCalls, '--json')).stdout)).toEqual([{ n: 4000 }]);
  const kernels = (await recordsIn(database)).filter((it) => it.type === 'dispatch');
  expect(new Set(kernels.map((it) => it.stack?.at(-1)?.line))).toEqual(new Set([60]));
});
