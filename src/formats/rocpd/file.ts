// Puts the tables of processes in one file, under common views.
//
// SQLite holds every table's definition in memory, and reads them all for each new table. With twenty for each
// of thousands of processes, that takes most of the time and the memory. So it is shown only the tables of the process at hand.
import { statfsSync } from 'node:fs';
import type Sqlite from 'better-sqlite3';
import { PAST_SHARE } from '../../base/files/write-limit';
import { openDraft } from '../sqlite/connect';
import { RocpdDatabase, suffixOf } from './database';
import { commonTables, type QueryNeeds, schemaOf } from './needs';
import { eventsWithStacks } from './stacks';

/** The file is published only when whole, so it needs no journal. Rows are appended, so a small cache does. */
export const PRAGMAS = [
  'page_size = 16384',
  'journal_mode = OFF',
  'synchronous = OFF',
  'foreign_keys = OFF',
  'cache_size = -2048',
];
const MANY_PROCESSES = 100;
/** Even an empty table takes a page, so many processes with fewer records than this get small pages. */
const FEW_RECORDS = 1000;
/** SQLite's limits. */
const MOST_PAGES = 2 ** 30;
const MOST_IN_UNION = 500;
/** SQLite tries to read every text of this type as a number. No object is one, so the type is hidden while rows are added. */
const JSON_TYPE = 'JSONB';
const HIDDEN_JSON_TYPE = `/*${JSON_TYPE}*/`;

export interface ProcessRows {
  readonly guid: string;
  readonly records: number;
  readonly hasStacks: boolean;
  addTo(database: RocpdDatabase): void;
}

/** `path` is an empty file. */
export function createFile(
  path: string,
  processes: readonly ProcessRows[],
  needs: QueryNeeds,
  mostBytes: number = Infinity,
): void {
  const tables = schemaOf('tables').replaceAll(JSON_TYPE, HIDDEN_JSON_TYPE);
  const names = Array.from(tables.matchAll(/CREATE TABLE `(\w+)/g), ([, name]) => name);
  const areMany = processes.length > MANY_PROCESSES;
  const areSmall =
    areMany && processes.reduce((sum, it) => sum + it.records, 0) < FEW_RECORDS * processes.length;
  const pragmas = areSmall ? PRAGMAS.with(0, 'page_size = 2048') : PRAGMAS;
  const keeper = areMany && !needs.ownTables ? new CommonTables(names) : new OwnTables(names);

  for (const [place, process] of processes.entries()) {
    // Each process gets its own connection, as only closing one frees its statements at once.
    const sqlite = openDraft(path);
    try {
      // Otherwise the journal silently stays on, and the schema cannot be edited.
      sqlite.unsafeMode(true);
      for (const pragma of pragmas) sqlite.pragma(pragma);
      const mostPages = Math.floor(mostBytes / Number(sqlite.pragma('page_size', { simple: true })));
      if (mostPages < MOST_PAGES) sqlite.pragma(`max_page_count = ${Math.max(1, mostPages)}`);
      sqlite.exec('BEGIN');
      // Every insert searches this list, and the ids go on from the largest without it.
      if (place > 0) sqlite.exec('DELETE FROM sqlite_sequence');
      const database = new RocpdDatabase(sqlite, needs, process.guid, tables);
      process.addTo(database);
      database.flush();
      keeper.putAway(sqlite, process);
      if (place === processes.length - 1) {
        keeper.finish(sqlite);
        sqlite.exec(schemaOf('views'));
      }
      sqlite.exec('COMMIT');
    } catch (error) {
      // SQLite has one error for our limit and for a disk that is really full.
      const isFull = (error as { code?: string }).code === 'SQLITE_FULL' && mostBytes < Infinity;
      throw isFull && statfsSync(path).bavail > 0 ? new Error(PAST_SHARE) : error;
    } finally {
      sqlite.close();
    }
  }
}

interface TableKeeper {
  /** Takes a finished process's tables out of SQLite's sight. */
  putAway(sqlite: Sqlite.Database, process: ProcessRows): void;
  /** Lets each table's plain name give the rows of all processes. */
  finish(sqlite: Sqlite.Database): void;
}

type SchemaRow = [type: string, name: string, table: string, rootPage: number, sql: string | null];

/**
 * Keeps each process's own tables, as rocpd has them. Their rows in `sqlite_master` are taken out, and put back at the
 * end.
 */
class OwnTables implements TableKeeper {
  private readonly done: { readonly process: ProcessRows; readonly rootPages: readonly number[] }[] = [];
  /** The first process's rows. Those of the others differ only in the guid and the pages. */
  private rows?: readonly SchemaRow[];

  constructor(private readonly names: readonly string[]) {}

  putAway(sqlite: Sqlite.Database, process: ProcessRows): void {
    const own = "FROM sqlite_master WHERE name != 'sqlite_sequence'";
    this.rows ??= sqlite.prepare<[], SchemaRow>(`SELECT * ${own} ORDER BY rowid`).raw().all();
    const rootPages = sqlite.prepare<[], number>(`SELECT rootpage ${own} ORDER BY rowid`).pluck().all();
    this.done.push({ process, rootPages });
    sqlite.exec(`PRAGMA writable_schema = ON; DELETE ${own}`);
  }

  finish(sqlite: Sqlite.Database): void {
    const { done, rows = [] } = this;
    const first = done[0].process.guid;
    const insert = sqlite.prepare('INSERT INTO sqlite_master VALUES (?, ?, ?, ?, ?)');
    for (const { process, rootPages } of done) {
      const { guid } = process;
      const own = (text: string): string =>
        text.replaceAll(suffixOf(first), suffixOf(guid)).replaceAll(first, guid);
      for (const [i, [type, name, table, , sql]] of rows.entries())
        insert.run(
          type,
          own(name),
          own(table),
          rootPages[i],
          sql && own(sql).replaceAll(HIDDEN_JSON_TYPE, JSON_TYPE),
        );
    }
    for (const name of this.names) {
      const union = unionOf(done.map(({ process }) => rowsOf(name, process)));
      insert.run('view', name, name, 0, `CREATE VIEW ${name} AS ${union}`);
    }
  }
}

/**
 * Keeps all processes in common tables, for `query`. Its one statement then needs no definition or cursor for each
 * process.
 */
class CommonTables implements TableKeeper {
  private areMade = false;

  constructor(private readonly names: readonly string[]) {}

  putAway(sqlite: Sqlite.Database, process: ProcessRows): void {
    if (!this.areMade) sqlite.exec(commonTables());
    this.areMade = true;
    for (const name of this.names) sqlite.exec(`INSERT INTO ${name} ${rowsOf(name, process)}`);
    for (const name of this.names) sqlite.exec(`DROP TABLE ${name}${suffixOf(process.guid)}`);
  }

  finish(): void {}
}

/** The SELECT of a process's part of a table. */
function rowsOf(table: string, { guid, hasStacks }: ProcessRows): string {
  const suffix = suffixOf(guid);
  return hasStacks && table === 'rocpd_event' ? eventsWithStacks(suffix) : `SELECT * FROM ${table}${suffix}`;
}

function unionOf(selects: readonly string[]): string {
  if (selects.length <= MOST_IN_UNION) return selects.join(' UNION ALL ');
  const half = selects.length >> 1;
  return unionOf(
    [selects.slice(0, half), selects.slice(half)].map((part) => `SELECT * FROM (${unionOf(part)})`),
  );
}
