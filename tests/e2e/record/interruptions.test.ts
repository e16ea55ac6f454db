// Signals for the program, the launcher, its collector, or all of them.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { openCapture } from '../../../src/capture/open.js';
import {
  buildApp,
  PATIENCE_MS,
  type Run,
  rocprofTs,
  start,
  startTrace,
  tempFolder,
} from '../../support/index.js';
import { query } from '../../support/readers/rocpd.js';
import { ECHO_MS, withSlowDrafts } from '../../support/slow-drafts.js';
import { followAdvice, kindsOf, lossOf, manifestOf, WITH_MANIFEST } from '../../support/verdict.js';

/** Far more than a ring holds. */
const FLOOD = 200_000;
const FLAGS = ['--marker-trace', ...WITH_MANIFEST];
let app: string;

beforeAll(async () => {
  app = await buildApp('paced_ranges', { link: ['roctx'] });
});

const until = (condition: () => boolean) => vi.waitUntil(condition, { timeout: PATIENCE_MS, interval: 5 });
const stateOf = (pid: number): string => readFileSync(`/proc/${pid}/stat`, 'utf8').replace(/.*\) /s, '')[0];
const ranges = (run: Run): number => manifestOf(run).processes[0].counts.MARKER_API;

/** A run whose program has made 1,000 ranges and waits to make more. An earlier run left its manifest. */
async function pausedRun(more: number, flags: string[] = [], command = rocprofTs) {
  const cwd = tempFolder();
  writeFileSync(join(cwd, 'manifest.json'), '{"complete": true}');
  const running = start([command, ...FLAGS, ...flags, '--', app, '1000', `${more}`], { cwd });
  const program = Number.parseInt(await running.printed('waits'), 10);
  const launcher = Number(running.subprocess.pid);
  const [collector] = readFileSync(`/proc/${launcher}/task/${launcher}/children`, 'utf8')
    .split(' ')
    .map(Number);
  const files = (): string[] => readdirSync(cwd);
  await until(() => !files().includes('manifest.json'));
  const resume = (): boolean => process.kill(program, 'SIGUSR1');
  return { ...running, program, launcher, collector, files, resume };
}

/** Waits until the first lot of ranges is on disk. */
async function collected({ folder, files }: Awaited<ReturnType<typeof pausedRun>>): Promise<void> {
  const [path] = files().filter((name) => name.endsWith('.capture'));
  await until(() => {
    const capture = openCapture(join(folder, path));
    capture.close();
    return capture.processes[0]?.counts.get('MARKER_API') === 1000;
  });
}

async function expectRecovered(run: Run): Promise<void> {
  expect(run.files()).toEqual([expect.stringMatching(/\.capture$/)]);
  const converted = await followAdvice(run);
  expect(converted.exitCode, converted.stderr).toBe(0);
  expect(converted.csv('marker_api_trace').length).toBeGreaterThanOrEqual(1000);
  expect(kindsOf(manifestOf(converted))).toContain('cut');
}

describe.each([
  { signal: 'SIGINT', to: 'group', sign: -1 },
  { signal: 'SIGTERM', to: 'launcher', sign: 1 },
])('$signal to the $to', ({ signal, sign }) => {
  test('reaches a handler once, and the status is the program’s', async () => {
    const running = startTrace(FLAGS, [await buildApp('count_requests', { link: ['roctx'] })]);
    await running.printed('ready');
    process.kill(sign * Number(running.subprocess.pid), signal);
    const run = await running.finished;
    expect(run.exitCode, run.stderr).toBe(9);
    expect(run.csv('marker_api_trace').map((row) => row.Function)).toEqual([signal]);
    expect(manifestOf(run).complete).toBe(true);
  });

  test('ends a program without one, and us after writing', async () => {
    const running = await pausedRun(1);
    process.kill(sign * running.launcher, signal);
    const run = await running.finished;
    expect(run.signal, run.stderr).toBe(signal);
    expect(run.csv('marker_api_trace')).toHaveLength(1000);
    expect(manifestOf(run).processes[0].ended).toEqual({ how: 'killed', signal });
  });
});

test('Ctrl-C during export leaves only a capture, which the last line’s command finishes', async () => {
  const running = await pausedRun(FLOOD / 2, ['-f', 'rocpd'], await withSlowDrafts());
  running.resume();
  await until(() => running.files().some((name) => name.endsWith('.tmp')));
  await sleep(2 * ECHO_MS);
  process.kill(-running.launcher, 'SIGINT');
  const run = await running.finished;
  expect(run.signal, run.stderr).toBe('SIGINT');
  expect(running.files()).toEqual([expect.stringMatching(/\.capture$/)]);
  const converted = await followAdvice(run);
  expect(query(converted.file('run_results.db'), 'select count(*) n from regions_and_samples')).toEqual([
    { n: BigInt(ranges(converted)) },
  ]);
  expect(ranges(converted) + lossOf(manifestOf(converted))).toBe(1000 + FLOOD / 2);
});

test.each(['launcher', 'collector'] as const)('the program runs on while the %s is stopped', async (who) => {
  const running = await pausedRun(FLOOD, ['-f', 'capture']);
  process.kill(running[who], 'SIGSTOP');
  await until(() => stateOf(running[who]) === 'T');
  running.resume();
  await running.printed('done');
  process.kill(running[who], 'SIGCONT');
  const run = await running.finished;
  expect(run.exitCode, run.stderr).toBe(0);
  expect(kindsOf(manifestOf(run))).toEqual(who === 'collector' ? ['dropped'] : []);
  // The note that the process exited may be among the dropped.
  expect(ranges(run) + lossOf(manifestOf(run))).toBeOneOf([1000 + FLOOD, 1000 + FLOOD + 1]);
});

test.each([
  { who: 'launcher', status: 'SIGKILL' },
  { who: 'collector', status: 3 },
] as const)('the program runs on when the $who is killed', async ({ who, status }) => {
  const running = await pausedRun(FLOOD);
  await collected(running);
  process.kill(running[who], 'SIGKILL');
  running.resume();
  const run = await running.finished;
  expect(run.stdout).toContain('done');
  expect(run.signal ?? run.exitCode, run.stderr).toBe(status);
  await expectRecovered(run);
});

test('SIGKILL to the group loses no range, even one that had not been collected', async () => {
  const running = await pausedRun(1);
  process.kill(-running.launcher, 'SIGKILL');
  await expectRecovered(await running.finished);
});

test('SIGKILL to every process, as at a time limit, leaves a capture that converts', async () => {
  const running = await pausedRun(1);
  await collected(running);
  for (const pid of [running.collector, -running.launcher]) process.kill(pid, 'SIGKILL');
  const run = await running.finished;
  await expectRecovered({ ...run, stderr: 'rocprof-ts convert *.capture --manifest manifest.json' });
});
