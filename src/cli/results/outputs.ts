import { dirname, isAbsolute, join } from 'node:path';
import { draftPrefix } from '../../base/files/draft';
import type { Destination, OutputOptions } from '../../formats/output-options';
import { OUTPUTS } from '../../formats/registry';
import { RUN_FILE } from '../../formats/run-file/file';
import { type Exported, exportTrace, type Target } from '../../formats/write';
import type { TraceSource } from '../../formats/writing/parallel';
import { type Identity, processesWithRecords, type Trace } from '../../model/trace';
import type { OutputLocks } from './output-locks';
import { isDefaultName, type OutputPattern, outputPrefixes, outputStream } from './output-names';
import { expandPlaceholders, staticFolder } from './placeholders';
import { progressBar } from './progress';

/** The endings that show that a prefix is in use, whatever formats its writer chose. */
const TELLTALES = Object.values(OUTPUTS).flatMap(({ endings }) => endings);

/** A prefix for each owner that no other launcher is using. */
export function lockPrefixes(
  owners: readonly Identity[],
  trace: Trace,
  pattern: OutputPattern,
  locks?: Pick<OutputLocks, 'take'>,
): string[] {
  const keepsEarlier = pattern.isExtended || isDefaultName(pattern);
  // A run file alone does not block a name that the user chose, since its launcher wrote nothing.
  const endings = keepsEarlier ? [...TELLTALES, RUN_FILE] : TELLTALES;
  const claim = (prefix: string): boolean =>
    locks?.take(
      prefix,
      endings.map((ending) => prefix + ending),
      keepsEarlier,
    ) ?? true;
  return outputPrefixes(owners, pattern, trace.launchedAt, claim);
}

/** The processes that have records. If none has, `--output-config` still has the launcher to describe. */
export function targetsOf(trace: Trace, options: OutputOptions, locks?: Pick<OutputLocks, 'take'>): Target[] {
  const processes = processesWithRecords(trace);
  const owners: readonly Identity[] =
    processes.length > 0 || !options.outputConfig ? processes : [trace.launcher];
  const indexes = new Map<Identity, number>(trace.processes.map((process, index) => [process, index]));
  const prefixes = lockPrefixes(
    owners,
    trace,
    options,
    outputStream(options) === undefined ? locks : undefined,
  );
  return prefixes.map((prefix, i) => ({
    process: indexes.get(owners[i]),
    destination: destinationOf(prefix, expandPlaceholders(options.directory, owners[i], trace.launchedAt)),
  }));
}

/** How the paths of this process's half-written files begin. */
export function draftsOf(targets: readonly Pick<Target, 'destination'>[], tmpFolder: string): string[] {
  const folders = targets.map(({ destination }) => dirname(`${destination.prefix}_`));
  return [...new Set([tmpFolder, ...folders])].map(draftPrefix);
}

function destinationOf(prefix: string, directory: string): Destination {
  const folder = directory.endsWith('/') ? directory : `${directory}/`;
  return { prefix, directory, file: prefix.startsWith(folder) ? prefix.slice(folder.length) : prefix };
}

/** Whether `-o` is the same for all processes, so that it can name their merged file. */
export function namesMerged({ file }: OutputPattern): boolean {
  return staticFolder(file) === file;
}

/** The folder below which the files of all ranks lie. */
export function commonFolder({ directory, file }: OutputPattern): string {
  return staticFolder(dirname(isAbsolute(file) ? file : join(directory, file)));
}

/** Where the merged file of several launchers goes: under those parts of the name that are the same for all. */
export function mergedDestination({ directory, file }: OutputPattern): Destination {
  const folder = staticFolder(directory);
  const name = namesMerged({ directory, file }) ? file : 'merged';
  return destinationOf(
    folder === '.' || name.startsWith('/') ? name : `${folder.replace(/\/$/, '')}/${name}`,
    folder,
  );
}

/** Where the merged file of one launcher's processes goes. It is named after the launcher, as their capture is. */
export function ownMergedDestination(trace: Trace, pattern: OutputPattern, locks: OutputLocks): Destination {
  const [prefix] = lockPrefixes(
    [trace.launcher],
    trace,
    pattern,
    outputStream(pattern) === undefined ? locks : undefined,
  );
  return destinationOf(prefix, expandPlaceholders(pattern.directory, trace.launcher, trace.launchedAt));
}

interface Writing {
  readonly tmpFolder: string;
  readonly quiet: boolean;
  /** Where the merged files go, unless there are none or the last rank is to write them. */
  readonly merged?: Destination;
}

/** Writes all that `options` ask for, but the capture. */
export async function writeOutputs(
  trace: Trace,
  source: TraceSource | undefined,
  targets: readonly Target[],
  options: OutputOptions,
  { tmpFolder, quiet, merged }: Writing,
): Promise<Exported> {
  const stream = outputStream(options);
  const progress = progressBar(!quiet && stream === undefined);
  const job = { options, tmpFolder, stream };
  const exported = await exportTrace(trace, source, targets, job, progress);
  if (!merged || processesWithRecords(trace).length === 0) return exported;
  const { files, failures, basis } = await (await import('../../formats/writing/merged')).exportMerged(
    trace,
    merged,
    job,
    progress,
  );
  exported.files.push(...files);
  exported.failures.push(...failures);
  return { ...exported, basis };
}
