// Merged files, through their real readers. Each "host" has its own name, pids and time since boot.
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { buildApp, type Run, rocprofTs, tempFolder, trace, untraced } from '../../support/index.js';
import { printOtf2, readOtf2 } from '../../support/readers/otf2.js';
import { queryPerfetto, readPerfetto } from '../../support/readers/perfetto.js';
import { query, readRocpd } from '../../support/readers/rocpd.js';
import { isRunFile } from '../../support/run.js';
import { reportOn, saved, succeeding } from '../../support/subcommands.js';

const MERGED = ['-f', 'pftrace', 'otf2', 'rocpd'];
/** Seconds that each host has been up for longer than this machine. */
const UPTIMES = [86_400, 20_000_000];
let app: string;
let runs: Run[];

function onHost(rank: number, flags: string[], cwd?: string): Promise<Run> {
  const host = [
    'unshare',
    '--map-root-user',
    '--uts',
    '--pid',
    '--fork',
    '--mount-proc',
    '--time',
    '--boottime',
    `${UPTIMES[rank]}`,
  ];
  const named = ['sh', '-c', `echo node${rank} >/proc/sys/kernel/hostname; exec "$@"`, 'sh'];
  return untraced([...host, ...named, rocprofTs, '-o', 'run', ...flags, '--', app], {
    cwd,
    env: { RANK: `${rank}`, WORLD_SIZE: '2' },
  });
}

beforeAll(async () => {
  app = await buildApp('one_kernel');
  runs = [
    await onHost(0, ['-f', 'csv', 'json', 'rocpd', 'capture']),
    await onHost(1, ['-f', 'csv', 'json', 'rocpd', 'capture']),
  ];
});

/** When each host's kernel really began, on the second host's clock, to within a millisecond. */
const expectedStarts = () =>
  runs.map((run, rank) =>
    expect.closeTo(
      Number(run.csv('kernel_trace')[0].Start_Timestamp - BigInt(UPTIMES[rank] - UPTIMES[1]) * 10n ** 9n),
      -6,
    ),
  );

function launchToStart(run: Run): bigint {
  const [kernel] = run.csv('kernel_trace');
  const [call] = run.csv('hip_api_trace').filter((it) => it.Correlation_Id === kernel.Correlation_Id);
  return kernel.Start_Timestamp - call.Start_Timestamp;
}

test.each(['.capture', 'results.json', '.db'])(
  'the hosts of two %s files are aligned, and kept apart',
  async (ending) => {
    const pids = runs.map((run) => run.csv('hip_api_trace')[0].Process_Id);
    const merged = await succeeding('merge', ...runs.map((run) => run.file(ending)), ...MERGED);
    expect(merged.stderr).toMatch(/clocks: 2 hosts are aligned to node1 by the wall clock/);
    const labels = pids.map((pid, rank) => `rank ${rank}, pid ${pid} on node${rank}: ${app}`);

    const kernels = await queryPerfetto(merged.file('.pftrace'), (ask) =>
      ask(
        `select p.name, ts from slice join process_track t on t.id = track_id join process p using (upid) where category = 'kernel_dispatch' order by 1`,
      ),
    );
    expect(kernels.map(({ name }) => name)).toEqual(labels);
    expect(kernels.map(({ ts }) => Number(ts))).toEqual(expectedStarts());
    const { complaints, flows } = await readPerfetto(merged.file('.pftrace'));
    expect(complaints).toEqual([]);
    expect(flows.map(({ from, to }) => to.start - from.start).sort()).toEqual(runs.map(launchToStart).sort());

    const otf2 = await readOtf2(merged.file('.otf2'));
    const threads = otf2.locations.filter(({ type }) => /thread/i.test(type));
    expect(threads.map(({ group, node }) => [group, node])).toEqual(
      labels.map((label, rank) => [label, expect.stringContaining(`node${rank}`)]),
    );
    expect(
      otf2.spans.filter(({ category }) => category === 'kernel_dispatch').map(({ start }) => Number(start)),
    ).toEqual(expectedStarts());
    expect(await printOtf2(merged.file('.otf2'), '-I')).toContain('by the wall clock');

    const rows = query(
      merged.file('.db'),
      'SELECT hostname, pid, k.start FROM kernels k JOIN processes USING (guid, nid, pid) ORDER BY 1',
    );
    expect(rows.map(({ hostname, pid }) => `${hostname} ${pid}`)).toEqual(
      pids.map((pid, rank) => `node${rank} ${pid}`),
    );
    expect(rows.map(({ start }) => Number(start))).toEqual(expectedStarts());
    expect(readRocpd(merged.file('.db')).calls).toHaveLength(2 * runs[0].csv('hip_api_trace').length);
    expect(await reportOn(merged.file('.db'))).toMatchObject({
      runs: 1,
      processes: [{ rank: 0 }, { rank: 1 }],
      gpus: { length: 2 },
    });
  },
);

test('equal pids stay apart, and hosts without anchors are said to be aligned by their starts', async () => {
  const text = readFileSync(runs[0].file('results.json'), 'utf8').replace(
    /"unix_offset_ns":\d+/,
    '"unix_offset_ns":null',
  );
  const folder = tempFolder();
  for (const host of ['a', 'b'])
    saved(`${host}.json`, text.replace('"hostname":"node0"', `"hostname":"${host}"`), folder);
  const merged = await succeeding('merge', folder);
  expect(merged.stderr).toContain('has no wall-clock anchor');
  const names = await queryPerfetto(merged.file('merged_results.pftrace'), (ask) =>
    ask(
      'select distinct p.name from slice join thread_track t on t.id = track_id join thread using (utid) join process p using (upid) order by 1',
    ),
  );
  expect(names.map(({ name }) => / on (\w+)/.exec(String(name))?.[1])).toEqual(['a', 'b']);
});

test('CSV files count once beside the database that they were merged into', async () => {
  const folder = tempFolder();
  for (const [host, start] of [
    ['a', 1e9],
    ['b', 5e9],
  ] as const) {
    mkdirSync(join(folder, host));
    const rows = `Kernel_Name,Thread_Id,Start_Timestamp,End_Timestamp\nstep,7,${start},${start + 500}\n`;
    saved('7_kernel_trace.csv', rows, join(folder, host));
  }
  await succeeding('merge', folder, '-d', folder, '-f', 'rocpd');
  expect(await reportOn(folder)).toMatchObject({ runs: 1, kernels: [{ calls: 2 }] });
});

test('--merge joins the processes below one launcher', async () => {
  const run = await trace(['--merge', '-o', 'run', '-f', 'rocpd', 'csv'], ['sh', '-c', '"$0"; "$0"', app]);
  expect(run.stderr).toMatch(/clocks: all processes share the clock of/);
  expect(run.files().filter((name) => name.endsWith('kernel_trace.csv'))).toHaveLength(2);
  expect(query(run.file('.db'), 'SELECT count(DISTINCT pid) AS n FROM kernels')).toEqual([{ n: 2n }]);
  expect(await reportOn(run.folder)).toMatchObject({ kernels: [{ calls: 2 }] });
});

test('with a launcher for each rank, the last one merges', async () => {
  const cwd = tempFolder();
  const flags = ['--merge', '-f', 'rocpd'];
  expect((await onHost(1, flags, cwd)).stderr).toContain('no trace came from rank 0');
  const last = await onHost(0, flags, cwd);
  expect(last.stderr).toContain('merged 2 ranks: 2 hosts are aligned');
  expect(last.stderr).not.toMatch(/convert .*--merge/);
  expect(readdirSync(cwd).filter((name) => !isRunFile(name))).toEqual([
    'run_rank0_results.capture',
    'run_rank1_results.capture',
    'run_results.db',
  ]);
  expect(query(join(cwd, 'run_results.db'), 'SELECT hostname FROM processes ORDER BY 1')).toEqual([
    { hostname: 'node0' },
    { hostname: 'node1' },
  ]);
  expect(await reportOn(cwd)).toMatchObject({ kernels: [{ calls: 2 }] });
});
