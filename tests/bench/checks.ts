// Whether a command's output really holds the run. A command that left records out would look fast.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import protobuf from 'protobufjs';
import { connect } from '../../src/formats/sqlite/connect.js';
import { duckdb } from '../support/readers/duckdb.js';
import { expectRecords } from './measure.js';

/** How many spans there must be in all, and how many of them are of the one sort that is counted by its name. */
export interface Expected {
  readonly records: number;
  readonly sort: 'kernels' | 'ranges';
  readonly name: string;
  readonly named: number;
}

const filesIn = (folder: string, ending: string): string[] =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name));

const sum = (counts: readonly number[]): number => counts.reduce((total, count) => total + count, 0);

async function occurrences(text: string, folder: string, ending: string): Promise<number> {
  const grep = execa('grep', ['-rhoF', `--include=*${ending}`, text, folder], { buffer: false });
  return Number((await grep.pipe('wc', ['-l'])).stdout);
}

export function expectAtLeast(what: string, found: number, least: number): void {
  if (!(found >= least)) throw new Error(`${what} has ${found} records, and must have at least ${least}.`);
}

export const countingQuery = ({ sort, name }: Expected): string =>
  sort === 'kernels'
    ? `SELECT count(*) AS count FROM kernels WHERE name LIKE '%${name}%'`
    : 'SELECT count(*) AS count FROM regions_and_samples';

function rowsIn(path: string, expected: Expected): number {
  const database = connect(path, { readonly: true });
  const count = database.prepare(countingQuery(expected)).pluck().get() as number;
  database.close();
  return count;
}

function packetsIn(path: string): number {
  const reader = protobuf.Reader.create(readFileSync(path));
  let packets = 0;
  for (; reader.pos < reader.len; packets++) reader.skipType(reader.uint32() & 7);
  return packets;
}

/** The sum of the numbers that `otf2-print` gives after `label`, for all archives. */
async function otf2Count(folder: string, flag: string, label: string): Promise<number> {
  const print = execa('find', [folder, '-name', '*.otf2', '-exec', 'otf2-print', flag, '{}', ';'], {
    buffer: false,
  });
  const { stdout } = await print.pipe('grep', ['-oP', `${label} +\\K\\d+`]);
  return sum(stdout.split('\n').map(Number));
}

/** For each format, a check of the folder that it was written to. A span has two packets, and two events. */
export const FORMAT_CHECKS = {
  async csv(folder, { sort, name, named }) {
    const ending = sort === 'kernels' ? 'kernel_trace.csv' : 'marker_api_trace.csv';
    expectRecords('CSV', await occurrences(name, folder, ending), named);
  },
  async json(folder, { records }) {
    expectAtLeast('JSON', await occurrences('"end_timestamp"', folder, '.json'), records);
  },
  async pftrace(folder, { records }) {
    expectAtLeast('Perfetto', sum(filesIn(folder, '.pftrace').map(packetsIn)) / 2, records);
  },
  // otf2-print takes far too long to list a million regions. Each of those ranges has a name and a region.
  async otf2(folder, { records, sort }) {
    const [flag, label] = sort === 'ranges' ? ['-I', 'Number of global definitions'] : ['-G', '# Events:'];
    expectAtLeast('OTF2', (await otf2Count(folder, flag, label)) / 2, records);
  },
  async chrome(folder, { name, named }) {
    expectAtLeast('The Chrome trace', await occurrences(name, folder, '.json'), named);
  },
  async rocpd(folder, expected) {
    expectRecords('rocpd', sum(filesIn(folder, '.db').map((path) => rowsIn(path, expected))), expected.named);
  },
} satisfies Record<string, (folder: string, expected: Expected) => Promise<void>>;

export type Format = keyof typeof FORMAT_CHECKS;

/** Adds up the calls of the summary's rows that have the name. */
async function checkSummary(folder: string, { name, named }: Expected): Promise<void> {
  const rows = filesIn(folder, 'summary.txt').flatMap((path) => readFileSync(path, 'utf8').split('\n'));
  const calls = rows.filter((row) => row.includes(name)).map((row) => Number(row.split('|')[3]));
  expectRecords('The summary', sum(calls), named);
}

/** A command of the CLI on a saved trace, and the check of what it wrote or printed. */
export interface Command {
  words(input: string, folder: string, expected: Expected): string[];
  check(folder: string, expected: Expected, stdout: string): void | Promise<void>;
}

export const convertTo = (format: Format): Command => ({
  words: (input, folder) => ['convert', input, '-d', folder, '-f', format],
  check: FORMAT_CHECKS[format],
});

/** It is not among `FORMATS`, which the first release has too. */
export const TO_PARQUET: Command = {
  words: (input, folder) => ['convert', input, '-d', folder, '-f', 'parquet'],
  async check(folder, { sort, name, named }) {
    const sql = `SELECT count(*) AS count FROM '**/*_${sort}.parquet' WHERE contains(name, '${name}')`;
    expectRecords('Parquet', (await duckdb(folder, sql))[0].count, named);
  },
};

export const SUMMARY: Command = {
  words: (input, folder) => ['convert', input, '-d', folder, '-S', '--summary-output-file', 'summary'],
  check: checkSummary,
};

export const REPORT: Command = {
  words: (input) => ['report', input, '--json'],
  check: (_, { records }, stdout) => expectAtLeast('The report', JSON.parse(stdout).records, records),
};

export const DIFF: Command = {
  words: (input) => ['diff', input, input, '--json'],
  check(_, { sort, name, named }, stdout) {
    const rows: { name: string; new: { calls: number } }[] = JSON.parse(stdout)[sort];
    expectRecords(
      'diff',
      sum(rows.filter((row) => row.name.includes(name)).map((row) => row.new.calls)),
      named,
    );
  },
};

export const QUERY: Command = {
  words: (input, _, expected) => ['query', input, countingQuery(expected), '--json'],
  check: (_, { named }, stdout) => expectRecords('query', JSON.parse(stdout)[0].count, named),
};

export const MERGE: Command = {
  words: (input, folder) => ['merge', input, '-d', folder],
  check: FORMAT_CHECKS.pftrace,
};

export const FORMAT_NAMES: Record<Format, string> = {
  csv: 'CSV',
  json: 'JSON',
  pftrace: 'Perfetto',
  otf2: 'OTF2',
  chrome: 'Chrome',
  rocpd: 'rocpd',
};

export const FORMATS = Object.keys(FORMAT_NAMES) as Format[];
