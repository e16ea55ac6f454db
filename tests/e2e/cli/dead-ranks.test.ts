// One rank of a real job dies, and the launcher ends the others. Or it only has no GPU work.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { openTrace } from '../../../src/library/index.js';
import { buildApp, type Run, rocprofTs, untraced } from '../../support/index.js';
import { PATIENCE_MS } from '../../support/patience.js';
import { manifestIn } from '../../support/process-trees.js';
import { MPI_ENV, type Mpi, mpiFlags, mpirun } from '../../support/programs/mpirun.js';
import { cli, refusal, reportOn, succeeding } from '../../support/subcommands.js';

const HOW = { kill: 'was killed by SIGKILL', segv: 'was killed by SIGSEGV', exit: 'exited with status 5' };
const first = (how: string): RegExp =>
  new RegExp(`ank 2 \\(process \\d+ on \\S+\\) died first: it ${how} in "step" > "checkpoint"`);
const OTHERS = /3 ranks \(0, 1, 3\) were killed/;

describe.each(['openmpi', 'mpich'] as Mpi[])('%s', (mpi) => {
  let app: string;
  beforeAll(async () => {
    app = await buildApp('odd_rank', { flags: await mpiFlags(mpi), link: ['hip', 'roctx'] });
  });

  function job(place: 'outside' | 'inside', fate: string, ...flags: string[]): Promise<Run> {
    const tracer = [rocprofTs, '-o', 'run', '--kernel-trace', '--marker-trace', ...flags, '--'];
    const launchers = place === 'outside' ? [...mpirun(mpi, 4), ...tracer] : [...tracer, ...mpirun(mpi, 4)];
    return untraced([...launchers, app, fate, '2'], { env: MPI_ENV });
  }

  /** The rocprof-ts of a rank can still be writing when the launcher has ended. */
  async function linesOnceWritten({ folder }: Run, how: string): Promise<void> {
    const lines = async () => JSON.parse((await cli('report', folder, '--json')).stdout).died.lines;
    await expect
      .poll(lines, { timeout: PATIENCE_MS })
      .toEqual([expect.stringMatching(first(how)), expect.stringMatching(OTHERS)]);
  }

  test.each(mpi === 'mpich' ? (['kill', 'exit'] as const) : (['segv'] as const))(
    'mpirun rocprof-ts: the report names the rank that ends by %s',
    async (fate) => {
      const run = await job('outside', fate);
      await linesOnceWritten(run, HOW[fate]);
      // No rank knows of the others.
      expect(run.stderr).not.toContain('died first');
    },
  );

  test('with --mpi-trace, the rank that calls MPI_Abort is first, though it is killed with the rest', async () => {
    const run = await job('inside', 'abort', '--mpi-trace');
    expect(run.stderr).toMatch(first('called MPI_Abort'));
    expect(run.stderr).not.toContain('> MPI_Abort');
    expect((await reportOn(run.folder)).died?.rank).toBe(2);
  });

  test('with --call-stacks, MPI_Abort is named once, with its caller', async () => {
    const run = await job('inside', 'abort', '--mpi-trace', '--call-stacks');
    expect(run.stderr).toMatch(first('called MPI_Abort from .*odd_rank.*'));
    expect(run.stderr).not.toMatch(/(in|>) MPI_Abort/);
  });

  test('with --mpi-trace, a rank without GPU work has its times, and the GPU keeps its name', async () => {
    const { ranks = [], gpus } = await reportOn((await job('outside', 'idle', '--mpi-trace')).folder);
    expect(ranks[2]).toMatchObject({ rank: 2, gpus: 0, compute_ns: 0 });
    expect(ranks[2].communication_ns).toBeGreaterThan(0);
    expect(gpus).toMatchObject([{ product: 'Virtual gfx90a' }]);
  });

  test('a rank that never uses a GPU has its row, and is not missed', async () => {
    const run = await job(mpi === 'mpich' ? 'outside' : 'inside', 'idle', '-f', 'capture', 'json');
    const merged = await succeeding('merge', run.folder, '-f', 'rocpd');
    for (const path of [run.folder, merged.file('.db')]) {
      const { complete, ranks = [] } = await reportOn(path);
      expect(complete).toBe(true);
      expect(ranks.map(({ rank, gpus }) => `${rank}:${gpus}`)).toEqual(['0:1', '1:1', '2:0', '3:1']);
    }
    const { stdout } = await succeeding('report', run.folder, '--html', join(run.folder, 'page.html'));
    for (const view of [stdout, readFileSync(join(run.folder, 'page.html'), 'utf8')])
      expect(view).toContain('Rank 2, no GPU work');
  });

  test('rocprof-ts mpirun: the closing lines and every file name the rank that was killed', async () => {
    const run = await job('inside', 'kill', '--manifest', 'm.json', '-f', 'capture', 'json', 'rocpd', 'csv');
    expect(run.stderr).toMatch(first(HOW.kill));
    expect(run.stderr).toMatch(OTHERS);
    expect(run.stderr.match(/incomplete:|still open/g)).toHaveLength(1);
    const { died } = await reportOn(run.file('.capture'));
    expect(died).toMatchObject({
      rank: 2,
      ranks: [2, expect.anything(), expect.anything(), expect.anything()],
    });
    expect(manifestIn(run)).toMatchObject({ died });
    if (mpi === 'openmpi') return;
    for (const ending of ['rank0_results.json', 'rank1_results.db', 'rank3_kernel_trace.csv'])
      expect((await reportOn(run.file(ending))).died).toEqual(died);
    expect((await succeeding('report', run.folder)).stdout.split('\n')[1]).toMatch(/^Rank 2 .* died first/);
    expect((await succeeding('query', run.folder, 'SELECT 1')).stderr).toMatch(first(HOW.kill));
    expect(await refusal(2, 'diff', run.folder, run.folder)).toMatch(first(HOW.kill));
    const opened = await openTrace(run.folder);
    opened.close();
    expect(opened.verdict.died).toEqual(died);
  });
});
