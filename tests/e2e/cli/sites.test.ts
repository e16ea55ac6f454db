// What differs from one site to the next: file systems, containers, drivers and GPUs.
import { chmodSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { BlockType } from '../../../src/capture/journal/layout.js';
import { projectRoot } from '../../setup/cache.mjs';
import { workOf } from '../../support/checks/gpu-work.js';
import { rewrite } from '../../support/damage/damage.js';
import {
  buildApp,
  keepingJournal,
  type Run,
  rocprofTs,
  runtimesWithCallback,
  tempFolder,
  trace,
  untraced,
} from '../../support/index.js';
import { refusal, reportOn, saved, succeeding } from '../../support/subcommands.js';

describe('on a file system without locks', async () => {
  const [app, noLocks] = await Promise.all([buildApp('one_kernel'), buildApp('no_locks')]);
  const COUNT = 'SELECT count(*) AS kernels FROM kernels';

  async function lockless(...command: string[]): Promise<Run> {
    const run = await untraced([noLocks, ...command]);
    expect(run.exitCode, run.stderr).toBe(0);
    return run;
  }
  const output = async (...words: string[]) => (await lockless(rocprofTs, ...words)).stdout;

  test('rocpd is written, read and queried, whatever its path', async () => {
    const run = await lockless(rocprofTs, '-d', ' a?b=c#d%41 é', '-f', 'rocpd', 'capture', '--', app);
    const database = run.file('.db');
    expect(database).toContain(' a?b=c#d%41 é/');
    expect((await untraced([noLocks, 'sqlite3', database, COUNT])).stderr).toMatch(/locked|I\/O error/);
    expect((await untraced(['sqlite3', database, COUNT])).stdout).toBe('1\n');
    for (const input of [database, run.file('.capture')])
      expect(JSON.parse(await output('query', input, COUNT, '--json'))).toEqual([{ kernels: 1 }]);
    expect(JSON.parse(await output('report', database, '--json')).kernels).toMatchObject([{ calls: 1 }]);

    const library = `const { openTrace } = require('${projectRoot}/dist/index.cjs');
      openTrace(process.argv[1]).then(() => console.log(process.env.SQLITE_USE_URI));`;
    expect((await lockless(process.execPath, '-e', library, database)).stdout).toBe('undefined\n');

    await execa('sqlite3', [database, 'PRAGMA journal_mode = WAL']);
    expect(await output('query', database, COUNT, '--csv')).toMatch(/\n1\r?\n$/);
  });

  test('also by worker threads', async () => {
    const twice = ['sh', '-c', '"$0" 260000; "$0" 260000', await buildApp('call_loop')];
    const folder = tempFolder();
    await lockless(rocprofTs, '-d', folder, '-o', '%pid%', '-f', 'rocpd', '--', ...twice);
    const calls = "SELECT count(*) FROM regions WHERE name = 'hipGetDevice'";
    const databases = readdirSync(folder).filter((name) => name.endsWith('.db'));
    const counts = databases.map((name) => untraced(['sqlite3', join(folder, name), calls]));
    expect((await Promise.all(counts)).map(({ stdout }) => stdout)).toEqual(['260000\n', '260000\n']);
  });

  test("the program's environment stays its own", async () => {
    expect((await trace(['-f', 'rocpd'], ['env'])).stdout).not.toContain('SQLITE');
  });
});

test('a database that a program is changing is read with its log', async () => {
  const database = (await trace(['-f', 'rocpd'], [await buildApp('one_kernel')])).file('.db');
  const link = join(tempFolder(), 'link.db');
  symlinkSync(database, link);
  const change = 'PRAGMA journal_mode = WAL; CREATE TABLE notes AS SELECT 42 AS answer;';
  const query = `.system ${rocprofTs} query ${link} 'SELECT answer FROM notes' --csv`;
  expect((await execa('sqlite3', [database, change, query])).stdout).toContain('42');
});

describe('a program in a container', () => {
  test('is told to take rocprof-ts inside', async () => {
    const run = await trace([], ['unshare', '--map-root-user', '--ipc', await buildApp('one_kernel')]);
    expect(run.exitCode, run.stderr).toBe(0);
    expect(run.stderr).toMatch(/is not traced: .*outside its container.*Start rocprof-ts inside a container/);
  });

  test('also if it gets no environment, as from a stand-in for docker', async () => {
    const docker = saved('docker', '#!/bin/sh\nexec env -i true\n');
    chmodSync(docker, 0o755);
    expect((await trace([], [docker, 'run'])).stderr).toMatch(/no trace: .*start rocprof-ts inside it/);
  });
});

test.each([
  ['/dev/null', /ok +driver: \/dev\/dxg opens/],
  ['/', /FAULT +driver: cannot open \/dev\/dxg/],
  ['', /FAULT +driver: cannot open \/dev\/kfd.*WSL 2/],
])('the doctor, with "%s" as a stand-in for the device of WSL 2', async (DXG, expected) => {
  const env = { DXG, LD_PRELOAD: await buildApp('wsl_devices', { shared: true }) };
  expect((await untraced([rocprofTs, 'doctor'], { env })).stdout).toMatch(expected);
});

test.each([['--complete-isa-decode'], ['--doctor', '--format', 'json'], ['--doctor', '--list-checks']])(
  "rocprofv3's %s is refused by name",
  async (...words) => {
    expect(await refusal(2, ...words)).toContain(`${words[1] ?? words[0]} is refused`);
  },
);

test('gfx1250 counts vector registers in blocks of 16, where gfx90a has blocks of 8', async () => {
  const run = await trace([], keepingJournal([await buildApp('one_kernel')]));
  const target = (name: string) =>
    Buffer.from(String.fromCharCode(name.length).padEnd(8, '\0') + name.padEnd(8, '\0'));
  const renamed = join(tempFolder(), 'renamed.capture');
  rewrite(run.file('.journal'), renamed, (blocks) => {
    for (const { payload } of blocks.filter(({ type }) => type === BlockType.Records))
      while (payload.includes(target('gfx90a')))
        target('gfx1250').copy(payload, payload.indexOf(target('gfx90a')));
  });
  const [before] = run.csv('kernel_trace');
  const [after] = (await succeeding('convert', renamed, '-d', '.')).csv('kernel_trace');
  expect([after.VGPR_Count, after.Accum_VGPR_Count].map(Number)).toEqual([
    2 * (Number(before.VGPR_Count) + Number(before.Accum_VGPR_Count)),
    0,
  ]);
});

describe.each(runtimesWithCallback)('managed memory on HIP $version', (runtime) => {
  test.each([false, true])(
    'is recorded once and is not pageable (a stand-in for HMM: %s)',
    async (hasHmm) => {
      const app = await buildApp('managed_memory', { runtime, link: ['hip', 'hsa'] });
      const standIn = await buildApp('stand-ins/hmm_stand_in', { runtime, shared: true });
      const run = await trace(hasHmm ? ['--preload', standIn] : [], [app]);
      expect(run.exitCode, run.stderr).toBe(0);
      const buffers = run.stdout
        .trim()
        .split('\n')
        .map((line) => line.split(' '));
      expect(buffers.map(([, isHsas]) => isHsas)).toEqual(Array(5).fill(hasHmm ? '0' : '1'));

      const { copies, calls } = workOf(run);
      const rows = run.csv('memory_allocation_trace');
      const histories = buffers.map(([address]) =>
        rows
          .filter((row) => BigInt(row.Address) === BigInt(address))
          .map((row) => `${row.Allocation_Size} ${calls.get(Number(row.Correlation_Id))?.name}`),
      );
      const made = `${6 << 20} hipMallocManaged`;
      expect(histories).toEqual([
        ...['hipFree', 'hipHostFree', 'hipFreeAsync', 'hipFree'].map((name) => [made, `0 ${name}`]),
        [made],
      ]);
      expect(copies.map(({ direction, pinned }) => [direction, pinned])).toEqual(
        Array(5).fill(['MEMORY_COPY_HOST_TO_DEVICE', 1]),
      );
      expect((await reportOn(run.folder)).memory?.[0]).toMatchObject({
        name: 'CPU 0',
        leaked_bytes: 6 << 20,
      });
    },
  );
});

describe('on a stand-in for HIP after 7.2', async () => {
  const hip = await buildApp('stand-ins/amdhip64_later_stand_in', { shared: true });
  const app = await buildApp('call_run', { flags: [hip] });

  test('the functions of ROCm 10.2 are traced, and their streams numbered', async () => {
    const run = await trace(['--hip-trace'], [app], { env: { SLOTS: '548' } });
    expect(run.stderr).not.toContain('not traced');
    expect([...workOf(run).calls.values()].map(({ name, stream }) => `${name} ${stream}`)).toEqual([
      'hipExecutionCtxStreamCreate 0',
      'hipExecutionCtxStreamCreate 0',
      'hipStreamGetDevResource 2',
      'hipStreamGetDevResource 1',
      'hipKernelSetAttributeForDevice 0',
    ]);
  });

  test('later ones are mentioned if calls are traced, and do not fail the run', async () => {
    const env = { SLOTS: '559' };
    const run = await trace(['--hip-trace', '--fail-on-incomplete'], [app], { env });
    expect(run.exitCode, run.stderr).toBe(0);
    expect(run.stderr).toContain('not traced: 11 HIP_API functions newer than this rocprof-ts');
    expect((await trace(['--kernel-trace'], [app], { env })).stderr).not.toContain('newer');
  });
});
