// The command as a user meets it: flags, names, closing lines, statuses and refusals.
import { chmodSync, copyFileSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { version } from '../../../package.json';
import { buildApp, rocprofTs, tempFolder, trace, untraced } from '../../support/index.js';

let loop: string;
beforeAll(async () => {
  loop = await buildApp('call_loop');
});

describe('outputs', () => {
  test("default to CSV and a capture, under rocprofv3's names", async () => {
    const run = await trace(['--hip-trace'], [loop, '3']);
    const prefix = `${hostname()}/${run.csv('hip_api_trace')[0].Process_Id}`;
    expect(run.files()).toEqual([
      `${prefix}_agent_info.csv`,
      `${prefix}_hip_api_trace.csv`,
      `${prefix}_results.capture`,
    ]);
    for (const file of run.files()) expect(run.stderr).toContain(`Opened result file: ${file}\n`);
  });

  test.each([
    [
      ['-f', 'CSV'],
      ['x_agent_info.csv', 'x_hip_api_trace.csv'],
    ],
    [['--output-format=capture'], ['x_results.capture']],
    [
      ['-f', 'csv', '--stats', '--stats=no'],
      ['x_agent_info.csv', 'x_hip_api_trace.csv'],
    ],
    [
      ['-f', 'csv', '--stats'],
      ['x_agent_info.csv', 'x_domain_stats.csv', 'x_hip_api_stats.csv', 'x_hip_api_trace.csv'],
    ],
    [['-f', 'capture', '--tmp-dir', '/dev/shm'], ['x_results.capture']],
  ])('follow %j', async (flags, files) => {
    expect((await trace(['--hip-trace', '-o', 'x', ...flags], [loop, '3'])).files()).toEqual(files);
  });

  test('take their placeholders from the traced process', async () => {
    const flags = ['--hip-trace', '-f', 'csv', '-d', 'out/%env{STAGE}%', '-o', '{tag}-%arg1%-r%rank%'];
    const run = await trace(flags, ['env', 'STAGE=warm', 'PMI_RANK=2', 'PMI_SIZE=4', loop, '3']);
    expect(run.files()).toEqual([
      'out/warm/call_loop-3-r2_agent_info.csv',
      'out/warm/call_loop-3-r2_hip_api_trace.csv',
    ]);
  });

  test('go to a folder that is named by way of a new one', async () => {
    const run = await trace(['--hip-trace', '-f', 'csv', '-d', 'a/../b', '-o', 'x'], [loop, '3']);
    expect(run.files()).toEqual(['b/x_agent_info.csv', 'b/x_hip_api_trace.csv']);
  });

  test('go to stdout with -d stdout', async () => {
    const run = await trace(['--hip-trace', '-f', 'csv', '-d', 'stdout'], [loop, '3']);
    expect(run.stdout.match(/"hipGetDevice"/g)).toHaveLength(3);
    expect(run.files()).toEqual([]);
  });

  test('survive a program that deletes the output folder', async () => {
    const script = '"$0" 2; rm -r out; "$0" 3; exit 7';
    const run = await trace(['--hip-trace', '-d', 'out', '-o', '%arg1%'], ['sh', '-c', script, loop]);
    expect(run.exitCode, run.stderr).toBe(7);
    for (const count of [2, 3]) expect(run.csv(`out/${count}_hip_api_trace`)).toHaveLength(count);
    expect(run.stderr).toContain(run.file('_results.capture').slice(run.folder.length + 1));
  });

  test.each([
    [0, 3],
    [7, 7],
  ])('that have lost their place turn status %i into %i', async (own, status) => {
    const run = await trace(['-d', 'out'], ['sh', '-c', `rm -r out; touch out; exit ${own}`]);
    expect(run).toMatchObject({ exitCode: status, stderr: expect.stringContaining('cannot write out/') });
  });

  test('that cannot be written give status 3, and the capture is kept', async () => {
    const cwd = tempFolder();
    mkdirSync(join(cwd, 'x_hip_api_trace.csv/taken'), { recursive: true });
    const run = await trace(['--hip-trace', '-f', 'csv', '-o', 'x', '--quiet'], [loop, '3'], { cwd });
    expect(run.exitCode).toBe(3);
    expect(run.stderr).toContain('cannot write x_hip_api_trace.csv');
    expect(run.files().filter((name) => !name.endsWith('.capture'))).toEqual(['x_agent_info.csv']);
    expect(run.stderr).toContain(
      `the records are kept. To finish: rocprof-ts convert ${basename(run.file('.capture'))}`,
    );
  });
});

test.each([
  [['--hip-trace'], ['HIP_COMPILER_API_EXT', 'HIP_RUNTIME_API_EXT']],
  [['--hip-runtime-trace'], ['HIP_RUNTIME_API_EXT']],
  [['--hip-compiler-trace'], ['HIP_COMPILER_API_EXT']],
  [['--hip-runtime-trace=OFF', '--hip-trace', 'yes'], ['HIP_COMPILER_API_EXT']],
  [[], ['HIP_RUNTIME_API_EXT']],
])('%j traces %j', async (flags, kinds) => {
  const run = await trace(flags, [await buildApp('pipeline', { link: ['hip', 'roctx'] })]);
  expect([...new Set(run.csv('hip_api_trace').map((row) => row.Domain))].sort()).toEqual(kinds);
});

describe('the program', () => {
  test('keeps its standard streams and its status, and --quiet adds nothing', async () => {
    const run = await trace(
      ['--hip-trace', '--quiet'],
      ['sh', '-c', '"$0" 1; cat; echo err >&2; exit 42', loop],
      {
        input: 'in\n',
      },
    );
    expect(run).toMatchObject({ exitCode: 42, stdout: 'in\n', stderr: 'err\n' });
    expect(run.csv('hip_api_trace')).toHaveLength(1);
  });

  test('gets everything after the first --', async () => {
    const run = await trace(['--quiet'], ['printf', '[%s]', '--', '--help', '', 'a b']);
    expect(run.stdout).toBe('[--][--help][][a b]');
  });

  test('is started through a link to the command too', async () => {
    const link = join(tempFolder(), 'rocprofv3');
    symlinkSync(rocprofTs, link);
    expect((await untraced([link, '--hip-trace', '--', loop, '2'])).csv('hip_api_trace')).toHaveLength(2);
  });
});

test('--help and --version print on stdout', async () => {
  const help = await untraced([rocprofTs, '--help']);
  expect(help).toMatchObject({ exitCode: 0, stderr: '', stdout: expect.stringContaining('--marker-trace') });
  const { stdout, exitCode } = await untraced([rocprofTs, '-v']);
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(new RegExp(`^version: ${version}\n(\\w+: .+\n){8}$`));
});

describe('refuses, before anything runs,', () => {
  const marks = ['--', 'touch', 'ran'];
  test.each([
    ['an unknown flag', ['--hip-trac', ...marks], 2, /--hip-trac.*Did you mean --hip-trace\?/],
    ['an unknown format', ['-f', 'xml', ...marks], 2, /'xml'.*Choose from csv/],
    [
      'an unknown agent index',
      ['-A', 'logical', ...marks],
      2,
      /'logical'.*absolute, relative, type-relative/,
    ],
    ['a switch with another value', ['--stats=maybe', ...marks], 2, /'maybe'.*yes or no/],
    ['a program without --', ['-o', 'x', 'touch', 'ran'], 2, /program: rocprof-ts -d trace -- /],
    ['the same after -f', ['-f', 'csv', 'touch', 'ran'], 2, /Put -- before the program/],
    ['a misspelt subcommand', ['reprot', 'x'], 2, /'reprot' is not an option. Did you mean report\?/],
    ['a flag in place of a folder', ['-d', '--stats', ...marks], 2, /'--stats'.*looks like a flag/],
    ['no program', ['--hip-trace', '--'], 2, /no program to run/],
    ['a missing program', ['-d', 'a/b', '--', './nope'], 1, /\.\/nope does not exist/],
    ['a program that is not on PATH', ['--', 'job.sh'], 1, /write \.\/job.sh/],
    ['a program that is not executable', ['--', './text'], 1, /not executable.*chmod \+x/],
    ['a folder as the program', ['--', '/tmp'], 1, /is a folder/],
    ['a script with Windows line endings', ['--', './job.sh'], 1, /Windows line endings/],
    [
      'an output folder that cannot be made',
      ['-d', '/proc/none/x', ...marks],
      1,
      /cannot write in \/proc\/none/,
    ],
    ['an output folder that takes no files', ['-d', '/proc', ...marks], 1, /cannot write in \/proc/],
    ['the same with --tmp-dir', ['-d', '/proc', '--tmp-dir', '.', ...marks], 1, /cannot write in \/proc/],
    ['the same through -o', ['-o', '/proc/none/%pid%', ...marks], 1, /cannot write in \/proc/],
    ['an output folder that is a file', ['-d', 'text', ...marks], 1, /cannot write in text/],
  ])('%s', async (_, words, status, message) => {
    const cwd = tempFolder();
    writeFileSync(join(cwd, 'text'), 'text');
    writeFileSync(join(cwd, 'job.sh'), '#!/bin/sh\r\ntouch ran\r\n', { mode: 0o755 });
    const run = await untraced([rocprofTs, ...words], { cwd });
    expect(run).toMatchObject({ exitCode: status, stdout: '', stderr: expect.stringMatching(message) });
    expect(run.stderr).toMatch(/^(rocprof-ts: .*\n){1,2}$/);
    expect(run.files()).toEqual(['job.sh', 'text']);
    expect(existsSync(join(cwd, 'a'))).toBe(false);
  });
});

describe('runs the program, and says why there is no trace, if it', () => {
  async function expectNoTrace(flags: string[], command: string[], reason: RegExp) {
    const run = await trace(flags, command);
    expect(run.exitCode, run.stderr).toBe(0);
    expect(run.stderr).toMatch(new RegExp(`no trace: .*${reason.source}`));
    expect(run.files()).toEqual([]);
    return run;
  }

  test('is static', async () => {
    const run = await expectNoTrace(
      [],
      [await buildApp('no_gpu', { flags: ['-static'] })],
      /statically linked/,
    );
    expect(run.stdout).toBe('ran\n');
  });

  test('is setuid', async () => {
    const copy = join(tempFolder(), 'app');
    copyFileSync(await buildApp('no_gpu'), copy);
    chmodSync(copy, 0o4755);
    expect((await expectNoTrace([], [copy], /is setuid/)).stdout).toBe('ran\n');
  });

  test('uses no GPU', async () => {
    await expectNoTrace(['--hip-trace'], [await buildApp('no_gpu')], /made no call that is traced/);
  });

  test('makes none of the chosen calls', async () => {
    await expectNoTrace(['--marker-trace'], [loop, '3'], /made no call that is traced by --marker-trace/);
  });
});

test('a process that loads no ROCm gets no thread, descriptor, shared memory or file', async () => {
  const command = ['sh', '-c', 'ls /proc/$$/task | wc -l; ls /proc/$$/fd; grep -c SYSV /proc/$$/maps; true'];
  const [run, plain] = [await trace(['-s'], command), await untraced(command)];
  expect(plain.stdout).toMatch(/^1\n(\d+\n)+0\n$/);
  expect([run.stdout, run.files()]).toEqual([plain.stdout, []]);
});

test.each([
  ['exit 127', 'exited with status 127'],
  ['kill -TERM $$', 'was ended by SIGTERM'],
])('a program that fails before its first call is not blamed on the flags: %s', async (script, ending) => {
  const { stderr } = await trace(['--marker-trace'], ['sh', '-c', script]);
  expect(stderr.split('\n')[0]).toBe(
    `rocprof-ts: no trace: sh ${ending}, and had made no call that is traced by --marker-trace.`,
  );
});

test('a deleted working folder is refused in one line', async () => {
  const run = await untraced(['sh', '-c', 'mkdir a; cd a; rmdir ../a; exec "$0" -- echo ran', rocprofTs]);
  expect(run).toMatchObject({ exitCode: 1, stdout: '' });
  expect(run.stderr).toMatch(/^rocprof-ts: error: cannot find the working folder: .*\n$/);
});
