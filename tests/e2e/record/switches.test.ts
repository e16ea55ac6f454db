// Choosing when: pause and resume, capture ranges and collection periods.
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { openCapture } from '../../../src/capture/open.js';
import { capturedCalls } from '../../support/captured-calls.js';
import { buildApp, defaultRuntime, newestRuntime, type Run, runtimes, trace } from '../../support/index.js';
import { eventsOf } from '../../support/library.js';
import { newerRoctxStandIn } from '../../support/programs/library-stand-ins.js';
import { launches, traceScript } from '../../support/programs/switches.js';

const COMPLETE = 'complete: no record was lost';
const markers = (run: Run) => capturedCalls(run).filter(({ operation }) => operation.startsWith('roctx'));

test.each([
  ['', '1 pause 2 pause 3 resume 4 resume thread 5 pause thread 6', [1, 4, 5]],
  ['--selected-regions', '1 resume 2 resume 3 pause 4 resume 5', [2, 3, 5]],
  ['--selected-regions-ref-count', 'pause 1 resume 2 resume 3 pause 4 pause 5 resume 6', [2, 3, 4, 6]],
  ['--selected-regions -P 1000:1:1', '1 resume 2', [2]],
  ['--trace-start off --flush-rate 10ms', '1 roctracer_start 2 roctracer_stop 3 resume 4', [2, 4]],
  ['', '1 roctracer_stop 2', [1, 2]],
  ['--capture-range s', '1 push s 2 thread 3 push t 4 pop 5 pop 6 push ss 7 pop push s 8', [2, 3, 4, 5, 8]],
  ['--capture-range s:2-3', 'push s 1 pop push s 2 pop 3 start s 4 stop 0 5 push s 6 pop', [2, 4]],
  ['--capture-range s:2', 'push s 1 push s 2 push s 3 pop 4 pop 5 pop', [2, 3, 4]],
  ['--capture-range s:2-', 'start s 1 start s start s stop 0 2 stop 1 3 stop 1 4 stop 2 5', [2, 3, 4]],
  ['--capture-range aten::mm', '1 push aten::mm 2 pop 3', [2]],
  ['--capture-range layer:7:2', 'push layer:7 1 pop push layer:7 2 pop push layer 3 pop', [2]],
  ['--capture-range s', 'resume 1 push s 2 pause 3 resume 4 pop 5', [2, 4]],
])('without markers, `%s` on `%s` traces the launches %j', async (flags, script, expected) => {
  const run = await traceScript(`--kernel-trace ${flags}`.trim(), script);
  expect(launches(run)).toEqual(expected);
  expect(markers(run)).toEqual([]);
  expect(run.stderr).toContain(COMPLETE);
});

describe.each(runtimes)('on HIP $version', (runtime) => {
  test('a window knows what happened before it', async () => {
    const script = 'allocate upload wait push outer 1 resume 2 download free pause 3 pop';
    const run = await traceScript('-r --selected-regions --kernel-rename', script, runtime);
    expect(run.stderr).toContain(COMPLETE);
    expect(run.csv('kernel_trace')).toMatchObject([
      { Kernel_Name: 'outer', Grid_Size_X: '2', Stream_Id: '1' },
    ]);
    expect(run.csv('memory_copy_trace')).toMatchObject([
      { Direction: 'MEMORY_COPY_DEVICE_TO_HOST', Stream_Id: '1' },
    ]);
    expect(
      capturedCalls(run)
        .map(({ name }) => name)
        .join(' '),
    ).toBe('roctxProfilerResume hipLaunchKernel hipMemcpyAsync hipFree roctxProfilerPause');
    const captured = openCapture(run.file('.capture'));
    const [process] = captured.processes;
    const sizes = [...process.read('memory')].flatMap(({ size, length }) => [...size.subarray(0, length)]);
    expect(sizes).toContain(4 << 20);
    expect([...process.kernels.values()].map(({ symbol }) => symbol)).toContain('_Z7forwardv.kd');
    captured.close();
  });

  test('four threads launch through 1,000 toggles, and no kernel is parted from its call', async () => {
    const run = await traceScript(
      '--hip-runtime-trace --kernel-trace --marker-trace',
      'toggle 1000',
      runtime,
    );
    expect(run.stderr).toContain(COMPLETE);
    const calls = capturedCalls(run);
    const kernels = run.csv('kernel_trace');
    const launched = calls.filter(({ name }) => name === 'hipLaunchKernel');
    expect(kernels.map((row) => Number(row.Correlation_Id)).sort((a, b) => a - b)).toEqual(
      launched.map(({ correlation }) => correlation),
    );
    expect(kernels.length).toBeGreaterThan(0);
    expect(kernels.length).toBeLessThan(run.gpuLog().filter(({ op }) => op === 'dispatch').length);
    expect(kernels.filter((row) => row.Stream_Id === '0')).toEqual([]);
    expect(calls.filter(({ name }) => name.startsWith('roctxProfiler'))).toHaveLength(1000);
    expect(calls.filter(({ name, ancestor }) => name === 'launch' && ancestor !== 0)).toEqual([]);
  });
});

test('a range is kept if it began in a window, and ends at its own pop', async () => {
  const script =
    'push a start b pause push c start d resume push e pop pop stop 1 push f pause pop stop 0 pop';
  const run = await traceScript('--marker-trace', script);
  const [a, b, , , e, f, lastPause] = markers(run);
  expect(
    markers(run)
      .map(({ name }) => name.replace('roctxProfiler', ''))
      .join(' '),
  ).toBe('a b Pause Resume e f Pause');
  const ends = [e.end, f.start, lastPause.end, f.end, b.end, a.end];
  expect(ends).toEqual(ends.toSorted((x, y) => x - y));
  expect(run.stderr).not.toContain('unfinished');
});

test('the chosen ranges are in their own trace, and a forked child counts its own', async () => {
  const run = await traceScript(
    '--marker-trace --capture-range s:1',
    'push all push s push in pop fork s pop push s pop pop',
  );
  expect(markers(run).map(({ name }) => name)).toEqual(['s', 'in', 's']);
});

test('a resume through a handle on the newer roctx counts without markers', async () => {
  const flags = ['-DNEWER', `-DLIBRARY="${await newerRoctxStandIn()}"`];
  const app = await buildApp('roctx_calls', { runtime: newestRuntime, flags });
  const run = await trace(['--hip-trace'], [app]);
  expect(run.stderr).toContain('no traced call while the program had tracing resumed');
});

test('callbacks get the launches outside a pause, each with its kernel', async () => {
  const app = await buildApp('switches', { link: ['hip', 'roctx'] });
  const script = '1 pause 2 resume 3'.split(' ');
  const { events } = await eventsOf(['HIP_RUNTIME_API', 'KERNEL_DISPATCH'], [app, ...script]);
  const of = (name: string) => events.filter(({ operation }) => operation === name);
  expect(of('hipLaunchKernel').map(({ phase }) => phase)).toEqual(['enter', 'exit', 'enter', 'exit']);
  expect(of('KERNEL_DISPATCH_COMPLETE')).toMatchObject([{ grid: { x: 1 } }, { grid: { x: 3 } }]);
});

describe('collection periods', () => {
  test.each([
    ['-P 40:60:2 0:30:1 50:50:0 --collection-period-unit msec', 4],
    ['-P 0.05:0.05:0', 2],
    ['--trace-period 20ms:50ms:100ms', 2],
  ])('%s traces the launches in the windows of its log', async (flags, leastCycles) => {
    const env = { ROCPROF_COLLECTION_PERIOD_TESTING: 'true' };
    // Every run must agree with its log. One in which the timetable got no core for long shows little, so
    // there are more until one has shown enough.
    for (let hasShownEnough = false; !hasShownEnough; ) {
      const run = await traceScript(`--kernel-trace ${flags}`, 'paced 350', defaultRuntime, env);
      if (run.stderr.includes('no trace:')) continue;
      const log = readFileSync(run.file('collection_periods.log'), 'utf8');
      expect(log).toMatch(/^(--\ndelay:\d+:\d+\nstart:\d+:\d+\nduration:\d+:\d+\nstop:\d+:\d+\n)+$/);
      const numbers = (text: string) => (text.match(/\d+/g) ?? []).map(BigInt);
      const cycles = log.split('--').slice(1).map(numbers);
      const times = run.stdout.trim().split('\n').map(numbers);
      const launchesWhere = (holds: (time: bigint[]) => boolean) =>
        times.flatMap((time, index) => (holds(time) ? [index + 1] : []));
      const inside = launchesWhere(([before, after]) => cycles.some((it) => it[4] < before && after < it[5]));
      const outside = launchesWhere(([before, after]) =>
        cycles.every((it) => after < it[2] || it[7] < before),
      );

      const traced = new Set(launches(run));
      expect(inside.filter((launch) => !traced.has(launch))).toEqual([]);
      expect(outside.filter((launch) => traced.has(launch))).toEqual([]);
      hasShownEnough = cycles.length >= leastCycles && inside.length > 0 && outside.length > 0;
    }
  });

  test('a window without a delay is open from the start, and ends with the program', async () => {
    const run = await traceScript('--hip-trace --kernel-trace -P 0:1:1 --collection-period-unit hour', '1');
    expect(capturedCalls(run)[0].name).toBe('__hipRegisterFatBinary');
    expect(launches(run)).toEqual([1]);
    expect(run.files().join()).not.toContain('.log');
  });
});

test.each([
  ['--capture-range step', 'push Step 1 pop', 'no trace: the roctx range "step" never occurred'],
  [
    '--capture-range s:3',
    'push s 1 pop',
    'no trace: the roctx range "s" occurred only 1 time, and --capture-range begins at 3',
  ],
  [
    '--capture-range s:2-4',
    'push s pop push s 1 pop',
    'warning: the roctx range "s" occurred only 2 times, and --capture-range goes up to 4',
  ],
  [
    '--capture-range s',
    'push s pop 1',
    'no trace: there was no traced call inside the chosen occurrences of "s"',
  ],
  ['--selected-regions', '1', 'no trace: the program never called roctxProfilerResume'],
  ['--selected-regions --marker-trace', 'pause 1', 'warning: the program never called roctxProfilerResume'],
  ['--selected-regions -P 1:1:1', 'resume 1', 'the collection periods are ignored'],
  [
    '-P 60:1:1 --collection-period-unit min',
    '1',
    'no trace: the program ended before the first collection period, which begins after 3600 s',
  ],
])('`%s` on `%s` explains itself', async (flags, script, says) => {
  expect((await traceScript(`--kernel-trace ${flags}`, script)).stderr).toContain(says);
});

test.each([
  ['-P 1:2', 'DELAY:DURATION:REPEATS'],
  ['-P 1:0:1', 'must be above 0'],
  ['-P 1:1:0 1:1:1', 'repeats for ever'],
  ['-P 1e30:1:1', 'too long'],
  ['-P 1:1:1 --trace-period 1s:1s:1s', 'cannot be used with'],
  ['--trace-period 1s:2s:1s', 'at most its rate'],
  ['--flush-rate 10', 'm, s, ms or us'],
  ['--capture-range s:0', 'count from 1'],
  ['--capture-range s:5-3', 'count from 1'],
  ['--capture-range :3', "range's name"],
  [`--capture-range ${'é'.repeat(512)}`, 'at most 1023 bytes'],
])('refusal %# comes before the program starts', async (flags, says) => {
  const run = await trace(flags.split(' '), ['echo', 'ran']);
  expect(run.stderr).toContain(says);
  expect([run.stdout, run.exitCode === 0, run.files()]).toEqual(['', false, []]);
});
