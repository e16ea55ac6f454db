import { dirname } from 'node:path';
import { type Exported, exportTrace, type Target } from '../export/export';
import type { TraceSource } from '../export/parallel';
import type { Destination, OutputOptions } from '../formats/options';
import { draftPrefix } from '../io/draft';
import { DOMAINS } from '../model/operation';
import { type Identity, processesWithRecords, type Trace } from '../model/trace';
import type { Claims } from './claims';
import { type OutputPattern, outputPrefixes, outputStream } from './output-names';
import { expandPlaceholders } from './placeholders';
import { progressBar } from './progress';

/** The files by which an earlier writer of a prefix can be told, whatever formats it chose. */
const TELLTALES = [
  ...['json', 'pftrace', 'otf2', 'db', 'capture'].map((ending) => `_results.${ending}`),
  ...['_agent_info.csv', '_config.json', '_kernel_trace.csv', '.chrome.json', '.stats.csv', '.hip_stats.csv'],
  ...DOMAINS.map((domain) => `_${domain.toLowerCase()}_trace.csv`),
];

/** A prefix for each owner that no other launcher is using. */
export function claimPrefixes(
  owners: readonly Identity[],
  trace: Trace,
  pattern: OutputPattern,
  claims?: Claims,
): string[] {
  const claim = (prefix: string): boolean =>
    claims?.take(
      prefix,
      TELLTALES.map((name) => prefix + name),
    ) ?? true;
  return outputPrefixes(owners, pattern, trace.launchedAt, claim);
}

/** The processes that have records. If none has, `--output-config` still has the launcher to describe. */
export function targetsOf(trace: Trace, options: OutputOptions, claims?: Claims): Target[] {
  const processes = processesWithRecords(trace);
  const owners: readonly Identity[] =
    processes.length > 0 || !options.outputConfig ? processes : [trace.launcher];
  const indexes = new Map<Identity, number>(trace.processes.map((process, index) => [process, index]));
  const prefixes = claimPrefixes(
    owners,
    trace,
    options,
    outputStream(options) === undefined ? claims : undefined,
  );
  return prefixes.map((prefix, i) => ({
    process: indexes.get(owners[i]),
    destination: destinationOf(prefix, expandPlaceholders(options.directory, owners[i], trace.launchedAt)),
  }));
}

/** How the paths of this process's half-written files begin. */
export function draftsOf(targets: readonly Target[], tmpFolder: string): string[] {
  const folders = targets.map(({ destination }) => dirname(`${destination.prefix}_`));
  return [...new Set([tmpFolder, ...folders])].map(draftPrefix);
}

function destinationOf(prefix: string, directory: string): Destination {
  const folder = directory.endsWith('/') ? directory : `${directory}/`;
  return { prefix, directory, file: prefix.startsWith(folder) ? prefix.slice(folder.length) : prefix };
}

/** Writes all that `options` ask for, but the capture. */
export function writeOutputs(
  trace: Trace,
  source: TraceSource,
  targets: readonly Target[],
  options: OutputOptions,
  { tmpFolder, quiet }: { readonly tmpFolder: string; readonly quiet: boolean },
): Promise<Exported> {
  const stream = outputStream(options);
  const progress = progressBar(!quiet && stream === undefined);
  return exportTrace(trace, source, targets, { options, tmpFolder, stream }, progress);
}
