// On a machine that is short of room the program finishes unharmed, and what is lost is counted.
import { beforeAll, expect, test } from 'vitest';
import { buildApp, type Run, rocprofTs, trace, untraced } from '../../support/index.js';
import { followAdvice, kindsOf, lossOf, manifestOf, WITH_MANIFEST } from '../../support/verdict.js';

const RANGES = 100_000;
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
  { when: 'fills', script: disk('size=1m') },
  { when: 'is full already', script: `${disk('size=4k')}; echo >disk/other` },
])('the capture’s disk $when', async ({ script }) => {
  expectCountedLoss(await traceIn(`${script}; "$@"`, ['--tmp-dir', 'disk'], ranges), 'o space left');
});

test('a disk without room for the outputs keeps none by half, and the capture elsewhere', async () => {
  const flags = ['-d', 'disk', '--tmp-dir', 'roomy', '-f', 'csv', 'json', 'pftrace', 'otf2', 'rocpd'];
  const run = await traceIn(`${disk('size=16k')}; trap 'ls -A disk >left' EXIT; "$@"`, flags, ranges);
  expect(run.exitCode, run.stderr).toBe(3);
  expect(kindsOf(manifestOf(run))).toEqual(['unwritten']);
  expect((await untraced(['grep', '-v', 'agent_info', run.file('left')])).stdout).toBe('');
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
