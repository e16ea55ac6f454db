import type Sqlite from 'better-sqlite3';
import { openDraft } from './connect';
import { Inserter, type Template } from './inserter';
import { type Needs, schemaOf } from './needs';

/** The file is published only when whole, so it needs no journal. Rows are appended, so a small cache does. */
export const PRAGMAS = [
  'page_size = 16384',
  'journal_mode = OFF',
  'synchronous = OFF',
  'foreign_keys = OFF',
  'cache_size = -2048',
];
/** SQLite's limit. */
const MOST_IN_UNION = 500;
const SCHEMA_VERSION = { major: 3, minor: 0, patch: 0 };

type Row = Readonly<Record<string, number | bigint | string | null>>;

type AddProcess = (guid: string, addRows: (database: RocpdDatabase) => void) => void;

/** One process's tables while they are written. They are named without `rocpd_` and without the suffix. */
export class RocpdDatabase {
  private readonly suffix: string;
  private readonly inserters: Inserter[] = [];
  private readonly statements = new Map<string, Sqlite.Statement>();

  /** Makes the schema in the empty file at `path`, and lets `fill` add the processes. */
  static create(path: string, needs: Needs, fill: (addProcess: AddProcess) => void): void {
    const sqlite = openDraft(path);
    try {
      // Otherwise the journal silently stays on.
      sqlite.unsafeMode(true);
      for (const pragma of PRAGMAS) sqlite.pragma(pragma);
      sqlite.exec('BEGIN');
      const tables = schemaOf('tables');
      const suffixes: string[] = [];
      fill((guid, addRows) => {
        // Every insert searches this list, and the ids go on from the largest without it.
        if (suffixes.length > 0) sqlite.exec('DELETE FROM sqlite_sequence');
        const database = new RocpdDatabase(sqlite, needs, guid, tables);
        suffixes.push(database.suffix);
        addRows(database);
        for (const inserter of database.inserters) inserter.flush();
      });
      for (const [, name] of tables.matchAll(/CREATE TABLE `(\w+)/g))
        sqlite.exec(`CREATE VIEW ${name} AS ${unionOf(suffixes.map((suffix) => name + suffix))}`);
      sqlite.exec(schemaOf('views'));
      sqlite.exec('COMMIT');
    } finally {
      sqlite.close();
    }
  }

  private constructor(
    private readonly sqlite: Sqlite.Database,
    readonly needs: Needs,
    guid: string,
    tables: string,
  ) {
    this.suffix = `_${guid.replaceAll('-', '_')}`;
    sqlite.exec(tables.replaceAll('{{suffix}}', this.suffix).replaceAll('{{guid}}', guid));
    const metadata = [
      ['schema_version', Object.values(SCHEMA_VERSION).join('.')],
      ...Object.entries(SCHEMA_VERSION).map(([part, number]) => [`schema_version_${part}`, `${number}`]),
      ['uuid', this.suffix],
      ['guid', guid],
    ];
    for (const [tag, value] of metadata) this.add('metadata', { tag, value });
  }

  /** Inserts one row at once, and gives its id. */
  add(table: string, row: Row): number {
    const columns = Object.keys(row);
    const sql = `INSERT INTO rocpd_${table}${this.suffix} ("${columns.join('", "')}") VALUES (${columns.map(() => '?')})`;
    const statement = this.statements.get(sql) ?? this.sqlite.prepare(sql);
    this.statements.set(sql, statement);
    return Number(statement.run(...Object.values(row)).lastInsertRowid);
  }

  /** For the tables that grow with the trace. That of a table which is not needed drops its rows. */
  inserter(table: string, ...templates: Template[]): Inserter {
    const inserter = new Inserter(this.sqlite, `rocpd_${table}${this.suffix}`, templates, {
      isNeeded: this.needs.table(table),
      // Each function has an inserter of arguments, and their ids follow from when each is flushed.
      mayGrow: table !== 'arg',
    });
    this.inserters.push(inserter);
    return inserter;
  }
}

function unionOf(sources: readonly string[]): string {
  if (sources.length <= MOST_IN_UNION)
    return sources.map((source) => `SELECT * FROM ${source}`).join(' UNION ALL ');
  const half = sources.length >> 1;
  return unionOf([sources.slice(0, half), sources.slice(half)].map((part) => `(${unionOf(part)})`));
}
