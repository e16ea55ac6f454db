// Text summaries, --minimum-output-data and --record-environment.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { OutputFiles } from '../../../src/base/files/output-files.js';
import type { SummaryOptions } from '../../../src/formats/output-options.js';
import { writeSummary } from '../../../src/formats/summary/write.js';
import { inflated } from '../../support/damage/packed.js';
import { LEAK_WARNING, type Run, rocprofTs, tempFolder, untraced } from '../../support/index.js';
import { defaultOptions, writeContext } from '../../support/made-up/memory-context.js';
import { memoryTrace, type PlainCall } from '../../support/made-up/memory-trace.js';
import { LONG_KERNEL, traceAwkward } from '../../support/programs/awkward.js';
import { readResults } from '../../support/readers/json.js';

const titlesIn = (text: string): string[] => text.match(/ROCPROFV3.*/g) ?? [];

/** The cells of the rows, without the headings. */
const rowsIn = (text: string): string[][] =>
  text
    .split('\n')
    .filter((line) => /^ *\| \S/.test(line))
    .map((line) => line.split(/ *\| */).slice(1, -1));

describe('a table', () => {
  function summaryOf(calls: PlainCall[], unit: SummaryOptions['unit'] = 'nsec'): string {
    const trace = memoryTrace({ calls });
    const summary = { ...defaultOptions().summary, all: true, file: 'summary', unit };
    const context = writeContext(trace, tempFolder(), { summary });
    const files = new OutputFiles(context.destination.prefix);
    writeSummary(trace.processes[0], files, context);
    return readFileSync(files.written[0], 'utf8');
  }

  test("has rocprofv3's layout, and one row for a name that two domains have", () => {
    const calls: PlainCall[] = [
      { name: 'hipFree', start: 0, end: 2000 },
      { name: 'hipMalloc', start: 0, end: 3000 },
      { name: 'hipMalloc', start: 0, end: 5000, domain: 'MARKER_API' },
      { name: 'half 🙂', start: 7, end: 7, domain: 'MARKER_API' },
    ];
    expect(summaryOf(calls)).toBe(`
ROCPROFV3 SUMMARY:

|                   NAME                   |    DOMAIN    |      CALLS      | DURATION (nsec) | AVERAGE (nsec)  | PERCENT (INC) |   MIN (nsec)    |   MAX (nsec)    |     STDDEV      |
|------------------------------------------|--------------|-----------------|-----------------|-----------------|---------------|-----------------|-----------------|-----------------|
| hipMalloc                                | HIP_API      |               2 |            8000 |       4.000e+03 |     80.000000 |            3000 |            5000 |       1.414e+03 |
| hipFree                                  | HIP_API      |               1 |            2000 |       2.000e+03 |     20.000000 |            2000 |            2000 |       0.000e+00 |
| half 🙂                                   | MARKER_API   |               1 |               0 |       0.000e+00 |      0.000000 |               0 |               0 |       0.000e+00 |

`);
  });

  test.each([
    ['usec', '125 6.250e+01 100.000000 25 100 5.303e+01'],
    ['msec', '0.125 6.250e-02 100.000000 0.025 0.1 5.303e-02'],
    ['sec', '0.000125 6.250e-05 100.000000 2.5e-05 0.0001 5.303e-05'],
  ] as const)('shows %s', (unit, cells) => {
    const text = summaryOf(
      [25_000, 100_000].map((end) => ({ name: 'hipFree', start: 0, end })),
      unit,
    );
    expect(text).toContain(`DURATION (${unit})`);
    expect(rowsIn(text)).toEqual([['hipFree', 'HIP_API', '2', ...cells.split(' ')]]);
  });

  test('of marks alone has no share to divide', () => {
    expect(rowsIn(summaryOf([{ name: 'm', start: 1, end: 1, domain: 'MARKER_API' }], 'sec'))).toEqual([
      ['m', 'MARKER_API', '1', '0', '0.000e+00', '0.000000', '0', '0', '0.000e+00'],
    ]);
  });
});

describe('of a real run', () => {
  let run: Run;
  beforeAll(async () => {
    run = await traceAwkward(['-r', '-S', '--stats']);
    run.stderr = run.stderr.replace(LEAK_WARNING, '');
  });
  const convert = (...flags: string[]) =>
    untraced([rocprofTs, 'convert', run.file('.capture'), '-o', 'x', ...flags]);

  test('-S goes to stderr, indented, with the figures of the statistics and no control character', () => {
    expect([run.stdout, titlesIn(run.stderr)]).toEqual(['', ['ROCPROFV3 SUMMARY:']]);
    const lines = run.stderr.split('\n').filter((line) => line && !line.startsWith('rocprof-ts: '));
    expect(lines.filter((line) => !/^ {4}[|R]/.test(line) || /\p{Cc}/u.test(line))).toEqual([]);
    expect(new Set(lines.slice(1).map((line) => [...line].length)).size).toBe(1);

    const spelled: Record<string, string> = {
      'two\nlines\r\n\tand a \\': 'two\\x0alines\\x0d\\x0a\\x09and a \\',
      '\x1b[31mred\x1b[0m': '\\x1b[31mred\\x1b[0m',
    };
    const stats = ['hip_api', 'marker_api', 'kernel', 'memory_copy', 'memory_allocation']
      .flatMap((domain) => run.csv(`${domain}_stats`))
      .map((row) => [spelled[row.Name] ?? row.Name, row.Calls, row.TotalDurationNs, row.MinNs, row.MaxNs]);
    const rows = rowsIn(run.stderr).map(([name, , calls, total, , , min, max]) => [
      name,
      calls,
      total,
      min,
      max,
    ]);
    expect(rows).toEqual(stats.sort((a, b) => Number(b[2]) - Number(a[2])));
    expect(rows.map(([name]) => name)).toEqual(
      expect.arrayContaining([LONG_KERNEL, ...Object.values(spelled)]),
    );
  });

  test('domains come first, then groups that match whole names and have records, then all', async () => {
    const groups = ['MEMORY_COPY|KERNEL_DISPATCH', 'MEMORY', 'HIP|COPY', 'HSA_API', '.*_API'];
    const { stdout, stderr, files } = await convert(
      '-S',
      '-D',
      '--summary-output-file',
      'stdout',
      '--summary-groups',
      ...groups,
    );
    const domains = ['HIP_API', 'MARKER_API', 'KERNEL_DISPATCH', 'MEMORY_COPY', 'MEMORY_ALLOCATION'];
    expect(titlesIn(stdout)).toEqual([
      ...[...domains, 'KERNEL_DISPATCH + MEMORY_COPY', 'HIP_API + MARKER_API'].map(
        (of) => `ROCPROFV3 ${of} SUMMARY:`,
      ),
      'ROCPROFV3 SUMMARY:',
    ]);
    for (const table of stdout.split('SUMMARY:').slice(1)) {
      expect(rowsIn(table).reduce((sum, row) => sum + Number(row[5]), 0)).toBeCloseTo(100, 3);
    }
    expect([titlesIn(stderr), files()]).toEqual([[], []]);
  });

  test('a file has the same text without the indent', async () => {
    const { folder, stderr } = await convert('-S', '--summary-output-file', 'times');
    expect(stderr).toMatch(/Opened result file: .*x_times\.txt/);
    const printed = run.stderr.slice(0, run.stderr.indexOf('rocprof-ts: '));
    expect(readFileSync(join(folder, 'x_times.txt'), 'utf8')).toBe(printed.replace(/^ {4}/gm, ''));
  });

  test('--minimum-output-data judges CSV files by domain, and other formats by the process', async () => {
    // 42 kernels are 7.5 KB, and the 4 copies, 22 markers and the allocations each less than 7.
    const { files, file } = await convert('--minimum-output-data', '7', '--stats', '-f', 'csv', 'json');
    expect(files().map((name) => name.slice('x_'.length))).toEqual([
      ...['agent_info.csv', 'domain_stats.csv', 'hip_api_stats.csv', 'hip_api_trace.csv'],
      ...['kernel_stats.csv', 'kernel_trace.csv', 'results.json'],
    ]);
    expect(readResults(file('.json')).buffer_records.memory_copy).toHaveLength(4);
  });
});

test('a process below --minimum-output-data leaves only its config, and the last lines say why', async () => {
  const flags = [
    '--minimum-output-data',
    '1000',
    '-S',
    '--output-config',
    '-f',
    'csv',
    'json',
    'rocpd',
    'capture',
  ];
  const { files, stderr } = await traceAwkward(flags);
  expect(files()).toEqual(['run_config.json']);
  expect(stderr.match(/Opened result file|ROCPROFV3|convert/g)).toEqual(['Opened result file']);
  expect(stderr).toContain('not written: 1 process below --minimum-output-data');
});

test.each([
  { flags: [], kept: false },
  { flags: ['--record-environment'], kept: true },
])("with $flags, a variable that is not ROCm's is kept: $kept", async ({ flags, kept }) => {
  const env = { MY_TOKEN: 'hunter2', OMP_NUM_THREADS: '3' };
  const run = await traceAwkward([...flags, '--output-config', '-f', 'json', 'rocpd', 'capture'], { env });
  const { environment } = readResults(run.file('config.json')).metadata;
  expect([environment.OMP_NUM_THREADS, environment.MY_TOKEN]).toEqual(['3', kept ? 'hunter2' : undefined]);
  const contentOf = (path: string) => (path.endsWith('.capture') ? inflated(path) : readFileSync(path));
  const holders = run.files().filter((name) => contentOf(join(run.folder, name)).includes('hunter2'));
  expect(holders).toEqual(kept ? expect.arrayContaining(['run_results.capture', 'run_results.db']) : []);
});
