// CSV files as rocprofv3, spreadsheets and editors save them.

import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { openTraces } from '../../../src/formats/read';
import { agentLabel } from '../../../src/model/agent';
import { indexesOf } from '../../../src/model/names';
import { saved } from '../../support/subcommands';
import { tempFolder } from '../../support/temp';

const HEADER = [
  'Domain',
  'Function',
  'Process_Id',
  'Thread_Id',
  'Correlation_Id',
  'Start_Timestamp',
  'End_Timestamp',
];
const NAMES = ['say "hi", twice; é', 'two\nlines', '=SUM(A1)'];
const ROWS = NAMES.map((name, i) => [
  'MARKER_CORE_RANGE_API',
  name,
  41,
  41,
  i + 1,
  `905501543995305${i}`,
  `905501543997648${i + 1}`,
]);
const EXPECTED = ROWS.map(([, name, , , , start, end]) => `${name} ${start} ${end}`);

const quote = (cell: unknown) => `"${String(cell).replaceAll('"', '""')}"`;
const sparing = (cell: unknown) => (/["\n,;]/.test(String(cell)) ? quote(cell) : cell);
const csv = (rows: unknown[][] = [HEADER, ...ROWS], separator = ',', spell = sparing) =>
  rows.map((row) => `${row.map(spell).join(separator)}\n`).join('');
const CLEAN = csv();

async function read(content: string | Buffer, name = 'run_marker_api_trace.csv') {
  const { trace } = await openTraces([saved(name, content)]);
  const [process] = trace.processes;
  const rows = [...process.read('calls')].flatMap(({ length, name, start, end }) =>
    Array.from({ length }, (_, row) =>
      [process.names.at(name[row]), ...[start, end].map((it) => process.originNs + BigInt(it[row]))].join(
        ' ',
      ),
    ),
  );
  trace.close();
  return rows;
}

test.each<[string, string | Buffer]>([
  ['clean', CLEAN],
  ['every cell quoted', csv(undefined, ',', quote)],
  ['a BOM and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
  ['CR alone', CLEAN.replaceAll('\n', '\r')],
  ['UTF-16 and tabs', Buffer.from(`\ufeff${csv(undefined, '\t')}`, 'utf16le')],
  ['semicolons, announced', `sep=;\n${csv(undefined, ';')}`],
  ['blanks after commas', csv(undefined, ', ')],
  ['a title and empty rows', `My trace,,,\n\n${CLEAN},,,,,,\n\n`],
  ['no last line end', CLEAN.trimEnd()],
  ['headers in another case', csv([HEADER.map((name) => name.toLowerCase().replace('_', ' ')), ...ROWS])],
  [
    'an index column, and the others reversed',
    csv([HEADER, ...ROWS].map((row, i) => [i || '', ...row.toReversed()])),
  ],
  ['a repeated header', csv([HEADER, ROWS[0], HEADER, ...ROWS.slice(1)])],
  ['grouped digits', CLEAN.replace(/\d{16}/g, (digits) => `"${BigInt(digits).toLocaleString('de')}"`)],
  ['our guard against formulas', CLEAN.replace('=SUM', "'=SUM")],
  [
    "rocprofv3's unescaped quotes",
    csv(undefined, ',', (cell) => (/^\d+$/.test(String(cell)) ? cell : `"${cell}"`)),
  ],
  ['an exponent with every digit', CLEAN.replace('9055015439953050', '9.055015439953050E+15')],
  ['gzip', gzipSync(CLEAN)],
])('%s', async (_, content) => {
  expect(await read(content)).toEqual(EXPECTED);
});

test.each(['ends in a quote"', '"quoted"', 'a","b', '",1,2'])(
  'rocprofv3 leaves the message %s unescaped',
  async (message) => {
    const rows = [message, 'next'].map((name, i) => `"MARKER_CORE_API","${name}",41,41,${i + 1},${i},9\n`);
    expect(await read(csv([HEADER]) + rows.join(''))).toEqual([`${message} 0 9`, 'next 1 9']);
  },
);

test.each<[string, string, RegExp]>([
  [
    'an exponent',
    CLEAN.replace('9055015439953050', '9.05502E+15'),
    /line 2: Start_Timestamp '9.05502E\+15' was rounded/,
  ],
  ['15 digits', CLEAN.replace(/(\d{15})\d/g, '$10'), /timestamps were rounded to 15 digits/],
  ['a float above 2^53', CLEAN.replace('9055015439953050', '$&.0'), /was rounded/],
  ['a name run as a formula', CLEAN.replace('=SUM(A1)', '#NAME?'), /line 5: .*took the name for a formula/],
  ['a cut number', CLEAN.slice(0, -4), /line 5: it ends before it starts/],
  ['a cut row', CLEAN.slice(0, -40), /line 5: it has \d cells where the header has 7/],
  ['a cut name', CLEAN.slice(0, CLEAN.indexOf('lines')), /line 3: a quote is never closed/],
  ['a row of totals', `${CLEAN}Total,,,,,5,6\n`, /line 6: Domain 'TOTAL' is not a kind/],
  [
    'a missing column',
    csv([HEADER, ...ROWS].map((row) => row.slice(0, -1))),
    /line 2: it has no End_Timestamp/,
  ],
  ['a doubled column', csv([[...HEADER, 'thread id']]), /two columns named thread id/],
  [
    'an allocation without its size',
    'Kind,Operation,Address,Start_Timestamp,End_Timestamp\nMEMORY_ALLOCATION,MEMORY_ALLOCATION_ALLOCATE,8,1,2',
    /it has no Allocation_Size/,
  ],
  ['no header', csv(ROWS), /no header with rocprofv3's columns/],
  ['an endless line', csv([HEADER]) + 'x'.repeat(5e6), /limit of 4 MiB/],
])('%s is refused with its cause', async (_, content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});

test('a malformed Queue_Id is refused where records have a queue, and is an extra column elsewhere', async () => {
  const kernels = 'Agent_Id,Queue_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n4,q1,scale(),1,2\n';
  const scratch =
    'Kind,Operation,Agent_Id,Queue_Id,Start_Timestamp,End_Timestamp\nSCRATCH_MEMORY,SCRATCH_MEMORY_ALLOC,4,q1,1,2\n';
  for (const content of [kernels, scratch])
    await expect(read(content)).rejects.toThrow(/line 2: Queue_Id 'q1' is not a whole number/);
  expect(await read(csv([[...HEADER, 'Queue_Id'], ...ROWS.map((row) => [...row, 'q1'])]))).toEqual(EXPECTED);
});

test("ROCm 6's layouts, without agent_info", async () => {
  const folder = tempFolder();
  const save = (name: string, ...lines: string[]) => saved(`7_${name}_trace.csv`, lines.join('\n'), folder);
  save(
    'hip_api',
    HEADER.join(),
    'HIP_RUNTIME_API,hipLaunchKernel,7,8,2,110,120',
    'HIP_RUNTIME_API,hipOfTheFuture,7,8,3,130,140',
  );
  save('marker_api', HEADER.join(), 'MARKER_CORE_API,step,7,8,1,100,200');
  save(
    'kernel',
    'Kind,Agent_Id,Thread_Id,Kernel_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp,Private_Segment_Size',
    'KERNEL_DISPATCH,4,8,16,scale(),2,150,190,24',
  );
  const { trace } = await openTraces([folder]);
  const [process] = trace.processes;
  const [row] = process.read('dispatches');
  expect(process).toMatchObject({ pid: 7, originNs: 100n, endNs: 100, threads: [8] });
  expect(indexesOf(process.names, new Set(['hipOfTheFuture'])).size).toBe(1);
  expect(agentLabel(process.agents[row.agent[0]], 'relative')).toEqual(['Agent', 4]);
  expect([
    row.call[0],
    row.enqueued[0],
    process.names.at(row.rangeName[0]),
    row.privateBytes[0],
    row.stream[0],
  ]).toEqual([2, 10, 'step', 24, Number.NaN]);
  trace.close();
});

test('files of different runs under one prefix are pointed out', async () => {
  const folder = tempFolder();
  saved('run_marker_api_trace.csv', csv([HEADER, ['MARKER_CORE_API', 'a', 1, 1, 1, 10, 20]]), folder);
  saved('run_hip_api_trace.csv', csv([HEADER, ['HIP_RUNTIME_API', 'hipFree', 2, 2, 1, 6e10, 7e10]]), folder);
  const { trace, notes } = await openTraces([folder]);
  trace.close();
  expect(notes).toEqual([expect.stringMatching(/hip_api_trace.csv begins 60.0 s after .* different runs/)]);
});
