// For runs of several processes.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Fate } from '../../src/model/outcome/endings.js';
import { type CsvRow, readCsv } from './csv.js';
import type { Run } from './run.js';

export interface ListedProcess {
  pid: number;
  rank: number | null;
  ended: Fate;
  files: string[];
}

export interface TreeManifest {
  complete: boolean;
  problems: { kind: string; message: string; pid?: number }[];
  processes: ListedProcess[];
}

/** CSV files under `-o run`, and the manifest `m.json`. */
export const UNDER_ONE_NAME = ['-o', 'run', '-f', 'csv', '--manifest', 'm.json'];

export function manifestIn({ folder }: Run, name = 'm.json'): TreeManifest {
  return JSON.parse(readFileSync(join(folder, name), 'utf8'));
}

/** The rows of the process's own `<kind>.csv`. */
export function rowsOf({ folder }: Run, { files }: ListedProcess, kind: string): CsvRow[] {
  return files.filter((file) => file.endsWith(`${kind}.csv`)).flatMap((file) => readCsv(join(folder, file)));
}

/** The number of rows in each kernel trace, by the prefix of its name. */
export function kernelsByPrefix({ folder, files }: Run): Record<string, number> {
  const ending = '_kernel_trace.csv';
  const traces = files().filter((file) => file.endsWith(ending));
  return Object.fromEntries(
    traces.map((file) => [file.slice(0, -ending.length), readCsv(join(folder, file)).length]),
  );
}

/** Each line of stdout, as its words. */
export function printedWords({ stdout }: Run): string[][] {
  return stdout
    .trim()
    .split('\n')
    .map((line) => line.split(' '));
}
