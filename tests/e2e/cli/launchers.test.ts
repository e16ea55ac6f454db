// Several launchers under one name, and Slurm jobs. tests/full has real Slurm. Here its stand-in is a shell that
// sets the variables that sbatch and srun do, and another host's is another IPC namespace.
import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { OutputLocks } from '../../../src/cli/results/output-locks.js';
import { buildApp, type Run, startTrace, tempFolder, trace } from '../../support/index.js';
import { kernelsByPrefix, manifestIn, rowsOf, UNDER_ONE_NAME } from '../../support/process-trees.js';

const FLAGS = ['--kernel-trace', ...UNDER_ONE_NAME];
const WITH_CAPTURE = ['--kernel-trace', '-o', 'run', '--manifest', 'm.json'];
const PLAIN_NAMES = ['m.json', 'run_agent_info.csv', 'run_kernel_trace.csv', 'run_results.capture'];

let workers: string;
beforeAll(async () => {
  workers = await buildApp('workers');
});

/** `kernels N` in the script is a process that launches so many. */
function shell(script: string): string[] {
  return ['sh', '-c', script.replaceAll('kernels', '"$0" 1'), workers];
}

describe('launchers without a rank, under one -o and --manifest', () => {
  test.each(['together', 'one by one'])('overwrite nothing when they end %s', async (order) => {
    const [cwd, gates] = [tempFolder(), tempFolder()];
    const counts = [1, 2, 3, 4];
    const running = counts.map((count) => {
      const script = `kernels ${count}; until [ -e '${gates}/${count}' ]; do sleep 0.02; done`;
      return startTrace(WITH_CAPTURE, shell(script), { cwd });
    });
    await Promise.all(running.map(({ printed }) => printed('\n')));
    for (const [index, count] of counts.entries()) {
      writeFileSync(join(gates, `${count}`), '');
      if (order === 'one by one') await running[index].finished;
    }
    const runs = await Promise.all(running.map(({ finished }) => finished));
    expect(runs.map(({ exitCode }) => exitCode)).toEqual([0, 0, 0, 0]);

    const [run] = runs;
    const listed = run
      .files()
      .filter((file) => file.endsWith('.json'))
      .flatMap((file) => manifestIn(run, file).processes)
      .map((process) => [process.pid, rowsOf(run, process, 'kernel_trace').length]);
    expect(listed.sort((a, b) => a[1] - b[1])).toEqual(
      runs.map(({ stdout }, i) => [Number(stdout), counts[i]]),
    );
    // No lock or draft besides.
    expect(
      run
        .files()
        .map((file) => file.replace(/_pid\d+/, ''))
        .sort(),
    ).toEqual(PLAIN_NAMES.flatMap((name) => Array(4).fill(name)));
    expect(run.files()).toEqual(expect.arrayContaining(PLAIN_NAMES));
  });

  test("a rerun replaces the files, under rocprofv3's names", async () => {
    const cwd = tempFolder();
    for (const count of [3, 1, 2]) {
      const run = await trace(WITH_CAPTURE, shell(`kernels ${count}`), { cwd });
      expect(run.files()).toEqual(PLAIN_NAMES);
      expect(kernelsByPrefix(run)).toEqual({ run: count });
      expect(manifestIn(run).processes).toMatchObject([{ pid: Number(run.stdout) }]);
    }
  });

  test('a lock counts while its launcher lives, or may live on another host', async () => {
    const cwd = tempFolder();
    const locks = new OutputLocks(Date.now());
    locks.take(join(cwd, 'run'), []);
    const [lock] = locks.held;
    const held = await trace(FLAGS, shell('kernels 1'), { cwd });
    locks.release();
    symlinkSync('elsewhere:1', lock);
    const foreign = await trace(FLAGS, shell('kernels 2'), { cwd });
    expect(kernelsByPrefix(foreign)).toEqual({
      [`run_pid${Number(held.stdout)}`]: 1,
      [`run_pid${Number(foreign.stdout)}`]: 2,
    });
  });

  test('the lock of a launcher that died is taken over', async () => {
    const cwd = tempFolder();
    const locks = new OutputLocks(Date.now());
    locks.take(join(cwd, 'run'), []);
    const [lock] = locks.held;
    locks.release();
    const run = await trace(WITH_CAPTURE, shell(`sh -c 'ln -s "$(uname -n):$$" "${lock}"'; kernels 1`), {
      cwd,
    });
    expect(run.files()).toEqual(PLAIN_NAMES);
  });
});

describe('a stand-in for Slurm', () => {
  const sbatch = { ENVIRONMENT: 'BATCH', SLURM_JOB_ID: '77', SLURM_NTASKS: '4', SLURM_PROCID: '0' };
  const srun = (rank: number, tasks = 4, step = 0) => ({
    ...sbatch,
    SLURM_STEP_ID: `${step}`,
    SLURM_STEP_NUM_TASKS: `${tasks}`,
    SLURM_PROCID: `${rank}`,
  });
  const ELSEWHERE = 'unshare --map-current-user --ipc';

  /** One task of an srun below rocprof-ts. Rank N launches N + 1 kernels. */
  function task(variables: ReturnType<typeof srun>, host = ''): string {
    const assignments = Object.entries(variables).map((pair) => pair.join('='));
    return `${assignments.join(' ')} ${host} kernels ${Number(variables.SLURM_PROCID) + 1}`;
  }

  function inBatchScript(tasks: string[], ...flags: string[]): Promise<Run> {
    return trace([...WITH_CAPTURE, ...flags], shell(`${tasks.join(' & ')} & wait`), { env: sbatch });
  }

  const ALL = { run_rank0: 1, run_rank1: 2, run_rank2: 3, run_rank3: 4 };
  const RANKS = [0, 1, 2, 3];

  test('srun rocprof-ts labels each rank', async () => {
    const cwd = tempFolder();
    const runs = await Promise.all(
      RANKS.map((rank) => trace(FLAGS, shell(`kernels ${rank + 1}`), { cwd, env: srun(rank) })),
    );
    expect(kernelsByPrefix(runs[0])).toEqual(ALL);
    for (const rank of RANKS)
      expect(manifestIn(runs[0], `m_rank${rank}.json`)).toMatchObject({
        complete: true,
        processes: [{ rank }],
      });
  });

  test('rocprof-ts srun does too, and the manifest and capture of all belong to no rank', async () => {
    const run = await inBatchScript(RANKS.map((rank) => task(srun(rank))));
    expect(kernelsByPrefix(run)).toEqual(ALL);
    expect(manifestIn(run).complete).toBe(true);
    expect(run.files()).toContain('run_results.capture');
  });

  test('a program that the batch script starts itself is no rank', async () => {
    const run = await inBatchScript(['kernels 1'], '--profile-mpi-ranks', '1');
    expect(run.files()).toEqual(PLAIN_NAMES);
    expect(manifestIn(run)).toMatchObject({ complete: true, processes: [{ rank: null }] });
  });

  test('--profile-mpi-ranks misses no rank that it leaves out', async () => {
    const run = await inBatchScript([task(srun(0)), task(srun(1))], '--profile-mpi-ranks', '1');
    expect(kernelsByPrefix(run)).toEqual({ run_rank1: 2 });
    expect(manifestIn(run).complete).toBe(true);
  });

  test('ranks on another host warn once, run unharmed, and make the verdict incomplete', async () => {
    const tasks = RANKS.map((rank) => task(srun(rank), rank < 2 ? '' : ELSEWHERE));
    const run = await inBatchScript(tasks, '--fail-on-incomplete');
    expect(run.stderr.match(/is not traced/g), run.stderr).toHaveLength(2);
    expect(run.gpuLog().filter((op) => 'name' in op && op.name === 'work')).toHaveLength(10);
    expect(kernelsByPrefix(run)).toEqual({ run_rank0: 1, run_rank1: 2 });
    expect(run.stderr).toMatch(/incomplete: no trace came from 2 ranks of 4 \(2, 3\).*srun rocprof-ts …/);
    expect(manifestIn(run).problems.map(({ kind }) => kind)).toEqual(['ranks', 'unfollowed', 'unfollowed']);
    expect(run.exitCode).toBe(3);
  });

  test("one step's ranks do not stand in for another's", async () => {
    const run = await inBatchScript([task(srun(0, 2)), task(srun(1, 2)), task(srun(0, 2, 1))]);
    expect(manifestIn(run).problems).toMatchObject([{ message: expect.stringContaining('1 rank of 2 (1)') }]);
  });

  test.each([
    ['a wrapper copies the rank', 'RANK=1 kernels 1', []],
    ['the task starts its share of the ranks', 'export WORLD_SIZE=8; RANK=2 kernels 1; RANK=3 kernels 1', []],
    [
      "one of torchrun's ranks on this host is missing",
      'WORLD_SIZE=8 LOCAL_WORLD_SIZE=2 RANK=3 LOCAL_RANK=1 kernels 1',
      [{ message: expect.stringContaining('1 rank of 2 (2)') }],
    ],
  ])('srun rocprof-ts answers only for its own task when %s', async (_, script, problems) => {
    const run = await trace(FLAGS, shell(script), { env: srun(1) });
    expect(manifestIn(run, 'm_rank1.json').problems).toMatchObject(problems);
  });
});
