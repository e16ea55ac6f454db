// What a temporary database must hold for one statement to give the rows that a whole one would.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SCHEMAS } from '../../base/paths';
import { openScratch } from '../sqlite/connect';

export interface QueryNeeds {
  /** Of a table that grows with the trace, named without `rocpd_`. The others are always filled. */
  table(name: string): boolean;
  /** Whether the calls must be gone through, if only for the ids and the threads that they take. */
  readonly calls: boolean;
  /** Whether each process must have its own tables. */
  readonly ownTables: boolean;
}

export const EVERYTHING: QueryNeeds = { table: () => true, calls: true, ownTables: true };

const TABLES_OF_CALLS = ['region', 'sample', 'arg'];
/** The views of GPU work show no id of an event or a string, and only their own threads. */
const SHOWS_WHAT_CALLS_ADD = /rocpd_|threads/i;
/** These tell of the file itself. */
const SHOWS_THE_FILE = /pragma|dbstat|sqlite_/i;

export const schemaOf = (part: 'tables' | 'views' | 'graphs'): string =>
  readFileSync(join(SCHEMAS, `rocpd-${part}.sql`), 'utf8');

/** Tables for the rows of all processes, under the names of the views that join theirs. Ids repeat, so they are no keys. */
export const commonTables = (): string =>
  schemaOf('tables').replace(/\{\{\w+\}\}| PRIMARY KEY AUTOINCREMENT| UNIQUE( ON CONFLICT ABORT)?/g, '');

export function needsOf(sql: string): QueryNeeds {
  const tables = SHOWS_THE_FILE.test(sql) ? undefined : tablesReadBy(sql);
  if (!tables) return EVERYTHING;
  const table = (name: string): boolean => tables.has(`rocpd_${name}`);
  return { table, calls: SHOWS_WHAT_CALLS_ADD.test(sql) || TABLES_OF_CALLS.some(table), ownTables: false };
}

/** Asks SQLite, in an empty database. It cannot tell for faulty SQL, or for one process's own tables. */
function tablesReadBy(sql: string): Set<string> | undefined {
  const sqlite = openScratch();
  try {
    // With keys, SQLite would leave out joins that count where there are several processes.
    sqlite.exec(commonTables() + schemaOf('views') + schemaOf('graphs'));
    const program = sqlite.prepare<[], { opcode: string; p2: number }>(`EXPLAIN ${sql}`).all();
    const pages = program.filter(({ opcode }) => opcode === 'OpenRead').map(({ p2 }) => p2);
    const names = sqlite.prepare<[], string>(`SELECT name FROM sqlite_master WHERE rootpage IN (${pages})`);
    return new Set(names.pluck().all());
  } catch {
    return undefined;
  } finally {
    sqlite.close();
  }
}
