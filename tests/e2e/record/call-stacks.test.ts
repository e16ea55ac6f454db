// What --call-stacks gives a stack, and that each way of keeping records keeps it.
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { openCapture } from '../../../src/capture/open.js';
import { TABLES, type Table } from '../../../src/model/batch.js';
import { ownFrame } from '../../../src/model/stacks/own-code.js';
import type { Frame } from '../../../src/model/stacks/stacks.js';
import { traceHsa } from '../../support/checks/gpu-work.js';
import {
  buildApp,
  defaultRuntime,
  rocprofTs,
  runtimesWithCallback,
  startTrace,
  trace,
  untraced,
} from '../../support/index.js';
import { libraryCalls } from '../../support/programs/library-stand-ins.js';
import { ctl, newSession, startServer } from '../../support/programs/server.js';

const withLines = (name: string, runtime = defaultRuntime) =>
  buildApp(name, { runtime, link: ['hip', 'roctx'], flags: ['-g'] });
const sourceOf = (name: string) => readFileSync(`tests/apps/${name}.hip`, 'utf8').split('\n');
const SOURCE = sourceOf('stack_sites');

interface Row {
  table: Table;
  pid: number;
  name: string;
  grid?: number;
  frames: readonly Frame[];
  /** What the comment on its own line calls it. */
  site?: string;
}

function rowsOf(path: string): Row[] {
  const capture = openCapture(path);
  const rows: Row[] = [];
  for (const process of capture.processes) {
    for (const table of Object.keys(TABLES) as Table[]) {
      for (const batch of process.read(table)) {
        for (let row = 0; row < batch.length; row++) {
          const frames = process.stacks?.at(batch.stack[row]) ?? [];
          const site = /site: (.*)/.exec(SOURCE[(ownFrame(frames)?.line ?? 0) - 1] ?? '')?.[1];
          const grid = 'gridX' in batch ? batch.gridX[row] : undefined;
          rows.push({ table, pid: process.pid, name: process.names.at(batch.name[row]), grid, frames, site });
        }
      }
    }
  }
  capture.close();
  return rows;
}

async function traced(flags: string[], what: string, runtime = defaultRuntime): Promise<Row[]> {
  const run = await trace([...flags, '-f', 'capture'], [await withLines('stack_sites', runtime), what]);
  expect(run.exitCode, run.stderr).toBe(0);
  expect(run.stderr).toContain('complete: no record');
  return rowsOf(run.file('.capture'));
}

const sitesOf = (rows: Row[], name: RegExp) =>
  rows.filter((row) => name.test(row.name)).map(({ site }) => site);
const functionsOf = ({ frames }: Row) => frames.map((frame) => frame.function.split('(')[0]);

describe.each(runtimesWithCallback)('on HIP $version', (runtime) => {
  test('the flag alone puts calls, and the work that they cause, on their lines', async () => {
    const rows = await traced(['--call-stacks'], 'calls', runtime);
    const calls = rows.filter(({ table }) => table === 'calls');
    expect(Object.fromEntries(calls.map(({ name, site, frames }) => [name, site ?? frames.length]))).toEqual({
      hipGetDevice: 0,
      hipMalloc: 'allocate',
      hipHostMalloc: 'allocate-pinned',
      hipHostRegister: 'pin',
      hipMemcpyAsync: 'copy',
      hipMemsetAsync: 'set',
      range: 0,
      hipLaunchKernel: 'launch',
      hipDeviceSynchronize: 'wait',
      hipFree: 'free',
      hipMallocManaged: 'fail',
    });
    expect(sitesOf(rows, /work/)).toEqual(['launch']);
    expect(sitesOf(rows, /fillBuffer/)).toEqual(['set']);
    expect(sitesOf(rows, /MEMORY_COPY/)).toEqual(['copy']);
    expect(sitesOf(rows, /ALLOCATE/)).toEqual(expect.arrayContaining(['allocate', 'allocate-pinned']));
    expect(sitesOf(rows, /FREE/)).toContain('free');
    expect(rows.filter(({ table, frames }) => table !== 'calls' && frames.length === 0)).toEqual([]);
    const [launch, kernel] = rows.filter(({ site, table }) => site === 'launch' && table !== 'memory');
    expect(kernel.frames).toEqual(launch.frames);
  });

  test('a kernel has the stack of its launch, though calls are not traced', async () => {
    const rows = await traced(['--call-stacks', '--kernel-trace'], 'calls', runtime);
    expect(rows.map(({ site }) => site)).toEqual(['set', 'launch']);
    // It was walked at the call's entry, and not deep inside HIP.
    const inHip = rows[1].frames.filter(({ binary }) => /libamdhip|libhsa/.test(binary?.path ?? ''));
    expect(inHip.length).toBeLessThanOrEqual(4);
  });
});

test('without the flag, or while paused, no stack is taken', async () => {
  expect((await traced([], 'calls')).flatMap(({ frames }) => frames)).toEqual([]);
  const app = await withLines('stack_sites');
  const run = await trace(['--call-stacks', '--capture-range', 'range', '-f', 'capture'], [app, 'calls']);
  const capture = openCapture(run.file('.capture'));
  // Besides the launch's, there is only the empty one.
  expect(capture.processes[0].stacks?.length).toBe(2);
  capture.close();
  expect(sitesOf(rowsOf(run.file('.capture')), /work/)).toEqual(['launch']);
});

test("a stand-in for RCCL's collectives have stacks, and its getters none", async () => {
  const run = await trace(['--call-stacks', '-f', 'capture'], await libraryCalls('rccl', 'TABLE', 'linked'));
  const reachesMain = Object.fromEntries(
    rowsOf(run.file('.capture')).map((row) => [row.name, functionsOf(row).includes('main')]),
  );
  expect(reachesMain).toMatchObject({ ncclAllReduce: true, ncclGroupEnd: true, ncclCommCount: false });
});

test.each([
  ['--kernel-trace', 'indexes', 'dispatches'],
  ['--sys-trace', 'indexes', 'dispatches'],
  ['--memory-copy-trace', 'copies', 'copies'],
])("under %s, an HSA program's %s have the stack of the thread that asked", async (flag, what, table) => {
  const { run } = await traceHsa(what, { runtime: defaultRuntime, flags: ['--call-stacks', flag] });
  const work = rowsOf(run.file('.capture')).filter((row) => row.table === table);
  expect(work.length).toBeGreaterThan(10);
  for (const row of work) {
    // Other threads reserve the slots that the main one rings for.
    expect(functionsOf(row).includes('main')).toBe(what === 'copies');
    expect(row.frames.some(({ binary }) => binary?.path.endsWith('/hsa_work'))).toBe(true);
  }
});

test('a forked child sends its own stacks', async () => {
  const calls = (await traced(['--call-stacks'], 'fork')).filter(({ name }) => name === 'hipMalloc');
  expect(calls.map(({ site }) => site)).toEqual(['both', 'both', 'both']);
  expect(new Set(calls.map(({ pid }) => pid)).size).toBe(2);
});

/** The grid of each launch is a 1, and then a bit for each turn that led to it. */
function expectPaths(kernels: Row[]): void {
  const turns = (row: Row) => functionsOf(row).flatMap((name) => ({ left: ['0'], right: ['1'] })[name] ?? []);
  expect(kernels.map((row) => `1${turns(row).join('')} ${row.site}`)).toEqual(
    kernels.map(({ grid }) => `${grid?.toString(2)} leaf`),
  );
}

test('a flight recorder keeps more stacks than its pages of names hold', async () => {
  const kernels = (await traced(['--call-stacks', '--max-capture-size', '1M'], 'paths')).filter(
    ({ table }) => table === 'dispatches',
  );
  expect(kernels.length).toBeGreaterThan(0);
  expect(kernels.length).toBeLessThan(2 * 2048);
  expectPaths(kernels);
});

test('a snapshot has the stacks that were sent before it began', async () => {
  const name = newSession();
  const server = await startServer(['--call-stacks', '--session', name, '-f', 'capture']);
  await server.serve('kernels 2');
  await ctl(name, 'snapshot');
  await server.serve('kernels 3');
  const { stdout } = await ctl(name, 'snapshot');
  await server.end();
  const kernels = rowsOf(stdout.trim()).filter(({ table }) => table === 'dispatches');
  expect(kernels.map((row) => functionsOf(row).includes('main'))).toEqual([true, true, true]);
});

test('after a hang, the closing lines and the report give the lines of the kernel and of the wait', async () => {
  const running = startTrace(['--call-stacks', '-f', 'capture'], [await withLines('endings'), 'hang']);
  await running.printed('hanging');
  process.kill(-Number(running.subprocess.pid), 'SIGINT');
  const run = await running.finished;
  const report = await untraced([rocprofTs, 'report', run.file('.capture')]);
  const from = (code: string) =>
    `from hang\\S* \\(\\S*endings.hip:${sourceOf('endings').findIndex((line) => line.includes(code)) + 1}\\)`;
  for (const text of [run.stderr, report.stdout.replace(/\s+/g, ' ')]) {
    expect(text).toMatch(
      new RegExp(`on the GPU in process \\d+: stuck\\(\\) \\(2 times\\) ${from('stuck<<<')}`),
    );
    expect(text).toMatch(new RegExp(`"step" > hipDeviceSynchronize ${from('hipDeviceSynchronize')}`));
  }
});

test('a top kernel names the line with most of its time', async () => {
  const run = await trace(['--call-stacks', '-f', 'capture'], [await withLines('stack_sites'), 'calls']);
  const line = SOURCE.findIndex((text) => text.includes('site: launch')) + 1;
  expect(run.stderr).toContain(`1 launch of work(), from calls (stack_sites.hip:${line})\n`);
});

test('what stacks lack is said once, for any number of processes', async () => {
  const app = await buildApp('one_kernel');
  const run = await trace(['--call-stacks', '-f', 'capture'], ['sh', '-c', '"$0" && "$0"', app]);
  expect(
    run.stderr.match(/note: call stacks have no lines in .*one_kernel.* Compile with -g\./g),
  ).toHaveLength(1);
});
