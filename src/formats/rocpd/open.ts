import Sqlite from 'better-sqlite3';
import { PlacedError } from '../../base/errors';
import { openToRead } from './connect';

/** Lets `use` read a database, which may come from anywhere. Its integers are bigints. */
export function withDatabase<T>(path: string, use: (sqlite: Sqlite.Database) => T): T {
  let sqlite: Sqlite.Database | undefined;
  try {
    sqlite = openToRead(path).defaultSafeIntegers();
    sqlite.pragma('cache_size = -8192');
    return use(sqlite);
  } catch (error) {
    if (!(error instanceof Sqlite.SqliteError)) throw error;
    throw new PlacedError(
      `${path} is not a whole rocpd database (${error.message}). Copy it again, or use another output of the same run.`,
    );
  } finally {
    sqlite?.close();
  }
}

/** What the names of each process's tables end in. */
export function suffixesIn(sqlite: Sqlite.Database): string[] {
  const stem = 'rocpd_info_process';
  const names = sqlite.prepare(
    `SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB '${stem}*'`,
  );
  return names
    .pluck()
    .all()
    .map((name) => String(name).slice(stem.length));
}
