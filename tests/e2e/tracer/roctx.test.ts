// Both of AMD's roctx libraries, by every way in which a program can reach them.
import { describe, expect, test } from 'vitest';
import { capturedCalls } from '../../support/captured-calls.js';
import { buildApp, defaultRuntime, findRoctx, newestRuntime, trace, untraced } from '../../support/index.js';
import { newerRoctxStandIn } from '../../support/programs/library-stand-ins.js';

const [MARK, PUSHED, STARTED] = ['roctxMarkA', 'roctxThreadRangeA', 'roctxProcessRangeA'];
/** Operation, message and ancestor, in the order of their correlation ids. */
const MARKERS = [
  [PUSHED, 'outer', 0],
  [PUSHED, 'inner', 1],
  [MARK, 'mark', 2],
  [STARTED, 'handed over', 1],
  [MARK, 'other thread', 0],
  [MARK, '', 0],
  [PUSHED, '', 0],
  [STARTED, '', 0],
];
const NEWER_CALLS = ['roctxGetThreadId', 'roctxNameOsThread', 'roctxProfilerPause', 'roctxProfilerResume'];

const OLDER = {
  name: 'libroctx64',
  runtime: defaultRuntime,
  path: async () => String(findRoctx()?.library),
  flags: [] as string[],
  expected: MARKERS,
};
const NEWER = {
  name: 'a stand-in for librocprofiler-sdk-roctx',
  runtime: newestRuntime,
  path: newerRoctxStandIn,
  flags: ['-DNEWER'],
  expected: [...MARKERS, ...NEWER_CALLS.map((name) => [name, name, 0])],
};
type Roctx = typeof NEWER;

async function commandFor({ runtime, path, flags }: Roctx, way: string): Promise<string[]> {
  const library = await path();
  if (way === 'linked') return [await buildApp('roctx_calls', { runtime, flags: [...flags, library] })];
  if (way === 'handle')
    return [await buildApp('roctx_calls', { runtime, flags: [...flags, `-DLIBRARY="${library}"`] })];
  const plugin = await buildApp('roctx_calls', { runtime, shared: true, flags: [...flags, library] });
  return [await buildApp('load_plugin', { runtime }), way, plugin];
}

describe.each([OLDER, NEWER])('$name', (roctx) => {
  test.each(['linked', 'handle', 'local', 'deepbind'])('%s: each marker once', async (way) => {
    const command = await commandFor(roctx, way);
    const run = await trace(['--marker-trace'], command);
    expect(run.exitCode, run.stderr).toBe(0);
    expect(run.stdout).toBe((await untraced(command)).stdout);
    expect(run.stdout.match(/(?<=^(push|pop) ).*/gm)?.join(' ')).toBe('-1 0 1 1 -1 0 -1 0 0');
    expect(run.stderr).toContain('complete: no record was lost');

    const calls = capturedCalls(run);
    expect(calls.map(({ operation, name, ancestor }) => [operation, name, ancestor])).toEqual(roctx.expected);
    expect(calls.map(({ correlation }) => correlation)).toEqual(calls.map((_, index) => index + 1));
    const [outer, inner, mark, handedOver, otherThread] = calls;
    expect(calls.filter(({ thread }) => thread !== outer.thread)).toEqual([otherThread]);
    expect(mark.end).toBe(mark.start);
    const times = [outer.start, inner.start, mark.start, inner.end];
    times.push(handedOver.start, otherThread.start, handedOver.end, outer.end);
    expect(times).toEqual([...times].sort((a, b) => a - b));
  });

  test.each(['linked', 'handle'])('%s: without --marker-trace, calls only pass through', async (way) => {
    const command = await commandFor(roctx, way);
    const run = await trace(['--hip-trace'], command);
    expect(run.stdout).toBe((await untraced(command)).stdout);
    expect(run.stderr).toContain('no trace:');
  });
});

test.each(['local', 'deepbind'])('the stand-in for the newer library, with HSA: %s', async (way) => {
  const { runtime } = NEWER;
  const flags = ['-DSTART_HSA', await newerRoctxStandIn()];
  const plugin = await buildApp('roctx_calls', { runtime, shared: true, link: ['hsa'], flags });
  const loader = await buildApp('load_plugin', { runtime, link: ['hsa'], flags: ['-Wl,--no-as-needed'] });
  const run = await trace(['--marker-trace'], [loader, way, plugin]);
  expect(run.exitCode, run.stderr).toBe(0);
  expect(run.stderr).toContain('complete: no record was lost');
  expect(capturedCalls(run)).toHaveLength(MARKERS.length);
});
