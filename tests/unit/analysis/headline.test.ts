// A report's first lines, on runs whose every time is made up.
import { expect, test } from 'vitest';
import { runsOf } from '../../../src/analysis/runs';
import { joinTraces } from '../../../src/model/joined';
import type { Trace } from '../../../src/model/trace';
import { analyse } from '../../../src/report/analyse';
import { headlineOf } from '../../../src/report/headline';
import { memoryTrace, type PlainProcess } from '../../support/made-up/memory-trace';
import { tempFolder } from '../../support/temp';

const MS = 1e6;
const ALL_REDUCE = 'ncclDevKernel_Generic(ncclDevComm*)';
const GEMM = 'Cijk_Ailk_Bljk_HHS_BH_MT128x128x32';
const tmp = tempFolder();

const reportOf = (trace: Trace) =>
  analyse(runsOf(trace), { mangled: false, truncate: false, rename: false }, tmp).report;

const kernel = (name: string, fromMs: number, ms: number) => ({
  operation: 'KERNEL_DISPATCH_COMPLETE',
  agent: 1,
  name,
  enqueued: fromMs * MS,
  start: fromMs * MS,
  end: (fromMs + ms) * MS,
});

function traceOf(process: PlainProcess, sources = ['marker', 'kernel', 'memory-copy']): Trace {
  const trace = memoryTrace(process);
  return { ...trace, settings: { ...trace.settings, sources } };
}

/** 9 s of start-up, and 12 steps of 84 ms: 27 of GEMM, and an all-reduce of 60 that overlaps 8 of them. */
function training(rank: number, pauseMs: (step: number) => number = () => 0): PlainProcess {
  const calls = [];
  const dispatches = [];
  for (let step = 1, at = 9000; step <= 12; step++) {
    const range = (name: string, fromMs: number, ms: number) => ({
      domain: 'MARKER_API' as const,
      name,
      start: fromMs * MS,
      end: (fromMs + ms) * MS,
    });
    dispatches.push(kernel(GEMM, at + 5, 27), kernel(ALL_REDUCE, at + 24, 60));
    if (pauseMs(step)) calls.push(range('checkpoint', at + 84, pauseMs(step)));
    calls.push(range(`step ${step}`, at, 84 + pauseMs(step)));
    at += 84 + pauseMs(step);
  }
  const command = ['/usr/bin/python3', '-u', 'src/train.py'];
  return {
    pid: 10 + rank,
    hostname: `node${rank}`,
    environment: { RANK: `${rank}` },
    command,
    calls,
    dispatches,
  };
}

test('a job is told by its limit, its steps, their parts and the slowest', () => {
  const ranks = [training(0), training(1, (step) => (step === 7 ? 156 : 0))];
  const report = reportOf(joinTraces(ranks.map((it) => traceOf(it))));
  expect(report.steps).toMatchObject({ count: 12, median_ns: 84 * MS, slowest: { index: 7, process: 1 } });
  expect(headlineOf(report)).toEqual([
    expect.stringMatching(/^train.py on 2 .*: limited by communication, 62% of a step; compute 32%$/),
    'Start-up 9.00 s, then 12 steps: median 84.0 ms (84.0 to 240)',
    'A step: compute 27.0 ms | exposed communication 52.0 | idle 5.0',
    'Compute: GEMM 100%',
    expect.stringMatching(/^Slowest: step 7 of rank 1, 240 ms, 161 of them idle/),
  ]);
});

test('a stall in every third step is the limit, though the typical step lacks it', () => {
  const [limit] = headlineOf(reportOf(traceOf(training(0, (step) => (step % 3 === 0 ? 500 : 0)))));
  expect(limit).toMatch(/limited by the host, idle for 68% of the steady state/);
});

test('without steps, the pause after the first launch is start-up, and a later one is idle time', () => {
  const sustained = Array.from({ length: 9 }, (_, i) => kernel(`kernel_${'abcdefghi'[i]}`, 400 + 10 * i, 10));
  const early = reportOf(traceOf({ dispatches: [kernel('fill', 100, 1), ...sustained] }));
  expect(headlineOf(early).slice(1, 3)).toEqual([
    'Start-up 400 ms, then 90.0 ms of work, in which no steps were found',
    'Steady state: compute 90.0 ms | idle 0.0',
  ]);
  expect([early.steps, early.findings, early.gpus?.[0].idle_ns]).toEqual([null, [], 299 * MS]);
  const late = reportOf(traceOf({ dispatches: [...sustained, kernel('last', 790, 10)] }));
  expect(late.steady?.parts).toMatchObject({ compute_ns: 100 * MS, idle_ns: 300 * MS });
});

test('a single step is judged from its sustained work', () => {
  const calls = [{ domain: 'MARKER_API' as const, name: 'ProfilerStep#6', start: 0, end: 390 * MS }];
  expect(
    headlineOf(reportOf(traceOf({ calls, dispatches: [kernel(GEMM, 1, 0.01), kernel(GEMM, 270, 120)] }))),
  ).toEqual([
    'app on 1 Test GPU: limited by compute, 100% of the steady state',
    '1 step: 390 ms, 270 of them before the GPU gets going',
    'Steady state: compute 120 ms | idle 0',
    'Compute: GEMM 100%',
  ]);
});

test('the host is not blamed for time in which copies or lost work may lie', () => {
  const stalled = training(0, () => 500);
  expect(headlineOf(reportOf(traceOf(stalled, ['marker', 'kernel'])))[0]).toMatch(
    /: idle or copying for 86%/,
  );
  const incomplete: Trace = {
    ...traceOf(stalled),
    problems: [{ kind: 'miscounted', message: 'Records were lost.' }],
  };
  expect(headlineOf(reportOf(incomplete))[0]).toMatch(/: idle or not recorded for 86%/);
});

test('the host is not blamed for idle time in which it waited too', () => {
  const calls = [{ name: 'hipStreamSynchronize', start: 1 * MS, end: 500 * MS }];
  const dispatches = [kernel('first', 0, 10), kernel('second', 500, 10)];
  expect(headlineOf(reportOf(traceOf({ calls, dispatches })))[0]).toMatch(
    /GPU: idle for 96% of the steady state$/,
  );
});

test('without all kernels, steps have times and no parts', () => {
  const filtered = { ...traceOf(training(0)), isPartial: true, filters: ['--kernel-include-regex Cijk'] };
  const unseen = traceOf({ ...training(0), dispatches: [] }, ['marker']);
  for (const report of [filtered, unseen].map(reportOf)) {
    expect(report.steps).toMatchObject({ count: 12, parts: null, slowest: { parts: null } });
    expect(headlineOf(report).join('\n')).not.toMatch(/limited|idle/);
  }
});

test('stalls that the typical step lacks are in the first line, and their finding has their period', () => {
  const report = reportOf(traceOf(training(0, (step) => (step % 4 === 0 ? 150 : 0))));
  expect(headlineOf(report)[0]).toMatch(/62% of a step; compute 32%; idle 35% of the steady state$/);
  expect(report.findings.find(({ rule }) => rule === 'slow-step')?.evidence).toContain('one in every 4');
});

test('a range around the whole loop does not explain a slow step', () => {
  const { calls = [], ...rest } = training(0, (step) => (step === 7 ? 156 : 0));
  const main = { domain: 'MARKER_API' as const, name: 'main', start: 0, end: 11_000 * MS };
  const [steps, around] = [calls.filter(({ name }) => name !== 'checkpoint'), [main]];
  const short = steps.map((it) => ({ ...it, end: it.start + 84 * MS }));
  const report = reportOf(traceOf({ ...rest, calls: [...around, ...short] }));
  expect(report.steps?.slowest).toMatchObject({ index: 8, held_by: null });
  expect(report.findings.find(({ rule }) => rule === 'slow-step')?.evidence).toContain(
    'No range or call holds',
  );
});

test('two phases under one name stay apart', () => {
  const [calls, dispatches] = [[], []] as [
    NonNullable<PlainProcess['calls']>[number][],
    ReturnType<typeof kernel>[],
  ];
  for (let step = 0, at = 1; step < 30; step++) {
    const [name, ms] = step % 10 === 0 ? ['flash_attn', 70] : ['paged_attention', 4];
    calls.push({ domain: 'MARKER_API', name: 'step', start: at * MS, end: (at + ms + 1) * MS });
    dispatches.push(kernel(name, at + 1 / 2, ms));
    at += ms + 1;
  }
  const decoding = 'Other phases: 27 steps, median 5.00 ms';
  const lines = headlineOf(reportOf(traceOf({ calls, dispatches })));
  expect(lines).toEqual(expect.arrayContaining(['3 steps: 71.0 ms', decoding]));
  expect(lines.join()).not.toMatch(/Slowest|another process/);
});

test('a trace that begins amid one step, with the next already queued, has no warm-up', () => {
  const calls = [0, 1, 2].map((step) => ({
    domain: 'MARKER_API' as const,
    name: `step ${step}`,
    start: (1 + 15 * step) * MS,
    end: (16 + 15 * step) * MS,
  }));
  // An all-reduce of 12 ms ends each step of 31. The GPU lags by more than a step.
  const dispatches = [{ ...kernel(ALL_REDUCE, 1, 12), enqueued: Number.NaN }];
  for (let step = 0; step < 4; step++)
    for (let index = 0; index < 20; index++)
      dispatches.push({
        ...kernel(index < 19 ? GEMM : ALL_REDUCE, 13 + 31 * step + index, index < 19 ? 1 : 12),
        enqueued: step > 0 ? (15 * step - 13 + index / 2) * MS : Number.NaN,
      });
  const { steps } = reportOf(traceOf({ calls, dispatches }));
  expect(steps).toMatchObject({ count: 4, warm_up: 0, min_ns: 31 * MS, max_ns: 31 * MS });
});
