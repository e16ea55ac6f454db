// A traced program starts with what it would have untraced.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { projectRoot } from '../../setup/cache.mjs';
import {
  buildApp,
  defaultRuntime,
  type Run,
  rocprofTs,
  startTrace,
  tempFolder,
  trace,
  untraced,
} from '../../support/index.js';
import { linkFlags } from '../../support/toolchain.js';

const COMPLETE = 'complete: no record was lost';
const OUR_VARIABLES =
  '_|LD_PRELOAD|ROCPROF_TS_COLLECTOR|ROCPROF_TS_EDITS|HSA_TOOLS_ROCPROFILER_V1_TOOLS|ASAN_OPTIONS|ROCPROFILER_QUEUE_INTERPOSITION|DEBUG_CLR_DIRECT_DOORBELL';

/** Runs a bash script in which "$@" is first `env`, then the launcher. Gives the stdout that both agree on. */
async function sameOutput(script: string): Promise<string> {
  const options = { cwd: tempFolder(), env: { VGPU_LOG: '/dev/null' }, input: 'one\ntwo\n' };
  const alone = await untraced(['bash', '-c', script, '-', 'env'], options);
  const traced = await untraced(['bash', '-c', script, '-', rocprofTs, '--'], options);
  expect(alone.exitCode, alone.stderr).toBe(0);
  expect(traced.stdout, traced.stderr).toBe(alone.stdout);
  expect(traced.exitCode, traced.stderr).toBe(0);
  return traced.stdout;
}

test.each([
  [
    'arguments that are empty or not UTF-8',
    String.raw`"$@" printf '%s|' $'a\xff\xc3' '' -- ' b' | cat -v`,
    'aM-^?M-C||--| b|',
  ],
  [
    'variables, in their order, and those that are not UTF-8',
    String.raw`env $'N\xfe=\xff' EMPTY= a.b=c "$@" env -0 | grep -zavE '^(${OUR_VARIABLES})=' | cat -v`,
    'NM-~=M-^?^@EMPTY=^@a.b=c^@',
  ],
  [
    'a working folder that is not UTF-8',
    String.raw`mkdir -p $'\xff' && cd $'\xff' && "$@" pwd | cat -v`,
    '/M-^?\n',
  ],
  [
    'an exported bash function',
    'greet() { echo "hello $1"; }; export -f greet; "$@" bash -c "greet you"',
    'hello you',
  ],
  [
    'variables that are meant for a Node of its own',
    'NODE_OPTIONS=--wrong NODE_CHANNEL_FD=3 NODE_DEBUG=net "$@" printenv NODE_OPTIONS NODE_CHANNEL_FD 2>log; ! grep NET log',
    '--wrong\n3\n',
  ],
  [
    'descriptors above 2, and no others',
    `"$@" sh -c 'ls /proc/$$/fd; cat <&3; readlink /proc/self/fd/200' 3< <(echo piped) 200>/dev/null`,
    'piped\n/dev/null\n',
  ],
  [
    'closed standard streams',
    `"$@" bash -c 'for n in 0 1 2 3 4; do test -e /proc/$$/fd/$n; echo $? >>open; done' <&- >&- 2>&-; cat open; rm open`,
    '1\n1\n1\n1\n1\n',
  ],
  ...[1, 5].map((fd) => [
    `the reader's end of file when it closes descriptor ${fd}`,
    `mkfifo go; "$@" sh -c 'exec ${fd}>&-; read line <go' ${fd === 1 ? '' : '5>&1 >&2'} | { cat; echo closed | tee go; }; rm go`,
    'closed',
  ]),
  [
    "the writer's SIGPIPE when it closes stdin",
    `mkfifo go; { yes; echo $? >go; } | "$@" sh -c 'exec <&-; cat go'; rm go`,
    '141',
  ],
  ['stdin, and leaves the rest unread', `"$@" sh -c 'read line; echo "<$line>"'; cat`, '<one>\ntwo\n'],
  [
    'blocking pipes, and leaves them so',
    `{ "$@" grep flags /proc/self/fdinfo/2; grep flags /proc/self/fdinfo/2; } 2>&1 | grep flags`,
    'flags:\t01\nflags:\t01\n',
  ],
  ['limits', 'ulimit -S -n 77 -s 4000 -c 0 -v 400000 -d 100000; "$@" cat /proc/self/limits', ' 77 '],
  ['umask and niceness', `umask 027; nice -n 3 "$@" sh -c 'umask; nice'`, '0027'],
  [
    'ignored and blocked signals, and its privileges',
    `env --default-signal --ignore-signal=HUP,PIPE,CHLD --block-signal=USR1,TERM "$@" grep -E '^(Sig(Blk|Ign)|NoNewPrivs|Seccomp)' /proc/self/status`,
    'SigBlk:\t0000000000004200',
  ],
  [
    'its process group and session',
    `a=$("$@" cut -d' ' -f5,6 /proc/self/stat); test "$a" = "$$ $$" && echo same`,
    'same',
  ],
])('the program gets %s', async (_, script, expected) => {
  expect(await sameOutput(script)).toContain(expected);
});

test.each([
  ['--manifest /dev/fd/7', "That descriptor is the program's"],
  [String.raw`-d $'\xff'`, 'It is not UTF-8'],
])('%s is refused, since it would write elsewhere', async (flags, reason) => {
  const run = await untraced(['bash', '-c', `"$0" ${flags} -- echo ran 7>/dev/null`, rocprofTs]);
  expect([run.exitCode, run.stdout, run.files()]).toEqual([2, '', []]);
  expect(run.stderr).toContain(reason);
});

test('every format is written in a working folder that is not UTF-8', async () => {
  const flags = '-f csv json rocpd pftrace otf2 --fail-on-incomplete';
  const script = String.raw`mkdir $'\xff' && cd $'\xff' && "$0" ${flags} -- "$1"`;
  const run = await untraced([
    'bash',
    '-c',
    `${script}; status=$?; cd ..; rm -r ./?; exit $status`,
    rocprofTs,
    await buildApp('one_kernel'),
  ]);
  expect(run.exitCode, run.stderr).toBe(0);
});

function expectTraced(run: Run, name: string): void {
  expect(run.exitCode, run.stderr).toBe(0);
  expect(run.csv('hip_api_trace').map((row) => row.Function)).toContain(name);
  expect(run.stderr).toContain(COMPLETE);
}

test("--preload comes first, then the user's LD_PRELOAD, then the tracer", async () => {
  const command = [
    'sh',
    '-c',
    'printenv LD_PRELOAD; grep -oE "lib(anl|util|resolv)" /proc/self/maps; exec "$0"',
  ];
  const run = await trace(
    ['--preload', 'libanl.so.1', 'libutil.so.1'],
    [...command, await buildApp('one_kernel')],
    {
      env: { LD_PRELOAD: 'libresolv.so.2' },
    },
  );
  expect(run.stdout).toMatch(/^libanl.so.1:libutil.so.1:libresolv.so.2:.*librocprof-ts-tracer.so\n/);
  expect(new Set(run.stdout.split('\n').slice(1, -1))).toEqual(new Set(['libanl', 'libutil', 'libresolv']));
  expectTraced(run, 'hipLaunchKernel');
});

test.each(['gcc', 'clang-19'])(
  "%s's AddressSanitizer works, and still finds an overflow",
  async (compiler) => {
    const app = join(tempFolder(), 'overflow');
    const source = join(projectRoot, 'tests/apps/overflow.c');
    await execa(compiler, ['-fsanitize=address', source, '-o', app, ...linkFlags(defaultRuntime, ['hip'])]);
    const options = { env: { ASAN_OPTIONS: 'detect_leaks=0:exitcode=42' } };
    expectTraced(await trace(['--hip-trace'], [app], options), 'hipPeekAtLastError');
    const caught = await trace(['--hip-trace'], [app, 'overflow'], options);
    expect(caught.exitCode, caught.stderr).toBe(42);
    expect(caught.stderr).toContain('heap-buffer-overflow');
  },
);

test('an install path may have spaces', async () => {
  const root = join(tempFolder(), 'my tools');
  for (const part of ['bin', 'dist', 'build/lib', 'schemas', 'package.json'])
    cpSync(join(projectRoot, part), join(root, part), { recursive: true, dereference: true });
  const [command, app] = [join(root, 'bin/rocprof-ts'), await buildApp('one_kernel')];
  expectTraced(await untraced([command, '--', app]), 'hipLaunchKernel');
  expect((await untraced([command, 'doctor', app])).stdout).toContain('A run could be traced.');
});

test("a run's shared memory is closed to other users", async () => {
  const script = '"$0" && echo $PPID $(cat /proc/$PPID/task/$PPID/children) ready && exec sleep 600';
  const running = startTrace([], ['sh', '-c', script, await buildApp('one_kernel')]);
  const pids = (await running.printed('ready')).split(' ');
  const segments = readFileSync('/proc/sysvipc/shm', 'utf8')
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , , , creator]) => pids.includes(creator));
  expect(segments.length).toBeGreaterThan(0);
  for (const [, , mode] of segments) expect(mode).toMatch(/600$/);
  if (process.getuid?.() === 0) {
    const attach = `
import ctypes, sys
libc = ctypes.CDLL(None, use_errno=True)
print({(libc.shmat(int(id), None, flags), ctypes.get_errno()) for id in sys.argv[1:] for flags in (0, 0o10000)})`;
    const nobody = ['--reuid=65534', '--regid=65534', '--clear-groups', '/usr/bin/python3', '-c', attach];
    const { stdout } = await execa('setpriv', [...nobody, ...segments.map(([, id]) => id)], { cwd: '/' });
    expect(stdout).toBe('{(-1, 13)}');
  }
  running.subprocess.kill();
  await running.finished;
});
