// Each descendant of the program is traced, or named in the verdict, or has nothing to do with ROCm.
import { chmodSync, copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { TRACER_LIBRARY } from '../../../src/base/paths';
import { expectTruth, workOf } from '../../support/checks/gpu-work.js';
import { buildApp, gpuEnvironment, rocprofTs, tempFolder, trace, untraced } from '../../support/index.js';
import { manifestIn, rowsOf, UNDER_ONE_NAME } from '../../support/process-trees.js';

let tree: string;
let staticHelper: string;
beforeAll(async () => {
  [tree, staticHelper] = await Promise.all([
    buildApp('tree', { link: ['roctx'] }),
    buildApp('no_gpu', { flags: ['-static'] }),
  ]);
});

/** Leaves 5 marks and then runs the script, in which `$0 1` leaves 7 more. */
async function after5(script: string, ...words: string[]) {
  const cwd = tempFolder();
  writeFileSync(join(cwd, 'plan'), 'mark - 5\nmark - 7\n');
  const command = ['sh', '-c', `"$0" 0; ${script}`, tree, ...words];
  const run = await trace(['--marker-trace', ...UNDER_ONE_NAME], command, { cwd });
  expect(run.exitCode, run.stderr).toBe(0);
  const { problems, processes } = manifestIn(run);
  const marks = processes.flatMap((process) => rowsOf(run, process, 'marker_api_trace')).length;
  for (const { message } of problems) expect(run.stderr).toContain(`incomplete: ${message}`);
  return { ...run, problems, marks };
}

const inPython = (code: string) => `/usr/bin/python3 -c 'import os, subprocess, sys; ${code}' "$0" 1`;

describe('a child that loses our variables is traced', () => {
  test.each([
    'LD_PRELOAD=libm.so.6 "$0" 1',
    'env -i "$0" 1',
    'env -i sh -c \'env -i "$0" 1\' "$0"',
    'unshare --map-current-user --net "$0" 1',
    inPython('subprocess.run(sys.argv[1:], env={"A": "b"})'),
    inPython('os.environ.clear(); os.system(" ".join(sys.argv[1:]))'),
  ])('%s', async (script) => {
    expect(await after5(script)).toMatchObject({ marks: 12, problems: [] });
  });

  test('and keeps its own preloads and variables', async () => {
    const { stdout } = await after5('env -i LD_PRELOAD=libm.so.6 A=b env printenv LD_PRELOAD A');
    expect(stdout).toMatch(/^libm.so.6:[^:]*librocprof-ts-tracer.so\nb\n$/);
  });

  test("and system's shell gets its command and gives its status as untraced", async () => {
    const code = 'import os, sys; os.environ.clear(); print(os.system(sys.argv[1]))';
    const command = ['/usr/bin/python3', '-c', code, `echo "$0 $# it's" 'a  "b"' \\\n '$c'; exit 3`];
    const [alone, traced] = await Promise.all([untraced(command), trace([], command)]);
    expect(alone.stdout).toBe(`sh 0 it's a  "b" $c\n768\n`);
    expect(traced.stdout).toBe(alone.stdout);
  });
});

test('a second copy of the tracer in a process stays idle', async () => {
  const copy = join(tempFolder(), 'librocprof-ts-tracer.so');
  copyFileSync(TRACER_LIBRARY, copy);
  const variables = Object.entries(gpuEnvironment(copy)).map((entry) => entry.join('='));
  const app = await buildApp('launches', { link: ['hip', 'roctx'] });
  const run = await trace(['-s', '-f', 'capture'], ['env', ...variables, app, 'eight']);
  expect(run.exitCode, run.stderr).toBe(0);
  const work = workOf(run);
  expectTruth(work);
  expect(work.kernels).toHaveLength(8);
});

test('ROCPROF_TS_UNTRACED leaves a child out, with all that it starts', async () => {
  const run = await after5('export ROCPROF_TS_UNTRACED=1; "$0" 1; env -i "$0" 1; env -i env');
  expect(run).toMatchObject({ marks: 5, problems: [], stdout: '' });
});

test('helpers that have nothing to do with ROCm are no problem', async () => {
  const script = 'env -i true; "$1"; unshare --map-current-user --ipc --net true; "$2" --version';
  expect(await after5(script, staticHelper, rocprofTs)).toMatchObject({ marks: 5, problems: [] });
});

describe('a child that cannot be followed is named, with the cause', () => {
  const unfollowed = (cause: RegExp) => ({
    marks: 5,
    problems: [{ kind: 'unfollowed', message: expect.stringMatching(cause) }],
  });

  test.each([
    ['unshare --map-current-user --ipc "$0" 1', /^process \d+ \(tree\) .* another IPC namespace/],
    ['unshare --map-current-user --ipc --net "$0" 1', /tree may have used the GPU.* its own IPC and network/],
    ['"$1" --marker-trace -d inner -- env -i "$0" 1', /^process \d+ \(tree\) .* another rocprof-ts/],
  ])('%s', async (script, cause) => {
    expect(await after5(script, rocprofTs)).toMatchObject(unfollowed(cause));
  });

  test("a static program that names the GPU's driver", async () => {
    const program = join(tempFolder(), 'solver');
    copyFileSync(staticHelper, program);
    writeFileSync(program, '/dev/kfd', { flag: 'a' });
    chmodSync(program, 0o755);
    expect(await after5('"$1"; "$1"', program)).toMatchObject(unfollowed(/solver .* statically linked/));
  });

  test('a shell that outlives the program', async () => {
    const run = await after5('mkfifo gate; (read line < gate; "$0" 1) >&- 2>&- & echo $!');
    const pid = Number(run.stdout);
    process.kill(pid);
    expect(run.problems).toMatchObject([{ kind: 'running', pid, message: expect.stringContaining('(sh)') }]);
  });
});
