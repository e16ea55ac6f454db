// Any way of forking is noticed, and a process that another of the run stops has lost nothing.
import { readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { projectRoot } from '../../setup/cache.mjs';
import { buildApp, rocprofTs, startTrace, trace, untraced } from '../../support/index.js';
import { manifestIn, printedWords, rowsOf, UNDER_ONE_NAME } from '../../support/process-trees.js';
import { python } from '../../support/programs/python.js';

const MARKERS = ['--marker-trace', ...UNDER_ONE_NAME];
const stoppedBy = (signal: string) => ({ how: 'killed', signal, requested: true });

let stopping: string;
let bareForks: string;
beforeAll(async () => {
  stopping = await buildApp('stopping', { link: ['roctx'] });
  bareForks = await buildApp('bare_forks', { link: ['hip', 'roctx'] });
});

test.each(['syscall', 'inline', '_Fork', 'clone', 'thread-first'])(
  'a child by %s has its own records',
  async (way) => {
    const run = await trace(['--hip-trace', ...MARKERS], [bareForks, way]);
    expect(run.exitCode, run.stderr).toBe(0);
    const { problems, processes } = manifestIn(run);
    expect(problems).toEqual([]);
    expect(processes.map(({ ended }) => ended)).toEqual(Array(2).fill({ how: 'exited', status: 0 }));
    for (const process of processes) {
      const texts = printedWords(run).flatMap(([pid, text]) => (Number(pid) === process.pid ? [text] : []));
      const marks = texts.flatMap((text) => Array(text === 'before' ? 2 : 1000).fill(text));
      const rows = [...rowsOf(run, process, 'marker_api_trace'), ...rowsOf(run, process, 'hip_api_trace')];
      const named = (...names: string[]) =>
        rows.map((row) => row.Function).filter((name) => names.includes(name));
      expect(named('before', 'parent', 'child', 'thread').sort()).toEqual(marks.sort());
      expect(named('range')).toHaveLength(marks.length + Number(texts.includes('parent')));
      expect(named('hipGetErrorName')).toHaveLength(marks.length);
      expect(named('hipGetErrorString')).toHaveLength(Number(way === 'syscall' && texts.includes('child')));
    }
  },
);

test.each([
  ['kill', 'wait', 'idles', 'SIGTERM', stoppedBy('SIGTERM')],
  ['killpg', 'waitid', 'idles', 'SIGINT', stoppedBy('SIGINT')],
  ['sigqueue', 'unseen', 'idles', 'SIGHUP', stoppedBy('SIGHUP')],
  ['tgkill', 'wait3', 'resends', 'SIGTERM', stoppedBy('SIGTERM')],
  ['pidfd', 'unseen', 'resends', 'SIGINT', stoppedBy('SIGINT')],
  ['SYS_kill', 'wait', 'idles', 'SIGTERM', stoppedBy('SIGTERM')],
  ['kill', 'waitid', 'exits', 'SIGTERM', { how: 'exited', status: 4 }],
  ['kill', 'waitid', 'crashes', 'SIGTERM', { how: 'killed', signal: 'SIGABRT' }],
  ['kill', 'unseen', 'crashes', 'SIGTERM', { how: 'killed' }],
  ['kill', 'wait', 'asks-itself', 'SIGTERM', { how: 'killed', signal: 'SIGTERM' }],
  ['kill', 'wait', 'idles', 'SIGUSR1', { how: 'killed', signal: 'SIGUSR1' }],
] as const)(
  'by %s and %s, a child that %s at %s ends as %j',
  async (sender, waiter, child, signal, ended) => {
    const run = await trace(MARKERS, [stopping, sender, waiter, child, `${constants.signals[signal]}`]);
    expect(run.exitCode, run.stderr).toBe(0);
    const { complete, processes } = manifestIn(run);
    expect(processes.map((process) => process.ended)).toEqual([ended]);
    expect(complete).toBe('requested' in ended || ended.how === 'exited');
  },
);

test.each([
  ['sh', '"$0" serve >fifo & read line <fifo; kill $!; wait'],
  ['bash', '"$0" serve >fifo & read line <fifo; kill $!'],
  // SIGALRM tells `timeout` that the time is up.
  ['sh', 'timeout 300 "$0" serve >fifo & read line <fifo; kill -ALRM $!; wait'],
])('%s stops its idle server by `%s`, and diff takes the run', async (shell, script) => {
  const flags = ['--marker-trace', '-o', 'run', '-f', 'json', 'capture', '--manifest', 'm.json'];
  const run = await trace(flags, [shell, '-c', `mkfifo fifo; ${script}`, stopping]);
  expect(manifestIn(run)).toMatchObject({ complete: true, processes: [{ ended: stoppedBy('SIGTERM') }] });
  const diff = await untraced([rocprofTs, 'diff', run.file('.capture'), run.file('results.json')]);
  expect(diff.exitCode, diff.stderr).toBe(0);
});

test('a process that is stopped from outside the run makes it incomplete', async () => {
  const running = startTrace(MARKERS, ['sh', '-c', '"$0" serve; true', stopping]);
  await running.printed('serving');
  const children = (pid: unknown): string[] =>
    readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean);
  const server = children(running.subprocess.pid)
    .flatMap(children)
    .find((pid) => readFileSync(`/proc/${pid}/cmdline`, 'utf8').startsWith(stopping));
  process.kill(Number(server), 'SIGTERM');
  const { problems, processes } = manifestIn(await running.finished);
  expect(processes[0].ended).toEqual({ how: 'killed', signal: 'SIGTERM' });
  expect(problems).toMatchObject([{ kind: 'killed' }]);
});

test.each(['fork', 'spawn'])(
  "Python's Pool by %s ends its workers, and the run is complete",
  async (method) => {
    const script = join(projectRoot, 'tests/apps/idle_pool.py');
    const run = await trace(['--hip-trace', ...UNDER_ONE_NAME], [python(), '-B', script, method]);
    const { problems, processes } = manifestIn(run);
    expect(problems).toEqual([]);
    expect(processes.map(({ ended }) => ended)).toEqual(Array(2).fill(stoppedBy('SIGTERM')));
    expect(processes.flatMap((process) => rowsOf(run, process, 'hip_api_trace'))).toHaveLength(20);
  },
);
