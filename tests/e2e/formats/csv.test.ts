// From a program's calls to the rows of its CSV files.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { openCapture } from '../../../src/capture/open';
import { buildApp, type Run, rocprofTs, runtimes, startTrace, trace, untraced } from '../../support/index.js';

const sequence = (length: number) => Array.from({ length }, (_, index) => index + 1);
const words = (run: Run) => run.stdout.trim().split(/\s+/);

describe.each(runtimes)('four threads on HIP $version', (runtime) => {
  test('give exactly their rows, nested and ordered, with ids dense from 1', async () => {
    const steps = 500;
    const app = await buildApp('nested_threads', { runtime, link: ['hip', 'roctx'] });
    const run = await trace(['--hip-trace', '--marker-trace', '--stats'], [app, String(steps)]);
    expect(run.exitCode, run.stderr).toBe(0);
    const files = [run.csv('hip_api_trace'), run.csv('marker_api_trace')];
    const rows = files.flat().sort((a, b) => Number(a.Correlation_Id) - Number(b.Correlation_Id));
    expect(rows.map((row) => Number(row.Correlation_Id))).toEqual(sequence(4 * steps * 5));

    expect(new Set(words(run)).size).toBe(4);
    for (const thread of words(run)) {
      const own = rows.filter((row) => row.Thread_Id === thread);
      const pattern = ['outer', 'hipGetDevice', 'inner', 'hipSetDevice', 'done'];
      expect(own.map((row) => row.Function)).toEqual(sequence(steps).flatMap(() => pattern));
      const moments = sequence(steps).flatMap((step) => {
        const [outer, get, inner, set, mark] = own
          .slice(5 * step - 5)
          .map((row) => [row.Start_Timestamp, row.End_Timestamp]);
        return [outer[0], ...get, inner[0], ...set, inner[1], ...mark, outer[1]];
      });
      const ends = files.map((file) =>
        file.filter((row) => row.Thread_Id === thread).map((row) => row.End_Timestamp),
      );
      for (const times of [moments, ...ends]) expect(times).toEqual(times.toSorted((a, b) => Number(a - b)));
    }

    const calls = (kind: string) =>
      Object.fromEntries(run.csv(kind).map((row) => [row.Name, Number(row.Calls)]));
    expect(calls('hip_api_stats')).toEqual({ hipGetDevice: 2000, hipSetDevice: 2000 });
    expect(calls('marker_api_stats')).toEqual({ outer: 2000, inner: 2000, done: 2000 });
    expect(calls('domain_stats')).toEqual({ HIP_API: 4000, MARKER_API: 6000 });
    expect(run.stderr).toContain('records: 4,000 HIP_API, 6,000 MARKER_API, from 1 process');
    expect(run.stderr).toContain(': complete');
  });
});

describe('timestamps', () => {
  function expectBetweenReadings(run: Run) {
    expect(run.exitCode, run.stderr).toBe(0);
    const readings = words(run).map(BigInt);
    const rows = run.csv('hip_api_trace');
    expect(rows).toHaveLength(2000);
    const outside = rows.flatMap(({ Start_Timestamp: start, End_Timestamp: end }, call) => {
      const margins = [start - readings[2 * call], end - start, readings[2 * call + 1] - end];
      return margins.some((margin) => margin < 0n) ? [{ call, margins }] : [];
    });
    expect(outside).toEqual([]);
    return rows;
  }

  test("fall between the program's own clock readings", async () => {
    expectBetweenReadings(await trace(['--hip-trace'], [await buildApp('timed_calls')]));
  });

  test('stay exact after years of uptime', async () => {
    const fortyYears = ['unshare', '--map-root-user', '--time', '--boottime', '1261440000'];
    const run = await untraced([
      ...fortyYears,
      rocprofTs,
      '--hip-trace',
      '--',
      await buildApp('timed_calls'),
    ]);
    const starts = expectBetweenReadings(run).map((row) => row.Start_Timestamp);
    expect(starts[0]).toBeGreaterThan(2n ** 60n);
    // A double could hold only multiples of 256 here.
    expect(new Set(starts.map((start) => start % 256n)).size).toBeGreaterThan(100);
  });
});

test('ten million calls arrive, each once', async () => {
  const run = await trace(['--hip-trace', '-f', 'csv'], [await buildApp('call_loop'), '10000000']);
  expect(run.exitCode, run.stderr).toBe(0);
  const inOrder = 'NR > 1 && $2 == "\\"hipGetDevice\\"" && $5 == NR - 1 { n++ } END { print n, NR }';
  const { stdout } = await execa('awk', ['-F,', inOrder, run.file('hip_api_trace.csv')]);
  expect(stdout).toBe('10000000 10000001');
  expect(run.stderr).toContain(': complete');
});

test('after SIGKILL, every call that had returned is in the CSV', async () => {
  const running = startTrace(
    ['--hip-trace', '-f', 'csv'],
    [await buildApp('call_loop'), '100000000000', 'count'],
  );
  process.kill(Number((await running.printed('\n')).split(' ')[1]), 'SIGKILL');
  const run = await running.finished;
  expect(run.signal).toBe('SIGKILL');
  const returned = Number(readFileSync(join(run.folder, 'count')).readBigUInt64LE());
  const { stdout } = await execa('grep', ['-c', 'hipGetDevice', run.file('hip_api_trace.csv')]);
  expect(returned).toBeGreaterThanOrEqual(1000);
  // The kill can fall between a call's record and the program's count.
  expect([returned, returned + 1]).toContain(Number(stdout));
});

test('any number of processes share one capture, and each gets its own files', async () => {
  const script = 'for n in $(seq 1 40); do "$0" $n & done; wait';
  const run = await trace(['--hip-trace', '-o', 'run'], ['sh', '-c', script, await buildApp('call_loop')], {
    env: { VGPU_COUNT: '1' },
  });
  expect(run.exitCode, run.stderr).toBe(0);
  const capture = openCapture(run.file('run_results.capture'));
  expect(capture.problems).toEqual([]);
  const counts = capture.processes.map(({ pid, command }) => [
    Number(command[1]),
    run.csv(`run_pid${pid}_hip_api_trace`).length,
  ]);
  capture.close();
  expect(counts.sort(([a], [b]) => a - b)).toEqual(sequence(40).map((count) => [count, count]));
});

test('a marker made by a signal handler is recorded or counted as dropped, and harms no other', async () => {
  const app = await buildApp('markers_in_handler', { link: ['roctx'] });
  const run = await trace(['--marker-trace', '--stats', '-f', 'csv'], [app]);
  expect(run.exitCode, run.stderr).toBe(0);
  const [steps, handled] = words(run).map(Number);
  const calls = (name: RegExp) =>
    run.csv('marker_api_stats').reduce((sum, row) => sum + (name.test(row.Name) ? Number(row.Calls) : 0), 0);
  const dropped = Number(/dropped (\d+) record/.exec(run.stderr)?.[1] ?? 0);
  expect([calls(/^step \d+$/), calls(/^handler$/) + dropped]).toEqual([steps, handled]);
});
