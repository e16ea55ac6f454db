// `-f parquet`, as DuckDB reads it.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { PARQUET_TABLES } from '../../../src/formats/registry.js';
import { projectRoot } from '../../setup/cache.mjs';
import { isKernel, TOLERANCE_NS } from '../../support/checks/gpu-work.js';
import { buildApp, type Run, rocprofTs, tempFolder, trace, untraced } from '../../support/index.js';
import { kinetoFixture, parseKineto, unpacked } from '../../support/kineto.js';
import { readPage } from '../../support/manual.js';
import { LONG_KERNEL, MESSAGES, traceAwkward } from '../../support/programs/awkward.js';
import { duckdb } from '../../support/readers/duckdb.js';
import { cli, refusal, reportOn, succeeding } from '../../support/subcommands.js';

const PARQUET = ['-f', 'parquet', 'capture'];
const MANUAL = readPage('docs/formats/parquet.md');
const QUERIES = MANUAL.blocks.filter(({ language }) => language === 'sql').map(({ text }) => text);

async function converted(input: string, ...flags: string[]): Promise<string> {
  const folder = tempFolder();
  await succeeding('convert', input, '-f', 'parquet', '-d', folder, ...flags);
  return folder;
}

const schemaOf = (folder: string, pattern: string) =>
  duckdb(folder, `SELECT column_name, column_type FROM (DESCRIBE FROM '${pattern}')`);

describe('a job on two hosts', () => {
  const STEPS = 6;
  /** Of tests/apps/solver.hip. */
  const KERNELS_IN_A_STEP = 24;
  /** In seconds. After the second, a double cannot hold a time. */
  const UPTIMES = [0, 1_261_440_000];
  const folder = tempFolder();
  const runs: Run[] = [];
  const wallNs: bigint[] = [];
  const now = () => BigInt(Date.now()) * 1_000_000n;

  beforeAll(async () => {
    const app = await buildApp('solver', { link: ['hip', 'roctx'] });
    wallNs.push(now());
    for (const [rank, uptime] of UPTIMES.entries()) {
      const host = ['unshare', '--map-root-user', '--uts', '--time', '--boottime', `${uptime}`];
      const named = ['sh', '-c', `echo node${rank} >/proc/sys/kernel/hostname; exec "$@"`, 'sh'];
      const flags = ['-r', '-o', 'run', '-d', folder, ...PARQUET, 'json', 'rocpd', 'csv'];
      const run = await untraced([...host, ...named, rocprofTs, ...flags, '--', app, `${STEPS}`, `${rank}`], {
        env: { RANK: `${rank}`, WORLD_SIZE: '2', VGPU_KERNEL_NS: '200000' },
      });
      expect(run.exitCode, run.stderr).toBe(0);
      runs.push(run);
      wallNs.push(now());
    }
  });

  test('has a file for each table and rank, whose columns the manual names', async () => {
    const expected = [0, 1].flatMap((rank) =>
      PARQUET_TABLES.map((table) => `run_rank${rank}_${table}.parquet`),
    );
    expect(
      readdirSync(folder)
        .filter((name) => name.endsWith('.parquet'))
        .sort(),
    ).toEqual(expected.sort());
    for (const table of PARQUET_TABLES) {
      const columns = await schemaOf(folder, `*_${table}.parquet`);
      expect(columns.slice(0, 3).map((it) => it.column_name)).toEqual(['host', 'rank', 'pid']);
      for (const { column_name, column_type } of columns) {
        expect(MANUAL.prose).toContain(`\`${column_name}\``);
        expect(column_type).toBeOneOf(['BIGINT', 'VARCHAR', 'BOOLEAN']);
      }
    }
  });

  test.each([0, 1])('has the kernels that the GPU of rank %i ran', async (rank) => {
    const rows = await duckdb(folder, `FROM '*_kernels.parquet' WHERE rank = ${rank} ORDER BY launch_ns`);
    const log = runs[rank].gpuLog().filter(isKernel);
    expect(rows).toHaveLength(log.length);
    for (const [i, real] of log.entries()) {
      const { pid, gpu, grid } = real;
      expect(rows[i]).toMatchObject({ host: `node${rank}`, pid, agent: `GPU ${gpu}`, grid_x: grid[0] });
      expect(real.name).toContain(rows[i].name.split('(')[0]);
      for (const error of [rows[i].start_ns - real.start, rows[i].end_ns - real.end])
        expect(Math.abs(Number(error))).toBeLessThanOrEqual(TOLERANCE_NS);
    }
  });

  test('has the very times of the CSV files, beyond 2^53 too', async () => {
    const times = await duckdb(
      folder,
      `SELECT count(*) AS calls, max(start_ns) AS last_ns, bool_and(coalesce(
          start_ns = Start_Timestamp AND end_ns = End_Timestamp AND duration_ns = end_ns - start_ns AND name = Function, false)) AS same
        FROM '*_hip_api_trace.csv' c LEFT JOIN '*_calls.parquet' p ON pid = Process_Id AND p.correlation_id = c.Correlation_Id`,
    );
    expect(times[0].same).toBe(true);
    expect(times[0].calls).toBeGreaterThan(2 * STEPS * KERNELS_IN_A_STEP);
    expect(times[0].last_ns).toBeGreaterThan(2n ** 60n);
  });

  test('puts both hosts on the wall clock', async () => {
    const sql = `SELECT min(unix_ns) AS first_ns, max(unix_ns) AS last_ns FROM '*_calls.parquet' GROUP BY rank ORDER BY rank`;
    const [zero, one] = await duckdb(folder, sql);
    const times = [wallNs[0], zero.first_ns, zero.last_ns, wallNs[1], one.first_ns, one.last_ns, wallNs[2]];
    expect(times).toEqual(times.toSorted((a, b) => Number(a - b)));
  });

  const BY_STEP = `SELECT rank, step, count(*) AS count FROM '*_kernels.parquet'
    WHERE name NOT LIKE '__amd%' GROUP BY ALL ORDER BY ALL`;
  const stepsOf = (count: number, first = 1, last = STEPS) =>
    [0, 1].flatMap((rank) =>
      Array.from({ length: last - first + 1 }, (_, i) => ({ rank, step: first + i, count })),
    );

  test("gives each record the program's own step, and none to the set-up", async () => {
    expect(await duckdb(folder, BY_STEP)).toEqual(stepsOf(KERNELS_IN_A_STEP));
    const count = (table: string, name: string) =>
      duckdb(
        folder,
        `SELECT rank, step, count(*) AS count FROM '*_${table}.parquet' WHERE name = '${name}' GROUP BY ALL ORDER BY ALL`,
      );
    expect(await count('ranges', 'step')).toEqual(stepsOf(1));
    expect(await count('calls', 'hipDeviceSynchronize')).toEqual(stepsOf(1));
    for (const name of ['hipMalloc', 'hipFree'])
      expect(await count('calls', name)).toEqual([0, 1].map((rank) => ({ rank, step: null, count: 1 })));
    const copied = `SELECT rank, step, sum(bytes) AS count FROM (
      SELECT rank, step, bytes FROM '*_copies.parquet' WHERE to_agent = 'CPU 0' AND range_name = 'halo' AND pinned
      UNION ALL SELECT rank, step, copy_bytes FROM '*_kernels.parquet') GROUP BY ALL HAVING step ORDER BY ALL`;
    expect(await duckdb(folder, copied)).toEqual(stepsOf(128 << 10));
  });

  test('has the steps of the report', async () => {
    const { steps } = await reportOn(folder);
    const sql = `SELECT max(step) AS count, min(duration_ns) AS min, max(duration_ns) AS max, any_value(name) AS range
      FROM '*_steps.parquet' WHERE NOT warm_up`;
    expect(await duckdb(folder, sql)).toEqual([
      { count: STEPS, min: steps?.min_ns, max: steps?.max_ns, range: steps?.range },
    ]);
  });

  test('keeps its steps through cuts and filters, and takes --step-range', async () => {
    const kept = async (...flags: string[]) =>
      duckdb(await converted(folder, '-o', 'run', ...flags), BY_STEP);
    expect(await kept('--steps', '3-4')).toEqual(stepsOf(KERNELS_IN_A_STEP, 3, 4));
    expect(await kept('--kernel-include-regex', 'flux')).toEqual(stepsOf(KERNELS_IN_A_STEP / 3));
    // The first step's kernels come before the first of these ranges, and the others' between two.
    const ofHalo = await kept('--step-range', 'halo');
    expect(ofHalo).toEqual(
      [0, 1].flatMap((rank) => [
        ...stepsOf(KERNELS_IN_A_STEP, 2).filter((row) => row.rank === rank),
        { rank, step: null, count: KERNELS_IN_A_STEP },
      ]),
    );
    expect(await refusal(1, 'convert', folder, '-f', 'parquet', '--step-range', 'nothing')).toContain(
      'no range is named',
    );
  });

  test.each(['results.capture', 'results.json', 'results.db', 'kernel_trace.csv'])(
    'is made from %s with the same schema and kernels',
    async (ending) => {
      const other = await converted(join(folder, `run_rank1_${ending}`));
      const sql = `SELECT name, start_ns, end_ns, agent FROM '*rank1_kernels.parquet' ORDER BY start_ns`;
      expect(await duckdb(other, sql)).toEqual(await duckdb(folder, sql));
      const schemas = `SELECT regexp_extract(file_name, '[a-z]+.parquet') AS file, name, type, converted_type
        FROM parquet_schema('*rank1_*.parquet') ORDER BY ALL`;
      expect(await duckdb(other, schemas)).toEqual(await duckdb(folder, schemas));
      const whose = `SELECT DISTINCT host, rank FROM '*_kernels.parquet'`;
      expect(await duckdb(other, whose)).toEqual([{ host: 'node1', rank: 1 }]);
    },
  );

  test("answers the manual's first queries", async () => {
    const ofJobs = readPage('docs/jobs.md').blocks.find(({ text }) => text.includes('_steps.parquet'));
    expect(await duckdb(folder, `${ofJobs?.text.replace('job/', '')}`)).toHaveLength(STEPS);
    expect(await duckdb(folder, QUERIES[0])).toEqual([{ ranks: 2, expected: 2, complete: true }]);
    const rows = await duckdb(folder, QUERIES[1]);
    expect(rows.map(({ rank }) => rank).sort()).toEqual([0, 1]);
    for (const { gpu_ms } of rows) expect(gpu_ms).toBeGreaterThan(0.19 * KERNELS_IN_A_STEP);
  });
});

test('awkward names come back whole, from a process that is no rank', async () => {
  const { folder } = await traceAwkward(['-r', ...PARQUET]);
  const distinct = async (column: string, table: string) =>
    (await duckdb(folder, `SELECT DISTINCT ${column} AS it FROM '*_${table}.parquet'`)).map(({ it }) => it);
  expect(await distinct('name', 'ranges')).toEqual(expect.arrayContaining(MESSAGES));
  expect(new Set(await distinct('range_name', 'kernels'))).toEqual(new Set([...MESSAGES, null]));
  expect(await distinct('name', 'kernels')).toContain(LONG_KERNEL);
  expect(await distinct('rank', 'calls')).toEqual([null]);
  expect(await distinct('bytes', 'memory')).toContain(1 << 20);
});

test("with call stacks, kernels have the user's line", async () => {
  const source = 'two_lines.hip';
  const run = await trace(
    ['--call-stacks', '-o', 'run', ...PARQUET],
    [await buildApp('two_lines', { flags: ['-g'] })],
  );
  const rows = await duckdb(run.folder, QUERIES[2]);
  const lineOf = (text: string) =>
    readFileSync(join(projectRoot, 'tests/apps', source), 'utf8')
      .split('\n')
      .findIndex((line) => line.endsWith(text)) + 1;
  const source_file = expect.stringContaining(source);
  expect(rows.sort((a, b) => a.kernels - b.kernels)).toMatchObject([
    { source_file, source_line: lineOf('// Once'), kernels: 1 },
    { source_file, source_line: lineOf('// Thrice'), kernels: 3 },
  ]);
});

test('what never ended has a table, and the process its verdict', async () => {
  const run = await trace(
    ['-r', '-o', 'run', ...PARQUET],
    [await buildApp('never_ends', { link: ['hip', 'roctx'] })],
  );
  const kernels = `SELECT name, range_name FROM '*_unfinished.parquet' WHERE domain = 'KERNEL_DISPATCH' ORDER BY start_ns`;
  expect(await duckdb(run.folder, kernels)).toEqual([
    { name: 'slow(int)', range_name: null },
    { name: 'slow(int)', range_name: 'step' },
  ]);
  expect(await duckdb(run.folder, `FROM '*_processes.parquet'`)).toMatchObject([
    {
      complete: false,
      ending: 'exited',
      exit_status: 0,
      problems: expect.stringContaining('had not finished'),
    },
  ]);
});

test("PyTorch's kernels belong to the step that launched them", async () => {
  const path = kinetoFixture('graphed');
  const { traceEvents } = parseKineto(unpacked(path));
  const marks = traceEvents.filter((it) => it.cat === 'user_annotation' && it.name.startsWith('step '));
  const launches = new Map(
    traceEvents
      .filter(({ cat }) => /^cuda_/.test(cat ?? ''))
      .map((it) => [it.args?.correlation, Number(it.ts)]),
  );
  const launchTimes = traceEvents
    .filter(({ cat }) => cat === 'kernel')
    .map((it) => launches.get(it.args?.correlation) ?? 0);
  const counts = marks
    .sort((a, b) => Number(a.ts) - Number(b.ts))
    .map(
      ({ ts, dur }) => launchTimes.filter((it) => it >= Number(ts) && it < Number(ts) + Number(dur)).length,
    )
    .filter(Boolean);
  expect(counts.length).toBeGreaterThan(1);
  const sql = `SELECT count(*) AS count FROM '*_kernels.parquet' WHERE step AND launch_ns GROUP BY step ORDER BY step`;
  expect((await duckdb(await converted(path), sql)).map(({ count }) => count)).toEqual(counts);
});

test('it is refused on stdout, and as an input', async () => {
  const { stdout, stderr } = await cli('convert', kinetoFixture('healthy'), '-f', 'parquet', '-d', 'stdout');
  expect([stdout, stderr]).toEqual(['', expect.stringContaining('give -d a directory')]);
  const folder = await converted(kinetoFixture('healthy'), '-o', 'run');
  expect(await refusal(1, 'report', join(folder, 'run_kernels.parquet'))).toContain('a Parquet table');
});

test('a full disk gives an error, and leaves only whole files', async () => {
  const script = 'mkdir disk; mount -t tmpfs -o size=16k tmpfs disk; "$@" || echo $?; cp -a disk left';
  const shell = ['unshare', '--map-root-user', '--mount', 'sh', '-ec', script, 'sh'];
  const convert = ['convert', kinetoFixture('healthy'), '-f', 'parquet', '-d', 'disk'];
  const { stdout, stderr, folder } = await untraced([...shell, rocprofTs, ...convert]);
  expect(stderr).toMatch(/cannot write \S+\.parquet: .*o space left/);
  expect(stdout).toBe('3\n');
  const left = readdirSync(join(folder, 'left'));
  expect(left).not.toContain('healthy_processes.parquet');
  const whole = await converted(kinetoFixture('healthy'));
  for (const name of left)
    expect(readFileSync(join(folder, 'left', name))).toEqual(readFileSync(join(whole, name)));
});
