// The small file beside a prefix's outputs that tells their run and its verdict. docs/formats/run-file.md specifies it.
import { closeSync, fstatSync, openSync, readdirSync, readFileSync, readSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { addon } from '../../base/addon/addon';
import { listOf, mapOf, objectOf, oneOf, optional, type Shape, text, whole } from '../../capture/shape';
import type { RankRanges } from '../../model/job/rank-ranges';
import type { Loose } from '../rocprofv3/loose';

export const RUN_FILE = '_run.info';
export const RUN_FILE_VERSION = 1;
/** In a `name`, it stands for any rank. */
export const ANY_RANK = '<rank>';
export const SIGNED_BYTES = 64 << 10;
/** One buffer for the beginnings of all files. */
const head = Buffer.allocUnsafe(SIGNED_BYTES);

/** Tells a file from one that has taken its name. The checksum is of its first `SIGNED_BYTES`. */
export interface Signature {
  readonly bytes: number;
  readonly checksum: number;
}

export interface Leftover extends Signature {
  /** A run file listed it, so rocprofv3 did not write it. */
  readonly ours?: boolean;
}

export interface Who {
  readonly hostname: string;
  readonly pid: number;
  /** Only the variables that tell its rank and its job. */
  readonly environment: Readonly<Record<string, string>>;
}

export interface RunFile {
  readonly version: number;
  /** The ids of the runs whose records the files hold: several only if they were merged. */
  readonly runs: readonly string[];
  /** The prefix that the user chose, from this file's folder and without what was added to it. */
  readonly name?: string;
  readonly began_at_ms: number;
  readonly ended_at_ms: number;
  /** How many jobs of this size have written under this prefix, one after the other. */
  readonly turn: number;
  readonly launcher: Who;
  readonly process: Who;
  /** `--profile-mpi-ranks`. */
  readonly ranks: RankRanges;
  /** What became of the program. */
  readonly ended: Loose;
  /** These two are as in a JSON file's metadata. */
  readonly verdict: Loose;
  readonly run: Loose;
  /** By what follows the prefix in their names. */
  readonly files: Readonly<Record<string, Signature>>;
  readonly earlier_runs: readonly string[];
  /** What earlier runs had left under the name, by whole file names. */
  readonly leftovers: Readonly<Record<string, Leftover>>;
}

const flag = optional(oneOf([true, false]));
const anyObject = objectOf({});
const fileName: Shape = (value) => !(value as string).includes('/');
const signature = { bytes: whole(), checksum: whole() };
const who = objectOf<Who>({ hostname: text, pid: whole(), environment: mapOf(text) });
const isRunFile = objectOf<RunFile>({
  version: oneOf([RUN_FILE_VERSION]),
  runs: (value) => listOf(text)(value) && (value as string[]).length > 0,
  name: optional(text),
  began_at_ms: whole(),
  ended_at_ms: whole(),
  turn: whole(),
  launcher: who,
  process: who,
  ranks: listOf(listOf(whole(Number.MAX_VALUE), 2)),
  ended: anyObject,
  verdict: anyObject,
  run: anyObject,
  files: mapOf(objectOf<Signature>(signature), fileName),
  earlier_runs: listOf(text),
  leftovers: mapOf(objectOf<Leftover>({ ...signature, ours: flag }), fileName),
});

/**
 * The checksum covers values and not text, so it survives changes to line ends, blanks and key order by an editor or
 * git.
 */
function checksumOf(content: object): number {
  const sorted = (_: string, value: unknown): unknown =>
    value?.constructor === Object ? Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)) : value;
  return addon.checksum(Buffer.from(JSON.stringify(content, sorted)));
}

export function encodeRunFile(file: RunFile): string {
  const exactly = (_: string, value: unknown): unknown => (typeof value === 'bigint' ? `${value}` : value);
  const content: object = JSON.parse(JSON.stringify(file, exactly));
  return `${JSON.stringify({ checksum: checksumOf(content), ...content }, null, 2)}\n`;
}

/** Undefined if the prefix has none, or one that is damaged or of a later version. */
export function readRunFile(prefix: string): RunFile | undefined {
  try {
    const bytes = readFileSync(prefix + RUN_FILE);
    const { checksum, ...file } = JSON.parse(new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8').decode(bytes));
    return isRunFile(file) && checksum === checksumOf(file) ? file : undefined;
  } catch {
    return undefined;
  }
}

export function runFilesBeside(files: readonly string[]): string[] {
  return [...new Set(files.map(dirname))].flatMap((folder) => {
    try {
      return readdirSync(folder).flatMap((name) => (name.endsWith(RUN_FILE) ? join(folder, name) : []));
    } catch {
      // Files can be read in a folder that cannot be listed.
      return [];
    }
  });
}

/** Undefined if the file cannot be read. */
export function signatureOf(path: string): Signature | undefined {
  let fd: number | undefined;
  try {
    fd = openSync(path, 'r');
    return { bytes: fstatSync(fd).size, checksum: addon.checksum(head.subarray(0, readSync(fd, head))) };
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

export function isUnchanged(path: string, known: Signature | undefined): boolean {
  const now = known && signatureOf(path);
  return now !== undefined && now.bytes === known?.bytes && now.checksum === known.checksum;
}

export function sharesRun(a: Pick<RunFile, 'runs'>, b: Pick<RunFile, 'runs'>): boolean {
  return a.runs.some((id) => b.runs.includes(id));
}

/** Matches every prefix that a run under the absolute `name` can get. */
export function prefixesUnder(name: string): RegExp {
  const spelled = name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replaceAll(ANY_RANK, '\\d+');
  return new RegExp(`^${spelled}(_snapshot\\d{6,})?(_rank\\d+)?(_pid\\d+(_\\d+)?)?$`);
}
