// Reads CSV with an independent parser, which throws on a stray quote or a row of the wrong length.
import { readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';

/** Timestamps are exact; every other field is its text. */
export type CsvRow = { Start_Timestamp: bigint; End_Timestamp: bigint } & Record<string, string>;

export function readCsv(path: string): CsvRow[] {
  const rows = parse<Record<string, string | bigint>>(readFileSync(path), { columns: true });
  const timestamps = Object.keys(rows[0] ?? {}).filter((column) => column.endsWith('_Timestamp'));
  for (const row of rows) {
    for (const column of timestamps) {
      // BigInt alone would take an empty field for 0.
      if (!/^\d+$/.test(String(row[column]))) throw new Error(`${path}: ${column} is "${row[column]}"`);
      row[column] = BigInt(row[column]);
    }
  }
  return rows as CsvRow[];
}
