// Runs that are killed at random moments lose no acknowledged call, and leave nothing behind.
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readOrEmpty } from '../../src/base/procfs';
import { buildApp, rocprofTs, startTrace, tempFolder, untraced } from '../support/index.js';

const RUNS = Number(process.env.ROCPROF_TS_SOAK_RUNS ?? 200);

const plans = fc.sample(
  fc.noBias(
    fc.record({
      victim: fc.constantFrom('program', 'stub', 'group'),
      signal: fc.constantFrom('SIGKILL', 'SIGTERM'),
      afterMs: fc.nat(60),
    }),
  ),
  { seed: 1, numRuns: RUNS },
);

const processesWith = (variable: string): string[] =>
  readdirSync('/proc').filter(
    (pid) => /^\d+$/.test(pid) && readOrEmpty(`/proc/${pid}/environ`).includes(variable),
  );

const segmentsMadeBy = (pids: readonly string[]): string[] =>
  readFileSync('/proc/sysvipc/shm', 'utf8')
    .split('\n')
    .filter((line) => pids.includes(line.trim().split(/\s+/)[4]));

let building: Promise<string> | undefined;

test.each(plans)('%#: $signal to the $victim after $afterMs ms', async ({ victim, signal, afterMs }) => {
  building ??= buildApp('acknowledge', { link: ['roctx'] });
  const [state, temporary, id] = [join(tempFolder(), 'state'), tempFolder(), randomUUID()];
  writeFileSync(state, '');
  const running = startTrace(['--marker-trace', '-o', 'x', '-f', 'csv'], [await building, state], {
    env: { TMPDIR: temporary, SOAK_RUN: id },
  });
  await running.printed('ready');
  const pids = processesWith(id);
  expect(segmentsMadeBy(pids)).not.toEqual([]);
  await setTimeout(afterMs);

  const stub = running.subprocess.pid as number;
  const before = readFileSync(state);
  process.kill({ program: before.readInt32LE(0), stub, group: -stub }[victim], signal);
  // The program outlives a stub that is killed, untraced, until it is told to end.
  const runsOn = victim === 'stub' && signal === 'SIGKILL';
  if (runsOn) rmSync(state);
  const run = await running.finished;
  expect(run.signal, run.stderr).toBe(signal);
  await expect.poll(() => [...processesWith(id), ...segmentsMadeBy(pids)]).toEqual([]);
  const acknowledged = (runsOn ? before : readFileSync(state)).readInt32LE(4);

  const needsConvert = victim !== 'program' && signal === 'SIGKILL';
  if (needsConvert) {
    const converted = await untraced([rocprofTs, 'convert', run.file('.capture')], { cwd: run.folder });
    expect(converted.exitCode, converted.stderr).toBe(0);
    rmSync(run.file('.capture'));
  }
  const marks = run.csv('marker_api_trace').map((row) => Number(row.Function));
  expect(marks.findIndex((mark, index) => mark !== index + 1)).toBe(-1);
  expect(marks.length).toBeGreaterThanOrEqual(acknowledged);
  const leftBehind = readdirSync(temporary).filter((name) => !name.startsWith('vgpu-'));
  expect([...run.files(), ...leftBehind]).toEqual(['x_agent_info.csv', 'x_marker_api_trace.csv']);
});
