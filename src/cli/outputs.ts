import { type Exported, exportTrace, type Target } from '../export/export';
import type { TraceSource } from '../export/parallel';
import type { Destination, OutputOptions } from '../formats/options';
import { type Identity, processesWithRecords, type Trace } from '../model/trace';
import { outputPrefixes, outputStream } from './output-names';
import { expandPlaceholders } from './placeholders';
import { progressBar } from './progress';

/** The processes that have records. If none has, `--output-config` still has the launcher to describe. */
function targetsOf(trace: Trace, options: OutputOptions): Target[] {
  const processes = processesWithRecords(trace);
  const owners: readonly Identity[] = processes.length > 0 ? processes : [trace.launcher];
  const indexes = new Map<Identity, number>(trace.processes.map((process, index) => [process, index]));
  return outputPrefixes(owners, options, trace.launchedAt).map((prefix, i) => ({
    process: indexes.get(owners[i]),
    destination: destinationOf(prefix, expandPlaceholders(options.directory, owners[i], trace.launchedAt)),
  }));
}

function destinationOf(prefix: string, directory: string): Destination {
  const folder = directory.endsWith('/') ? directory : `${directory}/`;
  return { prefix, directory, file: prefix.startsWith(folder) ? prefix.slice(folder.length) : prefix };
}

/** Writes all that `options` ask for, but the capture. */
export function writeOutputs(
  trace: Trace,
  source: TraceSource,
  options: OutputOptions,
  { tmpFolder, quiet }: { readonly tmpFolder: string; readonly quiet: boolean },
): Promise<Exported> {
  const stream = outputStream(options);
  const progress = progressBar(!quiet && stream === undefined);
  return exportTrace(trace, source, targetsOf(trace, options), { options, tmpFolder, stream }, progress);
}
