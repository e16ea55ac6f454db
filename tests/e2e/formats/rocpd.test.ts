// The rocpd database of a real run, against the CSV files of the same run.
import { beforeAll, expect, test } from 'vitest';
import { COPY_KERNEL } from '../../support/checks/gpu-work.js';
import { buildApp, type CsvRow, type Run, rocprofTs, trace, untraced } from '../../support/index.js';
import { query, type Rocpd, readRocpd, type SqlRow } from '../../support/readers/rocpd.js';

let run: Run;
let path: string;
let database: Rocpd;
beforeAll(async () => {
  const pipeline = await buildApp('pipeline', { link: ['hip', 'roctx'], flags: ['-DWITH_ROCTX'] });
  run = await trace(['-s', '-o', 'x', '-f', 'csv', 'rocpd', 'capture'], [pipeline]);
  expect(run.exitCode, run.stderr).toBe(0);
  path = run.file('x_results.db');
  database = readRocpd(path);
});

const SHARED = { stack_id: 'Correlation_Id', start: 'Start_Timestamp', end: 'End_Timestamp' };

/** `columns` gives the CSV's name for each of the view's. */
function expectSame(rows: SqlRow[], csv: CsvRow[], columns: Record<string, string>): void {
  const pairs = Object.entries({ ...SHARED, ...columns });
  expect(csv).not.toEqual([]);
  expect(rows.map((row) => pairs.map(([own]) => `${row[own]}`)).sort()).toEqual(
    csv.map((row) => pairs.map(([, other]) => `${row[other]}`)).sort(),
  );
}

test.each(['HIP', 'HSA'])('every %s call is a region', (library) => {
  const regions = query(path, `SELECT * FROM regions WHERE category LIKE '${library}%'`);
  const columns = {
    category: 'Domain',
    name: 'Function',
    pid: 'Process_Id',
    tid: 'Thread_Id',
    id: 'Correlation_Id',
  };
  expectSame(regions, run.csv(`${library.toLowerCase()}_api_trace`), columns);
});

test('markers have their messages', () => {
  const markers = database.calls.filter(({ category }) => `${category}`.startsWith('MARKER'));
  expectSame(markers, run.csv('marker_api_trace'), {
    category: 'Domain',
    tid: 'Thread_Id',
    message: 'Function',
  });
});

test('kernels, copies and allocations equal their CSV rows', () => {
  const labelled = (rows: SqlRow[], prefix = '') =>
    rows.map((row) => ({ ...row, agent: `Agent ${row[`${prefix}agent_log_index`]}` }));
  expectSame(labelled(database.kernels), run.csv('kernel_trace'), {
    ...{
      category: 'Kind',
      name: 'Kernel_Name',
      agent: 'Agent_Id',
      queue_id: 'Queue_Id',
      stream_id: 'Stream_Id',
    },
    ...{
      dispatch_id: 'Dispatch_Id',
      kernel_id: 'Kernel_Id',
      grid_x: 'Grid_Size_X',
      workgroup_x: 'Workgroup_Size_X',
    },
    ...{
      vgpr_count: 'VGPR_Count',
      accum_vgpr_count: 'Accum_VGPR_Count',
      sgpr_count: 'SGPR_Count',
      tid: 'Thread_Id',
    },
  });
  expectSame(labelled(database.copies, 'dst_'), run.csv('memory_copy_trace'), {
    category: 'Kind',
    name: 'Direction',
    stream_id: 'Stream_Id',
    agent: 'Destination_Agent_Id',
  });
  expectSame(database.allocations, run.csv('memory_allocation_trace'), {
    category: 'Kind',
    size: 'Allocation_Size',
  });
});

test('HIP calls have their arguments, and other calls have none', () => {
  const launches = database.calls.filter(({ name }) => name === 'hipLaunchKernel');
  const [{ grid_x, workgroup_x }] = database.kernels.filter(({ name }) => !`${name}`.startsWith('__amd'));
  const rows = query(
    path,
    `SELECT arg_position, arg_type, arg_name, arg_value FROM events_args WHERE event_id = ${launches[0].event_id}`,
  );
  const address = expect.stringMatching(/^0x[\da-f]+$/);
  expect(rows.map(Object.values)).toEqual([
    [0n, 'void const*', 'function_address', address],
    [1n, 'rocprofiler_dim3_t', 'numBlocks', `{z=1, y=1, x=${Number(grid_x) / Number(workgroup_x)}}`],
    [2n, 'rocprofiler_dim3_t', 'dimBlocks', `{z=1, y=1, x=${workgroup_x}}`],
    [3n, 'void**', 'args', address],
    [4n, 'unsigned long', 'sharedMemBytes', '0'],
    [5n, 'ihipStream_t*', 'stream', address],
  ]);
  const counted =
    "SELECT count(*) AS n FROM region_args JOIN regions r USING (id) WHERE r.name = 'hipLaunchKernel'";
  expect(query(path, counted)).toEqual([{ n: BigInt(6 * launches.length) }]);
  expect(query(path, "SELECT * FROM events_args WHERE category NOT LIKE 'HIP%'")).toEqual([]);
});

test("the arguments of every copy's call name its addresses", () => {
  const values = (name: string) =>
    query(path, `SELECT arg_value FROM events_args WHERE arg_name = '${name}'`).map((it) =>
      BigInt(`${it.arg_value}`),
    );
  const sources = values('src');
  const asked = values('dst').map((target, index) => `${sources[index]} to ${target}`);
  const copies = database.copies
    .toSorted((a, b) => Number(a.stack_id) - Number(b.stack_id))
    .map((it) => `${it.src_address} to ${it.dst_address}`);
  const byKernel = database.kernels.filter(({ name }) => name === COPY_KERNEL);
  expect([asked.length, copies.length + byKernel.length]).toEqual([16, 16]);
  expect(copies).toEqual(asked.filter((ends) => copies.includes(ends)));
});

test('the database cannot go to stdout, and the other formats still do', async () => {
  const piped = await untraced([
    rocprofTs,
    'convert',
    run.file('.capture'),
    '-d',
    'stdout',
    '-f',
    'rocpd',
    'csv',
  ]);
  expect(piped.exitCode).toBe(3);
  expect(piped.stderr).toContain('cannot write results.db to stdout: it must be a file; give -d a directory');
  expect(piped.stdout).toContain('"hipLaunchKernel"');
  expect(piped.files()).toEqual([]);
});

test('a file that cannot grow is reported, and not left behind', async () => {
  const limited = ['sh', '-c', 'trap "" XFSZ; ulimit -f 300; exec "$@"', 'sh'];
  const failed = await untraced([
    ...limited,
    rocprofTs,
    'convert',
    run.file('.capture'),
    '-d',
    '.',
    '-o',
    'y',
    '-f',
    'rocpd',
  ]);
  expect(failed.exitCode).toBe(3);
  expect(failed.stderr).toContain('cannot write y_results.db: ');
  expect(failed.files()).toEqual([]);
});
