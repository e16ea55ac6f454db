// Reads Parquet files with DuckDB itself.
import { DuckDBInstance } from '@duckdb/node-api';

// biome-ignore lint/suspicious/noExplicitAny: a row has whatever its query selects
export type Row = Record<string, any>;

/** Relative patterns start from `folder`. Integers come as numbers, but as bigints from columns named `*_ns` or `exact`. */
export async function duckdb(folder: string, sql: string): Promise<Row[]> {
  const instance = await DuckDBInstance.create(':memory:', {
    threads: '1',
    autoinstall_known_extensions: 'false',
  });
  const connection = await instance.connect();
  try {
    await connection.run(`SET file_search_path = '${folder.replaceAll("'", "''")}'`);
    const rows = (await connection.runAndReadAll(sql)).getRowObjectsJS();
    const plain = ([name, value]: [string, unknown]) => [
      name,
      typeof value === 'bigint' && !/_ns$|^exact$/.test(name) ? Number(value) : value,
    ];
    return rows.map((row) => Object.fromEntries(Object.entries(row).map(plain)));
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}
