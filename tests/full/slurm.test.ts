// Real Slurm over two nodes, with real torchrun, prterun, Open MPI and MPICH inside it. Rank N launches N + 1 kernels.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { beforeAll, describe, expect, test } from 'vitest';
import { downloaded } from '../setup/downloads.mjs';
import { buildApp, type Run, rocprofTs, tempFolder } from '../support/index.js';
import { kernelsByPrefix, manifestIn, printedWords } from '../support/process-trees.js';
import { MPI_ENV, mpiFlags } from '../support/programs/mpirun.js';
import { type Cluster, startSlurm } from '../support/slurm/index.js';
import { reportOn, succeeding } from '../support/subcommands.js';

const ALL = { run_rank0: 1, run_rank1: 2, run_rank2: 3, run_rank3: 4 };
const POLL_MS = 500;
const FOUR = ['--nodes=2', '--ntasks-per-node=2'];
const OPEN_MPI = 'mpirun.openmpi --allow-run-as-root --bind-to none --mca oob_tcp_if_include lo'.split(' ');
const PRTERUN = [`${downloaded('prterun')}/bin/prterun`, '--allow-run-as-root', '--bind-to', 'none'];
const OVER_TCP = { ...MPI_ENV, OMPI_MCA_btl: 'self,tcp', OMPI_MCA_btl_tcp_if_include: 'lo' };
const COMPLETE = { complete: true, runs: 1, kernels: [{ calls: 10 }] };

let slurm: Cluster;
let app: string;
beforeAll(async () => {
  app = await buildApp('job_task');
  slurm = await startSlurm();
  return slurm.stop;
});

const tracer = (...flags: string[]) => [rocprofTs, '--kernel-trace', '-o', 'run', ...flags, '--'];
const task = (rank: string, ...words: string[]) => ['sh', '-c', `exec "$0" $${rank} "$@"`, app, ...words];

async function onHead(command: string[], env = {}): Promise<Run> {
  const run = await slurm.start(command, { env }).finished;
  expect(run.exitCode, run.stderr).toBe(0);
  return run;
}

/** Submits a script of one command. Its output is in `log()`. */
async function submit(options: string[], command: string[]) {
  const [script, output] = ['job.sh', 'job.out'].map((name) => join(tempFolder(), name));
  writeFileSync(script, '#!/bin/sh\n"$@"\n');
  writeFileSync(output, '');
  const run = await onHead(['sbatch', '--parsable', `--output=${output}`, ...options, script, ...command]);
  const id = run.stdout.trim();
  const state = async () => (await onHead(['squeue', '-h', '-t', 'all', '-j', id, '-o', '%T'])).stdout.trim();
  const log = () => readFileSync(output, 'utf8');
  return {
    id,
    run,
    log,
    async isReady() {
      while (log().match(/^\d node\d$/gm)?.length !== 4) {
        expect(['PENDING', 'RUNNING'], log()).toContain(await state());
        await setTimeout(POLL_MS);
      }
    },
    async ended() {
      while (['PENDING', 'RUNNING', 'COMPLETING'].includes(await state())) await setTimeout(POLL_MS);
      return state();
    },
  };
}

async function inBatch(options: string[], command: string[]): Promise<Run> {
  const job = await submit(options, command);
  expect(await job.ended(), job.log()).toBe('COMPLETED');
  return { ...job.run, stderr: job.log() };
}

/** Drafts, locks, notes and journals. */
const leftovers = ({ folder }: Run) => readdirSync(folder).filter((name) => !/^(run|m)[_.]/.test(name));

/** The rank and host of each process in a file. */
async function placesIn(path: string): Promise<string[]> {
  return (await reportOn(path)).processes.map(({ rank, hostname }) => `${rank} ${hostname}`).sort();
}

// These mostly wait for Slurm's timers, so they run together.
describe.concurrent('a job that is ended', () => {
  const srun = (how: string) => [
    'srun',
    ...tracer('--merge', '-f', 'csv', 'rocpd'),
    ...task('SLURM_PROCID', how),
  ];

  test.for([
    { by: 'scancel', state: 'CANCELLED', command: (id: string) => ['scancel', id] },
    {
      by: 'its time limit',
      state: 'TIMEOUT',
      // The controller refuses a time that has passed on the way to it.
      command: (id: string) => [
        'sh',
        '-c',
        `until scontrol update JobId=${id} EndTime=now; do sleep 0.3; done`,
      ],
    },
  ])('by $by has all its files, merged', async ({ state, command }, { expect }) => {
    const job = await submit([...FOUR, '--time=10'], srun('stay'));
    await job.isReady();
    await onHead(command(job.id));
    expect(await job.ended()).toBe(state);
    expect(kernelsByPrefix(job.run), job.log()).toEqual(ALL);
    expect(leftovers(job.run), job.log()).toEqual([]);
    // Each rank tells of itself, and the one that merges of all.
    expect(job.log().match(/incomplete: .*killed/g), job.log()).toHaveLength(4 + 1);
    expect(job.log()).toMatch(/ranks \(.*\) were killed by SIGTERM/);
    expect(await reportOn(job.run.file('run_results.db'))).toMatchObject({ kernels: [{ calls: 10 }] });
  });

  test('with SIGKILL after KillWait leaves a journal of each rank, with every kernel', async ({ expect }) => {
    const job = await submit(FOUR, srun('resist'));
    await job.isReady();
    await onHead(['scancel', job.id]);
    expect(await job.ended()).toBe('CANCELLED');
    expect(await reportOn(job.run.folder)).toMatchObject({ ...COMPLETE, complete: false });
    const cwd = tempFolder();
    await succeeding('convert', job.run.folder, '-f', 'csv', '-d', cwd, '-o', 'run');
    expect(kernelsByPrefix({ ...job.run, folder: cwd, files: () => readdirSync(cwd) })).toEqual(ALL);
  });
});

describe('srun', () => {
  test.each(['none', 'pmi2', 'pmix', 'cray_shasta'])('--mpi=%s gives each rank its files', async (mpi) => {
    const run = await onHead(['srun', ...FOUR, `--mpi=${mpi}`, ...tracer(), ...task('SLURM_PROCID')]);
    expect(kernelsByPrefix(run)).toEqual(ALL);
    expect(leftovers(run)).toEqual([]);
    expect(await reportOn(run.folder)).toMatchObject(COMPLETE);
    for (const file of readdirSync(run.folder)) if (file.includes('rank3')) rmSync(join(run.folder, file));
    expect((await reportOn(run.folder)).problems).toEqual([expect.stringContaining("rank 3 of the job's 4")]);
  });

  test('each rank packs and exports on its own node', async () => {
    // No node sees the other's folder.
    const local = 'mkdir -p disk $(hostname) && mount --bind $(hostname) disk && cd disk && exec "$@"';
    const command = ['unshare', '--mount', 'sh', '-c', local, 'sh', ...tracer(), ...task('SLURM_PROCID')];
    const run = await onHead(['srun', ...FOUR, ...command]);
    const places = printedWords(run).sort();
    expect(places.map(([, host]) => host)).toEqual(['node1', 'node1', 'node2', 'node2']);
    expect(kernelsByPrefix(run)).toEqual(
      Object.fromEntries(places.map(([rank, host]) => [`${host}/run_rank${rank}`, Number(rank) + 1])),
    );
    for (const [rank, host] of places)
      expect(await placesIn(run.file(`${host}/run_rank${rank}_results.capture`))).toEqual([
        `${rank} ${host}`,
      ]);
    expect(await reportOn(run.folder)).toMatchObject(COMPLETE);
  });

  test('and one report name the late rank, and what it was doing', async () => {
    const late = await buildApp('late_rank', {
      flags: [...(await mpiFlags('openmpi')), '-g'],
      link: ['hip', 'roctx'],
    });
    const command = ['srun', ...FOUR, '--mpi=pmix', ...tracer('--mpi-trace', '--runtime-trace')];
    const run = await onHead([...command, late, 'reduce', 'host', '2'], OVER_TCP);
    const { findings, ranks, complete } = await reportOn(run.folder);
    expect(complete).toBe(true);
    expect(ranks?.map(({ rank }) => rank)).toEqual([0, 1, 2, 3]);
    const finding = findings.find(({ rule }) => rule === 'late-rank');
    expect(finding).toMatchObject({
      rank: 2,
      evidence: expect.stringMatching(/node2.* in MPI.*"read mesh"/),
    });
  });

  test("gets the program's status", async () => {
    const failing = ['sh', '-c', '"$0" $SLURM_PROCID; exit $((SLURM_PROCID * 7))', app];
    const run = await slurm.start(['srun', '--nodes=2', ...tracer(), ...failing]).finished;
    expect(run.exitCode, run.stderr).toBe(7);
    expect(kernelsByPrefix(run)).toEqual({ run_rank0: 1, run_rank1: 2 });
  });

  test('below rocprof-ts, its ranks run unharmed and are missed', async () => {
    const run = await onHead([
      ...tracer('--manifest', 'm.json'),
      'srun',
      '--nodes=2',
      ...task('SLURM_PROCID'),
    ]);
    expect(printedWords(run).sort()).toEqual([
      ['0', 'node1'],
      ['1', 'node2'],
    ]);
    expect(manifestIn(run).complete).toBe(false);
    expect(run.stderr).toContain('after a launcher: srun rocprof-ts');
  });
});

describe('sbatch', () => {
  test.each([
    { name: 'srun', launcher: ['srun'], rank: 'SLURM_PROCID' },
    { name: 'Open MPI', launcher: OPEN_MPI, rank: 'OMPI_COMM_WORLD_RANK' },
    { name: 'MPICH', launcher: ['mpirun.mpich'], rank: 'PMI_RANK' },
  ])('with $name and --merge makes one file of both nodes', async ({ launcher, rank }) => {
    const run = await inBatch(FOUR, [...launcher, ...tracer('--merge', '-f', 'rocpd'), ...task(rank)]);
    expect(run.stderr.match(/merged \d+ ranks?/g), run.stderr).toEqual(['merged 4 ranks']);
    expect(await placesIn(run.file('run_results.db'))).toEqual(['0 node1', '1 node1', '2 node2', '3 node2']);
    expect(leftovers(run)).toEqual([]);
    expect(await reportOn(run.folder)).toMatchObject(COMPLETE);
  });

  // It starts daemons on other nodes only with Slurm 23.11 or later.
  test("with prterun inside srun, the ranks are PMIx's", async () => {
    const launchers = ['srun', '--ntasks=1', ...PRTERUN, '--map-by', ':oversubscribe', '-n', '4'];
    const run = await inBatch(
      ['--nodes=1', '--ntasks=4'],
      [...launchers, ...tracer('--merge'), ...task('PMIX_RANK')],
    );
    expect(kernelsByPrefix(run)).toEqual(ALL);
    expect(run.stderr).toContain('merged 4 ranks');
    expect(await reportOn(run.folder)).toMatchObject(COMPLETE);
  });

  test("its script is no rank, nor is salloc's shell", async () => {
    const command = [...tracer(), app, '0'];
    const input = `${command.join(' ')}\n`;
    for (const run of [
      await inBatch(FOUR, command),
      await slurm.start(['salloc', ...FOUR], { input }).finished,
    ]) {
      expect(kernelsByPrefix(run), run.stderr).toEqual({ run: 1 });
      expect(await reportOn(run.folder)).toMatchObject({ complete: true, processes: [{ rank: null }] });
    }
  });
});

describe.each([
  { name: 'srun --mpi=pmi2', launcher: ['srun', '--mpi=pmi2'], node: 'SLURM_PROCID', port: 29500 },
  { name: 'mpirun', launcher: OPEN_MPI, node: 'OMPI_COMM_WORLD_RANK', port: 29600 },
])('torchrun inside $name', ({ launcher, node, port }) => {
  /** One torchrun with two workers on each node. */
  function job(outside: string[], inside: string[]): Promise<Run> {
    const options = `--nnodes=2 --nproc-per-node=2 --node-rank=$${node} --master-addr=node1 --master-port=${port++}`;
    const torchrun = [
      'sh',
      '-c',
      `exec "$0" ${options} --no-python "$@"`,
      `${downloaded('torchrun')}/bin/torchrun`,
    ];
    return inBatch(
      ['--nodes=2', '--ntasks-per-node=1'],
      [...launcher, ...outside, ...torchrun, ...inside, ...task('RANK')],
    );
  }
  const MERGING = ['--merge', '-f', 'csv', 'rocpd', '--fail-on-incomplete'];

  test('below rocprof-ts, its workers are the ranks', async () => {
    const run = await job(tracer(...MERGING), []);
    expect(kernelsByPrefix(run)).toEqual(ALL);
    expect(await placesIn(run.file('run_rank2_results.capture'))).toEqual(['2 node2', '3 node2']);
    expect(run.stderr).toContain('merged 4 ranks');
    expect(leftovers(run)).toEqual([]);
    expect(await reportOn(run.folder)).toMatchObject(COMPLETE);
  });

  test('above rocprof-ts, too, and --profile-mpi-ranks chooses among them', async () => {
    const run = await job([], tracer(...MERGING, '--profile-mpi-ranks', '1-2'));
    expect(kernelsByPrefix(run)).toEqual({ run_rank1: 2, run_rank2: 3 });
    expect(await placesIn(run.file('run_results.db'))).toEqual(['1 node1', '2 node2']);
    expect(leftovers(run)).toEqual([]);
    expect(await reportOn(run.folder)).toMatchObject({ ...COMPLETE, kernels: [{ calls: 5 }] });
  });
});
