import type { Database, Statement } from 'better-sqlite3';
import { numberIn, textIn } from '../rocprofv3/loose';

export type Row = Readonly<Record<string, unknown>>;

const REMEMBERED_VALUES = 8192;

/** A column as SQL that gives an integer beyond 2^53 as its digits, which a double would round. */
export function exactly(column: string): string {
  const isWide = `${column} NOT BETWEEN 0 AND ${Number.MAX_SAFE_INTEGER} AND typeof(${column}) = 'integer'`;
  return `CASE WHEN ${isWide} THEN CAST(${column} AS TEXT) ELSE ${column} END`;
}

/** The tables whose names share a suffix. In SQL, `{name}` is the table of that name. */
export class Tables {
  /** The text with an id, or else an empty one. */
  readonly string = this.lookUp('SELECT string FROM {string} WHERE id = ?', textIn);
  /** The system's number for the thread with an id, or else NaN. */
  readonly thread = this.lookUp(
    'SELECT tid FROM {info_thread} WHERE id = ?',
    (tid) => numberIn(tid) || Number.NaN,
  );

  /** `scanner` is a second connection to the database, since one cannot be queried while it scans. */
  constructor(
    private readonly sqlite: Database,
    private readonly scanner: Database,
    private readonly suffix: string,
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

  columnsOf(table: string): Set<string> {
    return new Set(
      this.prepare(`SELECT * FROM {${table}}`)
        .columns()
        .map(({ name }) => name),
    );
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

  private lookUp<T>(sql: string, convert: (value: unknown) => T): (id: unknown) => T {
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
    return sql.replace(/\{(\w+)\}/g, (_, name) => `"rocpd_${name}${this.suffix.replaceAll('"', '""')}"`);
  }
}
