// Readers take only stored rows. A view or a computed column could be endless, and SQLite cannot be interrupted.
import type { Database, Statement } from 'better-sqlite3';
import { at, UserError } from '../../base/errors';
import { entryOf, memoized } from '../../base/memoized';
import { withSqlite } from './open';

export type Row = Readonly<Record<string, unknown>>;

const REMEMBERED_VALUES = 8192;
const CURE = 'Use the file as it was written.';

/** A column as SQL that gives an integer beyond 2^53 as its digits, which a double would round. */
export function exactly(column: string): string {
  const isWide = `${column} NOT BETWEEN 0 AND ${Number.MAX_SAFE_INTEGER} AND typeof(${column}) = 'integer'`;
  return `CASE WHEN ${isWide} THEN CAST(${column} AS TEXT) ELSE ${column} END`;
}

/** Lets `use` read the tables of a database of some `format`. */
export function withTables<T>(path: string, format: string, use: (tables: StoredTables) => T): T {
  try {
    return withSqlite(path, format, (sqlite) =>
      withSqlite(path, format, (scanner) => use(new StoredTables(sqlite, scanner))),
    );
  } catch (error) {
    throw at(path, error);
  }
}

const computedOf = new WeakMap<Database, ReadonlySet<unknown>>();

/** The views and virtual tables, in lower case. */
function computedIn(sqlite: Database): ReadonlySet<unknown> {
  const sql = "SELECT lower(name) FROM sqlite_master WHERE type != 'trigger' AND coalesce(rootpage, 0) = 0";
  return entryOf(computedOf, sqlite, () => new Set(sqlite.prepare(sql).pluck().all()));
}

/** The tables of a database. In SQL, `{name}` is the table that `nameOf` makes of that name. */
export class StoredTables {
  /** By name, a table's columns. It has none if it is absent. */
  private readonly columns = memoized((table: string): ReadonlyMap<string, Row> => {
    const name = this.nameOf(table);
    if (computedIn(this.sqlite).has(name.toLowerCase()))
      throw new UserError(`${name} is a view in place of a table, so its rows might never end. ${CURE}`);
    const columns = this.sqlite.prepare<[string], Row>('SELECT * FROM pragma_table_xinfo(?)').all(name);
    if (columns.some(({ hidden }) => Number(hidden) === 2))
      throw new UserError(`${name} has a computed column, which might be of any size. ${CURE}`);
    return new Map(columns.map((column) => [String(column.name), column]));
  });

  /** `scanner` is a second connection to the database, since one cannot be queried while it scans. */
  constructor(
    private readonly sqlite: Database,
    private readonly scanner: Database,
    private readonly nameOf = (table: string): string => table,
  ) {}

  /** For small tables. Integers are bigints. */
  all(sql: string, ...values: unknown[]): Row[] {
    return this.prepare<Row>(sql).all(...values);
  }

  /** Rows as lists, in which integers are doubles. */
  values(sql: string, ...values: unknown[]): Iterator<unknown[]> {
    return this.prepare<unknown[]>(sql)
      .safeIntegers(false)
      .raw()
      .iterate(...values);
  }

  has(table: string): boolean {
    return this.columns(table).size > 0;
  }

  columnsOf(table: string): Set<string> {
    return new Set(this.columns(table).keys());
  }

  /** The one number that `sql` gives, or 0 for NULL. */
  number(sql: string): number {
    return Number(this.prepare(sql).pluck().get() ?? 0);
  }

  /** A join on a column that is no key could give the square of the rows. */
  requireKey(table: string, column: string): void {
    const keys = [...this.columns(table).values()].filter(({ pk }) => pk);
    if (!this.has(table) || (keys.length === 1 && keys[0].name === column)) return;
    if (this.number(`SELECT count("${column}") - count(DISTINCT "${column}") FROM {${table}}`) > 0)
      throw new UserError(`${this.nameOf(table)} has several rows with the same ${column}. ${CURE}`);
  }

  /** Whether `column` rises from each row to the next, so that the table needs no sorting. */
  isInOrder(table: string, column: string): boolean {
    let last = Number.NEGATIVE_INFINITY;
    let rises = true;
    this.scan([column], `{${table}} NOT INDEXED`, {}, (value) => {
      rises &&= typeof value === 'number' && value > last;
      last = value as number;
    });
    return rises;
  }

  /**
   * Calls `visit` with the `columns` of each row, in which integers are doubles. SQLite calls it as a function,
   * which is several times as fast as fetching rows.
   */
  scan(
    columns: readonly string[],
    from: string,
    parameters: object,
    visit: (...values: unknown[]) => void,
    order?: string,
  ): void {
    this.scanner.function('visit', { varargs: true, directOnly: true, safeIntegers: false }, visit);
    // The LIMIT keeps SQLite from dropping the order as needless.
    const names = columns.map((_, index) => `c${index}`);
    const sql = order
      ? `WITH rows (${names}) AS (SELECT ${columns} FROM ${from} ORDER BY ${order} LIMIT -1) SELECT count(visit(${names})) FROM rows`
      : `SELECT count(visit(${columns})) FROM ${from}`;
    this.scanner.prepare(this.named(sql)).get(parameters);
  }

  /** The value that `sql` gives for an id. The latest are remembered. */
  lookUp<T>(sql: string, convert: (value: unknown) => T): (id: unknown) => T {
    const known = new Map<unknown, T>();
    let statement: Statement<unknown[], unknown> | undefined;
    return (id) => {
      let value = known.get(id);
      if (value !== undefined) return value;
      statement ??= this.prepare(sql).pluck();
      value = convert(statement.get(id));
      if (known.size === REMEMBERED_VALUES) known.clear();
      known.set(id, value);
      return value;
    };
  }

  private prepare<Result>(sql: string): Statement<unknown[], Result> {
    return this.sqlite.prepare<unknown[], Result>(this.named(sql));
  }

  private named(sql: string): string {
    return sql.replace(/\{(\w+)\}/g, (_, table) => {
      this.columns(table);
      return `"${this.nameOf(table).replaceAll('"', '""')}"`;
    });
  }
}
