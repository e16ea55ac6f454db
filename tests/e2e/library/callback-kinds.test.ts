// The kinds of event beyond HIP, HSA and ranges reach callbacks too.
import { realpathSync } from 'node:fs';
import { expect, test } from 'vitest';
import type { TraceEvent } from '../../../src/library/index.js';
import { buildApp, defaultRuntime, newestRuntime } from '../../support/index.js';
import { around, eventsOf, newRun, steps } from '../../support/library.js';
import { libraryCalls, newerRoctxStandIn } from '../../support/programs/library-stand-ins.js';

const entries = (events: TraceEvent[]) =>
  events.flatMap((event) => (event.type === 'call' && event.phase === 'enter' ? event : []));

test.each(['rccl', 'rocdecode', 'rocjpeg'])('every call of a stand-in for %s', async (table) => {
  const { events, stdout } = await eventsOf([`${table}_api`], await libraryCalls(table, 'TABLE', 'linked'));
  const called = stdout().trimEnd().split('\n');
  expect(steps(events)).toEqual(around(...called.map((line) => line.split('\t')[0])));
});

test.each([
  ['HSA_IMAGE_EXT_API', 'hsa_ext_image'],
  ['HSA_FINALIZE_EXT_API', 'hsa_ext_program'],
])('%s, as the program prints its calls', async (kind, prefix) => {
  const { events, stdout } = await eventsOf([kind], [await buildApp('hsa_api', { link: ['hsa'] })]);
  const called = stdout()
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line)[0])
    .filter((name) => name.startsWith(prefix));
  expect(called).not.toEqual([]);
  expect(steps(events)).toEqual(around(...called));
});

test('the start of each runtime', async () => {
  const { events } = await eventsOf(['RUNTIME_INITIALIZATION'], [await buildApp('one_kernel')]);
  expect(steps(events)).toEqual(around('RUNTIME_INITIALIZATION_HIP', 'RUNTIME_INITIALIZATION_HSA'));
  expect(realpathSync(String(entries(events)[0].args.library))).toBe(realpathSync(defaultRuntime.hipLibrary));
});

test("roctx's naming and control calls, through a stand-in for its newer library", async () => {
  const app = await buildApp('roctx_calls', {
    flags: ['-DNEWER', await newerRoctxStandIn()],
    runtime: newestRuntime,
  });
  const { events } = await eventsOf(['MARKER_NAME_API', 'MARKER_CONTROL_API'], [app]);
  expect(steps(events)).toEqual(around('roctxNameOsThread', 'roctxProfilerPause', 'roctxProfilerResume'));
  expect(entries(events)[0].args).toEqual({ name: 'main' });
});

test("OpenMP's events, as the program counts them", async () => {
  const app = await buildApp('openmp', { compiler: ['clang-19', '-O1', '-fopenmp'] });
  const { run, stdout } = newRun([app], { OMP_WAIT_POLICY: 'passive' });
  const events: TraceEvent[] = [];
  await run
    .subscribe('OMPT', (event) => events.push(event), ['omp_implicit_task', 'omp_task_create'])
    .start();
  const { members, tasks } = JSON.parse(stdout());
  const times = (count: number, operation: string) => around(...Array(count).fill(operation));
  expect(steps(events).sort()).toEqual(
    [...times(members, 'omp_implicit_task'), ...times(tasks, 'omp_task_create')].sort(),
  );
});
