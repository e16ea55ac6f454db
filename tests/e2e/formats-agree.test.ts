// CSV, JSON, Perfetto, OTF2 and rocpd are five views of one trace, and agree record for record.
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { TaskRunner } from '../../src/export/task.js';
import { LONG_KERNEL, MESSAGES, traceAwkward } from '../support/awkward.js';
import {
  CALL_CATEGORIES,
  FIVE_FORMATS,
  readFiveFormats,
  type Span,
  type Views,
} from '../support/five-formats.js';
import { buildApp, type Run, tempFolder, trace } from '../support/index.js';
import { defaultOptions, writeContext } from '../support/memory-context.js';
import { memoryTrace, randomProcess, SEEDED } from '../support/memory-trace.js';

type Detail = 'thread' | 'id' | 'ancestor';

/** What CSV puts before a name that a spreadsheet would run. */
const FORMULA_GUARD = /^'(?=[\s\p{Cc}]*[=+\-@])/u;

const key = ({ category, name, start, end }: Span): string =>
  `${start} ${end} ${category} ${JSON.stringify(name)}`;

/** Comparable whatever the order. */
const lines = (spans: readonly Span[], ...details: Detail[]): string[] =>
  spans.map((span) => [key(span), ...details.map((detail) => span[detail])].join(' ')).sort();

const only = (spans: readonly Span[], ...categories: string[]): Span[] =>
  spans.filter(({ category }) => categories.includes(category));

const without = (spans: readonly Span[], ...categories: string[]): Span[] =>
  spans.filter(({ category }) => !categories.includes(category));

/** JSON holds the most, so the others are compared with it, less what each is known to leave out. */
function expectSameRecords({ csv, json, pftrace, otf2, rocpd }: Views): void {
  expect(lines(rocpd, 'thread', 'id', 'ancestor')).toEqual(lines(json, 'thread', 'id', 'ancestor'));
  const drawn = without(json, 'scratch_memory');
  expect(lines(pftrace, 'thread', 'id', 'ancestor')).toEqual(lines(drawn, 'thread', 'id', 'ancestor'));
  expect(lines(otf2, 'thread')).toEqual(
    lines(
      drawn.filter(({ isMark }) => !isMark),
      'thread',
    ),
  );

  const bare = (spans: readonly Span[]) =>
    spans.map((span) => ({ ...span, name: span.name.replace(FORMULA_GUARD, '') }));
  for (const [detail, ...lacking] of [
    ['id', 'scratch_memory'],
    ['thread', 'memory_copy', 'memory_allocation'],
  ] as [Detail, ...string[]][]) {
    expect(lines(without(bare(csv), ...lacking), detail)).toEqual(
      lines(without(bare(json), ...lacking), detail),
    );
  }
}

const callsById = (json: readonly Span[]): Map<bigint | undefined, Span> =>
  new Map(only(json, ...CALL_CATEGORIES).map((call) => [call.id, call]));

/** Both timelines draw a call directly in its ancestor. Times alone cannot tell that of one at its edge. */
function expectSameNesting({ json, pftrace, otf2 }: Views): number {
  const calls = callsById(json);
  const pair = (child: Span, parent?: Span): string => `${key(child)} in ${parent && key(parent)}`;
  const nested = [...calls.values()].flatMap((call) => {
    const outer = calls.get(call.ancestor);
    const isInside = outer && outer.start < call.start && call.start < call.end && call.end < outer.end;
    return isInside ? [pair(call, outer)] : [];
  });
  for (const timeline of [pftrace, otf2]) {
    const drawn = new Set(timeline.map((span) => pair(span, span.parent)));
    expect(nested.filter((it) => !drawn.has(it))).toEqual([]);
  }
  return nested.length;
}

/** Each kernel and copy has one arrow, from the outermost API call above its id, or else from the range with it. */
function expectSameFlows({ json, flows }: Views): number {
  const calls = callsById(json);
  const outermost = (call?: Span): Span | undefined =>
    call && (outermost(calls.get(call.ancestor)) ?? (call.category === 'marker_api' ? undefined : call));
  const arrow = (from: Span, to: Span): string => `${lines([from], 'id')} to ${lines([to], 'id')}`;
  const caused = only(json, 'kernel_dispatch', 'memory_copy').flatMap((work) => {
    const cause = outermost(calls.get(work.id)) ?? calls.get(work.id);
    return cause ? [arrow(cause, work)] : [];
  });
  expect(flows.map(({ from, to }) => arrow(from, to)).sort()).toEqual(caused.sort());
  return caused.length;
}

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
