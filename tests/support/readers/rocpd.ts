// Reads a rocpd database through the real `sqlite3` program.
import { execFileSync } from 'node:child_process';

/** An INTEGER is a bigint and a REAL a number, so a comparison also checks how a value is stored. */
export type SqlValue = bigint | number | string | null;
export type SqlRow = Record<string, SqlValue>;

/** A string, or else a number, in JSON. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*/g;
const SEPARATOR = '#';

/** The rows of each query, from one run of `sqlite3`. */
export function queryAll<Name extends string>(
  path: string,
  queries: Record<Name, string>,
): Record<Name, SqlRow[]> {
  const input = Object.values(queries).join(`;\n.print "${SEPARATOR}"\n`);
  const output = execFileSync('sqlite3', ['-readonly', '-bail', '-json', '-init', '/dev/null', path], {
    input: `${input};\n`,
    encoding: 'utf8',
    maxBuffer: 2 ** 30,
  });
  const results = output.split(new RegExp(`(?<=^|\n)${SEPARATOR}\n`)).map(parseRows);
  return Object.fromEntries(Object.keys(queries).map((name, i) => [name, results[i]])) as Record<
    Name,
    SqlRow[]
  >;
}

export function query(path: string, sql: string): SqlRow[] {
  return queryAll(path, { sql }).sql;
}

/** `JSON.parse` would round 64-bit integers, so they pass through it as text in an array. */
function parseRows(json: string): SqlRow[] {
  const exact = json.replace(TOKEN, (token) => (/^-?\d+$/.test(token) ? `["${token}"]` : token));
  const rows: Record<string, SqlValue | [string]>[] = JSON.parse(exact || '[]');
  return rows.map((row) =>
    Object.fromEntries(
      Object.entries(row).map(([key, value]) => [key, Array.isArray(value) ? BigInt(value[0]) : value]),
    ),
  );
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
