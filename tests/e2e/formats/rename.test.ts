// What kernels are called in the outputs: --kernel-rename, -M and -T.
import { describe, expect, test } from 'vitest';
import { openCapture } from '../../../src/capture/open.js';
import { buildApp, defaultRuntime, type Run, runtimes, trace } from '../../support/index.js';

const SYMBOL = '_ZN2ns5scaleIfEEvPT_.kd';
const OWN = 'void ns::scale<float>(float*)';
const FILL = 'a "fill", by HIP';

/** In the order of tests/apps/rename.hip. A mark, a started range and another thread's range rename nothing. */
const renamed = (own: string): string[] => [own, 'A', 'C', 'D', 'D', own, own, FILL, 'never popped'];

async function traceRenames(flags: string[], runtime = defaultRuntime): Promise<Run> {
  const run = await trace(flags, [await buildApp('rename', { runtime, link: ['hip', 'roctx'] })]);
  expect(run.exitCode, run.stderr).toBe(0);
  return run;
}

function kernels(run: Run) {
  return run.csv('kernel_trace').sort((a, b) => Number(a.Dispatch_Id) - Number(b.Dispatch_Id));
}

const namesIn = (run: Run): string[] => kernels(run).map((row) => row.Kernel_Name);

test.each(runtimes)(
  'a kernel takes the innermost pushed range, without --marker-trace, on $version',
  async (runtime) => {
    const run = await traceRenames(['--kernel-trace', '--kernel-rename', '--stats'], runtime);
    expect(namesIn(run)).toEqual(renamed(OWN));
    expect(run.files().filter((name) => name.includes('marker'))).toEqual([]);
    expect(run.stderr).toContain('complete: no record was lost');
    const calls = Object.fromEntries(run.csv('kernel_stats').map((row) => [row.Name, Number(row.Calls)]));
    expect(calls).toEqual({ [OWN]: 3, A: 1, C: 1, D: 2, [FILL]: 1, 'never popped': 1 });
  },
);

test('the real name stays recoverable, by Kernel_Id', async () => {
  const run = await traceRenames(['-s', '--roctx-rename']);
  expect(namesIn(run)).toEqual(renamed(OWN));
  const capture = openCapture(run.file('.capture'));
  const symbols = kernels(run).map((row) => capture.processes[0].kernels.get(Number(row.Kernel_Id))?.symbol);
  capture.close();
  expect(symbols).toEqual([...Array(7).fill(SYMBOL), expect.stringMatching(/^__amd_rocclr_fill/), SYMBOL]);
});

describe('a kernel keeps its own name', () => {
  test.each([
    [[], OWN],
    [['-M'], SYMBOL],
    [['-T'], 'scale'],
    [['-M', '-T'], 'scale'],
  ])('in the form that %j asks for', async (flags, own) => {
    const [plain, renaming] = await Promise.all([
      traceRenames(flags),
      traceRenames([...flags, '--kernel-rename']),
    ]);
    expect(namesIn(plain).filter((name) => !name.startsWith('__amd_rocclr'))).toEqual(Array(8).fill(own));
    expect(namesIn(renaming)).toEqual(renamed(own));
  });
});

test('with markers alone, a kernel has the id of the range around it', async () => {
  const run = await traceRenames(['--kernel-trace', '--marker-trace']);
  const ranges = new Map(run.csv('marker_api_trace').map((row) => [row.Correlation_Id, row.Function]));
  const around = kernels(run).map((row) => ranges.get(row.Correlation_Id));
  expect(around.slice(0, 8)).toEqual([undefined, 'A', 'C', 'D', 'started', undefined, 'started', FILL]);
});
