import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { OutputFiles } from '../../../src/base/files/output-files';
import { writeChrome } from '../../../src/formats/chrome/write';
import { writeLegacyStats } from '../../../src/formats/legacy-stats/write';
import type { Writer } from '../../../src/formats/output-options';
import { writeContext } from '../../support/made-up/memory-context';
import { CODE } from '../../support/made-up/memory-machine';
import { memoryTrace, type PlainProcess, randomProcess, SEEDED } from '../../support/made-up/memory-trace';
import { type ChromeSlice, readChrome } from '../../support/readers/chrome';
import { tempFolder } from '../../support/temp';

/** Returns the folder. */
function write(writer: Writer, plain: PlainProcess): string {
  const [trace, folder] = [memoryTrace(plain), tempFolder()];
  const context = writeContext(trace, folder);
  writer(trace.processes[0], new OutputFiles(context.destination.prefix), context);
  return folder;
}

const chromeOf = (plain: PlainProcess) => readChrome(join(write(writeChrome, plain), 'run.chrome.json'));
const GROUPS: Record<string, string> = {
  HIP_API: '2 CPU HIP API',
  HSA_API: '3 CPU HSA API',
  MARKER_API: '0 Markers and Ranges',
};

test('the timeline of a random trace has every call, marker, kernel and copy, and their arrows', () => {
  const property = fc.property(randomProcess, (plain) => {
    const { originNs, calls, dispatches, copies } = plain;
    const line = (group: string, name: unknown, it: { start: number; end: number; thread?: number }) =>
      `${group} ${name} ${it.thread} ${originNs + BigInt(it.start)} ${originNs + BigInt(it.end)}`;
    const lineOf = ({ pid, group, name, args }: ChromeSlice) =>
      `${pid} ${group} ${name} ${args.tid} ${args.BeginNs} ${args.EndNs}`;
    const callLines = new Map(
      calls.map((it) => [it.correlation, line(GROUPS[it.domain ?? 'HIP_API'], it.name, it)]),
    );
    const work = [
      ...copies.map((it) => ({ ...it, line: line('1 COPY', it.operation, it) })),
      ...dispatches.map((it) => ({
        ...it,
        line: line(it.agent === 1 ? '6 GPU0' : '7 GPU1', CODE.kernels.get(it.kernel ?? 0)?.symbol, it),
      })),
    ];
    const { slices, arrows } = chromeOf(plain);
    expect(slices.map(lineOf).sort()).toEqual([...callLines.values(), ...work.map((it) => it.line)].sort());

    const caused = work.filter(({ call }) => call);
    expect(arrows.length).toBe(caused.length);
    for (const { call, line } of caused) {
      const joins = ({ from, to }: (typeof arrows)[number]) =>
        from.some((it) => lineOf(it) === callLines.get(call)) && to.some((it) => lineOf(it) === line);
      expect(arrows.some(joins), line).toBe(true);
    }
  });
  fc.assert(property, { ...SEEDED, numRuns: 40 });
});

test('times are strings of whole microseconds, and what overlaps gets a row of its own', () => {
  const kernel = { operation: 'KERNEL_DISPATCH_COMPLETE', agent: 1, queue: 7 };
  const { slices } = chromeOf({
    originNs: 2n ** 60n,
    calls: [
      { name: 'range', domain: 'MARKER_API', start: 24, end: 5024 },
      { name: 'crossing', domain: 'MARKER_API', start: 4024, end: 6024 },
      { name: 'hipFree', start: 30, end: 40 },
    ],
    dispatches: [
      { ...kernel, name: 'first', start: 1024, end: 3024 },
      { ...kernel, name: 'overlapping', start: 2024, end: 4024 },
      { ...kernel, name: 'abutting', start: 3024, end: 6024 },
    ],
  });
  expect(slices.map(({ name, tid, ts, dur }) => [name, tid, ts, dur])).toEqual([
    ['range', 4100n, '1152921504606847', '5'],
    ['crossing', 4_194_304n, '1152921504606851', '2'],
    ['hipFree', 4100n, '1152921504606847', '1'],
    ['first', 7n, '1152921504606848', '2'],
    ['overlapping', 4_194_304n, '1152921504606849', '2'],
    ['abutting', 7n, '1152921504606850', '3'],
  ]);
});

test("statistics have legacy rocprof's files, order and numbers, and inert formulas", () => {
  const kernel = (name: string, end: number) => ({
    operation: 'KERNEL_DISPATCH_COMPLETE',
    name,
    start: 0,
    end,
  });
  const folder = write(writeLegacyStats, {
    calls: [
      { name: 'hipFree', start: 1, end: 8 },
      { name: 'hsa_init', domain: 'HSA_API', kind: 'HSA_CORE_API', start: 2, end: 2 },
      { name: 'range', domain: 'MARKER_API', start: 0, end: 9 },
    ],
    dispatches: [
      kernel('=SUM(A1)', 1),
      kernel('say "a,\nb"', 3),
      kernel('=SUM(A1)', 2),
      kernel('say "a,\nb"', 3),
    ],
    copies: [{ operation: 'MEMORY_COPY_HOST_TO_DEVICE', start: 0, end: 4 }],
  });
  const header = '"Name","Calls","TotalDurationNs","AverageNs","Percentage"\n';
  const files = readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')]);
  expect(Object.fromEntries(files)).toEqual({
    'run.stats.csv': `${header}"say ""a,\nb""",2,6,3,66.66666666666667\n"'=SUM(A1)",2,3,1,33.333333333333336\n`,
    'run.hip_stats.csv': `${header}"hipFree",1,7,7,100.0\n`,
    'run.hsa_stats.csv': `${header}"hsa_init",1,0,0,0.0\n`,
    'run.copy_stats.csv': `${header}"MEMORY_COPY_HOST_TO_DEVICE",1,4,4,100.0\n`,
  });
});
