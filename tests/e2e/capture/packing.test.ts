// A large journal is packed beside the program. Whatever becomes of the packer, no record is lost.
import { closeSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { expect, test, vi } from 'vitest';
import { OutputFiles } from '../../../src/base/files/output-files';
import { readOrEmpty } from '../../../src/base/procfs';
import { openCapture } from '../../../src/capture/open';
import { Packer } from '../../../src/capture/packer';
import { CallsAhead } from '../../../src/formats/csv/ahead';
import { writeCsv } from '../../../src/formats/csv/write';
import { expectSameOutputs } from '../../support/checks/same-outputs.js';
import {
  buildApp,
  keepingJournal,
  PATIENCE_MS,
  type Run,
  rocprofTs,
  start,
  tempFolder,
  trace,
  untraced,
} from '../../support/index.js';
import { startServer } from '../../support/programs/server.js';
import { ECHO_MS, withSlowDrafts } from '../../support/slow-drafts.js';
import { reportOn } from '../../support/subcommands.js';

const NAMES = 60_000;
const MARKERS = '_marker_api_trace.csv';
const KEEPING_JOURNAL = 'ln ./*.capture run.journal && exec "$0" <"$1"';
const SCHED_IDLE = '5';

const childrenOf = (pid: number | string) =>
  readOrEmpty(`/proc/${pid}/task/${pid}/children`).match(/\d+/g) ?? [];
const sameBytes = (a: string, b: string) => readFileSync(a).equals(readFileSync(b));
const versionOf = (run: Run) => readFileSync(run.file('.capture')).readUInt32LE(12);

/** A server that has recorded enough for a packer to start. It begins with a mark and a kernel of its own. */
async function startPacking() {
  const server = await startServer([], undefined, KEEPING_JOURNAL);
  await server.serve('kernels 500');
  await server.serve(`names ${NAMES}`);
  const packer = await vi.waitUntil(
    () =>
      childrenOf(server.pid)
        .flatMap(childrenOf)
        .find((pid) => readOrEmpty(`/proc/${pid}/cmdline`).includes('packer.cjs')),
    PATIENCE_MS,
  );
  return { server, packer: Number(packer) };
}

async function expectWhole(run: Run): Promise<void> {
  expect([run.exitCode, versionOf(run)], run.stderr).toEqual([0, 2]);
  expect(run.csv('marker_api_trace')).toHaveLength(NAMES + 1);
  await expectSameOutputs(run, ['--stats'], true);
  const converted = await untraced([rocprofTs, 'convert', run.file('.capture'), '-d', '.']);
  expect(sameBytes(run.file(MARKERS), converted.file(MARKERS))).toBe(true);
}

test('the packer only gets idle cores, and packs what comes while it runs', async () => {
  const { server, packer } = await startPacking();
  const policyOf = (thread: string) => readOrEmpty(`/proc/${packer}/task/${thread}/stat`).split(' ')[40];
  await vi.waitFor(() => {
    expect(new Set(readdirSync(`/proc/${packer}/task`).map(policyOf))).toEqual(new Set([SCHED_IDLE]));
  }, PATIENCE_MS);
  for (let round = 0; round < 5; round++) await server.serve('kernels 3000');
  await expectWhole(await server.end());
});

test('calls that were printed ahead, stretch by stretch, make the same CSV files', async () => {
  const server = await startServer(['--hip-trace'], undefined, KEEPING_JOURNAL);
  for (let round = 0; round < 3; round++) {
    await server.serve('kernels 100');
    await server.serve(`names ${NAMES}`);
  }
  const run = await server.end();
  const folder = tempFolder();
  const [fd, output] = ['text', 'capture'].map((name) => openSync(join(folder, name), 'w+'));
  const packer = new Packer(run.file('.journal'), folder);
  const ahead = new CallsAhead(fd, folder);
  while (packer.advance((process) => ahead.add(process)));
  const printed = ahead.finish(await packer.finish(output, {}, async () => new Map()));
  const index = printed.findIndex(Boolean);
  const ranges = printed[index] ?? {};
  expect(ranges.MARKER_API?.length).toBeGreaterThan(1);

  // With no rows to read, only the printed text can fill the files.
  const packed = openCapture(join(folder, 'capture'));
  const rowless = { ...packed.processes[index], read: () => [] };
  const prefix = join(folder, 'ahead');
  writeCsv(rowless, new OutputFiles(prefix), { stats: false, agentIndex: 'relative' }, { fd, ranges });
  for (const it of [packer, packed]) it.close();
  for (const it of [fd, output]) closeSync(it);
  const converted = await untraced([rocprofTs, 'convert', run.file('.journal'), '-d', '.']);
  for (const ending of ['_hip_api_trace.csv', MARKERS])
    expect(sameBytes(prefix + ending, converted.file(ending)), ending).toBe(true);
});

test.each(['SIGKILL', 'SIGSTOP'])('a packer that gets %s is not missed', async (signal) => {
  const { server, packer } = await startPacking();
  process.kill(packer, signal);
  await expectWhole(await server.end());
});

test('if all is killed while it packs, the journal has every record and the packer ends', async () => {
  const { server, packer } = await startPacking();
  // The collector first, or it would finish the capture once it missed another.
  const [collector] = childrenOf(server.pid);
  for (const pid of [collector, -server.pid]) process.kill(Number(pid), 'SIGKILL');
  const run = await server.end();
  await vi.waitUntil(async () => {
    // The packer waits for an idle core, which is rare beside other tests. Only root may lift that.
    await execa({ reject: false })`chrt --all-tasks --other --pid 0 ${packer}`;
    return readOrEmpty(`/proc/${packer}/cmdline`) === '';
  }, PATIENCE_MS);
  expect(run.files()).toEqual(expect.arrayContaining(['run.journal']));
  expect([run.files().length, versionOf(run)]).toEqual([2, 1]);
  const converted = await untraced([rocprofTs, 'convert', run.file('.capture'), '-d', '.']);
  expect(converted.csv('kernel_trace')).toHaveLength(501);
});

test("an interruption leaves no draft in a folder that is the capture's alone", async () => {
  const cwd = tempFolder();
  const hidden = () => readdirSync(cwd, { recursive: true }).filter((name) => name.includes('.rocprof-ts-'));
  const flags = ['-d', 'stdout', '-f', 'capture', '-o', 'own/run'];
  const running = start([await withSlowDrafts(), ...flags, '--', await buildApp('one_kernel')], { cwd });
  await vi.waitUntil(() => hidden().some((name) => /^own.*\.tmp$/.test(`${name}`)), PATIENCE_MS);
  await sleep(2 * ECHO_MS);
  process.kill(-Number(running.subprocess.pid), 'SIGINT');
  const { stderr } = await running.finished;
  expect(stderr).toContain('interrupted while writing');
  expect(hidden()).toEqual([]);
});

test('a capture that cannot be written under its name stays as the journal', async () => {
  const app = await buildApp('one_kernel');
  const run = await trace(
    ['-o', 'run'],
    ['sh', '-c', 'mkdir -p run_results.capture/in-the-way; exec "$0"', app],
  );
  const [kept] = run.files().filter((name) => name.endsWith('.capture'));
  const converted = await untraced([rocprofTs, 'convert', join(run.folder, kept), '-d', '.']);
  expect(converted.csv('kernel_trace')).toHaveLength(1);
});

test("several processes' large run is packed whole, and its closing lines rank the kernels as the report does", async () => {
  const run = await trace(
    ['--hip-trace', '--kernel-trace'],
    keepingJournal([await buildApp('workers'), '3', '8000']),
  );
  expect([run.exitCode, versionOf(run)], run.stderr).toEqual([0, 2]);
  expect(run.stderr).toMatch(/top kernel: 100% .* in 24,000 launches of work\n/);
  expect((await reportOn(run.file('.capture'))).kernels).toMatchObject([{ name: 'work', calls: 24_000 }]);
  await expectSameOutputs(run, ['--stats'], true);
});
