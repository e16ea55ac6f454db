// Which files `convert` and `merge` may replace: never rocprofv3's, and under a default name only their own.
import { statSync } from 'node:fs';
import { mayBeRocprofv3s, type Source } from '../../formats/authorship';
import type { Destination, OutputOptions } from '../../formats/output-options';
import { chosenOutputs, MERGED_FORMATS, OUTPUTS, type Output } from '../../formats/registry';
import { prefixOf } from '../../formats/rocprofv3/stem';
import { isUnchanged, RUN_FILE, type RunFile, readRunFile, sharesRun } from '../../formats/run-file/file';
import { absolutePrefix, stemIn } from '../../formats/run-file/leftovers';
import type { Process, Trace } from '../../model/trace';
import { isDefaultName } from './output-names';
import { runIdsOf } from './run-files';

/** Files that are about to be written. */
export interface Plan extends Source {
  readonly prefix: string;
  readonly endings: readonly string[];
  /** Whether the user chose the prefix. */
  readonly isChosen: boolean;
}

const ALL_ENDINGS = Object.values(OUTPUTS).flatMap(({ endings }): readonly string[] => endings);

/** The main files that a process gets for itself. */
export function endingsOf(process: Process | undefined, options: OutputOptions): string[] {
  const stems = [...(process?.counts.keys() ?? [])].map((domain) =>
    domain === 'KERNEL_DISPATCH' ? 'kernel' : domain.toLowerCase(),
  );
  const stats = options.stats ? [...stems, 'domain'].map((stem) => `_${stem}_stats.csv`) : [];
  const { file } = options.summary;
  const special: Partial<Record<Output, readonly string[]>> = {
    csv: [...stems.map((stem) => `_${stem}_trace.csv`), '_agent_info.csv', ...stats],
    summary: file === 'stdout' || file === 'stderr' ? [] : [`_${file}.txt`],
  };
  return chosenOutputs(options).flatMap((output) => special[output] ?? OUTPUTS[output].endings);
}

export function mergedEndings({ formats }: OutputOptions): string[] {
  return MERGED_FORMATS.filter((format) => formats.has(format)).flatMap((format) => OUTPUTS[format].endings);
}

/** `destination`, or with the first of `_2`, `_3`, … under which merging `trace` replaces nothing of others. */
export async function freeForMerging(
  destination: Destination,
  trace: Trace,
  options: OutputOptions,
): Promise<Destination> {
  const plan = { part: trace, endings: mergedEndings(options), isChosen: false };
  let suffix = '';
  for (let count = 2; await fileInTheWay({ ...plan, prefix: destination.prefix + suffix }); count++)
    suffix = `_${count}`;
  return { ...destination, file: destination.file + suffix, prefix: destination.prefix + suffix };
}

/** The first file that the plan would replace, and must not. */
export async function fileInTheWay(plan: Plan): Promise<string | undefined> {
  const { prefix, endings, isChosen } = plan;
  const runFile = readRunFile(prefix);
  if (runFile && !isChosen && !mayFollow(plan, runFile)) return prefix + RUN_FILE;
  for (const ending of endings)
    if (isUnlisted(plan, ending, runFile) && !(await mayReplace(plan, ending, runFile)))
      return prefix + ending;
  return undefined;
}

/** Whether the trace is of the same run, or of a later one that was given this name and so would replace its files. */
function mayFollow({ part, input }: Plan, runFile: RunFile): boolean {
  const { file } = part.settings;
  const isNamed = input !== undefined && file !== '' && !isDefaultName({ directory: '.', file });
  return (
    sharesRun(runFile, { runs: runIdsOf(part) }) ||
    (isNamed && runFile.ended_at_ms < part.launchedAt.getTime())
  );
}

/** Whether the file is there, and nothing shows that we wrote it. */
function isUnlisted({ prefix, part, input }: Plan, ending: string, runFile?: RunFile): boolean {
  const changedAtMs = changedAt(prefix + ending);
  if (changedAtMs === undefined) return false;
  // A run that was interrupted while writing leaves its journal, some of its outputs, and no run file.
  const isJournal = new RegExp(`_${part.launcher.pid}(_\\d+)?\\.capture$`).test(input?.paths[0] ?? '');
  if (isJournal && changedAtMs >= part.launchedAt.getTime()) return false;
  const leftover = runFile?.leftovers[stemIn(prefix) + ending];
  return !isUnchanged(prefix + ending, leftover?.ours ? leftover : runFile?.files[ending]);
}

async function mayReplace(plan: Plan, ending: string, runFile?: RunFile): Promise<boolean> {
  const { prefix, input, isChosen } = plan;
  if ((await mayBeRocprofv3s(prefix + ending, plan)) ?? (await goesWithRocprofv3s(plan, ending, runFile)))
    return false;
  // A CSV file that is not rocprofv3's has been found to be of this very trace.
  if (isChosen || (ending.startsWith('_') && ending.endsWith('.csv'))) return true;
  return input !== undefined && absolutePrefix(prefixOf(input.paths[0])) === absolutePrefix(prefix);
}

/** Statistics, summaries and the list of agents are judged by the traces beside them. */
async function goesWithRocprofv3s(plan: Plan, ending: string, runFile?: RunFile): Promise<boolean> {
  // A later run of ours may have replaced rocprofv3's traces.
  if (runFile && (changedAt(plan.prefix + ending) ?? 0) < runFile.began_at_ms) return true;
  for (const other of ALL_ENDINGS)
    if (isUnlisted(plan, other, runFile) && (await mayBeRocprofv3s(plan.prefix + other, plan))) return true;
  return false;
}

/** Undefined if no file is there. Whatever else is in the way is for the writers to meet and report. */
function changedAt(path: string): number | undefined {
  try {
    const status = statSync(path);
    return status.isFile() ? status.ctimeMs : undefined;
  } catch {
    return undefined;
  }
}
