// Steering a run from another terminal.
import { mkdirSync, readdirSync, readFileSync, rmdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { PATIENCE_MS, rocprofTs, tempFolder, trace, untraced } from '../../support/index.js';
import { ctl, lastMarks, marksIn, newSession, rowsIn, startServer } from '../../support/programs/server.js';

const childrenOf = (pid: number) =>
  readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').trim().split(' ').map(Number);
const cliOf = (pid: number) =>
  childrenOf(pid).find((child) => readFileSync(`/proc/${child}/cmdline`, 'utf8').includes('.cjs')) as number;

test('start, stop, status and snapshot reach every launcher of the name', async () => {
  const [name, folder] = [newSession(), tempFolder()];
  const flags = ['--session', name, '--start-paused', '-o', 'run'];
  const servers = await Promise.all([startServer(flags, folder), startServer(flags, folder)]);
  const serve = (request: string) => Promise.all(servers.map((server) => server.serve(request)));
  await serve('kernels 3');
  const { stdout } = await ctl(name, 'status');
  for (const { pid } of servers)
    expect(stdout).toMatch(new RegExp(`launcher ${pid}: paused, 1 process \\(\\d+\\), capture [\\d.]+K`));
  expect((await ctl(name, 'start')).exitCode).toBe(0);
  await serve('kernels 5');
  await ctl(name, 'stop');
  await serve('kernels 7');
  expect(rowsIn(await ctl(name, 'snapshot'), 'kernel')).toHaveLength(10);
  expect((await ctl('other', 'stop')).stderr).toContain(`'${name}'`);
  await Promise.all(servers.map((server) => server.end()));
  const gone = await ctl(name, 'status');
  expect([gone.exitCode, gone.stderr]).toEqual([1, expect.stringContaining('there is no session')]);
});

test('they reach every process of the tree', async () => {
  const name = newSession();
  // The second server launches two kernels for each answer of the first.
  const pipeline = `"$0" <"$1" | sed -u '1d; s/.*/kernels 2/' | "$0"`;
  const server = await startServer(['--session', name, '--start-paused'], undefined, pipeline);
  await server.serve('kernels 1');
  expect((await ctl(name, 'status')).stdout).toContain('paused, 2 processes');
  await ctl(name, 'start');
  await server.serve('kernels 5');
  await ctl(name, 'stop');
  await server.serve('kernels 1');
  expect(rowsIn(await ctl(name, 'snapshot'), 'kernel')).toHaveLength(7);
  await server.end();
});

test.each([[[]], [['--max-capture-size', '8M']]])(
  'snapshots hold every record once, and the outputs all of them: %j',
  async (limit) => {
    const name = newSession();
    const server = await startServer(['--session', name, '-o', 'run', ...limit]);
    await server.serve('kernels 4');
    const busy = server.serve('marks 60000');
    const snapshots = await Promise.all([1, 2].map(() => ctl(name, 'snapshot')));
    await busy;
    await server.serve('kernels 2');
    snapshots.push(await ctl(name, 'snapshot'));
    expect(snapshots.map(({ exitCode }) => exitCode)).toEqual([0, 0, 0]);
    expect(snapshots.map(({ stderr }) => stderr).join()).not.toContain('incomplete');
    expect(marksIn(snapshots.flatMap((one) => rowsIn(one, 'marker_api')))).toEqual(lastMarks(60000, 60000));
    expect(rowsIn(snapshots[2], 'kernel').map((row) => row.Kernel_Name)).toEqual(['serve()', 'serve()']);

    const capture = snapshots[2].stdout.trim().split('\n').at(-1) as string;
    expect(basename(capture)).toBe('run_snapshot000003_results.capture');
    const converted = await untraced([rocprofTs, 'convert', capture, '-d', '.', '--fail-on-incomplete']);
    expect([converted.exitCode, converted.csv('kernel_trace').length]).toEqual([0, 2]);
    const run = await server.end();
    expect(run.stderr).toContain('complete: no record was lost');
    expect(run.csv('run_kernel_trace')).toHaveLength(7);
    expect(run.files().filter((file) => file.startsWith('.'))).toEqual([]);
  },
);

test('a snapshot that fails leaves its records to the next', async () => {
  const name = newSession();
  const server = await startServer(['--session', name, '-o', 'run', '--stats', '-f', 'csv', 'json']);
  const obstacle = join(server.folder, 'run_snapshot000001_marker_api_stats.csv');
  await server.serve('marks 10');
  mkdirSync(obstacle);
  const failed = await ctl(name, 'snapshot');
  expect([failed.exitCode, failed.stdout]).toEqual([3, '']);
  rmdirSync(obstacle);
  expect(readdirSync(server.folder).filter((file) => file.includes('snapshot'))).toEqual([]);
  expect(marksIn(rowsIn(await ctl(name, 'snapshot'), 'marker_api'))).toEqual(lastMarks(10, 10));
  await server.end();
});

test('Ctrl-C during a snapshot loses nothing', async () => {
  const name = newSession();
  const server = await startServer(['--session', name, '-o', 'run', '-f', 'csv', 'json']);
  await server.serve('marks 20000');
  const snapshot = ctl(name, 'snapshot');
  const hasBegun = () => readdirSync(server.folder).some((file) => /\.tmp$|snapshot/.test(file));
  await vi.waitUntil(hasBegun, { timeout: PATIENCE_MS, interval: 2 });
  process.kill(-server.pid, 'SIGINT');
  expect(rowsIn(await snapshot, 'marker_api')).toHaveLength(20000);
  await server.finished;
  expect((await server.end()).csv('run_marker_api_trace')).toHaveLength(20000);
});

test('a stopped launcher is named and does not act later, and a killed one leaves no session', async () => {
  const name = newSession();
  const server = await startServer(['--session', name]);
  const cli = cliOf(server.pid);
  process.kill(cli, 'SIGSTOP');
  const unheard = await ctl(name, 'stop').finally(() => process.kill(cli, 'SIGCONT'));
  expect(unheard.exitCode).toBe(1);
  expect(unheard.stderr).toContain(`launcher ${server.pid} does not answer`);
  expect((await ctl(name, 'status')).stdout).toContain('recording');
  process.kill(cli, 'SIGKILL');
  await server.end();
  expect((await ctl(name, 'status')).stderr).toContain('there is no session');
});

test('the program inherits no descriptor of the session', async () => {
  const list = ['ls', '/proc/self/fd'];
  expect((await trace(['--session', newSession()], list)).stdout).toBe((await untraced(list)).stdout);
});

test.each([
  [['--start-paused'], 'needs --session'],
  [['--session', 'x'.repeat(49)], '1 to 48 bytes'],
  [['--max-capture-size', '64'], 'from 1M'],
  [['--max-capture-size', 'big'], 'such as 64M'],
])('%j is refused', async (flags, why) => {
  const run = await trace(flags, ['true']);
  expect([run.exitCode, run.stderr]).toEqual([2, expect.stringContaining(why)]);
});
