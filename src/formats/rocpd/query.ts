import type { Database, Statement } from 'better-sqlite3';
import { UsageError } from '../../base/errors';
import { emptyProcess } from '../../model/empty-process';
import type { Trace } from '../../model/trace';
import { NOBODY } from '../reading/builder';
import type { Loose } from '../rocprofv3/loose';
import { readSystem } from '../rocprofv3/read-objects';
import { environmentIn, savedTrace } from '../rocprofv3/run';
import { schemaOf } from './needs';
import { suffixesIn } from './open';
import { metadataIn } from './read';
import { Tables } from './tables';

/** An integer is a bigint. */
export type SqlValue = bigint | number | string | Buffer | null;

export interface Answer {
  readonly columns: readonly string[];
  readonly rows: Iterable<readonly SqlValue[]>;
}

/** Runs one statement, which must only read. The rows come as they are found. */
export function query(sqlite: Database, sql: string): Answer {
  // A damaged file is to be blamed before the SQL is.
  suffixesIn(sqlite);
  if (asksForOwnViews(sqlite, sql)) sqlite.exec(schemaOf('query'));
  const statement = blamingSql(sqlite, () => sqlite.prepare(sql) as Statement<[], SqlValue[]>);
  if (!statement.reader || !statement.readonly)
    throw new UsageError('the SQL must be a query, such as a SELECT: a trace is never changed.');
  function* rows(): Generator<SqlValue[]> {
    const iterator = blamingSql(sqlite, () => statement.raw().iterate());
    try {
      for (
        let row = blamingSql(sqlite, () => iterator.next());
        !row.done;
        row = blamingSql(sqlite, () => iterator.next())
      )
        yield row.value;
    } finally {
      iterator.return?.();
    }
  }
  return { columns: statement.columns().map(({ name }) => name), rows: rows() };
}

const LACKS_OWN_VIEW = /^no such table: (graphs|graph_launches|graph_nodes|kernel_lines)$/i;
const LACKS_RANK = /^(no such column:|cannot join using column) "?(\w+\.)?rank\b/i;

/** Whether the SQL asks for a view that `query` adds, or for a rank that the file's views lack. Both need a database of our own writing. */
export function asksForOwnViews(sqlite: Database, sql: string): boolean {
  try {
    sqlite.prepare(sql);
    return false;
  } catch (error) {
    return [LACKS_OWN_VIEW, LACKS_RANK].some((it) => it.test((error as Error).message));
  }
}

/** What a database says of each process's run, as traces without records. */
export function runsIn(sqlite: Database): Trace[] {
  return suffixesIn(sqlite).map((suffix) => {
    const { verdict, run } = metadataIn(new Tables(sqlite, sqlite, suffix));
    return savedTrace(
      [emptyProcess({ ...NOBODY, environment: environmentIn(run?.environment) })],
      readSystem({} as Loose),
      verdict,
      run,
    );
  });
}

function blamingSql<T>(sqlite: Database, step: () => T): T {
  try {
    return step();
  } catch (error) {
    const { message, code = '' } = error as NodeJS.ErrnoException;
    if (/CORRUPT|IOERR|NOTADB/.test(code)) throw error;
    throw new UsageError(`the SQL failed: ${message}.${hintFor(sqlite, message)}`);
  }
}

function hintFor(sqlite: Database, message: string): string {
  if (message.startsWith('no such column'))
    return " To list a view's columns: SELECT name FROM pragma_table_info('kernels')";
  if (!message.startsWith('no such table')) return '';
  const views = sqlite.prepare(
    "SELECT name FROM sqlite_master WHERE type = 'view' AND name NOT GLOB 'rocpd_*' ORDER BY 1",
  );
  return ` The views are ${views.pluck().all().join(', ')}. Of graphs: graphs, graph_launches, graph_nodes. Of call stacks: kernel_lines.`;
}
