// A real job of MPI in Parquet, as DuckDB reads it.
import { beforeAll, expect, test } from 'vitest';
import { buildApp, type Run, rocprofTs, untraced } from '../../support/index.js';
import { readPage } from '../../support/manual.js';
import { printedWords } from '../../support/process-trees.js';
import { MPI_ENV, mpiFlags, mpirun } from '../../support/programs/mpirun.js';
import { duckdb } from '../../support/readers/duckdb.js';

const RANKS = [0, 1, 2];
const STEPS = [1, 2, 3, 4];
const TABLE = "'*_communication.parquet'";
let run: Run;
/** By the program's own account, in the order of sender and step. */
let messages: { sender: number; receiver: number; bytes: number; step: number }[];

const manualQuery = (word: string): string =>
  `${readPage('docs/formats/parquet.md').blocks.find(({ text }) => text.includes(word))?.text}`;

beforeAll(async () => {
  const flags = await mpiFlags('mpich');
  const app = await Promise.all([
    buildApp('mpi_relay', { link: ['roctx'], flags }),
    buildApp('one_kernel', { shared: true }),
  ]);
  const tracer = [rocprofTs, '-r', '--mpi-trace', '-f', 'parquet', '-o', 'run', '--'];
  run = await untraced([...mpirun('mpich', RANKS.length), ...tracer, ...app], { env: MPI_ENV });
  expect(run.exitCode, run.stderr).toBe(0);
  messages = printedWords(run)
    .map((words) => words.map(Number))
    .sort((a, b) => a[2] - b[2])
    .map(([sender, receiver, bytes], i) => ({ sender, receiver, bytes, step: STEPS[i % STEPS.length] }));
  expect(messages).toHaveLength(RANKS.length * STEPS.length);
});

test('both ends of a message have its peer, bytes and step', async () => {
  const sent = `SELECT rank AS sender, peer AS receiver, bytes, step FROM ${TABLE}
    WHERE name = 'MPI_Send' AND comm = 0 AND tag = step ORDER BY sender, step`;
  expect(await duckdb(run.folder, sent)).toEqual(messages);
  const received = `SELECT done.peer AS sender, rank AS receiver, done.bytes, done.step
    FROM ${TABLE} posted JOIN ${TABLE} done USING (rank, request)
    WHERE posted.name = 'MPI_Irecv' AND posted.peer IS NULL AND done.name = 'request_completed'
    ORDER BY sender, done.step`;
  expect(await duckdb(run.folder, received)).toEqual(messages);
});

test('a communicator and a sequence name one collective on all its ranks', async () => {
  const sql = `SELECT step, string_agg(rank, ' ' ORDER BY rank) AS ranks, comm_size, bytes FROM ${TABLE}
    WHERE name = 'MPI_Allreduce' GROUP BY comm, sequence, step, comm_size, bytes ORDER BY ALL`;
  expect(await duckdb(run.folder, sql)).toEqual(
    STEPS.flatMap((step) => [
      { step, ranks: '0 2', comm_size: 2, bytes: 24 },
      { step, ranks: '1', comm_size: 1, bytes: 24 },
    ]),
  );
});

test("answers the manual's queries", async () => {
  const bytesOf = (rank: number) =>
    messages.reduce((sum, { sender, bytes }) => (sender === rank ? sum + bytes : sum), 0);
  expect(await duckdb(run.folder, manualQuery('AS messages'))).toEqual(
    RANKS.map((rank) => ({
      rank,
      peer: (rank + 1) % RANKS.length,
      messages: STEPS.length,
      bytes: bytesOf(rank),
    })),
  );
  const last = await duckdb(run.folder, manualQuery('last_rank'));
  expect(last.reduce((sum, { collectives }) => sum + collectives, 0)).toBe(2 * STEPS.length);
});
