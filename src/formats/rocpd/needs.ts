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
  /** Whether the events' `call_stack` or `line_info` is read. */
  readonly stacks: boolean;
  /** Whether each process must have its own tables. */
  readonly ownTables: boolean;
}

export const EVERYTHING: QueryNeeds = { table: () => true, calls: true, stacks: true, ownTables: true };

const STACK_COLUMNS = ['rocpd_event.call_stack', 'rocpd_event.line_info'];
const TABLES_OF_CALLS = ['region', 'sample', 'arg'];
/** The views of GPU work show no id of an event or a string, and only their own threads. */
const SHOWS_WHAT_CALLS_ADD = /rocpd_|threads/i;
/** Stacks also add strings and metadata. */
const SHOWS_WHAT_STACKS_ADD = /rocpd_/i;
/** These tell of the file itself. */
const SHOWS_THE_FILE = /pragma|dbstat|sqlite_/i;

export const schemaOf = (part: 'tables' | 'views' | 'query'): string =>
  readFileSync(join(SCHEMAS, `rocpd-${part}.sql`), 'utf8');

/** Tables for the rows of all processes, under the names of the views that join theirs. Ids repeat, so they are no keys. */
export const commonTables = (): string =>
  schemaOf('tables').replace(/\{\{\w+\}\}| PRIMARY KEY AUTOINCREMENT| UNIQUE( ON CONFLICT ABORT)?/g, '');

export function needsOf(sql: string): QueryNeeds {
  const tables = SHOWS_THE_FILE.test(sql) ? undefined : tablesReadBy(sql);
  if (!tables) return EVERYTHING;
  const table = (name: string): boolean => tables.has(`rocpd_${name}`);
  return {
    table,
    calls: SHOWS_WHAT_CALLS_ADD.test(sql) || TABLES_OF_CALLS.some(table),
    stacks: SHOWS_WHAT_STACKS_ADD.test(sql) || STACK_COLUMNS.some((column) => tables.has(column)),
    ownTables: false,
  };
}

/** Each table, and each `table.column`. Asks SQLite, in an empty database. It cannot tell for faulty SQL, or for one process's own tables. */
function tablesReadBy(sql: string): Set<string> | undefined {
  const sqlite = openScratch();
  try {
    // With keys, SQLite would leave out joins that count where there are several processes.
    sqlite.exec(commonTables() + schemaOf('views') + schemaOf('query'));
    const program = sqlite.prepare<[], { opcode: string; p1: number; p2: number }>(`EXPLAIN ${sql}`).all();
    const tableAt = sqlite
      .prepare<[number], string>('SELECT name FROM sqlite_master WHERE rootpage = ?')
      .pluck();
    const columnsOf = sqlite.prepare<[string], string>('SELECT name FROM pragma_table_info(?)').pluck();
    const opened = program.filter(({ opcode }) => opcode === 'OpenRead');
    const read = opened.flatMap(({ p1: cursor, p2: page }) => {
      const table = tableAt.get(page) ?? '';
      const columns = columnsOf.all(table);
      const steps = program.filter(({ opcode, p1 }) => opcode === 'Column' && p1 === cursor);
      return [table, ...steps.map(({ p2 }) => `${table}.${columns[p2]}`)];
    });
    return new Set(read);
  } catch {
    return undefined;
  } finally {
    sqlite.close();
  }
}
