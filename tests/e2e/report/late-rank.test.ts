// Real jobs with one late rank. Its delay is so long that no load on the machine can make another rank the latest.
import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import type { Finding } from '../../../src/report/report.js';
import { buildApp, type Run, rocprofTs, untraced } from '../../support/index.js';
import { MPI_ENV, type Mpi, mpiFlags, mpirun } from '../../support/programs/mpirun.js';
import { reportOn } from '../../support/subcommands.js';

const SOURCE = readFileSync(new URL('../../apps/late_rank.hip', import.meta.url), 'utf8').split('\n');
const LINE = SOURCE.findIndex((line) => line.endsWith('// After the delay')) + 1;

const lateIn = (findings: readonly Finding[]) => findings.find(({ rule }) => rule === 'late-rank');

describe.each(['openmpi', 'mpich'] as Mpi[])('%s', (mpi) => {
  let app: string;
  beforeAll(async () => {
    app = await buildApp('late_rank', { flags: [...(await mpiFlags(mpi)), '-g'], link: ['hip', 'roctx'] });
  });

  async function job(flags: string[], ...words: string[]): Promise<Run> {
    const tracer = [rocprofTs, '-o', 'run', '--runtime-trace', ...flags, '-f', 'capture', '--'];
    const run = await untraced([...mpirun(mpi, 4), ...tracer, app, ...words], { env: MPI_ENV });
    expect(run.exitCode, run.stderr).toBe(0);
    return run;
  }

  test('the steps alone tell the late rank', async () => {
    const { folder, stderr } = await job([], 'reduce', 'host', '2');
    expect(stderr).not.toContain('gpu-idle');
    expect(stderr).toContain('for the whole job: rocprof-ts report .\n');
    const { findings } = await reportOn(folder);
    expect(lateIn(findings)).toMatchObject({ rank: 2, evidence: expect.stringContaining('"read mesh"') });
  });

  test('in a halo exchange, the cause is named with its range and line, and not its neighbours', async () => {
    const run = await job(['--mpi-trace', '--call-stacks'], 'halo', 'host', '1');
    expect(lateIn((await reportOn(run.folder)).findings)).toMatchObject({
      rank: 1,
      evidence: expect.stringMatching(/^Rank 1 came last in .* steps.* in MPI.* on the host.* "read mesh"/),
      line: { file: expect.stringMatching(/late_rank\.hip$/), line: LINE },
    });
  });

  test('a late rank is named though it does no GPU work', async () => {
    const run = await job(['--mpi-trace'], 'reduce', 'absent', '3');
    expect(lateIn((await reportOn(run.folder)).findings)).toMatchObject({
      rank: 3,
      evidence: expect.stringMatching(/ in MPI.* "read mesh"/),
    });
  });
});
