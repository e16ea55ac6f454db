// On a machine that is short of room the program finishes unharmed, and what is lost is counted.
import { readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { buildApp, type Run, rocprofTs, trace, untraced } from '../../support/index.js';
import { newSession } from '../../support/programs/server.js';
import { followAdvice, kindsOf, lossOf, manifestOf, WITH_MANIFEST } from '../../support/verdict.js';

const RANGES = 100_000;
const HALF = 'half of the disk space';
let ranges: string[];

beforeAll(async () => {
  ranges = [await buildApp('paced_ranges', { link: ['roctx'] }), `${RANGES}`];
});

/** `script` runs the traced command as "$@", in a mount namespace of its own. */
function traceIn(script: string, flags: string[], command: string[]): Promise<Run> {
  const shell = ['unshare', '--map-root-user', '--mount', 'sh', '-ec', script, 'sh'];
  return untraced([...shell, rocprofTs, '-r', ...WITH_MANIFEST, ...flags, '--', ...command]);
}

const disk = (options: string): string => `mkdir disk; mount -t tmpfs -o ${options} tmpfs disk`;

function expectCountedLoss(run: Run, cause: string): void {
  expect(run.stdout).toBe('done\n');
  expect(run.exitCode, run.stderr).toBe(3);
  expect(run.stderr).toContain(cause);
  const manifest = manifestOf(run);
  expect(lossOf(manifest)).toBeGreaterThan(0);
  expect((manifest.processes[0]?.counts.MARKER_API ?? 0) + lossOf(manifest)).toBe(RANGES);
}

test.each([
  { when: 'fills', script: disk('size=1m'), cause: HALF },
  { when: 'is full already', script: `${disk('size=4k')}; echo >disk/other`, cause: 'o space left' },
])('the capture’s disk $when', async ({ script, cause }) => {
  expectCountedLoss(await traceIn(`${script}; "$@"`, ['--tmp-dir', 'disk'], ranges), cause);
});

/** The KiB in use on the disk, each time that the script ran `USED`. */
const USED = 'df --output=used disk | tail -1 >>used';
const usedIn = (run: Run): number[] => readFileSync(run.file('used'), 'utf8').trim().split(/\s+/).map(Number);

test('a flood leaves half of the disk to the program, and what is kept exports', async () => {
  const program = [
    'sh',
    '-ec',
    `"$0" 1000000; ${USED}; head -c 7000000 /dev/zero >disk/own; rm disk/own`,
    ranges[0],
  ];
  const script = `${disk('size=16m')}; "$@" || echo $?; ${USED}; cp disk/*.capture .`;
  const run = await traceIn(script, ['-d', 'disk', '-f', 'csv', 'rocpd', 'capture'], program);
  expect(run.stdout, run.stderr).toBe('done\n3\n');
  expect(Math.max(...usedIn(run))).toBeLessThanOrEqual(8192);
  expect(run.stderr).toMatch(new RegExp(`cannot write \\S+db: .*${HALF}`));
  const converted = await untraced([rocprofTs, 'convert', run.file('.capture'), '-f', 'csv', '-d', '.']);
  const { length } = converted.csv('marker_api_trace');
  expect(length).toBeGreaterThan(100_000);
  expect(length + lossOf(manifestOf(run))).toBe(1_000_000);
});

test('what the program writes itself does not count against a small trace', async () => {
  const program = ['sh', '-ec', 'head -c 14000000 /dev/zero >disk/own; "$0" 2000', ranges[0]];
  const run = await traceIn(`${disk('size=16m')}; "$@"`, ['-d', 'disk'], program);
  expect(manifestOf(run).complete, run.stderr).toBe(true);
});

test('the ranks of a job divide the half', async () => {
  // Each program waits until all have flooded.
  const wait = 'touch flooded$RANK; until [ $(ls flooded* | wc -l) = 4 ]; do sleep 0.05; done';
  const script = `${disk('size=16m')}; for rank in 0 1 2 3; do RANK=$rank WORLD_SIZE=4 "$@" & done; wait`;
  const program = ['sh', '-c', `"$0" 300000; ${wait}; ${USED}`, ranges[0]];
  const run = await traceIn(script, ['-d', 'disk', '-f', 'capture'], program);
  expect(usedIn(run)).toHaveLength(4);
  expect(Math.max(...usedIn(run))).toBeLessThanOrEqual(8192);
});

test('a flight recorder shrinks to fit, and so keeps the latest events', async () => {
  const flags = ['--tmp-dir', 'disk', '--max-capture-size', '1G', '-f', 'capture'];
  const run = await traceIn(`${disk('size=4m')}; "$@"`, flags, ranges);
  expect(run.stderr).toContain('--max-capture-size is lowered to 1M');
  expect(manifestOf(run)).toMatchObject({ complete: true, overwritten: { maxCaptureBytes: 1 << 20 } });
});

test('snapshots count, until they are taken away', async () => {
  const name = newSession();
  const snapshot = `"$1" ctl "$2" snapshot >/dev/null`;
  const fill = `for n in $(seq 12); do "$0" 15000; ${snapshot} || break; done`;
  const program = [
    'sh',
    '-c',
    `${fill}; ${USED}; rm disk/*snapshot*; ${snapshot}; echo $?`,
    ranges[0],
    rocprofTs,
    name,
  ];
  const flags = ['-d', 'disk', '--session', name, '--max-capture-size', '1M', '-f', 'csv'];
  const run = await traceIn(`${disk('size=12m')}; "$@"`, flags, program);
  expect(run.stderr).toMatch(new RegExp(`wrote no snapshot.*${HALF}`));
  expect(usedIn(run)[0]).toBeLessThanOrEqual(6144);
  expect(run.stdout).toMatch(/done\n0\n$/);
});

test('a disk without room for the outputs keeps none by half, and the capture elsewhere', async () => {
  const flags = ['-d', 'disk', '--tmp-dir', 'roomy', '-f', 'csv', 'json', 'pftrace', 'otf2', 'rocpd'];
  const run = await traceIn(`${disk('size=16k')}; trap 'ls -A disk >left' EXIT; "$@"`, flags, ranges);
  expect(run.exitCode, run.stderr).toBe(3);
  expect(kindsOf(manifestOf(run))).toEqual(['unwritten']);
  expect((await untraced(['grep', '-Ev', 'agent_info|run.info', run.file('left')])).stdout).toBe('');
  const advice = /rocprof-ts convert \S+/.exec(run.stderr)?.[0] ?? '';
  expect((await followAdvice({ ...run, stderr: advice })).csv('marker_api_trace')).toHaveLength(RANGES);
});

test('--quiet still says what is lost, in the run and in what reads its capture', async () => {
  const loss = /^rocprof-ts: incomplete: [\d,]+ records did not fit .*\n$/;
  const run = await traceIn(
    `${disk('size=1m')}; "$@"`,
    ['--quiet', '--tmp-dir', 'disk', '-f', 'capture'],
    ranges,
  );
  expect(run.stderr).toMatch(loss);
  for (const subcommand of ['convert', 'merge'])
    expect((await untraced([rocprofTs, subcommand, run.file('.capture'), '--quiet'])).stderr).toMatch(loss);
});

test('ulimit -f', async () => {
  const run = await traceIn('ulimit -f 2048; "$@"', [], ranges);
  expectCountedLoss(run, 'too large');
  expect(run.files().filter((name) => name.startsWith('.'))).toEqual([]);
});

// The virtual GPU's memory is a file, so this program is freed of the limit.
test('a limit on the size of files counts each lost kernel once', async () => {
  const app = [await buildApp('endings', { link: ['hip', 'roctx'] }), 'return'];
  const whole = manifestOf(await traceIn('"$@"', [], app));
  const command = ['sh', '-c', 'ulimit -Sf unlimited; exec "$@"', 'sh', ...app];
  const run = await traceIn('ulimit -Sf 8; "$@"', [], command);
  expect(run.exitCode, run.stderr).toBe(3);
  expect(lossOf(manifestOf(run))).toBe(Object.values(whole.processes[0].counts).reduce((a, b) => a + b));
});

test('a read-only working folder is refused before the program starts, and -d is the cure', async () => {
  const script = `${disk('ro')}; cd disk; "$@"`;
  const refused = await traceIn(script, [], ranges);
  expect([refused.exitCode, refused.stdout]).toEqual([1, '']);
  expect(refused.stderr).toMatch(/^rocprof-ts: error: cannot write in .*ead-only.* -d.*\n$/);
  const run = await traceIn(script, ['-d', '../out', '--manifest', '../manifest.json'], ranges);
  expect(run.exitCode, run.stderr).toBe(0);
  expect(manifestOf(run).processes[0].counts).toEqual({ MARKER_API: RANGES });
});

test('a /dev/shm of 64 MiB is enough, even if it is full', async () => {
  const script = 'mount -t tmpfs -o size=64m tmpfs /dev/shm; fallocate -l 64m /dev/shm/other; "$@"';
  const run = await traceIn(script, [], [await buildApp('endings', { link: ['hip', 'roctx'] }), 'return']);
  expect(run.exitCode, run.stderr).toBe(0);
  expect(manifestOf(run).complete).toBe(true);
  expect(run.csv('kernel_trace')).toHaveLength(20);
});

test('the rings of ended threads give their memory back', async () => {
  const app = await buildApp('brief_threads', { link: ['roctx'] });
  const run = await trace(['--marker-trace', '-f', 'capture', ...WITH_MANIFEST], [app, '8', '25000']);
  expect(Number(run.stdout)).toBeGreaterThan(7000);
  expect(manifestOf(run)).toMatchObject({ complete: true, processes: [{ counts: { MARKER_API: 200_001 } }] });
});
