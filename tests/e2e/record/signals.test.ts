// Signals, the terminal and job control are for a traced program what they are for an untraced one.
import { readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { execaSync } from 'execa';
import { describe, expect, test } from 'vitest';
import { projectRoot } from '../../setup/cache.mjs';
import { buildApp, type Running, rocprofTs, start, untraced } from '../../support/index.js';

const { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGPROF, SIGWINCH } = constants.signals;
const [REAL_TIME, FIRST_FENCE, LAST] = [35, 40, 64];
const SIGNALS = [SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGTERM, SIGPROF, SIGWINCH, REAL_TIME];
const PREFIXES = [[], [rocprofTs, '--']];

const childrenOf = (pid: number) =>
  readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean).map(Number);
const jobOf = (pid: number) => [pid, ...childrenOf(pid)];
const pidOf = ({ subprocess }: Running) => Number(subprocess.pid);

/** What the listener got after `act`, untraced and traced. */
async function heard(act: (running: Running) => Promise<unknown>) {
  const listener = await buildApp('listener');
  return Promise.all(
    PREFIXES.map(async (prefix) => {
      const running = start([...prefix, listener]);
      await running.printed('ready');
      await act(running);
      process.kill(pidOf(running), LAST);
      const { exitCode, stdout, stderr } = await running.finished;
      expect(exitCode, stderr).toBe(0);
      expect(stderr).not.toMatch(/debugger|inspector|collector/i);
      return stdout.split('\n').slice(1, -2);
    }),
  );
}

test.each([
  ['the launcher alone', (pid: number) => [pid]],
  ['the group', (pid: number) => [-pid]],
  // Children first, as Slurm does.
  ['every process of the job', (pid: number) => jobOf(pid).reverse()],
])('a signal to %s arrives once', async (_, targetsOf) => {
  const both = await heard(async (running) => {
    for (const [index, signal] of SIGNALS.entries()) {
      for (const target of targetsOf(pidOf(running))) process.kill(target, signal);
      await running.printed(`got ${signal}\n`);
      // Lower numbers are passed on first, so a second copy would come before this.
      process.kill(pidOf(running), FIRST_FENCE + index);
      await running.printed(`got ${FIRST_FENCE + index}\n`);
    }
  });
  const expected = SIGNALS.flatMap((signal, index) => [`got ${signal}`, `got ${FIRST_FENCE + index}`]);
  expect(both).toEqual([expected, expected]);
});

test('real-time signals keep their number and their values', async () => {
  const queue = 'import ctypes, sys; ctypes.CDLL(None).sigqueue(*map(int, sys.argv[1:]))';
  const both = await heard(async (running) => {
    for (let sent = 0; sent < 3; sent++) process.kill(-pidOf(running), REAL_TIME);
    execaSync('/usr/bin/python3', ['-c', queue, String(pidOf(running)), String(FIRST_FENCE), '7']);
  });
  const expected = [...Array(3).fill(`got ${REAL_TIME}`), `got ${FIRST_FENCE} with 7`];
  expect(both).toEqual([expected, expected]);
});

test('a blocked signal that came before the program started is pending in it', async () => {
  const wrapper = ['env', '--block-signal=TERM', 'bash', '-c', 'kill $$; exec "$@"', '-'];
  for (const prefix of PREFIXES) {
    const script = 'import signal; print(signal.sigwaitinfo([15]).si_signo)';
    const run = await untraced([...wrapper, ...prefix, '/usr/bin/python3', '-c', script]);
    expect(run.stdout, run.stderr).toBe('15\n');
  }
});

test('a signal that the program sends to its parent does not come back', async () => {
  const command = ['sh', '-c', 'kill -USR1 $PPID; exec "$0"', await buildApp('listener')];
  const running = start([rocprofTs, '--', ...command]);
  await running.printed('ready');
  process.kill(pidOf(running), LAST);
  expect((await running.finished).stdout).toMatch(/^ready \d+\ngot 64\n$/);
});

test('a signal to the group reaches the children of a program that calls setpgid', async () => {
  const leader = `
import os, signal, sys
if os.getpgrp() != os.getpid(): os.setpgid(0, 0)
signal.signal(${LAST}, signal.SIG_IGN)
os.spawnl(os.P_WAIT, sys.argv[1], 'listener')`;
  for (const prefix of PREFIXES) {
    const running = start([...prefix, '/usr/bin/python3', '-c', leader, await buildApp('listener')]);
    await running.printed('ready');
    process.kill(-pidOf(running), LAST);
    expect((await running.finished).stdout).toContain('got 64');
  }
});

test('SIGUSR1 and SIGUSR2 open no debugger and end nothing, even while Node starts', async () => {
  const running = start([rocprofTs, '--', await buildApp('listener')]);
  const stub = pidOf(running);
  while (childrenOf(stub).length === 0) await setImmediate();
  const [cli] = childrenOf(stub);
  while (childrenOf(stub).length === 1) {
    for (const signal of [SIGUSR1, SIGUSR2]) process.kill(cli, signal);
    await setImmediate();
  }
  await running.printed('ready');
  // Node may close a file meanwhile, which find passes over.
  const sockets = await untraced(['find', `/proc/${cli}/fd`, '-lname', 'socket:*', '-printf', '%f\n']);
  // Above its channel to the launcher, there is only the collector's mailbox.
  expect(sockets.stdout.split('\n').filter((fd) => Number(fd) > 3)).toHaveLength(1);
  process.kill(stub, LAST);
  const { exitCode, stderr } = await running.finished;
  expect(exitCode, stderr).toBe(0);
  expect(stderr).not.toMatch(/debugger|inspector/i);
});

describe('on a terminal', () => {
  type Step = [string, (string | number)?];
  const [CTRL_C, CTRL_Z] = ['\x03', '\x1a'];
  const READER = ['sh', '-c', 'echo ready; read line; echo "read <$line>"; exit 7'];

  async function expectSeen(command: string[], steps: Step[], expected: string[]): Promise<void> {
    const shell = ['/usr/bin/python3', join(projectRoot, 'tests/apps/job_shell.py'), JSON.stringify(steps)];
    for (const run of await Promise.all(
      PREFIXES.map((prefix) => untraced([...shell, ...prefix, ...command])),
    ))
      expect(run.stdout.trimEnd().split('\n'), run.stderr).toEqual(expected);
  }

  test('modes that the program sets stay set', () =>
    expectSeen(['stty', '-echo', '-icanon'], [['wait'], ['modes']], ['ended 0', 'echo False lines False']));

  test('Ctrl-C arrives once', async () =>
    expectSeen(
      [await buildApp('listener')],
      [
        ['see', 'ready'],
        ['type', CTRL_C],
        ['see', 'got 2\r'],
        ['kill', LAST],
        ['see', 'got 64'],
        ['count', 'got'],
        ['wait'],
      ],
      ['saw ready 1', 'saw got 2\r 1', 'saw got 64 1', 'count got 2', 'ended 0'],
    ));

  test('Ctrl-C ends the job by SIGINT', () =>
    expectSeen(READER, [['see', 'ready'], ['type', CTRL_C], ['wait']], ['saw ready 1', 'ended -2']));

  test('Ctrl-Z stops the job, and fg continues it', () =>
    expectSeen(
      READER,
      [['see', 'ready'], ['type', CTRL_Z], ['wait'], ['fg'], ['type', 'text\n'], ['see', '<text>'], ['wait']],
      ['saw ready 1', 'stopped by SIGTSTP', 'saw <text> 1', 'ended 7'],
    ));

  test('a read in the background stops the job', () =>
    expectSeen(
      READER,
      [['background'], ['wait'], ['fg'], ['type', 'text\n'], ['see', '<text>'], ['wait']],
      ['stopped by SIGTTIN', 'saw <text> 1', 'ended 7'],
    ));
});
