// Input files of several jobs, variables, log levels and the flags that run nothing.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { buildApp, rocprofTs, startTrace, tempFolder, trace, untraced } from '../../support/index.js';

let loop: string;
beforeAll(async () => {
  loop = await buildApp('call_loop');
});

function input(...jobs: object[]): string {
  const path = join(tempFolder(), 'jobs.json');
  writeFileSync(path, JSON.stringify({ jobs }));
  return path;
}

describe('jobs', () => {
  test('write a folder each, and a lone one none', async () => {
    const flags = ['--hip-trace', '-d', 'out', '-o', 'x', '--manifest', 'm.json', '-i'];
    const run = await trace(
      [...flags, input({ output_format: 'csv' }, { output_format: 'json' })],
      [loop, '3'],
    );
    expect(run.exitCode, run.stderr).toBe(0);
    expect(run.files()).toEqual([
      ...['m_pass_1.json', 'm_pass_2.json'],
      ...['out/pass_1/x_agent_info.csv', 'out/pass_1/x_hip_api_trace.csv', 'out/pass_2/x_results.json'],
    ]);
    expect(run.csv('hip_api_trace')).toHaveLength(3);
    expect(readFileSync(run.file('results.json'), 'utf8')).toContain('hipGetDevice');
    const lone = await trace([...flags, input({ output_format: 'json' })], [loop, '3']);
    expect(lone.files()).toEqual(['m.json', 'out/x_results.json']);
  });

  test("give back the room of an earlier one's journal", async () => {
    const probe = 'for child in $(cat /proc/$PPID/task/$PPID/children); do readlink /proc/$child/fd/*; done';
    const run = await trace(['--hip-trace', '-i', input({}, {})], ['sh', '-c', `${probe}; "$0" 3`, loop]);
    expect(run.stdout).toMatch(/pass_2.*\.capture\n/);
    expect(run.stdout).not.toContain('.capture (deleted)');
  });

  test('each find the descriptors, limits and signals that the program would alone', async () => {
    const probe =
      'ls /proc/$$/fd; ulimit -n; grep -E "^Sig(Ign|Blk)" /proc/self/status; read -r line; echo $line >&7';
    const shell = (...command: string[]) =>
      untraced(['sh', '-c', 'trap "" HUP; ulimit -Sn 200; exec "$@" 7>&1', 'sh', ...command], {
        input: 'a\nb\nc\n',
      });
    const alone = await shell('sh', '-c', 'for pass in 1 2 3; do sh -c "$0"; done', probe);
    const traced = await shell(rocprofTs, '-i', input({}, {}, {}), '--', 'sh', '-c', probe);
    expect(alone.stdout).toMatch(/\na\n.*\nb\n.*\nc\n$/s);
    expect(traced.stdout).toBe(alone.stdout);
  });

  test.each([
    ['exit 7', { exitCode: 7 }],
    ['kill -TERM $$', { signal: 'SIGTERM' }],
  ])('stop at the first that fails, and end as it did: %s', async (failure, ending) => {
    const run = await trace(
      ['-i', input({}, {}, {})],
      ['sh', '-c', `echo ran; test -e once && ${failure}; touch once`],
    );
    expect(run).toMatchObject({
      ...ending,
      stdout: 'ran\nran\n',
      stderr: expect.stringContaining('pass 2 failed'),
    });
  });

  test('stop after a request to end, even if the program takes it well', async () => {
    const running = startTrace(
      ['-i', input({}, {})],
      ['sh', '-c', 'trap "exit 0" TERM; echo ready; while sleep 0.05; do :; done'],
    );
    await running.printed('ready');
    running.subprocess.kill('SIGTERM');
    const run = await running.finished;
    expect(run).toMatchObject({
      exitCode: 3,
      stdout: 'ready\n',
      stderr: expect.stringContaining('no further pass'),
    });
    expect(run.files()).toEqual([]);
  });

  test('are all checked before the first runs', async () => {
    const path = input({}, { summary_groups: '(' });
    const run = await trace(['-i', path], ['echo', 'ran']);
    expect(run).toMatchObject({
      exitCode: 1,
      stdout: '',
      stderr: expect.stringContaining(`${path}: job 2: summary_groups`),
    });
  });
});

test('variables stand for flags', async () => {
  const env = {
    ROCPROF_HIP_RUNTIME_API_TRACE: '1',
    ROCPROF_OUTPUT_FILE_NAME: 'x',
    ROCPROF_OUTPUT_FORMAT: 'json',
  };
  const run = await trace(['-f', 'csv'], [loop, '3'], { env });
  expect(run.files()).toEqual(['x_agent_info.csv', 'x_hip_api_trace.csv', 'x_results.json']);
});

test.each([
  ['fatal', []],
  ['warning', ['Opened']],
  ['env', ['env:', 'Opened']],
  ['config', ['config:', 'Opened']],
  ['info', ['config:', 'env:', 'Opened']],
])('--log-level %s prints %j', async (level, starts) => {
  const { stderr } = await trace(['--log-level', level], [loop, '1']);
  expect([...new Set(stderr.match(/(?<=^rocprof-ts: )(config:|env:|Opened)/gm))]).toEqual(starts);
});

test('--echo prints the command as Python would, and runs nothing', async () => {
  const command = ['touch', "it's", 'a"b\'c', 'back\\slash\n\x1b', 'é', ''];
  const run = await trace(['--echo', '-d', 'out'], command);
  const python = await untraced(['python3', '-c', 'import sys; print("command:", sys.argv[1:])', ...command]);
  expect(run).toMatchObject({ exitCode: 0, stdout: python.stdout });
  expect(run.files()).toEqual([]);
});

test.each([
  [[], {}, 0, 'ran\n', 'Warning:'],
  [['--stats'], {}, 1, '', 'nothing for statistics'],
  [['-S', '--echo'], {}, 1, '', 'nothing for statistics'],
  [[], { ROCPROFILER_CI: '1' }, 1, '', 'ROCPROFILER_CI'],
])('with nothing to trace, %j and %j give status %i', async (flags, env, exitCode, stdout, message) => {
  const run = await trace(['--hip-trace=no', ...flags], ['echo', 'ran'], { env });
  expect(run).toMatchObject({ exitCode, stdout, stderr: expect.stringContaining(message) });
});

test('a refused flag needs no program to be named', async () => {
  const run = await untraced([rocprofTs, '-L']);
  expect(run).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/--list-avail is refused.*rocprofv3/),
  });
});

test('--doctor is the subcommand', async () => {
  const [flag, subcommand] = await Promise.all([
    trace(['--doctor'], [loop]),
    untraced([rocprofTs, 'doctor', loop]),
  ]);
  expect(flag.stdout).toContain('Machine');
  expect(flag).toMatchObject({ exitCode: subcommand.exitCode, stdout: subcommand.stdout });
});

test("chosen rank variables beat the launcher's, in names and in the choice of ranks", async () => {
  const flags =
    '--mpi-world-rank-variable ME --mpi-world-size-variable ALL --profile-mpi-ranks 2 --hip-trace -f csv -o %rank%of%size%';
  const script = 'for rank in 1 2; do ME=$rank ALL=3 PMI_RANK=1 PMI_SIZE=9 "$0" $rank; done';
  const run = await trace(flags.split(' '), ['sh', '-c', script, loop]);
  expect(run.files()).toEqual(['2of3_agent_info.csv', '2of3_hip_api_trace.csv']);
  expect(run.csv('hip_api_trace')).toHaveLength(2);
});
