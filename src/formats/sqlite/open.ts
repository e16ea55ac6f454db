import Sqlite from 'better-sqlite3';
import { PlacedError } from '../../base/errors';
import { openToRead } from './connect';

/** Lets `use` read a database of some `format`, which may come from anywhere. Its integers are bigints. */
export function withSqlite<T>(path: string, format: string, use: (sqlite: Sqlite.Database) => T): T {
  let sqlite: Sqlite.Database | undefined;
  try {
    sqlite = openToRead(path).defaultSafeIntegers();
    sqlite.pragma('cache_size = -8192');
    return use(sqlite);
  } catch (error) {
    if (!(error instanceof Sqlite.SqliteError)) throw error;
    throw new PlacedError(
      `${path} is not a whole ${format} database (${error.message}). Copy it again, or use another output of the same run.`,
    );
  } finally {
    sqlite?.close();
  }
}

/** Whether it has a table or view of one of these names. A damaged database has none. */
export function hasAnyTable(path: string, names: readonly string[]): boolean {
  const sql = `SELECT 1 FROM sqlite_master WHERE name IN (${names.map(() => '?')})`;
  try {
    return withSqlite(path, '', (sqlite) => sqlite.prepare(sql).get(...names) !== undefined);
  } catch (error) {
    if (error instanceof PlacedError) return false;
    throw error;
  }
}
