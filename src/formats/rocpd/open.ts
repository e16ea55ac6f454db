import type Sqlite from 'better-sqlite3';
import { withSqlite } from '../sqlite/open';

export function withDatabase<T>(path: string, use: (sqlite: Sqlite.Database) => T): T {
  return withSqlite(path, 'rocpd', use);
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
