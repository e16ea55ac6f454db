// A job that lacks a rank is incomplete, and one that only has an idle rank is not. The launchers are real.
import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, describe, expect, test } from 'vitest';
import { openTrace } from '../../../src/library/index.js';
import { buildApp, type Run, rocprofTs, tempFolder, untraced } from '../../support/index.js';
import { diffOf, refusal, reportOn, succeeding } from '../../support/subcommands.js';

const LAUNCHERS = {
  openmpi: ['mpirun.openmpi', '--allow-run-as-root', '--oversubscribe', '--bind-to', 'none'],
  mpich: ['mpirun.mpich', '-launcher', 'fork', '-hosts', 'localhost'],
};
const LACKS_2 = "no trace came from rank 2 of the job's 4.";
const EVERY_FORMAT = ['-o', 'run', '-f', 'capture', 'json', 'rocpd', 'csv'];
let app: string;

beforeAll(async () => {
  app = await buildApp('one_kernel');
});

interface Job {
  mpi?: keyof typeof LAUNCHERS;
  size?: number;
  /** The rank that never starts rocprof-ts, and the one that has no work for a GPU. */
  absent?: number;
  idle?: number;
  cwd?: string;
}

/** Each rank launches one kernel, below a script of its own. */
async function job(flags: string[], { mpi = 'mpich', size = 4, absent, idle, cwd }: Job = {}): Promise<Run> {
  const script = `case $PMI_RANK$OMPI_COMM_WORLD_RANK in ${absent}) ;; ${idle}) "$@" true ;; *) "$@" "$0" ;; esac; true`;
  const tracer = [rocprofTs, '--kernel-trace', ...flags, '--'];
  const run = await untraced([...LAUNCHERS[mpi], '-n', `${size}`, 'sh', '-c', script, app, ...tracer], {
    cwd,
  });
  expect(run.exitCode, run.stderr).toBe(0);
  return run;
}

/** A copy of the files that match, and of the run files beside them. */
function copyOf({ folder }: Run, names: RegExp, without = /^$/): string {
  const copy = tempFolder();
  for (const name of readdirSync(folder))
    if ((names.test(name) || name.endsWith('_run.info')) && !without.test(name))
      cpSync(join(folder, name), join(copy, name));
  return copy;
}

describe('a job of four', () => {
  let whole: Run;
  beforeAll(async () => {
    whole = await job(EVERY_FORMAT, { mpi: 'openmpi' });
  });

  test('is complete, and no rank complains of the others', async () => {
    expect(whole.stderr.match(/complete: .*/g)).toEqual(Array(4).fill('complete: no record was lost'));
    expect(await reportOn(whole.folder)).toMatchObject({ complete: true, runs: 1, kernels: [{ calls: 4 }] });
  });

  test('has its ranks in SQL: in a folder, a merged database, one rank, and a database without the column', async () => {
    const ranksIn = async (path: string): Promise<string> =>
      (
        await succeeding('query', path, 'SELECT rank, count(*) AS n FROM kernels GROUP BY rank', '--csv')
      ).stdout
        .match(/\d,\d/g)
        ?.join(' ') ?? '';
    const merged = await succeeding('merge', whole.folder, '-f', 'rocpd');
    for (const path of [copyOf(whole, /csv$/), merged.file('.db')])
      expect(await ranksIn(path)).toBe('0,1 1,1 2,1 3,1');
    const database = join(copyOf(whole, /rank2_results.db$/), 'run_rank2_results.db');
    expect(await ranksIn(database)).toBe('2,1');
    await execa('sqlite3', [
      database,
      'DROP VIEW kernels; CREATE VIEW kernels AS SELECT * FROM rocpd_kernel_dispatch',
    ]);
    expect(await ranksIn(database)).toBe('2,1');
  });

  test.each(['capture', 'json', 'db', 'csv'])('is incomplete without one .%s', async (ending) => {
    const folder = copyOf(whole, new RegExp(`\\.${ending}$`), /rank2/);
    const problems = [expect.stringContaining(LACKS_2)];
    expect(await reportOn(folder)).toMatchObject({ complete: false, problems, kernels: [{ calls: 3 }] });
  });

  test('says so in every command, and in what merge writes, until the rank is there', async () => {
    const folder = copyOf(whole, /capture$/, /rank2/);
    expect(await refusal(2, 'diff', whole.folder, folder)).toContain(LACKS_2);
    expect((await succeeding('query', folder, 'SELECT 1')).stderr).toContain(LACKS_2);
    expect((await succeeding('convert', folder, '-S')).stderr).toContain(LACKS_2);
    const opened = await openTrace(folder);
    opened.close();
    expect(opened.verdict).toMatchObject({ complete: false, problems: [{ kind: 'absent' }] });
    const merged = await succeeding(
      'merge',
      ...readdirSync(folder).map((it) => join(folder, it)),
      '-f',
      ...['rocpd', 'pftrace', 'otf2'],
    );
    expect(merged.stderr).toContain(LACKS_2);
    expect((await succeeding('query', merged.file('.db'), 'SELECT 1')).stderr).toContain(LACKS_2);
    for (const ending of ['.pftrace', '.otf2'])
      expect(readFileSync(merged.file(ending), 'latin1')).toContain(LACKS_2);
    expect(await reportOn(merged.file('.db'))).toMatchObject({ complete: false });
    expect(await reportOn(merged.file('.db'), whole.file('rank2_results.json'))).toMatchObject({
      complete: true,
    });
  });

  test('has ranks that can be named alone, though a folder of one is incomplete', async () => {
    const [first, second] = [0, 1].map((rank) => whole.file(`rank${rank}_results.capture`));
    expect((await succeeding('diff', first, second)).stderr).toContain('rank 1 alone, of a job of 4');
    const folder = copyOf(whole, /rank1_results.db/);
    expect((await succeeding('query', folder, 'SELECT 1')).stderr).toContain('3 ranks (0, 2, 3)');
  });
});

test('a rank that is idle or left out is not absent, in the files of the job or in those made from them', async () => {
  const run = await job(['--profile-mpi-ranks', '0-2', '-f', 'capture'], { idle: 1 });
  const complete = { complete: true, filtered: ['--profile-mpi-ranks 0-2'], kernels: [{ calls: 2 }] };
  expect(await reportOn(run.folder)).toMatchObject(complete);
  const captures = run.files().map((name) => join(run.folder, name));
  const merged = await succeeding('merge', ...captures, '-f', 'rocpd');
  expect(await reportOn(merged.folder)).toMatchObject(complete);
});

test.each(['openmpi', 'mpich'] as const)('two jobs of %s in one folder are judged apart', async (mpi) => {
  const cwd = tempFolder();
  const [first, second] = [join(cwd, 'a'), join(cwd, 'b')];
  await job(['-d', first, '-o', 'run', '-f', 'json'], { mpi, size: 2, cwd });
  await job(['-d', second, '-o', 'run', '-f', 'json'], { mpi, size: 2, cwd });
  expect(await diffOf(cwd, first)).toMatchObject({ runs: { base: 2, new: 1 } });
  rmSync(join(first, 'run_rank1_results.json'));
  rmSync(join(second, 'run_rank0_results.json'));
  expect(await reportOn(cwd)).toMatchObject({ runs: 2, problems: { length: 2 } });
});

test('below one launcher, the file of a rank is missed too', async () => {
  const run = await untraced([
    rocprofTs,
    '-o',
    'run',
    '-f',
    'json',
    '--',
    ...LAUNCHERS.mpich,
    '-n',
    '4',
    app,
  ]);
  expect(await reportOn(run.folder)).toMatchObject({ complete: true, runs: 1 });
  rmSync(run.file('rank2_results.json'));
  expect((await reportOn(run.folder)).problems).toEqual([expect.stringContaining(LACKS_2)]);
});

test('--merge says which rank is absent, and takes no rank from an earlier job', async () => {
  const [cwd, flags] = [tempFolder(), ['--merge', '-f', 'rocpd', '-o', 'run']];
  const merged = join(cwd, 'run_results.db');
  const ranksIn = async () => (await reportOn(merged)).processes.map(({ rank }) => rank).sort();
  expect((await job(flags, { cwd, absent: 2 })).stderr).toContain(`incomplete: ${LACKS_2}`);
  expect(await ranksIn()).toEqual([0, 1, 3]);
  expect((await job(flags, { cwd, absent: 3 })).stderr).toContain('incomplete: no trace came from rank 3');
  expect(await ranksIn()).toEqual([0, 1, 2]);
  await job(flags, { cwd, idle: 0 });
  expect(await reportOn(merged)).toMatchObject({
    complete: true,
    processes: { length: 3 },
  });
  expect(await reportOn(cwd)).toMatchObject({ complete: true, kernels: [{ calls: 3 }] });
  expect(readdirSync(cwd).filter((name) => name.startsWith('.'))).toEqual([]);
});
