// A thread that gets no buffer is counted, and the true cause is named.
import { expect, test } from 'vitest';
import { buildApp, type Run, rocprofTs, untraced } from '../../support/index.js';
import { lossOf, manifestOf, WITH_MANIFEST } from '../../support/verdict.js';

const NOBODY = '65534';
/** Anyone but root needs a range in /etc/subuid to become another user. */
const AS_ROOT = process.getuid?.() === 0 ? [] : ['unshare', '--map-auto', '--map-root-user'];

async function traceThreads(wrapper: string[], ...args: string[]): Promise<Run> {
  const app = await buildApp('marking_threads', { link: ['roctx'] });
  return untraced([...wrapper, rocprofTs, '--marker-trace', ...WITH_MANIFEST, '--', app, ...args]);
}

const withSegments = (count: number): string[] => [
  ...['unshare', '--map-root-user', '--ipc', 'sh', '-ec'],
  ...[`echo ${count} >/proc/sys/kernel/shmmni; exec "$@"`, 'sh'],
];

function expectLoss(run: Run, marks: number, cause: RegExp): void {
  const manifest = manifestOf(run);
  expect(manifest.problems).toMatchObject([{ kind: 'dropped', message: expect.stringMatching(cause) }]);
  expect(manifest.processes[0].counts.MARKER_API + lossOf(manifest)).toBe(marks);
  expect(run.stderr).not.toMatch(/8,192|ulimit/);
}

test('threads that start after setuid are traced', async () => {
  expect(manifestOf(await traceThreads(AS_ROOT, '200', NOBODY))).toMatchObject({
    complete: true,
    processes: [{ counts: { MARKER_API: 201 } }],
  });
});

test('more of them than were provided for', async () => {
  expectLoss(await traceThreads(AS_ROOT, '400', NOBODY), 401, /another user, as by setuid/);
});

test('System V limits that allow too few segments', async () => {
  expectLoss(await traceThreads(withSegments(2), '40'), 41, /System V .* kernel\.shmmni/);
});

test('System V limits that allow no run', async () => {
  const run = await traceThreads(withSegments(1), '1');
  expect(run.exitCode).toBe(1);
  expect(run.stderr).toMatch(/^rocprof-ts: error: .*System V shared memory .*ipcs -l.*\n$/);
});
