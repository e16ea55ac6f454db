// Real Open MPI and MPICH, on this host.
import { beforeAll, describe, expect, test } from 'vitest';
import { buildApp, type Run, rocprofTs, trace, untraced } from '../../support/index.js';
import { kernelsByPrefix, manifestIn, printedWords, UNDER_ONE_NAME } from '../../support/process-trees.js';
import { MPI_ENV as env, mpirun as launcherOf, type Mpi, mpiFlags } from '../../support/programs/mpirun.js';

const FLAGS = ['--kernel-trace', ...UNDER_ONE_NAME];
const ALL = { run_rank0: 1, run_rank1: 2, run_rank2: 3, run_rank3: 4 };
const RANKS = [0, 1, 2, 3];

describe.each(['openmpi', 'mpich'] as Mpi[])('%s', (mpi) => {
  const mpirun = launcherOf(mpi, 4);
  let app: string[];
  beforeAll(async () => {
    const flags = await mpiFlags(mpi);
    app = await Promise.all([buildApp('mpi_ranks', { flags }), buildApp('one_kernel', { shared: true })]);
  });

  /** The ranks, by their own account, once it is sure that they were one job. */
  function ranksOf(run: Run): { rank: number; pid: number }[] {
    expect(run.exitCode, run.stderr).toBe(0);
    const lines = printedWords(run).sort();
    expect(lines.map(([rank, , total]) => [Number(rank), total])).toEqual(RANKS.map((rank) => [rank, '10']));
    return lines.map(([rank, pid]) => ({ rank: Number(rank), pid: Number(pid) }));
  }

  test('mpirun rocprof-ts gives a result and a manifest for each rank', async () => {
    const run = await untraced([...mpirun, rocprofTs, ...FLAGS, '--', ...app], { env });
    for (const process of ranksOf(run)) {
      const manifest = manifestIn(run, `m_rank${process.rank}.json`);
      expect(manifest).toMatchObject({ complete: true, processes: [process] });
    }
    expect(kernelsByPrefix(run)).toEqual(ALL);
    expect(run.files()).toHaveLength(12);
  });

  test('rocprof-ts mpirun gives the same results, and one manifest', async () => {
    const run = await trace(FLAGS, [...mpirun, ...app], { env });
    const ranks = ranksOf(run);
    const { problems, processes } = manifestIn(run);
    expect(problems).toEqual([]);
    expect(processes.sort((a, b) => Number(a.rank) - Number(b.rank))).toMatchObject(ranks);
    expect(kernelsByPrefix(run)).toEqual(ALL);
    expect(run.files()).toHaveLength(9);
  });

  test.each(['outside', 'inside'])(
    '--profile-mpi-ranks, with mpirun %s, leaves the others out',
    async (place) => {
      const tracer = [rocprofTs, ...FLAGS, '--profile-mpi-ranks', '0,2-3', '--fail-on-incomplete', '--'];
      const launchers = place === 'outside' ? [...mpirun, ...tracer] : [...tracer, ...mpirun];
      const run = await untraced([...launchers, ...app], { env });
      ranksOf(run);
      expect(kernelsByPrefix(run)).toEqual({ run_rank0: 1, run_rank2: 3, run_rank3: 4 });
    },
  );
});
