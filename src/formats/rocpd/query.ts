import type { Database, Statement } from 'better-sqlite3';
import { UsageError } from '../../base/errors';
import type { Problem } from '../../model/trace';
import { parseOrNothing } from '../rocprofv3/loose';
import { readProblems } from '../rocprofv3/run';
import { suffixesIn } from './open';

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

/** What our own databases say is missing from them. */
export function problemsIn(sqlite: Database): Problem[] {
  if (suffixesIn(sqlite).length === 0) return [];
  const verdicts = sqlite
    .prepare("SELECT DISTINCT value FROM rocpd_metadata WHERE tag = 'verdict'")
    .pluck()
    .all();
  return verdicts.flatMap((verdict) => readProblems(parseOrNothing(verdict)));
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
  return ` The views are ${views.pluck().all().join(', ')}.`;
}
