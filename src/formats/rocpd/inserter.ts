import type { Database, Statement } from 'better-sqlite3';

/** NaN is stored as NULL. A whole number is bound as a REAL, which an integer column stores as an INTEGER. */
export type Bound = number | string;

/** The SQL of each column's value, with a `?` for each value that a record gives. */
export type Template = Readonly<Record<string, string | number>>;

/** Each run of a statement crosses into C++ and updates `sqlite_sequence`, but a long one is slow to prepare. */
const FIRST_ROWS = 64;
const MOST_ROWS = 256;
const RUNS_BEFORE_GROWING = 64;
/** A `?` that is not inside a string. */
const PLACEHOLDER = /\?(?=(?:[^']*'[^']*')*[^']*$)/;

interface Prepared {
  readonly records: number;
  readonly statement: Statement<Bound[]>;
  /** The places in a record of the values that the statement binds. */
  readonly varying: Int32Array;
}

/**
 * Inserts many rows a statement. A record is one row for each template:
 *
 *     const { values } = inserter;
 *     let at = inserter.reserve();
 *     values[at++] = …; // once for each `?`
 *
 * Binding a value is costly from JavaScript, and many values never change: a thread, a queue, a grid's
 * depth. So a value is written into the SQL until a record differs in it, and is bound from then on.
 */
export class Inserter {
  readonly values: Bound[];
  private readonly head: string;
  /** A record's SQL, around its values. */
  private readonly parts: readonly string[];
  private readonly width: number;
  private readonly startsWithId: boolean;
  /** For each value of a record, what it has always been; undefined once it has varied. */
  private constants?: (Bound | undefined)[];
  private prepared?: Prepared;
  private used = 0;
  private runs = 0;
  private largestId = 0;
  private spareId = 0;

  constructor(
    private readonly sqlite: Database,
    table: string,
    templates: readonly Template[],
    private readonly use = { isNeeded: true, mayGrow: true },
  ) {
    const columns = Object.keys(templates[0]);
    // With OR FAIL, a statement that fails keeps its earlier rows, and so needs no journal.
    this.head = `INSERT OR FAIL INTO ${table} ("${columns.join('", "')}") VALUES `;
    this.parts = templates
      .map((template) => `(${Object.values(template).join(', ')})`)
      .join()
      .split(PLACEHOLDER);
    this.width = this.parts.length - 1;
    this.startsWithId = columns[0] === 'id';
    this.values = new Array(this.width * Math.ceil(FIRST_ROWS / templates.length)).fill('');
  }

  /** Where the next record goes in `values`. */
  reserve(): number {
    if (this.used === this.values.length) this.flush();
    this.used += this.width;
    return this.used - this.width;
  }

  flush(): void {
    const { values, used, width } = this;
    this.used = 0;
    if (!this.use.isNeeded) return;
    if (++this.runs === RUNS_BEFORE_GROWING && this.use.mayGrow)
      values.push(...new Array(width * MOST_ROWS - values.length).fill(''));
    if (this.startsWithId) this.leaveOutNextIds(used);
    for (let from = 0; from < used; ) {
      try {
        this.insert(from, used);
        return;
      } catch (error) {
        if (!this.startsWithId || (error as { code?: string }).code !== 'SQLITE_CONSTRAINT_PRIMARYKEY')
          throw error;
        // A damaged trace can repeat an id. The later record is kept, under a negative one.
        from += width * (this.sqlite.prepare('SELECT changes()').pluck().get() as number);
        values[from] = --this.spareId;
      }
    }
  }

  /** SQLite searches the table for an id that it is given. Given none, it appends the row under the next. */
  private leaveOutNextIds(used: number): void {
    const { values, width } = this;
    for (let at = 0; at < used; at += width) {
      const id = values[at] as number;
      if (id <= this.largestId) continue;
      if (id === this.largestId + 1) values[at] = Number.NaN;
      this.largestId = id || this.largestId + 1;
    }
  }

  private insert(from: number, to: number): void {
    const { values, width } = this;
    const constants = this.narrow(from, to);
    const records = (to - from) / width;
    if (this.prepared?.records !== records) {
      const record = this.parts.reduce((sql, part, i) => sql + sqlOf(constants[i - 1]) + part);
      this.prepared = {
        records,
        statement: this.sqlite.prepare(this.head + Array(records).fill(record).join()),
        varying: Int32Array.from(constants.keys()).filter((i) => constants[i] === undefined),
      };
    }
    // Arguments are read much faster than an array's elements.
    const { statement, varying } = this.prepared;
    statement.run(...pick(values, from, width, records, varying));
  }

  /** Gives up the constants that these records differ in, and with them the statement. */
  private narrow(from: number, to: number): readonly (Bound | undefined)[] {
    const { values, width } = this;
    this.constants ??= values.slice(from, from + width).map((value) => (canSpell(value) ? value : undefined));
    const { constants } = this;
    for (let i = 0; i < width; i++) {
      const constant = constants[i];
      if (constant === undefined) continue;
      if (!areAll(constant, values, from + i, to, width)) constants[i] = this.prepared = undefined;
    }
    return constants;
  }
}

function areAll(constant: Bound, values: readonly Bound[], from: number, to: number, step: number): boolean {
  for (let at = from; at < to; at += step) {
    if (values[at] !== constant && !Object.is(values[at], constant)) return false;
  }
  return true;
}

/** The values at `places` of each record. V8 fills a new array faster than an old one, whose pointers it must track. */
function pick(
  values: readonly Bound[],
  from: number,
  width: number,
  records: number,
  places: Int32Array,
): Bound[] {
  const count = places.length;
  const picked = values.slice(0, records * count);
  for (let i = 0; i < count; i++) {
    const first = from + places[i];
    for (let record = 0; record < records; record++)
      picked[record * count + i] = values[first + record * width];
  }
  return picked;
}

/** Only short, plain text goes into SQL. */
function canSpell(value: Bound): boolean {
  if (typeof value === 'string') return /^[ -~]{0,100}$/.test(value);
  return Number.isSafeInteger(value) || Number.isNaN(value);
}

function sqlOf(constant: Bound | undefined): string {
  if (constant === undefined) return '?';
  return typeof constant === 'string' ? sqlText(constant) : Number.isNaN(constant) ? 'NULL' : `${constant}`;
}

export function sqlText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}
