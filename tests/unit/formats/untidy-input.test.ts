// Files that are not read, strays in folders, impossible records, and input past the limits.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { openTraces } from '../../../src/formats/read';
import { findInputs } from '../../../src/formats/reading/inputs/find';
import { connect } from '../../../src/formats/sqlite/connect';
import { readReport } from '../../../src/report/diff/baseline';
import { REPORT_FORMAT } from '../../../src/report/report';
import { saved } from '../../support/subcommands';
import { tempFolder } from '../../support/temp';

type Times = readonly [bigint, bigint];
const HEADER = 'Agent_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n';
const kernels = (rows: readonly Times[]) => HEADER + rows.map((it) => `1,gemm,${it.join()}\n`).join('');
const goodAt = (at: bigint): Times[] => [
  [at + 1n, at + 50_001n],
  [at + 50_001n, at + 100_001n],
];
const UPTIME = 500_000_000_000_000n;
const DAY = 86_400_000_000_000n;
const GOOD = kernels(goodAt(UPTIME));
const ROOT = '{"rocprofiler-sdk-tool":';

async function open(path: string) {
  const { trace, notes } = await openTraces([path]);
  const times = trace.processes.flatMap((process) =>
    [...process.read('dispatches')].flatMap(({ length, start, end }) =>
      Array.from({ length }, (_, row) => [start, end].map((it) => process.originNs + BigInt(it[row]))),
    ),
  );
  trace.close();
  return { times, notes, problems: trace.problems, spans: trace.processes.map(({ endNs }) => endNs) };
}

function folderOf(files: Record<string, string | Buffer>): string {
  const folder = tempFolder();
  for (const [name, content] of Object.entries(files)) saved(name, content, folder);
  return folder;
}

function database(sql: string): Buffer {
  const path = join(tempFolder(), 'a.db');
  connect(path).exec(sql).close();
  return readFileSync(path);
}

test.each<[string, string | Buffer, RegExp]>([
  ['a.pftrace', '\n\x05', /is a Perfetto trace, which is not read. Give the capture/],
  ['a.otf2', '\x03BOTF2', /OTF2 archive/],
  ['host.xplane.pb', '\n\x05', /XPlane/],
  ['a.nsys-rep', 'NVIDIA', /report of Nsight Systems.*PyTorch/],
  ['a.qdrep', 'NVIDIA', /report of Nsight Systems/],
  ['a.sqlite', database('CREATE TABLE StringIds (id, value)'), /database of Nsight Systems/],
  ['a.zip', `PK\x03\x04\n${GOOD}`, /zip archive.*`unzip`/],
  ['a.tar.gz', gzipSync(`${'a'.padEnd(257, '\0')}ustar\0\n${GOOD}`), /tar archive/],
  ['a.json.zst', Buffer.from('28b52ffd00', 'hex'), /zstd/],
  ['a.json', `// saved\n${ROOT}[]}`, /has a comment before its JSON/],
  ['a.json', `/* saved */ ${ROOT}[]}`, /has a comment before its JSON/],
  ['a.json', `Here:\n\`\`\`json\n${ROOT}[]}\n\`\`\``, /has a Markdown fence before its JSON/],
])('%s is named for what it is, alone or in a folder', async (name, content, message) => {
  const folder = folderOf({ [name]: content });
  await expect(open(join(folder, name))).rejects.toThrow(message);
  await expect(open(folder)).rejects.toThrow(message);
});

test.each<[string, string | Buffer, boolean]>([
  ['other.db', database('CREATE TABLE t (a)'), false],
  ['rank0_results.db', '', false],
  ['old_results.db', 'junk', false],
  ['old_results.json', `${ROOT}[]}`, false],
  ['old_results.json', `${ROOT}[{"metadata":{"pid":5}}]}`, false],
  ['rank0_results.json', `${ROOT}[{"metadata":{"pid":5},"buffer_records":{}}]}`, false],
  ['rank0_results.json', `${ROOT}[{"meta`, false],
  ['a.zip', 'PK\x03\x04', false],
  ['rank1_results.json', `${ROOT}[{"meta`, true],
  ['rank1_kernel_trace.csv', '', true],
  ['rank1_kernel_trace.csv', `${HEADER}1,gemm`, true],
  ['rank0_hip_api_trace.csv', '', true],
])('%s beside a good trace gets a note (case %#)', async (name, content, isDamage) => {
  const { times, notes, problems, spans } = await open(
    folderOf({ 'rank0_kernel_trace.csv': GOOD, [name]: content }),
  );
  expect([times, spans]).toEqual([goodAt(UPTIME), [100_000]]);
  expect(notes).toEqual([expect.stringContaining(name)]);
  expect(problems.map(({ kind }) => kind)).toEqual(isDamage ? ['damaged'] : []);
});

test('totals count beside a stray, and not beside a damaged part of their run', async () => {
  const stats = 'Name,Calls,TotalDurationNs,AverageNs,Percentage,MinNs,MaxNs,StdDev\ngemm,1,5,5,100,5,5,0\n';
  const beside = async (name: string) =>
    (await findInputs([folderOf({ 'r0_kernel_stats.csv': stats, [name]: '' })])).totals?.length;
  expect([await beside('other.db'), await beside('r1_kernel_stats.csv')]).toEqual([1, 0]);
});

test.each([UPTIME, 1_700_000_000_000_000_000n])('one impossible record is left out, at %s', async (at) => {
  const strays: Times[] = [
    [0n, 0n],
    [0n, at],
    [at + 1000n, at],
    [at, 0n],
    [at, at + 30n * DAY],
    [at, 2n ** 64n - 1n],
    [at - 3n * DAY, at - 3n * DAY + 5n],
    [at + 3n * DAY, at + 3n * DAY + 5n],
    [at + 70n * DAY, at + 70n * DAY + 5n],
    [at + 9000n * DAY, at + 9000n * DAY + 5n],
  ];
  for (const stray of strays) {
    for (const place of [0, 1, 2]) {
      expect(await open(saved('t_kernel_trace.csv', kernels(goodAt(at).toSpliced(place, 0, stray))))).toEqual(
        {
          times: goodAt(at),
          spans: [100_000],
          notes: [expect.stringContaining("has 1 record with impossible times, left out: 'gemm'")],
          problems: [],
        },
      );
    }
  }
});

test.each<[string, Times[]]>([
  ['a clock that begins at 0', [[0n, 5n], ...goodAt(10n)]],
  ['a long pause', [...goodAt(UPTIME), ...goodAt(UPTIME + 70n * DAY)]],
])('%s is possible', async (_, times) => {
  expect(await open(saved('t_kernel_trace.csv', kernels(times)))).toMatchObject({ times, notes: [] });
});

test('many impossible records make a trace incomplete', async () => {
  const { problems } = await open(saved('t_kernel_trace.csv', `${GOOD}1,a,9,8\n1,b,9,8\n`));
  expect(problems).toEqual([{ kind: 'damaged', message: expect.stringContaining('2 records') }]);
});

/** Gzip files may be joined, so this is made at once. */
function bomb(head: string, filler: string): Buffer {
  const block = gzipSync(Buffer.alloc(4 << 20, filler));
  return Buffer.concat([gzipSync(head), ...Array(1024).fill(block)]);
}

test.each<[string, () => string | Buffer, RegExp]>([
  ['gzipped blanks in JSON', () => bomb(ROOT, ' '), /limit of 4 MiB/],
  ['gzipped empty rows', () => bomb(HEADER, ' \t  \r\n'), /limit of 4 MiB/],
  ['a gzipped endless line', () => bomb(HEADER, 'x'), /limit of 4 MiB/],
  ['a gzipped endless text', () => bomb(`${ROOT}[{"a":"`, 'x'), /limit of 200 times/],
  ['a long value', () => `${ROOT}[{"metadata":"${'x'.repeat(65 << 20)}"}]}`, /limit of 64 MiB/],
  ['a deep value', () => `${ROOT}[{"metadata":${'['.repeat(99)}${']'.repeat(99)}}]}`, /nested more than 64/],
])('%s is refused', async (_, content, message) => {
  await expect(open(saved('input', content()))).rejects.toThrow(message);
});

test('a baseline has the same limits', async () => {
  const deep = saved('a.json', `["${REPORT_FORMAT}",${'['.repeat(99)}`);
  await expect(readReport(deep, false)).rejects.toThrow(/nested more than 64/);
  await expect(readReport(saved('a.json.gz', bomb('{', ' ')), false)).rejects.toThrow(/limit of 4 MiB/);
  await expect(readReport(saved('a.json.gz', bomb('{"', 'x')), false)).rejects.toThrow(/limit of 200 times/);
});
