// Reads a rocpd database through the real `sqlite3` program.
import { execFileSync } from 'node:child_process';

/** An INTEGER is a bigint and a REAL a number, so a comparison also checks how a value is stored. */
export type SqlValue = bigint | number | string | null;
export type SqlRow = Record<string, SqlValue>;

/** A value as SQL spells it, and what follows it. Debian 13's `sqlite3 -json` misspells control characters. */
const CELL = /('[^']*(?:''[^']*)*'|[^,\n]+)([,\n])/g;
const END_OF_RESULT = '#';

/** The rows of each query, from one run of `sqlite3`. */
export function queryAll<Name extends string>(
  path: string,
  queries: Record<Name, string>,
): Record<Name, SqlRow[]> {
  const input = Object.values(queries).map((sql) => `${sql};\n.print "${END_OF_RESULT}"\n`);
  const flags = ['-readonly', '-bail', '-quote', '-header', '-init', '/dev/null'];
  const output = execFileSync('sqlite3', [...flags, path], {
    input: input.join(''),
    encoding: 'utf8',
    maxBuffer: 2 ** 30,
  });
  const results = [...resultsIn(output)];
  return Object.fromEntries(Object.keys(queries).map((name, i) => [name, results[i]])) as Record<
    Name,
    SqlRow[]
  >;
}

export function query(path: string, sql: string): SqlRow[] {
  return queryAll(path, { sql }).sql;
}

function* resultsIn(output: string): Generator<SqlRow[]> {
  let lines: SqlValue[][] = [];
  let line: SqlValue[] = [];
  for (const [, literal, next] of output.matchAll(CELL)) {
    if (literal === END_OF_RESULT) {
      const [header, ...rows] = lines;
      yield rows.map((row) => Object.fromEntries(row.map((value, column) => [header[column], value])));
      lines = [];
      continue;
    }
    line.push(parseLiteral(literal));
    if (next === ',') continue;
    lines.push(line);
    line = [];
  }
}

function parseLiteral(literal: string): SqlValue {
  if (literal.startsWith("'")) return literal.slice(1, -1).replaceAll("''", "'");
  if (literal === 'NULL') return null;
  return /^-?\d+$/.test(literal) ? BigInt(literal) : Number(literal);
}

export type Rocpd = Record<'calls' | 'kernels' | 'copies' | 'allocations' | 'scratch', SqlRow[]>;

/**
 * Every record, in the order of writing, with its view's columns. Calls include marks, and have a marker's
 * text as `message`. Allocations include scratch. Throws if SQLite finds fault with the file.
 */
export function readRocpd(path: string): Rocpd {
  const { integrity, orphans, ...records } = queryAll(path, {
    integrity: 'PRAGMA integrity_check',
    orphans: 'PRAGMA foreign_key_check',
    calls:
      "SELECT *, json_extract(extdata, '$.message') AS message FROM regions_and_samples ORDER BY event_id",
    kernels: 'SELECT k.* FROM kernels k JOIN rocpd_kernel_dispatch d USING (id) ORDER BY d.event_id',
    copies: 'SELECT * FROM memory_copies ORDER BY id',
    allocations: 'SELECT * FROM memory_allocations ORDER BY id',
    scratch: 'SELECT * FROM scratch_memory ORDER BY id',
  });
  if (integrity[0].integrity_check !== 'ok') throw new Error(`${path}: ${integrity[0].integrity_check}`);
  if (orphans.length > 0)
    throw new Error(`${path}: ${orphans[0].table} names a missing row of ${orphans[0].parent}`);
  return records;
}
