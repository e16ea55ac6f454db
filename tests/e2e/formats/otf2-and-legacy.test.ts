// OTF2 and legacy rocprof's files of a real run, beside its CSV files.
import { beforeAll, expect, test } from 'vitest';
import { buildApp, type CsvRow, type Run, readCsv, trace } from '../../support/index.js';
import { readChrome } from '../../support/readers/chrome.js';
import { readOtf2 } from '../../support/readers/otf2.js';

let run: Run;
beforeAll(async () => {
  const pipeline = await buildApp('pipeline', { link: ['hip', 'roctx'], flags: ['-DWITH_ROCTX'] });
  run = await trace(
    ['-s', '--kernel-rename', '-o', 'x', '-f', 'csv', 'otf2', 'chrome', 'legacy-stats'],
    [pipeline],
  );
  expect(run.exitCode, run.stderr).toBe(0);
});

const nameOf = (row: CsvRow): string => row.Function ?? row.Kernel_Name ?? row.Direction ?? row.Operation;

function csvLines(kind: string): string[] {
  const rows = run.csv(`${kind}_trace`);
  expect(rows.length).toBeGreaterThan(0);
  return rows.map((row) => `${nameOf(row)} ${row.Start_Timestamp} ${row.End_Timestamp}`).sort();
}

test('OTF2 has every record of each category, within its clock', async () => {
  const { spans, clock } = await readOtf2(run.file('x_results.otf2'));
  for (const category of [
    'hip_api',
    'hsa_api',
    'marker_api',
    'kernel_dispatch',
    'memory_copy',
    'memory_allocation',
  ]) {
    const lines = spans
      .filter((it) => it.category === category)
      .map((it) => `${it.name} ${it.start} ${it.end}`);
    expect(lines.sort()).toEqual(csvLines(category.replace('_dispatch', '')));
  }
  const [first, last] = [BigInt(clock.offset), BigInt(clock.offset) + BigInt(clock.length)];
  expect(spans.filter(({ start, end }) => start < first || end > last)).toEqual([]);
  expect(spans.filter(({ name }) => name === 'hipLaunchKernel').map(({ depth }) => depth)).toEqual(
    Array(16).fill(2),
  );
});

test('the timeline has every record, with arguments and an arrow from each launch', () => {
  const { slices, arrows } = readChrome(run.file('x.chrome.json'));
  const kinds = {
    'CPU HIP': 'hip_api',
    'CPU HSA': 'hsa_api',
    Markers: 'marker_api',
    GPU: 'kernel',
    COPY: 'memory_copy',
  };
  for (const [group, kind] of Object.entries(kinds)) {
    const lines = slices
      .filter((it) => it.group.startsWith(group))
      .map(({ name, args }) => `${name} ${args.BeginNs} ${args.EndNs}`);
    expect(lines.sort()).toEqual(csvLines(kind));
  }
  expect(slices.find(({ name }) => name === 'hipMalloc')?.args.args).toMatch(
    /^ptr=0x[0-9a-f]+, size=8388608$/,
  );
  const launched = arrows.filter(({ from }) => from.some(({ name }) => name === 'hipLaunchKernel'));
  expect(launched.map(({ to }) => to[0].name)).toEqual(Array(16).fill('enqueue chunk'));
});

test('the statistics count kernels under their new names', () => {
  const kernels = run.csv('kernel_trace').filter((row) => row.Kernel_Name === 'enqueue chunk');
  const totalNs = kernels.reduce((sum, row) => sum + row.End_Timestamp - row.Start_Timestamp, 0n);
  expect(readCsv(run.file('x.stats.csv')).find(({ Name }) => Name === 'enqueue chunk')).toMatchObject({
    Calls: `${kernels.length}`,
    TotalDurationNs: `${totalNs}`,
  });
});
