// --mpi-trace under real Open MPI and MPICH, beside the programs' own accounts.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { openCapture } from '../../../src/capture/open.js';
import { argumentsOf } from '../../../src/model/arguments.js';
import { projectRoot } from '../../setup/cache.mjs';
import { FIVE_FORMATS, readFiveFormats } from '../../support/checks/five-formats.js';
import { type BuildOptions, buildApp, type Run, rocprofTs, trace, untraced } from '../../support/index.js';
import { MPI_ENV, type Mpi, mpiFlags, mpirun } from '../../support/programs/mpirun.js';
import { python } from '../../support/programs/python.js';
import { readChrome } from '../../support/readers/chrome.js';
import { schemaErrors } from '../../support/readers/json-schema.js';
import { readOtf2 } from '../../support/readers/otf2.js';
import { readPerfetto } from '../../support/readers/perfetto.js';
import { query } from '../../support/readers/rocpd.js';

type Row = Record<string, string | number>;

const COMPLETE = 'complete: no record was lost';
const env = MPI_ENV;

/** By rank, each in the order in which its calls ended. */
function rowsOf(capture: string): Row[][] {
  const opened = openCapture(capture);
  const all = opened.processes.map((process) => {
    const rows: Row[] = [];
    for (const batch of process.read('calls', ['MPI_API'])) {
      for (let row = 0; row < batch.length; row++) {
        const values = (argumentsOf(process, batch, row) ?? []).map((it) => [
          it.parameter.name,
          Number(it.value),
        ]);
        rows.push({
          ...{
            name: process.names.at(batch.name[row]),
            result: batch.result[row],
            thread: batch.thread[row],
          },
          ...Object.fromEntries(values),
        });
      }
    }
    return rows;
  });
  opened.close();
  return all.sort((a, b) => Number(a[0].rank) - Number(b[0].rank));
}

function groupsOf(rows: Row[], keyOf: (row: Row) => unknown): Map<unknown, Row[]> {
  return new Map([...new Set(rows.map(keyOf))].map((key) => [key, rows.filter((row) => keyOf(row) === key)]));
}

async function traceJob(mpi: Mpi, ranks: number, command: string[], flags: string[] = []): Promise<Run> {
  const all = ['--mpi-trace', '-f', 'capture', ...flags];
  const run = await trace(all, [...mpirun(mpi, ranks), ...command], { env });
  expect(run.exitCode, run.stderr).toBe(0);
  expect(run.stderr).toContain(COMPLETE);
  return run;
}

/** What ring.c does, in whatever language. */
function expectRing(run: Run): void {
  expect(run.stdout.match(/9/g)).toHaveLength(2);
  const ranks = rowsOf(run.file('.capture'));
  const comm = ranks[0][1].new_comm;
  expect(comm).toBeGreaterThan(0);
  expect(ranks).toMatchObject(
    [0, 1].map((rank) => [
      { name: expect.stringMatching(/^MPI_Init/), rank, comm_size: 2 },
      { name: 'MPI_Comm_dup', comm: 0, new_comm: comm },
      { name: 'MPI_Irecv', comm, peer: -1, request: 1 },
      { name: 'MPI_Isend', comm, peer: 1 - rank, tag: 7, bytes: 24, request: 2 },
      { name: 'MPI_Waitall' },
      { name: 'request_completed', comm, peer: 1 - rank, tag: 7, bytes: 24, request: 1 },
      { name: 'request_completed', request: 2 },
      { name: 'MPI_Allreduce', comm, sequence: 0, bytes: 24 },
      { name: 'MPI_Finalize' },
    ]),
  );
}

/** Gives names to the tracer's numbers: each name must keep to one number, and each number to one name. */
class Names {
  private readonly numbers = new Map<string, unknown>();
  private readonly names = new Map<unknown, string>();

  of(number: unknown, expected: string): string | undefined {
    if (!this.numbers.has(expected) && !this.names.has(number)) {
      this.numbers.set(expected, number);
      this.names.set(number, expected);
    }
    return this.names.get(number);
  }
}

describe.each(['openmpi', 'mpich'] as const)('%s', (mpi) => {
  const build = async (name: string, options?: BuildOptions) =>
    buildApp(`mpi/${name}`, { flags: ['-g', ...(await mpiFlags(mpi))], ...options });

  test('what the tracer assumes of its interface agrees with its header', async () => {
    const run = await untraced([...mpirun(mpi, 1), await build('abi')], { env });
    expect(run.exitCode, run.stderr).toBe(0);
  });

  describe('every function', () => {
    let run: Run;
    let ranks: Row[][];
    beforeAll(async () => {
      const flags = ['--stats', '-o', 'run', '-f', ...FIVE_FORMATS, 'chrome'];
      run = await traceJob(mpi, 3, [await build('every_call')], flags);
      ranks = rowsOf(run.file('.capture'));
    });

    test("has the rows and values of the ranks' own accounts", () => {
      const communicators = new Names();
      expect(communicators.of(0, 'world')).toBe('world');
      expect(ranks).toHaveLength(3);
      for (const [rank, rows] of ranks.entries()) {
        const named: Record<string, Names> = {
          comm: communicators,
          new_comm: communicators,
          request: new Names(),
        };
        const account = readFileSync(run.file(`account${rank}`), 'utf8')
          .trimEnd()
          .split(/ *\n/);
        const told = rows.map((row, at) => {
          const pairs = (account[at] ?? '')
            .split(' ')
            .slice(1)
            .map((pair) => pair.split('='));
          const values = pairs.map(([key, value]) => `${key}=${named[key]?.of(row[key], value) ?? row[key]}`);
          return [row.name, ...values].join(' ');
        });
        expect(told).toEqual(account);
      }
      const table = readFileSync(join(projectRoot, 'schemas/api/mpi.tsv'), 'utf8').trimEnd().split('\n');
      const seen = new Set(ranks.flat().map(({ name }) => name));
      const unseen = table.map((line) => line.split('\t')[2]).filter((name) => !seen.has(name));
      expect(unseen).toEqual(['name', 'MPI_Init_thread', 'MPI_Abort']);
    });

    test('gives a collective the same communicator and sequence on all its ranks, and on no other call', () => {
      const collectives = groupsOf(
        ranks.flat().filter((row) => 'sequence' in row),
        ({ comm, sequence }) => `${comm} ${sequence}`,
      );
      expect(collectives.size).toBeGreaterThan(80);
      for (const calls of collectives.values())
        expect(calls.map(({ name }) => name)).toEqual(Array(calls[0].comm_size).fill(calls[0].name));
    });

    test('is in every format and in the statistics', async () => {
      const names = ranks[0].map(({ name }) => name).sort();
      const views = await readFiveFormats(join(run.folder, 'run_rank0'));
      const shown = (format: (typeof FIVE_FORMATS)[number]) =>
        views[format].map((it) => [it.category, it.name, it.start, it.end, it.thread].join()).sort();
      expect(views.csv.map(({ name }) => name).sort()).toEqual(names);
      for (const format of FIVE_FORMATS) expect(shown(format), format).toEqual(shown('csv'));
      const { slices } = readChrome(run.file('rank0.chrome.json'));
      expect(slices.map(({ name }) => name).sort()).toEqual(names);
      expect(schemaErrors(readFileSync(run.file('rank0_results.json'), 'utf8'))).toEqual([]);
      const counts = run.csv('rank0_mpi_api_stats').map(({ Calls }) => Number(Calls));
      expect(counts.reduce((sum, count) => sum + count)).toBe(names.length);
    });

    test('has its values in CSV and in rocpd', () => {
      const values = ranks[0].flatMap(({ name, result, thread, ...rest }) => Object.entries(rest));
      const expected = values.map((pair) => pair.join()).sort();
      const cells = run.csv('rank0_mpi_api_trace').flatMap((row) => Object.entries(row).slice(7));
      const filled = cells.filter(([, value]) => value !== '');
      expect(filled.map((pair) => pair.join().toLowerCase()).sort()).toEqual(expected);
      const rows = query(run.file('rank0_results.db'), 'SELECT name, value FROM region_args');
      expect(rows.map(({ name, value }) => `${name},${value}`).sort()).toEqual(expected);
    });

    test('has its values in Perfetto and OTF2, but for those that are -1', async () => {
      const { slices, complaints } = await readPerfetto(run.file('rank0_results.pftrace'));
      const line = (name: unknown, values: object) =>
        [
          name,
          ...Object.entries(values)
            .filter(([, value]) => value >= 0)
            .sort(),
        ].join(' ');
      const shown = slices.map(({ name, args }) => {
        const { begin_ns, end_ns, delta_ns, tid, kind, corr_id, operation, ancestor_id, ...values } = args;
        return line(name, values);
      });
      const expected = ranks[0].map(({ name, result, thread, ...values }) => line(name, values));
      expect(shown.sort()).toEqual(expected.sort());
      expect(complaints).toEqual([]);
      const { spans } = await readOtf2(run.file('rank0_results.otf2'));
      expect(spans.map(({ name, values = {} }) => line(name, values)).sort()).toEqual(expected);
    });

    test.each(['_mpi_api_trace.csv', '_results.json', '_results.db', '.chrome.json'])(
      'reads back from %s',
      async (ending) => {
        const made = await untraced([
          rocprofTs,
          'convert',
          run.file(`rank0${ending}`),
          '-d',
          '.',
          '-f',
          'csv',
        ]);
        // The Chrome timeline has no correlation ids.
        const lines = (from: Run, kind: string) =>
          from
            .csv(kind)
            .map(({ Correlation_Id, ...row }) => Object.values(row).join())
            .sort();
        expect(lines(made, 'mpi_api_trace')).toEqual(lines(run, 'rank0_mpi_api_trace'));
      },
    );
  });

  test.each([
    ['mpif.h', []],
    ['use mpi', ['-DMODULE']],
    ['use mpi_f08', ['-DF08']],
  ])('Fortran with %s', async (_, flags) => {
    const compiler = [`mpif90.${mpi}`, '-w', '-fallow-argument-mismatch', ...flags];
    expectRing(await traceJob(mpi, 2, [await buildApp('mpi/fortran_ring', { compiler })]));
  });

  test('a library that Python loads with RTLD_LOCAL', async () => {
    const script = 'import ctypes, os, sys; ctypes.CDLL(sys.argv[1], os.RTLD_LOCAL).main()';
    expectRing(await traceJob(mpi, 2, [python(), '-c', script, await build('ring', { shared: true })]));
  });

  test('another tool on the profiling interface sees each call too', async () => {
    const tool = await build('other_tool', { shared: true });
    const preloading = ['sh', '-c', 'LD_PRELOAD="$0:$LD_PRELOAD" exec "$1"', tool];
    const run = await traceJob(mpi, 2, [...preloading, await build('ring')]);
    expectRing(run);
    expect(run.stdout.match(/seen/g)).toHaveLength(2);
  });

  test('--call-stacks gives a call its line', async () => {
    const run = await traceJob(mpi, 2, [await build('ring')], ['--call-stacks', '-o', 'run', '-f', 'json']);
    expectRing(run);
    const source = readFileSync(join(projectRoot, 'tests/apps/mpi/ring.c'), 'utf8').split('\n');
    const line = source.findIndex((text) => text.includes('MPI_Allreduce')) + 1;
    const [results] = JSON.parse(readFileSync(run.file('rank0_results.json'), 'utf8'))[
      'rocprofiler-sdk-tool'
    ];
    const { stacks, frames } = results.call_stacks;
    const innermost = frames[stacks[results.buffer_records.mpi_api.at(-2).call_stack].at(-1)];
    expect(innermost.program_counter).toMatchObject({ function: 'main', line_number: line });
  });

  test('calls that are left out still count, and still complete their requests', async () => {
    const run = await traceJob(
      mpi,
      3,
      [await build('every_call')],
      ['--api-exclude-regex', 'MPI_(Barrier|Test.*)'],
    );
    const [rows] = rowsOf(run.file('.capture'));
    const account = readFileSync(run.file('account0'), 'utf8').trimEnd().split('\n');
    const names = account.map((line) => line.split(' ')[0]);
    expect(rows.map(({ name }) => name)).toEqual(names.filter((name) => !/^MPI_(Barrier|Test)/.test(name)));
    const barriers = names.slice(0, names.indexOf('MPI_Ibarrier')).filter((name) => name === 'MPI_Barrier');
    expect(rows.find(({ name }) => name === 'MPI_Ibarrier')?.sequence).toBe(barriers.length);
  });

  test('threads that call at once each complete their own requests', async () => {
    const [rows] = rowsOf((await traceJob(mpi, 1, [await build('threads'), '300'])).file('.capture'));
    const threads = groupsOf(
      rows.filter((row) => 'request' in row),
      ({ thread }) => thread,
    );
    expect(threads.size).toBe(4);
    for (const own of threads.values()) {
      const completed = own.filter(({ name }) => name === 'request_completed');
      const started = own.filter(({ name }) => name !== 'request_completed');
      const { tag } = own[0];
      expect(started).toHaveLength(600);
      expect(completed).toMatchObject(
        started.map(({ request }) => ({ request, tag, bytes: 4 * Number(tag) })),
      );
    }
  });

  test('is left alone unless it is named', async () => {
    const run = await trace(['-s', '-r'], [...mpirun(mpi, 2), await build('ring')], { env });
    expect(run.stdout).toBe('9\n9\n');
    expect(run.stderr).toContain('no trace:');
  });
});

test("MPICH's forms with large counts", async () => {
  const program = await buildApp('mpi/large_counts', { flags: await mpiFlags('mpich') });
  expect(rowsOf((await traceJob('mpich', 2, [program])).file('.capture'))).toMatchObject(
    [0, 1].map((rank) => [
      { name: 'MPI_Init' },
      { name: 'MPI_Send_init', peer: 1 - rank, bytes: 2 ** 34 + 4 },
      { name: 'MPI_Request_free' },
      { name: 'MPI_Sendrecv', bytes: [4, 8][rank], received_bytes: [8, 4][rank] },
      { name: 'MPI_Allreduce', bytes: 12 },
      { name: 'MPI_Allgatherv', bytes: [4, 12][rank] },
      { name: 'MPI_Reduce_scatter', bytes: 16 },
      { name: 'MPI_Ialltoallw', bytes: [12, 20][rank] },
      { name: 'MPI_Wait' },
      { name: 'request_completed' },
      { name: 'MPI_Finalize' },
    ]),
  );
});

test('mpi4py', async () => {
  expectRing(await traceJob('openmpi', 2, ['/usr/bin/python3', join(projectRoot, 'tests/apps/mpi/ring.py')]));
});

test('a program without MPI finds none of its names', async () => {
  const script = 'import ctypes; print([hasattr(ctypes.CDLL(None), it) for it in ("MPI_Init", "PMPI_Init")])';
  expect((await trace(['--mpi-trace'], [python(), '-c', script])).stdout).toBe('[False, False]\n');
});

test('a rank is known to have aborted, though a stand-in for MPICH 5 returns from MPI_Abort', async () => {
  const library = await buildApp('stand-ins/returning_abort', { shared: true });
  const script = 'import ctypes, os, sys; os._exit(ctypes.CDLL(sys.argv[1]).MPI_Abort(0, 7) + 3)';
  const run = await trace(['--mpi-trace'], [python(), '-c', script, library]);
  expect(run.exitCode).toBe(3);
  expect(run.stderr).toMatch(/still open in .*: MPI_Abort/);
});

test('a stand-in for an MPI of another family runs, and is said to be missing', async () => {
  const library = await buildApp('stand-ins/unknown_mpi', { shared: true });
  const script = 'import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).MPI_Init(None, None))';
  const run = await trace(['--mpi-trace'], [python(), '-c', script, library]);
  expect(run.stdout).toBe('42\n');
  expect(run.stderr).toMatch(
    /MPI \(.*libunknown_mpi.so\) has neither Open MPI's binary interface nor MPICH's/,
  );
});
