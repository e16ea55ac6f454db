// --max-capture-size keeps the latest events, with their names.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { openCapture } from '../../../src/capture/open.js';
import { argumentsOf } from '../../../src/model/arguments.js';
import { Folder } from '../../support/folder.js';
import { buildApp, rocprofTs, trace, untraced } from '../../support/index.js';
import { buildModule } from '../../support/programs/modules.js';
import { ctl, lastMarks, marksIn, newSession, rowsIn, startServer } from '../../support/programs/server.js';

const LIMIT = ['--max-capture-size', '1M', '-o', 'run'];
const MIB = 1 << 20;
const json = (path: string) => JSON.parse(readFileSync(path, 'utf8'));
const childrenOf = (pid: number) =>
  readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').trim().split(' ').map(Number);

test('what is left is the latest stretch, named, and said to be so', async () => {
  const flags = ['--manifest', 'manifest.json', '--fail-on-incomplete', '-f', 'csv', 'json', 'capture'];
  const server = await startServer([...LIMIT, ...flags]);
  for (const request of ['kernels 50', 'marks 200000', 'kernels 3']) await server.serve(request);
  const run = await server.end();
  expect(run.exitCode).toBe(0);
  expect(run.stderr).toMatch(
    /flight recorder: .* within 1M; .*\n.*complete: no record of that time was lost/,
  );
  expect(statSync(run.file('.capture')).size).toBeLessThanOrEqual(MIB);
  const rows = run.csv('marker_api_trace');
  const marks = marksIn(rows);
  expect(marks.length).toBeGreaterThan(1000);
  expect(marks).toEqual(lastMarks(rows.length - 1, 200000));
  expect(rows.map((row) => row.Function)).toContain('serving');
  expect(run.csv('kernel_trace').map((row) => row.Kernel_Name)).toEqual(Array(3).fill('serve()'));
  const verdict = { complete: true, overwritten: { maxCaptureBytes: MIB, keptSeconds: expect.any(Number) } };
  expect(json(run.file('manifest.json'))).toMatchObject(verdict);
  expect(json(run.file('results.json'))['rocprofiler-sdk-tool'][0].metadata.verdict).toMatchObject(verdict);
});

test("a backlog larger than the capture does not put one thread's old events over another's new ones", async () => {
  const server = await startServer(LIMIT);
  const [collector] = childrenOf(server.pid);
  process.kill(collector, 'SIGSTOP');
  for (const request of ['marks 60000', 'kernels 3']) await server.serve(request);
  process.kill(collector, 'SIGCONT');
  const run = await server.end();
  expect(run.csv('kernel_trace')).toHaveLength(3);
  const marks = marksIn(run.csv('marker_api_trace'));
  expect(marks.length).toBeGreaterThan(12_000);
  expect(marks).toEqual(lastMarks(marks.length, 60000));
});

test('a snapshot says whether its own time was overwritten', async () => {
  const name = newSession();
  const server = await startServer([...LIMIT, '--session', name]);
  await server.serve('marks 100000');
  const first = await ctl(name, 'snapshot');
  expect(first.stderr).toContain('flight recorder');
  const rows = rowsIn(first, 'marker_api');
  expect(marksIn(rows)).toEqual(lastMarks(rows.length, 100000));
  await server.serve('marks 5000');
  const second = await ctl(name, 'snapshot');
  expect(second.stderr).toBe('');
  expect(marksIn(rowsIn(second, 'marker_api'))).toEqual(lastMarks(5000, 105000));
  await server.end();
});

/** The ranges' texts, the calls' string arguments, and the kernels with their ranges. */
function namesIn(path: string) {
  const trace = openCapture(path);
  onTestFinished(trace.close);
  const [server] = trace.processes;
  const found = { ranges: [] as string[], strings: [] as unknown[], kernels: [] as string[][] };
  for (const batch of server.read('calls')) {
    for (let row = 0; row < batch.length; row++) {
      const { name } = server.operations[batch.operation[row]];
      if (name.startsWith('roctx')) found.ranges.push(server.names.at(batch.name[row]));
      if (name === 'hipModuleGetFunction') found.strings.push(argumentsOf(server, batch, row)?.[2].value);
    }
  }
  for (const { length, name, rangeName } of server.read('dispatches')) {
    for (let row = 0; row < length; row++)
      found.kernels.push([name, rangeName].map((column) => server.names.at(column[row])));
  }
  return {
    ...found,
    texts: Array.from({ length: server.names.length }, (_, index) => server.names.at(index)),
  };
}

const lastSerials = (count: number, total: number) =>
  Array.from({ length: count }, (_, index) => `serial ${total - count + index}`);
const OLD_KERNELS = [
  ['_Z5servev.kd', 'popped long ago'],
  ['_Z5servev.kd', 'pushed long ago'],
];
const WITH_ARGUMENTS = ['--hip-runtime-trace', '-f', 'capture'];

test('every record that is kept has its names, after far more of them than the size holds', async () => {
  const server = await startServer([...LIMIT, ...WITH_ARGUMENTS, '--fail-on-incomplete']);
  for (const request of ['ranges 20000', 'hold 0', 'ranges 300000', 'release 0']) await server.serve(request);
  const run = await server.end();
  expect(run.exitCode).toBe(0);
  const { ranges, strings, kernels } = namesIn(run.file('.capture'));
  expect(strings.length).toBeGreaterThan(2000);
  expect(strings).toEqual(lastSerials(strings.length, 320000));
  expect(ranges.slice(-3).sort()).toEqual(['pushed long ago', 'serving', 'started long ago']);
  expect(ranges.slice(0, -3)).toEqual(lastSerials(ranges.length - 3, 320000));
  expect(kernels).toEqual(OLD_KERNELS);
});

test.each([0, 200_000])('what never ends is named once, with %i ranges after its start', async (count) => {
  const server = await startServer(LIMIT);
  for (const request of ['kernels 500', 'ranges 40000', 'hold 0', `ranges ${count}`])
    await server.serve(request);
  process.kill(childrenOf(server.pid).at(-1) as number, 'SIGKILL');
  const { stderr } = await server.end();
  expect(stderr).toMatch(/unfinished on the GPU in process \d+: serve\(\)\n/);
  expect(stderr).toMatch(/: "serving" > "pushed long ago" > "started long ago"\n/);
  expect(stderr).not.toContain('Every call');
});

test('what a process left unfinished is named, after another has overwritten all its events', async () => {
  const apps = [
    await buildApp('never_ends', { link: ['hip', 'roctx'] }),
    await buildApp('paced_ranges', { link: ['roctx'] }),
  ];
  const { stderr } = await trace(LIMIT, ['sh', '-c', '"$0"; "$1" 300000', ...apps]);
  expect(stderr).toMatch(/unfinished on the GPU in process \d+: slow\(int\) \(2 times\)\n/);
  expect(stderr).toMatch(/still open in .*: "step"\n/);
});

test('of several recorders, the shortest time that is kept is said, and none that spans a gap', async () => {
  const folder = new Folder();
  for (const name of 'ab') await folder.trace(`--max-capture-size 1M -f capture -o ${name}`, 'ranges 100000');
  const keptIn = async (input: string) =>
    JSON.parse((await folder.cli(`report ${input} --json`)).stdout).overwritten.keptSeconds;
  expect(await keptIn('.')).toBe(Math.min(await keptIn('a_*.capture'), await keptIn('b_*.capture')));
});

test('a kernel keeps its name after 40,000 others were loaded and unloaded', async () => {
  const [left, right] = [await buildModule('left'), await buildModule('right')];
  const cycles = [...Array(140).fill([left, 'left']).flat(), right, 'right'];
  const flags = [...LIMIT, '--kernel-trace', '-f', 'csv', 'capture'];
  const run = await trace(flags, [await buildApp('module_cycles'), ...cycles]);
  expect(run.stderr).not.toContain('incomplete');
  const kernels = run.csv('kernel_trace');
  expect(kernels.map((row) => row.Kernel_Name)).toEqual([...Array(kernels.length - 1).fill('left'), 'right']);
  expect(Number(kernels.at(-1)?.Kernel_Id)).toBeGreaterThan(40_000);
  expect(namesIn(run.file('.capture')).kernels.at(-1)).toEqual(['right.kd', '']);
});

test('each process that is kept has its command and its end, after hundreds have come and gone', async () => {
  // The long argument is part of each process's description, so these outgrow the size many times.
  const script = 'for n in $(seq 150); do "$0" 1 1 1 1 "$n" "$1"; done';
  const app = await buildApp('../bench/programs/many', { link: ['roctx'] });
  const flags = [...LIMIT, '--marker-trace', '--fail-on-incomplete', '-f', 'capture'];
  const run = await trace(flags, ['sh', '-c', script, app, 'x'.repeat(8000)]);
  expect(run.exitCode).toBe(0);
  const { processes, close } = openCapture(run.file('.capture'));
  onTestFinished(close);
  const numbers = processes.filter(({ counts }) => counts.size > 0).map(({ command }) => Number(command[5]));
  expect(numbers.length).toBeGreaterThan(5);
  expect(numbers).toEqual(numbers.map((_, index) => 151 - numbers.length + index));
});

test('two million more names take no more memory in the program or the collector', async () => {
  const server = await startServer(LIMIT);
  const peakMib = () =>
    childrenOf(server.pid).map(
      (pid) => Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024,
    );
  await server.serve('names 500000');
  const before = peakMib();
  await server.serve('names 2000000');
  // Held, each would take some 100 bytes.
  for (const [index, peak] of peakMib().entries()) expect(peak - before[index]).toBeLessThan(16);
  await server.end();
});

test.each([[[]], [['--max-capture-size', '4M']]])(
  'a snapshot holds the names that it uses, and no other, with %j',
  async (limit) => {
    const name = newSession();
    const server = await startServer([...limit, ...WITH_ARGUMENTS, '--session', name]);
    const snapshot = async (...requests: string[]) => {
      for (const request of requests) await server.serve(request);
      const { stdout, stderr } = await ctl(name, 'snapshot');
      expect(stderr).not.toContain('incomplete');
      return namesIn(stdout.trim());
    };
    expect((await snapshot('ranges 20000', 'hold 0')).texts).not.toContain('serving');
    await snapshot('ranges 150000');
    const { ranges, strings, kernels, texts } = await snapshot('ranges 3', 'release 0');
    const serials = lastSerials(3, 170003);
    expect(ranges.sort()).toEqual(['pushed long ago', ...serials, 'started long ago']);
    expect([strings, kernels]).toEqual([serials, OLD_KERNELS]);
    expect(texts.filter((text) => text.startsWith('serial'))).toEqual(serials);
    await server.end();
  },
);

test.each([0, 130])('it can be converted after a SIGKILL %i ms into a flood', async (delay) => {
  const server = await startServer(LIMIT);
  for (const request of ['marks 100000', 'forever 200']) await server.serve(request);
  await setTimeout(delay);
  const { pid, folder } = server;
  for (const child of childrenOf(pid)) process.kill(child, 'SIGKILL');
  await server.end();
  const capture = join(folder, readdirSync(folder).find((file) => file.endsWith('.capture')) as string);
  const converted = await untraced([rocprofTs, 'convert', capture, '-d', '.']);
  expect(converted.stderr).not.toMatch(/damaged|overwrote/);
  const names = converted.csv('marker_api_trace').map((row) => row.Function);
  expect(names.length).toBeGreaterThan(0);
  expect(names).not.toContain('');
});
