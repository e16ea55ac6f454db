import type { Database, Statement } from 'better-sqlite3';

/** NaN is stored as NULL. A whole number is bound as a REAL, which an integer column stores as an INTEGER. */
export type Bound = number | string;

/** The SQL of each column's value, with a `?` for what changes from row to row. */
export type Template = Readonly<Record<string, string | number>>;

/** Each run of a statement crosses into C++ and updates `sqlite_sequence`. More rows gain nothing. */
const ROWS_PER_STATEMENT = 64;

/**
 * Inserts many rows a statement, and binds only what varies. A record is one row, or one for each template:
 *
 *     const { values } = inserter;
 *     let at = inserter.reserve();
 *     values[at++] = …; // once for each `?`
 */
export class Inserter {
  readonly values: Bound[];
  private readonly head: string;
  private readonly record: string;
  /** How many values a record has. */
  private readonly width: number;
  private readonly statements = new Map<number, Statement<Bound[]>>();
  private readonly startsWithId: boolean;
  private used = 0;
  private spareId = 0;

  constructor(
    private readonly sqlite: Database,
    table: string,
    templates: readonly Template[],
  ) {
    const columns = Object.keys(templates[0]);
    // With OR FAIL, a statement that fails keeps its earlier rows, and so needs no journal.
    this.head = `INSERT OR FAIL INTO ${table} ("${columns.join('", "')}") VALUES `;
    this.record = templates.map((template) => `(${Object.values(template).join(', ')})`).join();
    this.width = this.record.replace(/'[^']*'|[^?]/g, '').length;
    this.startsWithId = columns[0] === 'id';
    this.values = new Array(this.width * Math.ceil(ROWS_PER_STATEMENT / templates.length)).fill('');
  }

  /** Where the next record goes in `values`. */
  reserve(): number {
    if (this.used === this.values.length) this.flush();
    this.used += this.width;
    return this.used - this.width;
  }

  flush(): void {
    const { values, used } = this;
    this.used = 0;
    if (used > 0) this.run(used === values.length ? values : values.slice(0, used));
  }

  private run(values: Bound[]): void {
    try {
      // Arguments are read much faster than an array's elements.
      this.statement(values.length / this.width).run(...values);
    } catch (error) {
      if (!this.startsWithId || (error as { code?: string }).code !== 'SQLITE_CONSTRAINT_PRIMARYKEY')
        throw error;
      // A damaged trace can repeat an id. The later record is kept, under a negative one.
      const inserted = this.sqlite.prepare('SELECT changes()').pluck().get() as number;
      this.run([--this.spareId, ...values.slice(inserted * this.width + 1)]);
    }
  }

  private statement(records: number): Statement<Bound[]> {
    const statement =
      this.statements.get(records) ??
      this.sqlite.prepare<Bound[]>(this.head + Array(records).fill(this.record).join());
    this.statements.set(records, statement);
    return statement;
  }
}

export function sqlText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}
