// The CSV files of legacy rocprof, rocprofv2, rocprofiler-compute and `rocpd convert`, and those of counters and statistics.
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openTraces } from '../../../src/formats/read';
import type { Report } from '../../../src/report/report';
import { Folder } from '../../support/folder';
import { diffOf, refusal, reportOn, saved, succeeding } from '../../support/subcommands';
import { tempFolder } from '../../support/temp';

const LEGACY = `Index,KernelName,gpu-id,queue-id,pid,tid,grd,wgr,FETCH_SIZE,FetchSize,DispatchNs,BeginNs,EndNs,CompleteNs
0,"gemm(int, int) [clone .kd]",2,0,100,100,4096,64,1.5,1.5,1000,10000,60000,61000
1,"fill.kd",2,0,100,100,64,64,1.5,1.5,61000,70000,71000,72000
`;
const V2 = `Dispatch_ID,GPU_ID,Queue_ID,PID,TID,Grid_Size,Workgroup_Size,Kernel_Name,Start_Timestamp,End_Timestamp

1,2,1,100,100,4096,64,"gemm(int, int) (.kd)",10000,60000
2,2,1,100,100,64,64,"fill (.kd)",70000,71000
`;
const COUNTERS = `Dispatch_Id,Agent_Id,Process_Id,Thread_Id,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp
1,"Agent 1",100,100,"gemm(int, int)",SQ_WAVES,1.0,10000,60000
2,"Agent 1",100,100,"fill",SQ_WAVES,1.0,70000,71000
1,"Agent 1",100,100,"gemm(int, int)",GRBM_COUNT,9.0,10000,60000
`;
const JOINED_PASSES = `GPU_ID,GUID,Dispatch_ID,Kernel_Name,Start_Timestamp,End_Timestamp,Counter_Name,Counter_Value
2,a,0,"gemm(int, int)",10000,60000,SQ_WAVES,1.0
2,a,1,fill,70000,71000,SQ_WAVES,1.0
2,b,0,"gemm(int, int)",910000,970000,GRBM_COUNT,1.0
`;
const KERNELS = `Agent_Id,Thread_Id,Kernel_Name,Start_Timestamp,End_Timestamp
"Agent 1",100,"gemm(int, int)",10000,60000
"Agent 1",100,fill,70000,71000
`;
const TIMELINE = `{"traceEvents":[{"ph":"M","name":"process_name","pid":8,"args":{"name":"GPU2"}},
{"ph":"X","name":"gemm(int, int)","pid":8,"tid":1,"ts":"10","dur":"50"},
{"ph":"X","name":"fill","pid":8,"tid":1,"ts":"70","dur":"1"}]}`;
const STATS_HEADER = '"Name","Calls","TotalDurationNs","AverageNs","Percentage"\n';
const STATS = `${STATS_HEADER}"gemm(int, int) [clone .kd]",1,50000,50000,98.0\n"fill.kd",1,1000,1000,2.0\n`;
const BOTH = [
  ['gemm(int, int)', 1, 50000],
  ['fill', 1, 1000],
];

const totalsOf = (rows: Report['kernels']) =>
  rows?.map(({ name, calls, total_ns }) => [name, calls, total_ns]);

function folderOf(files: Record<string, string>): string {
  const folder = tempFolder();
  for (const [name, content] of Object.entries(files)) saved(name, content, folder);
  return folder;
}

async function notesOn(path: string): Promise<string> {
  const { trace, notes } = await openTraces([path]);
  trace.close();
  return notes.join('\n');
}

test.each<[string, Record<string, string>, RegExp]>([
  ['legacy rocprof', { 'results.csv': LEGACY, 'results.stats.csv': STATS }, /^the counters in .* trace.$/],
  ['rocprofv2', { 'results_7.csv': V2 }, /^$/],
  ['counters', { 'p_counter_collection.csv': COUNTERS }, /the counters in/],
  [
    'counters beside a trace',
    { 'p_counter_collection.csv': COUNTERS, 'p_kernel_trace.csv': KERNELS },
    /the counters in/,
  ],
  [
    'legacy rocprof beside its conversion',
    { 'results.csv': LEGACY, 'out_kernel_trace.csv': KERNELS },
    /the counters in/,
  ],
  [
    'legacy rocprof beside a timeline without threads',
    { 'results.csv': LEGACY, 'results.json': TIMELINE },
    /the counters in/,
  ],
  ['passes in one file', { 'pmc_perf.csv': JOINED_PASSES }, /the counters in/],
  ['statistics beside their trace', { 'p_kernel_trace.csv': KERNELS, 'p_kernel_stats.csv': STATS }, /^$/],
  [
    'statistics beside another trace',
    { 'p_kernel_trace.csv': KERNELS, 'q_kernel_stats.csv': STATS },
    /q_kernel_stats.csv cannot join/,
  ],
])('%s: each kernel counts once', async (_, files, note) => {
  const folder = folderOf(files);
  const report = await reportOn(folder);
  expect([report.runs, report.processes.length, totalsOf(report.kernels)]).toEqual([1, 1, BOTH]);
  expect(await notesOn(folder)).toMatch(note);
});

test("legacy rocprof's GPU numbers, sizes and launch times are kept", async () => {
  const path = saved('results.csv', LEGACY);
  expect(await reportOn(path)).toMatchObject({
    gpus: [{ name: 'GPU 2' }],
    launch_latency: { median_ns: 9000 },
  });
  const { stdout } = await succeeding(
    'query',
    path,
    'SELECT max(grid_x * grid_y * grid_z) AS n FROM kernels',
    '--json',
  );
  expect(JSON.parse(stdout)).toEqual([{ n: 4096 }]);
  const folder = tempFolder();
  await succeeding('convert', path, '-f', 'rocpd', 'json', '-d', folder, '-o', 'x');
  for (const name of ['x_results.db', 'x_results.json'])
    expect((await reportOn(join(folder, name))).gpus).toMatchObject([{ name: 'GPU 2' }]);
});

test("a rocprofiler-compute workload's passes count once", async () => {
  const slower = V2.replace('60000', '65000').replaceAll(',100,100,', ',200,200,');
  const folder = folderOf({
    'timestamps.csv': V2,
    'pmc_perf.csv': slower,
    'pmc_perf_0.csv': slower,
    'SQ_LEVEL_WAVES.csv': slower,
    'pmc_dispatch_info.csv': 'Dispatch_ID,Kernel_Name,GPU_ID\n0,fill,2\n',
  });
  mkdirSync(join(folder, 'out'));
  saved('9_counter_collection.csv', COUNTERS, join(folder, 'out'));
  expect(totalsOf((await reportOn(folder)).kernels)).toEqual(BOTH);
  expect(await notesOn(folder)).toMatch(/timestamps.csv has the workload's dispatches.* and 4 more files/);
});

test('the files of rocpd convert are one process', async () => {
  const times = 'Correlation_Id,Start_Timestamp,End_Timestamp';
  const folder = folderOf({
    'out_regions_trace.csv': `Guid,Domain,Function,Process_Id,Thread_Id,${times}
g,MARKER_CORE_RANGE_API,step,100,100,1,1000,101000
g,HIP_RUNTIME_API_EXT,hipLaunchKernel,100,100,2,11000,16000`,
    'out_kernel_trace.csv': `Guid,Kind,Agent_Id,Thread_Id,Kernel_Name,${times}\ng,KERNEL_DISPATCH,Agent 1,100,gemm,2,31000,81000`,
    'out_graph_launch_trace.csv': `Guid,Kind,Graph_Exec_Id,${times}\ng,Graph Launch,1,2,11000,16000`,
  });
  expect(await reportOn(folder)).toMatchObject({
    runs: 1,
    processes: [{ pid: 100 }],
    launch_latency: { median_ns: 20000 },
    ranges: [{ name: 'step', gpu_ns: 50000 }],
  });
  expect(await notesOn(folder)).toMatch(/GRAPH_LAUNCH records are passed over/);
});

test('statistics give their totals, and nothing more', async () => {
  const folder = folderOf({
    'results.stats.csv': STATS,
    'results.hip_stats.csv': `${STATS_HEADER}"hipMalloc",3,900,300,100.0\n`,
    'results.copy_stats.csv': `${STATS_HEADER}"CopyHostToDevice",2,80,40,100.0\n`,
    'results_marker_api_stats.csv': `${STATS_HEADER}"say "hi", 1",1,5,5.0,5.0e+01\n"say "hi", 2",1,5,5.0,50\n`,
    'results_domain_stats.csv': `${STATS_HEADER}"KERNEL_DISPATCH",2,51000,25500,98\n`,
  });
  const page = join(tempFolder(), 'page.html');
  const report = await reportOn(folder, '--html', page);
  expect(report).toMatchObject({ totals_only: true, complete: null, gpus: null, findings: [] });
  expect([report.kernels, report.calls, report.copies, report.ranges].map(totalsOf)).toEqual([
    BOTH,
    [['hipMalloc', 3, 900]],
    [['host to device', 2, 80]],
    [['say "hi", N', 2, 10]],
  ]);
  expect(report.kernels?.[0].median_ns).toBeNull();
  expect(readFileSync(page, 'utf8')).toContain('The rules need a timeline');
  for (const words of [
    ['convert', folder],
    ['merge', folder],
    ['query', folder, 'SELECT 1'],
  ])
    expect(await refusal(1, ...words)).toMatch(/no timeline.* report and diff read it/);
});

test('diff holds totals to their counts, and refuses to hold medians', async () => {
  const base = saved('a_kernel_stats.csv', STATS);
  const stored = saved('base.json', (await succeeding('report', base, '--json')).stdout);
  const more = saved('b_kernel_stats.csv', STATS.replace(',1,1000,', ',2,2000,'));
  expect(await diffOf(stored, more, '--max-count-increase', '0%')).toMatchObject({
    exitCode: 1,
    regressions: [{ name: 'fill' }],
    kernels: [{ status: 'unknown', new: { total_ns: 2000, median_ns: null } }, { base: { median_ns: null } }],
  });
  expect((await diffOf(base, saved('timestamps.csv', V2), '--max-count-increase', '0%')).exitCode).toBe(0);
  expect(await refusal(2, 'diff', stored, more, '--max-slowdown', '5%')).toMatch(/only totals/);
});

test('a row of sums is no kernel, and statistics that lack rows say so', async () => {
  const summed = saved('a_kernel_stats.csv', `${STATS}Total,2,51000,,100\n`);
  expect(totalsOf((await reportOn(summed)).kernels)).toEqual(BOTH);
  const cut = saved('a_kernel_stats.csv', STATS.replace(/"fill.*\n/, ''));
  expect((await succeeding('report', cut)).stderr).toContain('add up to 98%');
});

test('statistics have the verdict of their run', async () => {
  const folder = new Folder();
  await folder.trace('-o t -f csv --stats', 'ranges 3');
  const report = await reportOn(join(folder.path, 't_marker_api_stats.csv'));
  expect(report).toMatchObject({ totals_only: true, complete: true, records: 3 });
});

test('dispatches without timestamps are counted', async () => {
  const path = saved(
    'results.csv',
    'Index,KernelName,gpu-id,SQ_WAVES\n0,"a.kd",0,1\n1,"b.kd",0,1\n2,"b.kd",0,1\n',
  );
  expect(totalsOf((await reportOn(path)).kernels)).toEqual([
    ['b', 2, null],
    ['a', 1, null],
  ]);
});

test('a list that begins like another is passed over with a note', async () => {
  const longer = `${V2}3,2,1,100,100,64,64,"fill (.kd)",80000,81000\n`.padEnd(LEGACY.length + 1, '\n');
  const notes = await notesOn(folderOf({ 'results.csv': LEGACY, 'timestamps.csv': longer }));
  expect(notes).toMatch(/timestamps.csv begins with a dispatch that .*results.csv has too/);
});

test('a header may be as long as any row', async () => {
  const wide = (counters: number) => {
    const names = Array.from({ length: counters }, (_, i) => `TCC_EA_RDREQ_DRAM_32B_OF_CHANNEL[${i}],`);
    const text = `KernelName,gpu-id,${names.join('')}BeginNs,EndNs\r\nk,0,${'1,'.repeat(counters)}1000,2000\r\n`;
    return saved('results.csv', text);
  };
  expect(totalsOf((await reportOn(wide(40_000))).kernels)).toEqual([['k', 1, 1000]]);
  await expect(notesOn(wide(160_000))).rejects.toThrow('longer than the limit of 4 MiB');
});

test("rocprofv2's calls are read, and its other lists are named", async () => {
  const folder = folderOf({
    'hip_api_trace.csv':
      'Domain,Function,Kernel_Name,Start_Timestamp,End_Timestamp,Correlation_ID\n\nHIP_API_DOMAIN,hipMalloc,,1000,4000,1\n',
    'hsa_api_trace.csv':
      'Domain,Function,Start_Timestamp,End_Timestamp,Correlation_ID\n\nHSA_API_DOMAIN,hsa_init,100,300,2\nHSA_API_DOMAIN,hsa_amd_unheard_of,400,500,3\n',
    'hcc_ops_trace.csv':
      'Domain,Operation,Kernel_Name,Start_Timestamp,Stop_Timestamp,Correlation_ID\n\nHIP_OPS_DOMAIN,KernelExecution,k,5000,6000,4\n',
  });
  const { stdout } = await succeeding('query', folder, 'SELECT name FROM regions ORDER BY start', '--json');
  expect(JSON.parse(stdout)).toEqual(
    ['hsa_init', 'hsa_amd_unheard_of', 'hipMalloc'].map((name) => ({ name })),
  );
  expect(await notesOn(folder)).toMatch(/hcc_ops_trace.csv is rocprofv2's list of GPU operations/);
});
