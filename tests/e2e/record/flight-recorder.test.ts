// --max-capture-size keeps the latest events, with their names.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { rocprofTs, untraced } from '../../support/index.js';
import { ctl, lastMarks, marksIn, newSession, rowsIn, startServer } from '../../support/server.js';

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

test('names that outgrow their room go with the events, and the size holds', async () => {
  const server = await startServer(LIMIT);
  for (const request of ['names 100000', 'kernels 1']) await server.serve(request);
  const run = await server.end();
  expect(statSync(run.file('.capture')).size).toBeLessThanOrEqual(MIB);
  expect(run.stderr.match(/incomplete: .{12}/g)).toEqual(['incomplete: names outgre']);
  const names = run.csv('marker_api_trace').map((row) => row.Function);
  expect(names.slice(-2)).toEqual(['request 99999', 'serving']);
  expect(run.csv('kernel_trace')[0].Kernel_Name).toBe('serve()');
});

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
