import type Sqlite from 'better-sqlite3';
import { memoized } from '../../base/memoized';
import { Inserter, type Template } from './inserter';
import type { QueryNeeds } from './needs';

const SCHEMA_VERSION = { major: 3, minor: 0, patch: 0 };

type Row = Readonly<Record<string, number | bigint | string | null>>;

export const suffixOf = (guid: string): string => `_${guid.replaceAll('-', '_')}`;

/** One process's tables while they are written. They are named without `rocpd_` and without the suffix. */
export class RocpdDatabase {
  private readonly suffix: string;
  private readonly inserters: Inserter[] = [];
  private readonly prepared = memoized((sql: string): Sqlite.Statement => this.sqlite.prepare(sql));

  /** `tables` is the SQL that makes them. */
  constructor(
    private readonly sqlite: Sqlite.Database,
    readonly needs: QueryNeeds,
    guid: string,
    tables: string,
  ) {
    this.suffix = suffixOf(guid);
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
    return Number(this.prepared(sql).run(...Object.values(row)).lastInsertRowid);
  }

  /** The id of a row that was added with these values. */
  idOf(table: string, row: Row): number | undefined {
    const conditions = Object.keys(row).map((column) => `"${column}" = ?`);
    const sql = `SELECT id FROM rocpd_${table}${this.suffix} WHERE ${conditions.join(' AND ')}`;
    return this.prepared(sql)
      .pluck()
      .get(...Object.values(row)) as number | undefined;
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

  flush(): void {
    for (const inserter of this.inserters) inserter.flush();
  }
}
