// --ompt-trace on LLVM's libomp and libomptarget, against the program's own counts.
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import type { TraceEvent } from '../../../src/library/index.js';
import { catalog } from '../../../src/model/catalog/catalog.js';
import { readRows } from '../../../src/model/catalog/tsv.js';
import { FIVE_FORMATS, readFiveFormats } from '../../support/checks/five-formats.js';
import { buildApp, type Run, trace, untraced } from '../../support/index.js';
import { around, newRun, steps } from '../../support/library.js';
import { readChrome } from '../../support/readers/chrome.js';
import { namedRecords, readResults } from '../../support/readers/json.js';

const LLVM = '/usr/lib/llvm-19/lib';
const compiler = ['clang-19', '-O1', '-fopenmp'];
const env = { OMP_WAIT_POLICY: 'passive', LD_LIBRARY_PATH: LLVM };

const host = () => buildApp('openmp', { compiler });
const tool = () => buildApp('openmp_tool', { compiler: ['clang-19'], shared: true });
const offload = () =>
  buildApp('openmp_offload', {
    compiler,
    linkFlags: ['-fopenmp-targets=x86_64-pc-linux-gnu', `-Wl,-rpath,${LLVM}`],
  });

async function traced(flags: string[], command: string[], more = {}): Promise<Run> {
  const run = await trace(flags, command, { env: { ...env, ...more } });
  expect(run.exitCode, run.stderr).toBe(0);
  return run;
}

function tally(names: string[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const name of names) counts[name] = (counts[name] ?? 0) + 1;
  return counts;
}

const countsIn = (run: Run) => tally(run.csv('ompt_trace').map((row) => row.Function));
const ownCounts = (run: Run) => JSON.parse(run.stdout.split('\n')[0]);

function expectedOf(run: Run) {
  const { threads, regions, members, tasks, locked, masked } = ownCounts(run);
  return {
    omp_thread_begin: threads,
    omp_parallel_begin: regions,
    omp_parallel_end: regions,
    omp_implicit_task: members,
    omp_work: 2 * members,
    omp_task_create: tasks,
    omp_task_schedule: tasks,
    omp_lock_init: 1,
    omp_lock_destroy: 1,
    omp_mutex_acquire: locked,
    omp_mutex_acquired: locked,
    omp_mutex_released: locked,
    omp_masked: masked,
    // Three barriers, and half of the tasks wait for a child.
    omp_sync_region: 3 * members + tasks / 2,
  };
}

test('every format and the statistics hold what the program counted', async () => {
  const flags = ['--ompt-trace', '--stats', '-d', '.', '-o', 'out', '-f', 'chrome', ...FIVE_FORMATS];
  const run = await traced(flags, [await host()]);
  expect(run.stderr).toContain('complete: no record was lost');
  const counts = countsIn(run);
  expect(counts).toMatchObject(expectedOf(run));
  const views = await readFiveFormats(join(run.folder, 'out'));
  for (const format of FIVE_FORMATS)
    expect(tally(views[format].map(({ name }) => name)), format).toEqual(counts);
  expect(Object.fromEntries(run.csv('ompt_stats').map((row) => [row.Name, Number(row.Calls)]))).toEqual(
    counts,
  );
  const { slices } = readChrome(run.file('chrome.json'));
  expect(tally(slices.map(({ name }) => name))).toEqual(counts);

  // libomp reports the end of a worker's part only when the next region begins.
  const named = (wanted: string) => views.pftrace.filter(({ name }) => name === wanted);
  for (const { start, end } of named('omp_implicit_task'))
    expect(named('omp_parallel_begin').filter((it) => it.start <= start && end <= it.end)).toHaveLength(1);
  expect(new Set(named('omp_work').map(({ parent }) => parent?.name))).toEqual(
    new Set(['omp_implicit_task']),
  );
});

test("GCC's code is traced on libomp, and gets a clear message on libgomp", async () => {
  const program = await buildApp('openmp', { flags: ['-fopenmp'] });
  const [asked, unasked, replaced] = await Promise.all([
    traced(['--ompt-trace'], [program]),
    traced([], [program]),
    traced(['--ompt-trace', '--preload', `${LLVM}/libomp.so.5`], [program]),
  ]);
  expect(asked.stderr.replace(/\s+(rocprof-ts:\s+)?/g, ' ')).toMatch(/libgomp.* has no OMPT.*--preload/);
  expect(unasked.stderr).not.toContain('OMPT');
  expect(replaced.stderr).not.toContain('has no OMPT');
  const { omp_implicit_task, omp_task_schedule, omp_work } = expectedOf(replaced);
  expect(countsIn(replaced)).toMatchObject({ omp_implicit_task, omp_task_schedule, omp_work });
});

test('categories choose the events', async () => {
  const run = await traced(['--ompt-trace', 'thread', 'Task,error'], [await host()]);
  expect(Object.keys(countsIn(run)).sort().join(' ')).toBe(
    'omp_task_create omp_task_schedule omp_thread_begin omp_thread_end',
  );
  const wrong = await trace(['--ompt-trace', 'tasks'], ['true']);
  expect(wrong.exitCode).not.toBe(0);
  expect(wrong.stderr).toContain('thread, parallel, task');
});

test('a construct is recorded whole if it begins while tracing is on', async () => {
  const run = await traced(['--ompt-trace', 'parallel', '--marker-trace'], [await host(), 'pauses']);
  expect(countsIn(run)).toMatchObject({ omp_parallel_begin: 2, omp_implicit_task: 6, omp_masked: 2 });
  expect(run.stderr).toContain('complete: no record was lost');
});

test('a subscriber gets the entry and exit of each region', async () => {
  const { run, stdout } = newRun([await host()], env);
  const events: TraceEvent[] = [];
  await run.subscribe('OMPT', (event) => events.push(event), ['omp_parallel_begin']).start();
  expect(steps(events)).toEqual(around(...Array(JSON.parse(stdout()).regions).fill('omp_parallel_begin')));
  expect(events[0]).toMatchObject({ args: { requested_parallelism: 3 } });
});

describe('by default', () => {
  test('a program that offloads nothing gets no tool', async () => {
    const run = await traced(['-s'], [await host()], { OMP_TOOL_VERBOSE_INIT: 'stdout' });
    expect(run.stdout).toContain('No OMP tool loaded');
    expect(run.files().filter((name) => name.includes('ompt'))).toEqual([]);
  });

  test('one that offloads shows its target operations, and none of the host', async () => {
    const run = await traced(['-f', 'csv', 'json'], [await offload()]);
    expect(run.stdout).toBe('3\n');
    const counts = countsIn(run);
    expect(counts).toMatchObject({ omp_target_emi: 3, omp_target_submit_emi: 3, omp_target_data_op_emi: 12 });
    expect(Object.keys(counts).filter((name) => !/^omp_(target|device)_/.test(name))).toEqual([]);
    const moves = namedRecords(readResults(run.file('results.json')), 'ompt')
      .filter(({ name }) => name === 'omp_target_data_op_emi')
      .map(({ args }) =>
        Object.fromEntries(args.map(({ name, value }: Record<string, string>) => [name, value])),
      )
      .filter(({ optype }) => optype.includes('transfer'));
    expect(tally(moves.map(({ optype, bytes }) => `${optype} ${bytes}`))).toEqual({
      'transfer_to_device 4000': 3,
      'transfer_from_device 4000': 3,
    });
  });
});

test("the user is told when Debian's libomptarget cannot reach a tool", async () => {
  const [lost, found] = [{ LD_LIBRARY_PATH: '' }, {}].map(async (paths) =>
    traced(['--ompt-trace'], [await offload()], paths),
  );
  expect((await lost).stderr).toContain('LD_LIBRARY_PATH');
  expect((await found).stderr).toContain('complete: no record was lost');
});

describe("the user's own tool", () => {
  test.each([
    ['OMP_TOOL_LIBRARIES', '--ompt-trace'],
    ['LD_PRELOAD', '--hip-trace'],
    ['the link line', '--ompt-trace'],
    ['the link line', '--hip-trace'],
  ])('from %s gets its events under %s', async (way, flag) => {
    const linked = way === 'the link line';
    const program = await (linked ? buildApp('openmp', { compiler, linkFlags: [await tool()] }) : host());
    const run = await traced([flag], [program], linked ? {} : { [way]: await tool() });
    const { regions, members } = ownCounts(run);
    expect(run.stdout).toContain(`tool: ${regions} regions, ${members} members`);
    if (flag === '--ompt-trace') expect(countsIn(run)).toMatchObject(expectedOf(run));
  });

  test("gets OpenMP 5.0's target events, as it does alone", async () => {
    const listed = { OMP_TOOL_LIBRARIES: await tool() };
    const alone = await untraced([await offload()], { env: { ...env, ...listed } });
    const run = await traced([], [await offload()], listed);
    expect(alone.stdout).toContain('3 targets');
    expect(run.stdout).toBe(alone.stdout);
    expect(countsIn(run)).toMatchObject({ omp_target_emi: 3 });
  });

  test('keeps its place if it comes before the tracer, and the user is told', async () => {
    const run = await traced(['--ompt-trace'], [await host()], { LD_PRELOAD: await tool() });
    expect(run.stdout).toContain('tool: 4 regions');
    expect(run.stderr).toContain('OMP_TOOL_LIBRARIES');
  });
});

test("the tables agree with omp-tools.h and with rocprofv3's numbers", async () => {
  const enumerators = readRows('enums.tsv').filter(([type]) => type.startsWith('ompt_'));
  const checks = enumerators.map(([type, name, value]) => `static_assert(${type}::${name} == ${value});`);
  await execa({
    input: ['#include <omp-tools.h>', ...checks].join('\n'),
  })`clang++-19 -w -fsyntax-only -xc++ -`;
  const operations = catalog().filter(({ kind }) => kind === 'OMPT');
  const types = operations.flatMap(({ parameters }) => parameters.map(({ type }) => type));
  expect(new Set(types.filter(({ kind }) => kind === 'enum').map(({ name }) => name))).toEqual(
    new Set(enumerators.map(([type]) => type)),
  );
  const names = operations.sort((a, b) => a.index - b.index).map(({ name }) => name);
  expect(names.join('|')).toBe(readRows('kinds.tsv').find(([kind]) => kind === 'OMPT')?.[3]);
});
