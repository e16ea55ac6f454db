// Every format that is written can be read again, and gives the same trace.
import { copyFileSync, readdirSync, readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { execa } from 'execa';
import { beforeAll, expect, test } from 'vitest';
import { openTrace } from '../../../src/library/index.js';
import type { Report } from '../../../src/report/report.js';
import { FIVE_FORMATS, readFiveFormats } from '../../support/checks/five-formats.js';
import { buildApp, type Run, rocprofTs, tempFolder, trace, untraced } from '../../support/index.js';
import { traceAwkward } from '../../support/programs/awkward.js';
import { schemaErrors } from '../../support/readers/json-schema.js';
import { query } from '../../support/readers/rocpd.js';
import { cli, refusal, reportOn, saved, succeeding } from '../../support/subcommands.js';

const FLAGS = [
  '-s',
  '--runtime-init-trace',
  '--code-object-trace',
  '-o',
  'run',
  '-f',
  ...FIVE_FORMATS,
  'capture',
];
let run: Run;

beforeAll(async () => {
  run = await trace(FLAGS, [await buildApp('pipeline', { link: ['hip', 'roctx'] })]);
});

const csvFiles = ({ files, folder }: Run) =>
  files()
    .filter((name) => name.endsWith('.csv'))
    .map((name) => join(folder, name));
const INPUTS = {
  JSON: (of: Run) => [of.file('results.json')],
  'gzipped JSON': (of: Run) => [
    saved('run_results.json.gz', gzipSync(readFileSync(of.file('results.json')))),
  ],
  rocpd: (of: Run) => [of.file('.db')],
  CSV: csvFiles,
};
const sortedLines = (path: string) => readFileSync(path, 'utf8').split('\n').sort();

test.each(Object.entries(INPUTS))(
  '%s gives the same CSV files, whatever the names hold',
  async (_, inputsOf) => {
    for (const source of [run, await traceAwkward(FLAGS)]) {
      const converted = await succeeding('convert', ...inputsOf(source), '-d', '.');
      expect(converted.files()).toEqual(source.files().filter((name) => name.endsWith('.csv')));
      for (const name of converted.files())
        expect(sortedLines(converted.file(name)), name).toEqual(sortedLines(source.file(name)));
    }
  },
);

test.each(['JSON', 'rocpd', 'CSV'] as const)('%s gives every format, and the same report', async (format) => {
  const inputs = INPUTS[format](run);
  const converted = await succeeding(
    'convert',
    ...inputs,
    '-d',
    '.',
    '-f',
    ...FIVE_FORMATS,
    'chrome',
    '--stats',
  );
  const [theirs, ours] = [
    await readFiveFormats(join(run.folder, 'run')),
    await readFiveFormats(join(converted.folder, 'run')),
  ];
  for (const view of FIVE_FORMATS) {
    const spans = (views: typeof ours) =>
      views[view].map(({ category, name, start, end }) => `${category} ${name} ${start} ${end}`).sort();
    expect(spans(ours), view).toEqual(spans(theirs));
  }
  expect(ours.flows).toHaveLength(theirs.flows.length);
  expect(schemaErrors(readFileSync(converted.file('results.json'), 'utf8'))).toEqual([]);

  // CSV files tell neither the host, nor that a domain without records was traced.
  const placed = (device: object) => (format === 'CSV' ? { ...device, hostname: null } : device);
  const essence = ({ gpus, kernels, calls, ranges, memory, records }: Report) => ({
    gpus: gpus?.map(placed),
    kernels,
    calls,
    ranges: format === 'CSV' ? (ranges ?? []) : ranges,
    memory: memory?.map(placed),
    records,
  });
  const report = await reportOn(...inputs);
  expect(essence(report)).toEqual(essence(await reportOn(run.file('.capture'))));
  expect(report.complete).toBe(true);
  expect(report.copies?.[0].bytes === null).toBe(format === 'CSV');
});

test('arguments and results survive', async () => {
  const records = (path: string) => readFileSync(path, 'utf8').replace(/^.*"callback_records"/s, '');
  const fromJson = await succeeding('convert', run.file('results.json'), '-d', '.', '-f', 'json');
  expect(records(fromJson.file('.json'))).toBe(records(run.file('results.json')));
  const fromRocpd = await succeeding('convert', run.file('.db'), '-d', '.', '-f', 'rocpd');
  const sql = 'SELECT stack_id, arg_name, arg_value FROM events_args ORDER BY 1, 2, 3';
  expect(query(fromRocpd.file('.db'), sql)).toEqual(query(run.file('.db'), sql));
});

test('a JSON reads the same with its keys sorted and indented', async () => {
  const { stdout } = await execa('python3', ['-m', 'json.tool', '--sort-keys', run.file('results.json')]);
  const path = saved('sorted.json', `\ufeff${stdout.replaceAll('\n', '\r\n')}`);
  expect(await reportOn(path)).toEqual(await reportOn(run.file('results.json')));
});

test('a folder, or all its files, count each record once', async () => {
  const expected = await reportOn(run.file('.capture'));
  expect(await reportOn(run.folder)).toEqual(expected);
  expect(await reportOn(...readdirSync(run.folder).map((name) => join(run.folder, name)))).toEqual(expected);
  const family = await trace(
    ['-f', 'csv', 'json', 'rocpd', 'capture'],
    ['sh', '-c', '"$0"; "$0"', await buildApp('one_kernel')],
  );
  expect(await reportOn(family.folder)).toMatchObject({
    runs: 1,
    processes: { length: 2 },
    kernels: [{ calls: 2 }],
  });
});

test('a copy or a conversion in another folder counts once', async () => {
  const [capture, elsewhere] = [run.file('.capture'), tempFolder()];
  const expected = await reportOn(capture);
  await succeeding('convert', capture, '-f', 'csv', '-d', elsewhere);
  expect(await reportOn(capture, elsewhere)).toEqual(expected);
  expect(await reportOn(capture, saved('run_results.capture', readFileSync(capture)))).toEqual(expected);
  expect(await reportOn(capture, saved('other.capture', readFileSync(capture)))).toEqual(expected);
});

test('the library opens them too', async () => {
  const opened = await openTrace(run.file('.db'));
  expect([...opened.records(['KERNEL_DISPATCH'])]).toHaveLength(run.csv('kernel_trace').length);
  opened.close();
});

test('no input is ever replaced', async () => {
  const before = run.files().map((name) => readFileSync(join(run.folder, name)));
  for (const words of [
    ['convert', run.file('results.json'), '-f', 'json'],
    ['convert', run.file('kernel_trace.csv')],
    ['merge', run.folder, '-f', 'rocpd', '-o', join(run.folder, 'run')],
  ])
    expect(await refusal(2, ...words)).toMatch(/is an input, and would be replaced. Choose another place/);
  expect(run.files().map((name) => readFileSync(join(run.folder, name)))).toEqual(before);
});

function cutCopy(ending: string): string {
  const path = join(tempFolder(), `cut_${ending}`);
  copyFileSync(run.file(ending), path);
  truncateSync(path, readFileSync(path).length >> 1);
  return path;
}

const ROOT = '{"rocprofiler-sdk-tool":';
test.each<[string, () => string, RegExp]>([
  ['a missing file', () => 'nowhere', /cannot open nowhere: no such file/],
  ['an empty folder', tempFolder, /there is no trace in .* Give a capture/],
  ['an empty file', () => saved('a_kernel_trace.csv', ''), /is empty/],
  [
    'a Perfetto trace',
    () => run.file('.pftrace'),
    /is a Perfetto trace, which is not read. Give the capture/,
  ],
  ['a device', () => '/dev/zero', /is not a file or a folder/],
  ['a cut JSON', () => cutCopy('results.json'), /it ends in the middle/],
  [
    'a cut gzip',
    () => saved('a.json.gz', gzipSync(readFileSync(run.file('results.json'))).subarray(0, 9000)),
    /cut or damaged gzip/,
  ],
  ['a cut database', () => cutCopy('results.db'), /is not a whole rocpd database/],
  ['a gzipped database', () => saved('a.db.gz', gzipSync(readFileSync(run.file('.db')))), /gunzip it first/],
  [
    'two JSON files joined',
    () => saved('a.json', readFileSync(run.file('results.json'), 'utf8').repeat(2)),
    /not the JSON of a trace/,
  ],
  ['JSON of another shape', () => saved('a.json', `${ROOT} 5}`), /not the JSON of a trace/],
  ['deep JSON', () => saved('a.json', `${ROOT}[{"a":${'['.repeat(1e6)}`), /nested more than 64/],
  [
    'JSON with rounded timestamps',
    () =>
      saved(
        'a.json',
        readFileSync(run.file('results.json'), 'utf8').replace(
          /"end_timestamp":\d+/,
          '"end_timestamp":1.5e18',
        ),
      ),
    /record 1 of kernel_dispatch: the timestamp .* was rounded/,
  ],
])('%s is refused with its cause', async (_, pathOf, message) => {
  expect(await refusal(1, 'report', pathOf())).toMatch(message);
});

test('query gives what sqlite3 does, from any input', async () => {
  const sql = 'SELECT name, start, duration FROM kernels ORDER BY start';
  const expected = query(run.file('.db'), sql).map((row) => `"${row.name}",${row.start},${row.duration}\n`);
  const tmp = tempFolder();
  for (const input of [
    run.file('.db'),
    run.file('.capture'),
    run.file('results.json'),
    run.file('kernel_trace.csv'),
  ]) {
    const { stdout } = await succeeding('query', input, sql, '--csv', '--tmp-dir', tmp);
    expect(stdout).toBe(`"name","start","duration"\n${expected.join('')}`);
  }
  expect(readdirSync(tmp)).toEqual([]);
});

test('query says so if TMPDIR is a file', async () => {
  const capture = run.file('.capture');
  const { exitCode, stderr } = await untraced([rocprofTs, 'query', capture, 'SELECT 1'], {
    env: { TMPDIR: capture },
  });
  expect([exitCode, stderr.trim()]).toEqual([
    1,
    expect.stringMatching(/^rocprof-ts: error: .*ENOTDIR.*--tmp-dir chooses another folder\.$/),
  ]);
});

test('query prints exact numbers, and text as text', async () => {
  const sql = `SELECT 9007199254740993 AS n, '=cmd()' || char(27) AS t, NULL AS t, 1.5 AS x`;
  const printed = async (...flags: string[]) =>
    (await succeeding('query', run.file('.db'), sql, ...flags)).stdout;
  expect(await printed('--json')).toBe(
    '[\n{"n":9007199254740993,"t":"=cmd()\\u001b","t:2":null,"x":1.5}\n]\n',
  );
  expect(await printed('--csv')).toBe(`"n","t","t","x"\n9007199254740993,"'=cmd()\x1b",,1.5\n`);
  expect((await printed()).split('\n')[2]).toBe('9007199254740993  =cmd()\\x1b  NULL  1.5');
  expect((await cli('query', run.file('.db'), 'SELECT 1 WHERE 0', '--json')).stdout).toBe('[]\n');
});

test.each([
  ['DROP VIEW kernels', 'must be a query'],
  ["VACUUM INTO 'copy.db'", 'must be a query'],
  ["ATTACH 'other.db' AS other", 'must be a query'],
  ['SELECT 1; SELECT 2', 'more than one statement'],
  ['SELECT * FROM kernel', 'no such table: kernel. The views are busy, '],
  ["SELECT load_extension('x')", 'not authorized'],
])('query refuses %s', async (sql, message) => {
  expect(await refusal(2, 'query', run.file('.db'), sql)).toContain(message);
});

test("a range's GPU time is unknown without the calls that launched its kernels", async () => {
  const folder = tempFolder();
  const times = 'Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp';
  saved(
    'marker_api_trace.csv',
    `Domain,Function,Process_Id,${times}\nMARKER_CORE_RANGE_API,solve,7,7,1,1000,9000\n`,
    folder,
  );
  const rangesWith = async (correlation: number): Promise<Report['ranges']> => {
    saved(
      'kernel_trace.csv',
      `Kernel_Name,Agent_Id,${times}\nstep,Agent 1,7,${correlation},2000,2500\n`,
      folder,
    );
    return (await reportOn(folder)).ranges;
  };
  expect(await rangesWith(1)).toMatchObject([{ gpu_ns: 500 }]);
  expect(await rangesWith(2)).toMatchObject([{ gpu_ns: null }]);
});
