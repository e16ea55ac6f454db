// Each launcher's variables, set by hand. tests/full runs the real Slurm, torchrun, prterun and mpirun that set
// them. Flux and PALS have only this stand-in, from Flux's source and the header of libpals.
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { jobOf } from '../../../src/model/job/job-id.js';
import { rankOf } from '../../../src/model/job/rank.js';
import { buildApp, type Run, tempFolder, trace } from '../../support/index.js';
import { kernelsByPrefix, manifestIn } from '../../support/process-trees.js';
import { reportOn, succeeding } from '../../support/subcommands.js';

const SBATCH = 'ENVIRONMENT=BATCH SLURM_JOB_ID=7 SLURM_NTASKS=2 SLURM_PROCID=0';
const srun = (task: number, tasks = 2) =>
  `${SBATCH} SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=${tasks} SLURM_PROCID=${task}`;
const pmi2 = (task: number) => `${srun(task)} SLURM_MPI_TYPE=pmi2 PMI_RANK=${task} PMI_SIZE=2`;
const pmix = (task: number) =>
  `${srun(task)} SLURM_MPI_TYPE=pmix PMIX_NAMESPACE=slurm.pmix.7.0 PMIX_RANK=${task}`;
const openMpi = (rank: number) =>
  `OMPI_COMM_WORLD_RANK=${rank} OMPI_COMM_WORLD_SIZE=4 OMPI_MCA_ess_base_jobid=126 PMIX_NAMESPACE=126 PMIX_RANK=${rank}`;
const torchrun = (rank: number) =>
  `TORCHELASTIC_RUN_ID=none RANK=${rank} WORLD_SIZE=4 LOCAL_RANK=${rank % 2} LOCAL_WORLD_SIZE=2`;
const flux = (rank: number, job = 'ƒ2Ab') => `FLUX_JOB_ID=${job} FLUX_TASK_RANK=${rank} FLUX_JOB_SIZE=4`;
const pals = (rank: number, job = 'a1f3') => `PALS_APID=${job} PALS_RANKID=${rank}`;
const prterun = (rank: number) => `PMIX_NAMESPACE=prterun-head-9@1 PMIX_RANK=${rank}`;

const parsed = (text: string) => Object.fromEntries(text.split(' ').map((entry) => entry.split('=')));
const [OF_FOUR, OF_MANY] = [
  { rank: 3, size: 4 },
  { rank: 3, size: 1, isSizeUnknown: true },
];

const PLACES = [
  ['torchrun in srun --mpi=pmi2', `${pmi2(1)} ${torchrun(3)}`, OF_FOUR],
  ['torchrun in mpirun', `${openMpi(1)} ${torchrun(3)}`, OF_FOUR],
  ['Flux', flux(3), OF_FOUR],
  ['Flux in srun --mpi=pmix', `${pmix(1)} ${flux(3)}`, OF_FOUR],
  ['PALS in sbatch', `${SBATCH} ${pals(3)}`, OF_MANY],
  ['prterun in srun', `${srun(1)} ${prterun(3)}`, OF_MANY],
  ['srun --mpi=cray_shasta', `${srun(3, 4)} SLURM_MPI_TYPE=cray_shasta ${pals(3, '7.0')}`, OF_FOUR],
  ['srun in a shell of srun --mpi=pmix', `${pmix(1)} ${srun(3, 4)}`, OF_FOUR],
  ['sbatch', SBATCH, undefined],
  ['salloc', 'SLURM_NTASKS=4 SLURM_PROCID=0 SLURM_STEP_ID=4294967290 SLURM_STEP_NUM_TASKS=1', undefined],
  ['Open MPI without mpirun', 'OMPI_MCA_ess=singleton PMIX_NAMESPACE=310 PMIX_RANK=0', undefined],
] as const;

let app: string;
beforeAll(async () => {
  app = await buildApp('job_task');
});

test('the tracer and the files agree on the rank under each launcher', async () => {
  for (const [name, variables, place] of PLACES) expect(rankOf(parsed(variables)), name).toEqual(place);
  const script = PLACES.map(([, variables]) => `${variables} "$0" 0`).join('; ');
  const flags = ['--kernel-trace', '-f', 'csv', '--manifest', 'm.json', '--profile-mpi-ranks', '3'];
  const { processes } = manifestIn(await trace(flags, ['sh', '-c', script, app]));
  expect(processes.map(({ rank }) => rank)).toEqual(PLACES.map(([, , place]) => place?.rank ?? null));
});

test.each([
  [
    "Open MPI's ranks on the batch host and elsewhere",
    `${SBATCH} ${openMpi(0)}`,
    `${srun(0, 1)} ${openMpi(2)}`,
    true,
  ],
  ['torchrun in the script and in an srun', `${SBATCH} ${torchrun(0)}`, `${srun(0, 1)} ${torchrun(2)}`, true],
  ['two steps', srun(0), `${srun(1)} SLURM_STEP_ID=1`, false],
  ['two jobs of Flux', flux(0), flux(1, 'ƒ3Cd'), false],
  ['two jobs of PALS', pals(0), pals(1, 'b2e4'), false],
])('whether %s are one job', (_, a, b, areOne) => {
  expect(jobOf(parsed(a)) === jobOf(parsed(b))).toBe(areOne);
});

/** A launcher for each of the tasks, in one folder. */
async function job(flags: string[], tasks: { variables: string; script: string }[]): Promise<Run> {
  const cwd = tempFolder();
  const all = ['--kernel-trace', '-o', 'run', '--fail-on-incomplete', ...flags];
  // No task ends before all have begun.
  const gate = `touch "$1/$$"; until [ $(ls "$1" | wc -l) = ${tasks.length} ]; do sleep 0.02; done`;
  const begun = tempFolder();
  const runs = await Promise.all(
    tasks.map(({ variables, script }) =>
      trace(all, ['sh', '-c', `${script}; ${gate}`, app, begun], { cwd, env: parsed(variables) }),
    ),
  );
  const stderr = runs.map(({ stderr }) => stderr).join('');
  for (const { exitCode } of runs) expect(exitCode, stderr).toBe(0);
  return { ...runs[0], stderr };
}

function remove({ folder }: Run, names: RegExp): void {
  for (const name of readdirSync(folder)) if (names.test(name)) rmSync(join(folder, name));
}

test('where the launcher tells no size, the ranks are merged, and a gap among them is missed', async () => {
  const tasks = [0, 1, 2].map((rank) => ({ variables: pals(rank), script: `"$0" ${rank}` }));
  const run = await job(['--merge', '-f', 'csv', 'rocpd'], tasks);
  expect(kernelsByPrefix(run)).toEqual({ run_rank0: 1, run_rank1: 2, run_rank2: 3 });
  expect(await reportOn(run.file('run_results.db'))).toMatchObject({
    complete: true,
    kernels: [{ calls: 6 }],
  });
  remove(run, /rank1|^run_r(esults|un)/);
  expect((await reportOn(run.folder)).problems).toEqual([expect.stringContaining('from rank 1 of the job.')]);
});

describe('srun rocprof-ts -- torchrun', () => {
  const onTwoNodes = (flags: string[], agent = 'true') =>
    job(
      flags,
      [0, 1].map((task) => ({
        variables: pmi2(task),
        script: [agent, ...[2 * task, 2 * task + 1].map((rank) => `${torchrun(rank)} "$0" ${rank}`)].join(
          '; ',
        ),
      })),
    );

  test("names a capture after its first worker, and misses the workers of a task's files", async () => {
    const run = await onTwoNodes([]);
    expect(kernelsByPrefix(run)).toEqual({ run_rank0: 1, run_rank1: 2, run_rank2: 3, run_rank3: 4 });
    expect(await reportOn(run.folder)).toMatchObject({ complete: true, runs: 1, kernels: [{ calls: 10 }] });
    const { stderr } = await succeeding('report', run.file('run_rank2_results.capture'));
    expect(stderr).toContain('this is 2 ranks (2, 3) alone, of a job of 4.');
    remove(run, /rank[23]/);
    expect((await reportOn(run.folder)).problems).toEqual([
      expect.stringContaining("2 ranks (2, 3) of the job's 4"),
    ]);
  });

  test("misses one worker's file", async () => {
    const run = await onTwoNodes(['-f', 'json']);
    expect(await reportOn(run.folder)).toMatchObject({ complete: true, runs: 1 });
    remove(run, /rank3/);
    expect((await reportOn(run.folder)).problems).toEqual([expect.stringContaining("rank 3 of the job's 4")]);
  });

  test.each([1, 2])('--profile-mpi-ranks %i means a worker, also with --merge', async (rank) => {
    const run = await onTwoNodes(['--profile-mpi-ranks', `${rank}`, '--merge', '-f', 'csv', 'rocpd']);
    expect(kernelsByPrefix(run)).toEqual({ [`run_rank${rank}`]: rank + 1 });
    expect(run.stderr.match(/merged \d.*:|not among/g)?.sort()).toEqual(['merged 1 rank:', 'not among']);
    expect(readdirSync(run.folder).filter((name) => name.startsWith('.'))).toEqual([]);
    expect(await reportOn(run.folder)).toMatchObject({ complete: true, kernels: [{ calls: rank + 1 }] });
  });

  test('a worker without GPU work has its row, and is not missed', async () => {
    const tasks = [0, 1].map((task) => ({
      variables: pmi2(task),
      script: `${torchrun(2 * task)} "$0" 0; ${torchrun(2 * task + 1)} "$0" -1`,
    }));
    const { complete, ranks } = await reportOn((await job([], tasks)).folder);
    expect(complete).toBe(true);
    expect(ranks?.map(({ rank }) => rank)).toEqual([0, 1, 2, 3]);
  });

  test('a worker that never loads ROCm is missed for that cause', async () => {
    const { stderr } = await trace(['--kernel-trace'], ['sh', '-c', `${torchrun(0)} "$0" 0`, app]);
    expect(stderr).toContain('1 rank of 2 (1). Such a worker of this host never loaded ROCm');
  });

  test('torchrun itself is no rank, if it makes calls too', async () => {
    const run = await onTwoNodes(['-o', '%pid%', '--manifest', 'm.json'], '"$0" 0');
    expect(manifestIn(run, 'm_rank1.json').processes.map(({ rank }) => rank)).toEqual([null, 2, 3]);
    expect((await reportOn(run.folder)).processes.map(({ rank }) => rank).sort()).toEqual([
      0,
      1,
      2,
      3,
      null,
      null,
    ]);
  });
});
