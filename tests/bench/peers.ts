// The floors for writing files: C++ that has our rows in memory already. Times are per row, on one core.
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { PRAGMAS } from '../../src/formats/rocpd/file.js';
import { buildApp } from '../support/apps.js';
import type { Times } from './measure.js';

const lastCore = /Cpus_allowed_list:.*?(\d+)\n/.exec(
  readFileSync('/proc/self/status', 'utf8'),
)?.[1] as string;
export const ON_ONE_CORE: readonly string[] = ['taskset', '-c', lastCore];

/** It must write the same bytes. */
export async function timeFprintf(files: readonly string[], folder: string): Promise<Times> {
  const { stdout } =
    await execa`${ON_ONE_CORE} ${await buildApp('../bench/programs/fprintf_csv')} ${folder} ${files}`;
  for (const file of files) await execa`cmp ${file} ${join(folder, basename(file))}`;
  return JSON.parse(stdout);
}

/** Of every value in every table, and of how it is stored. */
const contentHash = async (path: string): Promise<string> =>
  (await execa`sqlite3 -readonly ${path} .sha3sum`).stdout;

/** It must write the same rows. Its times are for each of `records`. */
export async function timeSqlite(database: string, records: number, folder: string): Promise<Times> {
  const replay = await buildApp('../bench/programs/sqlite_replay', { flags: ['-lsqlite3'] });
  const pragmas = PRAGMAS.map((pragma) => `PRAGMA ${pragma};`).join(' ');
  const copy = join(folder, 'copy.db');
  const { stdout } = await execa`${ON_ONE_CORE} ${replay} ${database} ${copy} ${pragmas} ${records}`;
  if ((await contentHash(copy)) !== (await contentHash(database)))
    throw new Error('The peer wrote other rows.');
  return JSON.parse(stdout);
}
