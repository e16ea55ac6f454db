// Finds the inputs among the paths that a user gives.
import { type BigIntStats, readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { causeOf, UserError } from '../../../base/errors';
import { isGzipped, readHead } from '../../../base/files/read-text';
import { chooseCsv } from '../../csv/choose';
import { HEAD_BYTES, headerOf } from '../../csv/table';
import { stemOf } from '../../rocprofv3/stem';
import { RUN_FILE, type RunFile } from '../../run-file/file';
import { sortOut } from '../../run-file/sort-out';
import { formatOf, INPUT_FORMATS, type InputFormat, isJson, RECOGNISERS } from './formats';
import { hasEnding, UNREAD_ENDINGS, unreadByContent, unreadKindOf, WHAT_IS_READ } from './unread';
import { judgeUnusable, type Unusable } from './unusable';

/** One file, or the CSV files that share a prefix. */
export interface Input {
  readonly format: InputFormat;
  readonly paths: readonly string[];
}

export interface Found {
  /** Richer formats first, and then smaller files, so that a merged one comes after its parts. */
  readonly inputs: readonly Input[];
  /** Where there is no input: the CSV files that have totals and no timeline. */
  readonly totals?: readonly string[];
  /** JSON files that are no traces. */
  readonly otherJson: readonly string[];
  /** Files in folders that may have been meant as traces, and are none. */
  readonly unusable: readonly Unusable[];
  /** The user named only what an earlier run left under a name that has been used again. */
  readonly isOutdated: boolean;
  /** The runs that wrote no records. */
  readonly emptyRuns: readonly RunFile[];
  /** What was passed over. */
  readonly notes: readonly string[];
}

type Content = Input['format'] | 'agents' | 'otherJson' | 'nothing' | Unusable;

const MAX_DEPTH = 8;
const MAX_FILES = 200_000;
const ENDINGS = [
  RUN_FILE,
  ...UNREAD_ENDINGS,
  ...INPUT_FORMATS.flatMap((format) => RECOGNISERS[format].endings),
];
/** A file that is named so, and is no trace, is worth a word even in a folder. */
const NAMED_AS_TRACE = /(_trace\.csv|[._]trace\.json|_results\.json|\.(db|rpd|capture))(\.gz)?$/i;
/** Outputs that are no traces, which a shell's `DIR/*` names too. */
const OTHER_OUTPUT = /(stats\.csv|\.(json|pftrace|otf2|def|parquet|txt|html|md))$/i;

export async function findInputs(paths: readonly string[]): Promise<Found> {
  const { files, ...told } = sortOut(listFiles(paths));
  const inputs = new Map<string, { format: Input['format']; paths: string[]; size: number }>();
  const otherJson: string[] = [];
  const unusable: Unusable[] = [];
  for (const file of files) {
    const { path, size, isNamed } = file;
    const content = await contentOf(file);
    const isRequired =
      isNamed && (paths.length === 1 || NAMED_AS_TRACE.test(path) || !OTHER_OUTPUT.test(path));
    if (content === 'otherJson') otherJson.push(path);
    else if (typeof content === 'object') {
      if (isRequired) throw new UserError(content.message);
      unusable.push(content);
    } else if (content === 'nothing') {
      if (isRequired) throw new UserError(notATrace(path));
    } else if (content !== 'agents') {
      const key = content === 'csv' ? join(dirname(path), `${stemOf(path)}_`) : path;
      const input = inputs.get(key) ?? { format: content, paths: [], size };
      // A gzipped file beside its unpacked copy counts once.
      if (!input.paths.includes(path.replace(/\.gz$/, ''))) input.paths.push(path);
      inputs.set(key, input);
    }
  }
  const rank = ({ format }: Input): number => INPUT_FORMATS.indexOf(format);
  const sorted = [...inputs.values()].sort((a, b) => rank(a) - rank(b) || a.size - b.size);
  const { inputs: chosen, totals, notes } = await chooseCsv(sorted);
  const passedOver = [...told.notes, ...notes];
  const ofTotals = totals.map((path): Input => ({ format: 'csv', paths: [path] }));
  // Totals have no verdict, so they do not stand in for a run of which a part is damaged.
  const isDamaged =
    totals.length > 0 && judgeUnusable(unusable, ofTotals, (it) => passedOver.push(it)).length > 0;
  return {
    inputs: await Promise.all(chosen.map(withAgents)),
    totals: isDamaged ? [] : totals,
    otherJson,
    unusable,
    ...told,
    notes: isDamaged ? told.notes : passedOver,
  };
}

/** CSV files come with their `agent_info`, whether or not it was named. */
async function withAgents({ format, paths }: Input): Promise<Input> {
  const stem = stemOf(paths[0]);
  const path = join(dirname(paths[0]), `${stem}${stem && '_'}agent_info.csv`);
  const found =
    format === 'csv' && [path, `${path}.gz`].find((it) => statSync(it, { throwIfNoEntry: false })?.isFile());
  return { format, paths: found && (await headerOf(found))?.sort === 'agents' ? [...paths, found] : paths };
}

async function contentOf({ path, size }: File): Promise<Content> {
  const isSamples = /(kfd|pc_sampl)\w*\.csv/.test(path);
  if (size === 0)
    return isSamples ? 'nothing' : { path, message: `${path} is empty. Copy it again from its source.` };
  try {
    const content = await recognise(path);
    const isNoTrace = content === 'nothing' || content === 'otherJson';
    return isNoTrace && NAMED_AS_TRACE.test(path) && !isSamples
      ? { path, message: notATrace(path) }
      : content;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { path, message: error.message, sort: NAMED_AS_TRACE.test(path) ? 'damaged' : undefined };
  }
}

async function recognise(path: string): Promise<Content> {
  const sample = { path, head: (await readHead(path, HEAD_BYTES)).toString('latin1') };
  // An archive shows the text of its first file, which a format would take for its own.
  const unread = unreadByContent(sample);
  const format = unread ? undefined : await formatOf(sample);
  if (!format) {
    const known = unread ?? unreadKindOf(sample);
    if (!known) return isJson(sample) ? 'otherJson' : 'nothing';
    if (NAMED_AS_TRACE.test(path)) return { path, message: known.message };
    return { path, message: known.message, sort: known.isOutput ? 'output' : undefined };
  }
  if (RECOGNISERS[format].isReadInPlace && isGzipped(path))
    throw new UserError(`${path} is read in place, so it must be unpacked: gunzip it first.`);
  return format === 'csv' && (await headerOf(path))?.sort === 'agents' ? 'agents' : format;
}

function notATrace(path: string): string {
  const why = /\.csv/i.test(path)
    ? ": it has no header with rocprofv3's columns, such as Start_Timestamp"
    : '';
  return `${path} is not a trace that can be read${why}. ${WHAT_IS_READ}`;
}

interface File {
  readonly path: string;
  readonly size: number;
  /** Whether the user named it. The others were found in a folder. */
  readonly isNamed: boolean;
}

/** Each once, however many names it has. */
function listFiles(paths: readonly string[]): File[] {
  const files: File[] = [];
  const seen = new Set<string>();
  function visit(path: string, depth: number): void {
    const status = statusOf(path, depth === 0);
    if (!status || seen.has(`${status.dev} ${status.ino}`)) return;
    if (seen.add(`${status.dev} ${status.ino}`).size > MAX_FILES || depth > MAX_DEPTH)
      throw new UserError(
        `${path} is beyond the limit of ${MAX_FILES} files, or of ${MAX_DEPTH} folders deep. Name the folder of one run.`,
      );
    if (status.isDirectory()) for (const name of namesIn(path)) visit(join(path, name), depth + 1);
    else if (status.isFile() && (depth === 0 || hasEnding(path, ENDINGS)))
      files.push({ path, size: Number(status.size), isNamed: depth === 0 });
    else if (depth === 0) throw new UserError(`${path} is not a file or a folder. Save it to a file first.`);
  }
  for (const path of paths) visit(path, 0);
  return files;
}

/** A link that leads nowhere is passed over, unless the user named it. */
function statusOf(path: string, isNamed: boolean): BigIntStats | undefined {
  return reading(path, () => statSync(path, { bigint: true, throwIfNoEntry: isNamed as false }));
}

/** Without the hidden ones, and an OTF2 archive's many files. */
function namesIn(folder: string): string[] {
  return reading(folder, () => readdirSync(folder))
    .filter((name) => !name.startsWith('.') && !/^\d+\.(evt|def)$/.test(name))
    .sort();
}

function reading<T>(path: string, step: () => T): T {
  try {
    return step();
  } catch (error) {
    throw new UserError(`cannot open ${path}: ${causeOf(error)}.`);
  }
}
