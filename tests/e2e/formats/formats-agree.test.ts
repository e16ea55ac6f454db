// CSV, JSON, Perfetto, OTF2 and rocpd are five views of one trace, and agree record for record.
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { TaskRunner } from '../../../src/formats/writing/task.js';
import {
  expectSameFlows,
  expectSameNesting,
  expectSameRecords,
  only,
} from '../../support/checks/agreement.js';
import { FIVE_FORMATS, readFiveFormats, type Views } from '../../support/checks/five-formats.js';
import { buildApp, type Run, tempFolder, trace } from '../../support/index.js';
import { defaultOptions, writeContext } from '../../support/made-up/memory-context.js';
import { memoryTrace, randomProcess, SEEDED } from '../../support/made-up/memory-trace.js';
import { LONG_KERNEL, MESSAGES, traceAwkward } from '../../support/programs/awkward.js';

async function agreeingViews(run: Run): Promise<Views> {
  expect(run.exitCode, run.stderr).toBe(0);
  const views = await readFiveFormats(join(run.folder, 'run'));
  expectSameRecords(views);
  return views;
}

const namesOf = (views: Views, category: string): string[] =>
  only(views.json, category)
    .map(({ name }) => name)
    .sort();
const times = (count: number, names: readonly string[]): string[] =>
  names.flatMap((name) => Array(count).fill(name));

describe('a real run', () => {
  const formats = ['-f', ...FIVE_FORMATS];

  test('with awkward text, ranges that cross, and kernels that overlap', async () => {
    const env = { VGPU_OVERLAP_PERCENT: '50', VGPU_ABUT_PERCENT: '25', VGPU_KERNEL_NS: '1000000' };
    const run = await traceAwkward(['-s', ...formats], { env });
    const views = await agreeingViews(run);
    expect(namesOf(views, 'marker_api')).toEqual(['crossing', 'main', ...times(4, MESSAGES)].sort());
    expect(namesOf(views, 'kernel_dispatch')).toEqual([...times(40, ['brief']), LONG_KERNEL, LONG_KERNEL]);
    expect(expectSameFlows(views)).toBe(42 + 4);
    expect(expectSameNesting(views)).toBeGreaterThan(500);

    // No format cut a kernel to make room: each is as long as the GPU says, but for the clocks' rounding.
    const byStart = <T extends { start: bigint }>(spans: T[]) =>
      spans.sort((a, b) => Number(a.start - b.start));
    const kernels = byStart(only(views.json, 'kernel_dispatch'));
    const truth = byStart(run.gpuLog().filter(({ op }) => op === 'dispatch'));
    expect(kernels.some(({ start }, i) => i > 0 && start < kernels[i - 1].end)).toBe(true);
    for (const [i, { start, end }] of kernels.entries()) {
      expect(Number(end - start) / Number(truth[i].end - truth[i].start)).toBeCloseTo(1, 2);
    }
  });

  test.each([
    { flags: '-r', arrows: 46 },
    { flags: '--kernel-trace --group-by-queue', arrows: 0 },
  ])('with renamed kernels, under $flags', async ({ flags, arrows }) => {
    const views = await agreeingViews(
      await traceAwkward([...flags.split(' '), '--kernel-rename', ...formats]),
    );
    expect(namesOf(views, 'kernel_dispatch')).toEqual(
      [...times(8, MESSAGES), LONG_KERNEL, LONG_KERNEL].sort(),
    );
    expect(expectSameFlows(views)).toBe(arrows);
    expectSameNesting(views);
  });

  test.each([
    { app: 'allocations', link: 'hsa', has: 'MEMORY_ALLOCATION_VMEM_FREE' },
    { app: 'scratch', link: 'hip', has: 'SCRATCH_MEMORY_FREE' },
  ] as const)('of $app', async ({ app, link, has }) => {
    const command = [await buildApp(app, { link: [link] })];
    const views = await agreeingViews(await trace(['-r', '-o', 'run', ...formats], command));
    expect(views.json.map(({ name }) => name)).toContain(has);
    expectSameFlows(views);
    expectSameNesting(views);
  });
});

const RANDOM = fc.sample(
  randomProcess.filter(({ calls }) => calls.length > 20),
  { ...SEEDED, numRuns: 6 },
);

test.each(RANDOM.map((plain, index) => ({ plain, index })))('random trace %#', async ({ plain, index }) => {
  const random = memoryTrace(plain);
  const rename = index % 2 === 1;
  const kernelNames = { ...defaultOptions().kernelNames, rename };
  const context = writeContext(random, tempFolder(), { kernelNames, groupByQueue: index % 4 > 1 });
  const { destination } = context;
  const runner = new TaskRunner(random, context, () => {});
  for (const output of FIVE_FORMATS) {
    expect((await runner.run({ output, process: 0, destination })).failure).toBeUndefined();
  }
  const views = await readFiveFormats(destination.prefix);

  const given = [
    ...plain.calls,
    ...plain.dispatches.map((it) => ({
      ...it,
      name: rename && it.range ? it.rangeName : it.kernel === 1 ? 'scale(float*, int)' : 'plain',
    })),
    ...[...plain.copies, ...plain.memory].map((it) => ({ ...it, name: it.operation })),
  ].map((it) => [
    it.name,
    plain.originNs + BigInt(it.start),
    plain.originNs + BigInt(it.end),
    it.thread,
    it.correlation,
  ]);
  const read = views.json.map(({ name, start, end, thread, id }) => [name, start, end, thread, id]);
  expect(read.map(String).sort()).toEqual(given.map(String).sort());
  expectSameRecords(views);
  expectSameNesting(views);
  expectSameFlows(views);
});
