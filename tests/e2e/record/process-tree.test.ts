import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { projectRoot } from '../../setup/cache.mjs';
import { buildApp, type Run, startTrace, tempFolder, trace } from '../../support/index.js';
import {
  kernelsByPrefix,
  manifestIn,
  printedWords,
  rowsOf,
  UNDER_ONE_NAME,
} from '../../support/process-trees.js';
import { python } from '../../support/programs/python.js';

let workers: string;
let family: string;
beforeAll(async () => {
  [workers, family] = await Promise.all([buildApp('workers'), buildApp('family', { link: ['roctx'] })]);
});

const KERNELS = ['--kernel-trace', ...UNDER_ONE_NAME];

/** Plays a scene of `family`, and checks that each process's files hold just the marks that it says it left. */
async function play(...scene: string[]): Promise<Run> {
  const run = await trace(['--marker-trace', ...UNDER_ONE_NAME], [family, ...scene]);
  expect(run.exitCode, run.stderr).toBe(0);
  const left = printedWords(run).flatMap(([pid, text, marks]) => Array(Number(marks)).fill(`${pid} ${text}`));
  const found = manifestIn(run).processes.flatMap((process) =>
    rowsOf(run, process, 'marker_api_trace').map((row) => `${process.pid} ${row.Function}`),
  );
  expect(found.sort()).toEqual(left.sort());
  return run;
}

/** Each process's first mark and its fate, in the order in which they began. */
function fatesIn(run: Run): unknown[][] {
  return manifestIn(run).processes.map((process) => [
    rowsOf(run, process, 'marker_api_trace')[0].Function,
    process.ended,
  ]);
}

test('8 workers that get SIGTERM and SIGKILL keep their 1,000 kernels each, under one -o', async () => {
  const run = await trace(['--kernel-trace', '-o', 'run'], [workers, '8', '1000', 'hold']);
  expect(run.exitCode, run.stderr).toBe(0);
  const pids = printedWords(run).flat();
  expect(pids).toHaveLength(8);
  expect(kernelsByPrefix(run)).toEqual(Object.fromEntries(pids.map((pid) => [`run_pid${pid}`, 1000])));
  for (const pid of pids) {
    const executed = run
      .gpuLog()
      .filter((op) => op.pid === Number(pid) && 'name' in op && op.name === 'work');
    expect(executed).toHaveLength(1000);
    expect(new Set(run.csv(`pid${pid}_kernel_trace`).map((row) => row.Thread_Id))).toEqual(new Set([pid]));
  }
  expect(run.stderr.match(/incomplete: .*/g)).toEqual(
    Array(4).fill(expect.stringMatching(/process \d+ was killed by SIGKILL\./)),
  );
});

test('wrappers that do no GPU work leave no file, and replace none', async () => {
  const script = `sh -c '"$0" 1 5; true' "$0"; "$0" 0 0`;
  const first = await trace(KERNELS, ['sh', '-c', script, workers]);
  expect(first.files()).toEqual(['m.json', 'run_agent_info.csv', 'run_kernel_trace.csv']);
  expect(manifestIn(first)).toMatchObject({ complete: true, processes: [{ pid: Number(first.stdout) }] });

  const second = await trace(['--kernel-trace', '-o', 'run'], ['sh', '-c', '"$0" 0 0; true', workers], {
    cwd: first.folder,
  });
  expect(second.files()).toEqual(['m.json', 'run_agent_info.csv', 'run_kernel_trace.csv']);
  expect(kernelsByPrefix(second)).toEqual({ run: 5 });
});

test('children and grandchildren, forked while other threads trace, double and lose nothing', async () => {
  const { complete, processes } = manifestIn(await play('forks'));
  expect(complete).toBe(true);
  expect(processes).toHaveLength(21);
});

test('forks while kernels are in flight double and lose none', async () => {
  const run = await trace(['--hip-trace', ...KERNELS], [await buildApp('fork_in_flight')]);
  expect(run.exitCode, run.stderr).toBe(0);
  expect(kernelsByPrefix(run)).toEqual({ run: Number(run.stdout) });
  const launches = run.csv('hip_api_trace').filter((row) => row.Function === 'hipLaunchKernel');
  expect(launches).toHaveLength(Number(run.stdout));
  expect(manifestIn(run).complete).toBe(true);
});

test('4,000 short threads lose nothing', async () => {
  const run = await play('threads');
  const rows = run.csv('marker_api_trace');
  expect(new Set(rows.map((row) => row.Correlation_Id)).size).toBe(8000);
  expect(new Set(rows.map((row) => `${row.Function} ${row.Thread_Id}`)).size).toBe(4000);
  expect(manifestIn(run).complete).toBe(true);
});

test('each way to exit is told, with its status', async () => {
  const ways = ['exit', '_exit', '_Exit', 'quick_exit', '_exit-in-new-thread', 'failed-exec-then-exit'];
  const run = await play('endings', ...ways);
  expect(fatesIn(run)).toEqual(ways.map((way) => [way, { how: 'exited', status: 7 }]));
  expect(manifestIn(run).complete).toBe(true);
});

test('each form of exec passes on what it is given, and gives two processes of one pid', async () => {
  const withEnvironment = ['execle', 'execve', 'execvpe', 'fexecve', 'execveat'];
  const ways = ['execv', 'execvp', 'execl', 'execlp', 'failed-exec-then-execv', ...withEnvironment];
  const run = await play('endings', ...ways);
  expect(fatesIn(run)).toEqual(
    ways.flatMap((way) => [
      [way, { how: 'exec' }],
      [`after-123456${withEnvironment.includes(way) ? '+environment' : ''}`, { how: 'exited', status: 0 }],
    ]),
  );
  expect(manifestIn(run).complete).toBe(true);
});

test('a killed child is told, also after an exec that failed', async () => {
  const ways = ['kill', 'failed-exec-then-kill'];
  const run = await play('endings', ...ways);
  expect(fatesIn(run)).toEqual(ways.map((way) => [way, { how: 'killed', signal: 'SIGKILL' }]));
  expect(manifestIn(run).problems).toMatchObject(
    printedWords(run).map(([pid]) => ({ kind: 'killed', pid: Number(pid) })),
  );
});

test('a killed process does not pass for another that has its pid, outside its PID namespace', async () => {
  // Pid 1 is the one that is sure to be in use outside. It can only be killed from there.
  const script = `unshare --map-current-user --pid --fork "$0" linger &
    until [ -e "$1" ]; do sleep 0.02; done
    kill -9 $(cat /proc/$!/task/$!/children); wait`;
  const gate = join(tempFolder(), 'gate');
  const running = startTrace(['--marker-trace', ...UNDER_ONE_NAME], ['sh', '-c', script, family, gate]);
  await running.printed('1 lingering');
  writeFileSync(gate, '');
  expect(fatesIn(await running.finished)).toEqual([['lingering', { how: 'killed' }]]);
});

test("what children of vfork and posix_spawn do is not their parent's fate", async () => {
  const child = ['after-spawned', { how: 'exited', status: 0 }];
  expect(fatesIn(await play('spawn'))).toEqual([
    ['spawner', { how: 'killed', signal: 'SIGKILL' }],
    child,
    child,
  ]);
});

test('a process that outlives the program is named, is not waited for, and runs on', async () => {
  const gate = join(tempFolder(), 'gate');
  const run = await play('outlive', gate);
  const [[pid]] = printedWords(run);
  expect(readFileSync(`/proc/${pid}/cmdline`, 'utf8')).toContain(gate);
  writeFileSync(gate, '');
  expect(fatesIn(run)).toEqual([['survivor', { how: 'running' }]]);
  expect(run.stderr).toContain(`incomplete: process ${pid} is still running`);
  await expect.poll(() => existsSync(gate)).toBe(false);
});

test('an untraced process that outlives the program is neither waited for nor named', async () => {
  const run = await trace(KERNELS, ['sh', '-c', 'sleep 300 >&- 2>&- & echo $!; "$0" 1 1', workers]);
  expect(process.kill(Number(printedWords(run)[0][0]))).toBe(true);
  expect(manifestIn(run).complete).toBe(true);
});

test.each(['fork', 'spawn', 'forkserver'])(
  "Python's multiprocessing by %s, and subprocess, with HIP through ctypes",
  async (method) => {
    const script = join(projectRoot, 'tests/apps/pool.py');
    const run = await trace(['--hip-trace', ...UNDER_ONE_NAME], [python(), '-B', script, method]);
    expect(run.exitCode, run.stderr).toBe(0);
    const { problems, processes } = manifestIn(run);
    expect(problems).toEqual([]);
    expect(processes.map(({ ended }) => ended)).toEqual(Array(4).fill({ how: 'exited', status: 0 }));
    const found = processes.map((process) => {
      const calls = rowsOf(run, process, 'hip_api_trace').filter((row) => row.Function === 'hipMalloc');
      return [`${process.pid}`, `${calls.length}`];
    });
    expect(found.sort()).toEqual(printedWords(run).sort());
  },
);
