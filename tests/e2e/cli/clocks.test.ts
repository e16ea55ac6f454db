// Real Open MPI, with ranks in time namespaces. A preloaded stand-in sets their wall clocks and makes their clocks drift.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { openTrace } from '../../../src/library/saved-trace.js';
import type { ClockReport } from '../../../src/report/report.js';
import { buildApp, type Run, untraced } from '../../support/index.js';
import { withPreloadedNode } from '../../support/preloaded-node.js';
import { MPI_ENV, mpiFlags, mpirun } from '../../support/programs/mpirun.js';
import { duckdb } from '../../support/readers/duckdb.js';
import { printOtf2 } from '../../support/readers/otf2.js';
import { queryPerfetto } from '../../support/readers/perfetto.js';
import { query } from '../../support/readers/rocpd.js';
import { reportOn, succeeding } from '../../support/subcommands.js';

const STEPS = 40;
/** By rank. The first two share the reference's clock, and the last two only a name. */
const HOSTS = [
  { name: 'a', bootSeconds: 900_000, wallSeconds: 0, gainsOneIn: 0 },
  { name: 'b', bootSeconds: 900_000, wallSeconds: 0, gainsOneIn: 0 },
  { name: 'c', bootSeconds: 500, wallSeconds: -3, gainsOneIn: 2500 },
  { name: 'c', bootSeconds: 501, wallSeconds: -2, gainsOneIn: 0 },
];
const RANKS = [...HOSTS.keys()];
const BOUND = /3 hosts are aligned to \w by the collectives and messages .* the error is at most [\d.]+ \S?s/;

type Call = { name: string; start: bigint; end: bigint };
let run: Run;
let clocks: ClockReport;
/** By rank, the calls in the merged Perfetto file. */
let merged: Call[][];

beforeAll(async () => {
  const [app, standIn] = await Promise.all([
    buildApp('mpi_ring', { flags: await mpiFlags('openmpi') }),
    buildApp('stand-ins/host_clocks_stand_in', { shared: true }),
  ]);
  const rocprofTs = withPreloadedNode(standIn);
  // A script gives each rank its host, since Debian 13's mpirun crashes on commands that are joined with colons.
  const cases = HOSTS.map(
    ({ name, bootSeconds, wallSeconds, gainsOneIn }, rank) =>
      `${rank}) export WALL_SECONDS=${wallSeconds} GAINS_ONE_IN=${gainsOneIn}
        exec unshare --map-current-user --keep-caps --uts --fork --time --boottime ${bootSeconds} \\
          sh -ec 'hostname ${name}; exec "$@"' sh "$@";;`,
  );
  const command = [
    ...mpirun('openmpi', HOSTS.length),
    ...['sh', '-c', `case $OMPI_COMM_WORLD_RANK in ${cases.join(' ')} esac`, 'sh'],
    ...['env', `LD_PRELOAD=${standIn}`],
    ...[rocprofTs, '--mpi-trace', '--merge', '-o', 'run', '-f', 'csv', 'pftrace', 'otf2', 'rocpd'],
    ...['--', app, `${STEPS}`],
  ];
  // One user namespace may not read another's memory.
  const env = {
    ...MPI_ENV,
    OMPI_MCA_btl_vader_single_copy_mechanism: 'none',
    OMPI_MCA_mpi_yield_when_idle: '1',
  };
  run = await untraced(command, { env });
  expect(run.exitCode, run.stderr).toBe(0);
  clocks = (await reportOn(run.folder)).clocks as ClockReport;
  const rows = await queryPerfetto(run.file('.pftrace'), (ask) =>
    ask<Call & { process: string }>(
      `select p.name process, s.name, ts start, ts + dur end
       from slice s join thread_track t on t.id = track_id join thread using (utid) join process p using (upid) order by ts`,
    ),
  );
  merged = RANKS.map((rank) => rows.filter(({ process }) => process.startsWith(`rank ${rank},`)));
});

const named = (calls: Call[], name: string) => calls.filter((call) => call.name === name);

/** A rank's own file has its own clock, whose planted offset and drift are undone here. */
function trueStarts(rank: number): bigint[] {
  const { bootSeconds, gainsOneIn } = HOSTS[rank];
  const rows = run.csv(`rank${rank}_mpi_api_trace`).filter((row) => row.Function === 'MPI_Allreduce');
  return rows.map(({ Start_Timestamp: ns }) => {
    const gainedNs = gainsOneIn ? ns / BigInt(gainsOneIn + 1) : 0n;
    return ns - gainedNs + BigInt(HOSTS[0].bootSeconds - bootSeconds) * 10n ** 9n;
  });
}

function expectWithinBounds(startsOf: (rank: number) => bigint[]): void {
  for (const { ranks, error_ns } of clocks.hosts) {
    for (const rank of ranks) {
      const [starts, truth] = [startsOf(rank), trueStarts(rank)];
      expect(starts).toHaveLength(STEPS);
      const errorNs = Math.max(...starts.map((ns, step) => Math.abs(Number(ns - truth[step]))));
      expect(errorNs).toBeLessThanOrEqual(error_ns as number);
    }
  }
}

test('the wall clocks are as wrong as planned', () => {
  const [first, last] = [0, 3].map((rank) => {
    const info = JSON.parse(readFileSync(join(run.folder, `run_rank${rank}_run.info`), 'utf8'));
    return Number(info.run.unix_offset_ns) / 1e9 + HOSTS[rank].bootSeconds;
  });
  expect(last - first).toBeCloseTo(HOSTS[3].wallSeconds, 1);
});

test('clocks are told apart by what they are, whatever their hosts are called', () => {
  expect(clocks.hosts.map(({ ranks, aligned_by }) => `${ranks} ${aligned_by}`).sort()).toEqual([
    '0,1 reference',
    '2 exchanges',
    '3 exchanges',
  ]);
  expect(clocks.hosts[0].error_ns).toBe(0);
  // The wall clocks are two and three seconds off.
  expect(clocks.error_ns).toBeLessThan(1e9);
});

test('the bound holds against the planted clocks, and ranks on the reference are not moved', () => {
  expectWithinBounds((rank) => named(merged[rank], 'MPI_Allreduce').map(({ start }) => start));
});

test('no receive ends before its send began, and nobody leaves an all-reduce before all have come', () => {
  for (const rank of RANKS) {
    const [sends, receives] = [
      named(merged[rank], 'MPI_Send'),
      named(merged[(rank + 1) % RANKS.length], 'MPI_Recv'),
    ];
    expect([sends.length, receives.length]).toEqual([STEPS, STEPS]);
    expect(receives.filter(({ end }, step) => end < sends[step].start)).toEqual([]);
    const own = named(merged[rank], 'MPI_Allreduce');
    for (const other of merged)
      expect(named(other, 'MPI_Allreduce').filter(({ end }, step) => end < own[step].start)).toEqual([]);
  }
});

test('the closing lines, the report and each merged file state the bound', async () => {
  const [{ value }] = query(run.file('.db'), `SELECT value FROM rocpd_metadata WHERE tag = 'clocks'`);
  const report = await succeeding('report', run.folder);
  for (const text of [run.stderr, value, await printOtf2(run.file('.otf2'), '-I'), report.stdout])
    expect(String(text).replace(/\s+/g, ' ')).toMatch(BOUND);
});

test('query and the library have the aligned times', async () => {
  const sql = `SELECT hostname, pid, r.start FROM regions r JOIN processes USING (guid, nid, pid) WHERE name = 'MPI_Allreduce' ORDER BY 3`;
  const pids = RANKS.map((rank) => Number(run.csv(`rank${rank}_mpi_api_trace`)[0].Process_Id));
  const { stdout } = await succeeding('query', run.folder, sql, '--csv');
  const rows = stdout.split('\n').map((line) => line.split(','));
  expectWithinBounds((rank) =>
    rows.filter(([, pid]) => Number(pid) === pids[rank]).map(([, , ns]) => BigInt(ns)),
  );

  const trace = await openTrace(run.folder);
  const calls = [...trace.records()].filter((it) => it.type === 'call' && it.operation === 'MPI_Allreduce');
  trace.close();
  expect(trace.clocks?.errorNs).toBe(clocks.error_ns);
  expectWithinBounds((rank) =>
    calls.flatMap((it) => (it.type === 'call' && it.pid === pids[rank] ? it.startNs : [])),
  );
});

test('Parquet from the whole job is one timeline', async () => {
  const { folder, stderr } = await succeeding('convert', run.folder, '-f', 'parquet', '-o', 'job');
  expect(stderr).toMatch(BOUND);
  const sql = `SELECT rank, start_ns, unix_ns FROM '*_communication.parquet' WHERE name = 'MPI_Allreduce' ORDER BY 2`;
  const rows = await duckdb(folder, sql);
  expectWithinBounds((rank) => rows.filter((it) => it.rank === rank).map((it) => it.start_ns));
  expect(new Set(rows.map((it) => it.unix_ns - it.start_ns)).size).toBe(1);
});

test('a cut has the times of the whole', async () => {
  const whole = merged.flatMap((calls) => named(calls, 'MPI_Allreduce').map(({ start }) => start));
  whole.sort((a, b) => Number(a - b));
  const from = `${(whole[whole.length / 2] - merged[0][0].start) / 1_000_000n}ms`;
  const sql = `SELECT start FROM regions WHERE name = 'MPI_Allreduce' ORDER BY 1`;
  const { stdout } = await succeeding('query', run.folder, sql, '--csv', '--from', from);
  const kept = stdout.trim().split('\n').slice(1).map(BigInt);
  expect(kept).toEqual(whole.slice(-kept.length));
});
