import { readFileSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { SCHEMAS } from '../../paths';
import { Inserter, type Template } from './inserter';

/** The file is published only when whole, so it needs no journal. Rows are appended, so a small cache does. */
export const PRAGMAS = [
  'page_size = 16384',
  'journal_mode = OFF',
  'synchronous = OFF',
  'foreign_keys = OFF',
  'cache_size = -2048',
];
const SCHEMA_VERSION = { major: 3, minor: 0, patch: 0 };

type Row = Readonly<Record<string, number | bigint | string | null>>;

/** One process's database while it is written. Tables are named without `rocpd_` and without the suffix. */
export class RocpdDatabase {
  private readonly suffix: string;
  private readonly inserters: Inserter[] = [];
  private readonly statements = new Map<string, Sqlite.Statement>();

  /** Makes the schema in the empty file at `path`, and lets `fill` add the rows. */
  static create(path: string, guid: string, fill: (database: RocpdDatabase) => void): void {
    // better-sqlite3 would trim the spaces that a relative path begins with. Resolving it would
    // garble a working folder that is not UTF-8.
    const sqlite = new Sqlite(isAbsolute(path) ? path : `./${path}`);
    try {
      // Otherwise the journal silently stays on.
      sqlite.unsafeMode(true);
      for (const pragma of PRAGMAS) sqlite.pragma(pragma);
      sqlite.exec('BEGIN');
      const database = new RocpdDatabase(sqlite, guid);
      fill(database);
      for (const inserter of database.inserters) inserter.flush();
      sqlite.exec('COMMIT');
    } finally {
      sqlite.close();
    }
  }

  private constructor(
    private readonly sqlite: Sqlite.Database,
    guid: string,
  ) {
    this.suffix = `_${guid.replaceAll('-', '_')}`;
    const tables = readFileSync(join(SCHEMAS, 'rocpd-tables.sql'), 'utf8');
    sqlite.exec(tables.replaceAll('{{suffix}}', this.suffix).replaceAll('{{guid}}', guid));
    for (const [, name] of tables.matchAll(/CREATE TABLE `(\w+)/g)) {
      sqlite.exec(`CREATE VIEW ${name} AS SELECT * FROM ${name}${this.suffix}`);
    }
    sqlite.exec(readFileSync(join(SCHEMAS, 'rocpd-views.sql'), 'utf8'));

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

  /** For the tables that grow with the trace. */
  inserter(table: string, ...templates: Template[]): Inserter {
    const inserter = new Inserter(this.sqlite, `rocpd_${table}${this.suffix}`, templates);
    this.inserters.push(inserter);
    return inserter;
  }
}
