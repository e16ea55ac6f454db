import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { textCell } from '../../../src/base/text/csv-cell';
import { csvOf } from '../../support/csv-text';
import { type PlainProcess, randomProcess, SEEDED } from '../../support/made-up/memory-trace';

const TRACE =
  '"Domain","Function","Process_Id","Thread_Id","Correlation_Id","Start_Timestamp","End_Timestamp"';
const STATS = '"Name","Calls","TotalDurationNs","AverageNs","Percentage","MinNs","MaxNs","StdDev"';

test("files have rocprofv3's form, byte for byte", () => {
  const calls: PlainProcess['calls'] = [
    { name: '__hipRegisterVar', kind: 'HIP_COMPILER_API_EXT', start: 0, end: 1 },
    { name: 'hipMalloc', start: 1000, end: 4000 },
    { name: 'half way', domain: 'MARKER_API', start: 4500, end: 4500, thread: 4102 },
    { name: 'hipFree', start: 4600, end: 4650 },
    { name: 'hipMalloc', start: 5000, end: 15_000 },
    { name: 'solve "one", step', domain: 'MARKER_API', start: 500, end: 90_000, thread: 4102 },
  ];
  expect(csvOf({ originNs: 9_000_000_000n, calls }, { stats: true })).toEqual({
    agent_info: expect.any(String),
    hip_api_trace: `${TRACE}
"HIP_COMPILER_API_EXT","__hipRegisterVar",4100,4100,1,9000000000,9000000001
"HIP_RUNTIME_API_EXT","hipMalloc",4100,4100,2,9000001000,9000004000
"HIP_RUNTIME_API_EXT","hipFree",4100,4100,4,9000004600,9000004650
"HIP_RUNTIME_API_EXT","hipMalloc",4100,4100,5,9000005000,9000015000
`,
    marker_api_trace: `${TRACE}
"MARKER_CORE_RANGE_API","half way",4100,4102,3,9000004500,9000004500
"MARKER_CORE_RANGE_API","solve ""one"", step",4100,4102,6,9000000500,9000090000
`,
    hip_api_stats: `${STATS}
"hipMalloc",2,13000,6500.000000,99.61,3000,10000,4949.747468
"hipFree",1,50,50.000000,0.3831,50,50,0.00000000e+00
"__hipRegisterVar",1,1,1.000000,7.662e-03,1,1,0.00000000e+00
`,
    marker_api_stats: `${STATS}
"solve ""one"", step",1,89500,89500.000000,100.00,89500,89500,0.00000000e+00
"half way",1,0,0.00000000e+00,0.000e+00,0,0,0.00000000e+00
`,
    domain_stats: `${STATS}
"MARKER_API",2,89500,44750.000000,87.27,0,89500,63286.056916
"HIP_API",4,13051,3262.750000,12.73,1,10000,4705.328566
`,
  });
});

test('only domains with records get files', () => {
  expect(csvOf({}, { stats: true })).toEqual({});
  expect(Object.keys(csvOf({ calls: [{ name: 'hipFree', start: 1, end: 2 }] }))).toEqual([
    'agent_info',
    'hip_api_trace',
  ]);
});

test('marks alone have a percentage of 0', () => {
  const { domain_stats } = csvOf(
    { calls: [{ name: 'a', domain: 'MARKER_API', start: 1, end: 1 }] },
    { stats: true },
  );
  expect(domain_stats).toBe(`${STATS}\n"MARKER_API",1,0,0.00000000e+00,0.000e+00,0,0,0.00000000e+00\n`);
});

test('a strict parser gets back every record of a random trace', () => {
  const property = fc.property(randomProcess, (plain) => {
    const files = csvOf(plain);
    for (const domain of ['HIP_API', 'HSA_API', 'MARKER_API']) {
      const calls = plain.calls.filter((call) => (call.domain ?? 'HIP_API') === domain);
      const rows = parse(files[`${domain.toLowerCase()}_trace`] ?? '').slice(1);
      expect(rows.map((row) => row.slice(2))).toEqual(
        calls.map(({ thread, correlation, start, end }) =>
          [plain.pid, thread, correlation, plain.originNs + BigInt(start), plain.originNs + BigInt(end)].map(
            String,
          ),
        ),
      );
      for (const [i, { name }] of calls.entries()) {
        expect(/[=+@-]/.test(name) ? [name, `'${name}`] : [name]).toContain(rows[i][1]);
      }
    }
  });
  fc.assert(property, SEEDED);
});

test('more messages than the cache holds, and one larger than the buffer', () => {
  const names = [...Array.from({ length: 20_000 }, (_, i) => `step ${i}`), '"é'.repeat(200_000), 'step 0'];
  const calls = names.map((name, i) => ({ name, domain: 'MARKER_API' as const, start: i, end: i }));
  const rows = parse(csvOf({ calls }).marker_api_trace).slice(1);
  expect(rows.map((row) => row[1])).toEqual(names);
});

describe('formulas', () => {
  test.each([
    '=1+1',
    '=SUM(A1:A9)',
    '+A1',
    '-2+3',
    '@SUM(A1)',
    '--verbose',
    ' =1+1',
    '\t=1+1',
    '\r\n=1+1',
    '＝1+1',
    '--- SUM(A1) ---',
    '-> Sheet2!A1',
  ])('%j is made inert', (text) => {
    expect(textCell(text)).toBe(`"'${text}"`);
  });

  test.each([
    '',
    '-',
    '-1',
    '+2.5e-3',
    '--- phase 2 ---',
    '=== épreuve ===',
    '--> solve',
    'a=1',
    "'=1",
    ' x',
  ])('%j stays as it is', (text) => {
    expect(textCell(text)).toBe(`"${text}"`);
  });
});
