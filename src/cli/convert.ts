import { basename, dirname, join } from 'node:path';
import type { Command } from 'commander';
import { UsageError } from '../errors';
import type { Target } from '../export/export';
import { openTrace } from '../formats/open';
import { type OutputOptions, wantsSummary } from '../formats/options';
import type { Stub } from '../launch/stub';
import { processesWithRecords } from '../model/trace';
import { addReportingFlags, conclude, reportingOf } from './conclude';
import { lines } from './console';
import { ExitStatus } from './exit-status';
import { addOutputFlags, outputOptions } from './output-flags';
import { draftsOf, targetsOf, writeOutputs } from './outputs';
import { Workspace } from './workspace';

const WORDING = {
  directory: "the capture's folder, or with -o the working one",
  file: "the capture's own, or that of its run",
  formats: 'csv, or none if a summary is asked for',
  swallowed: 'Put the capture first: rocprof-ts convert FILE -f json',
};

/** A lone process's capture has its prefix, with whatever its run added to keep clear of other launchers. */
function namedAfterCapture(path: string, targets: readonly Target[]): readonly Target[] {
  const file = /^(.+)_results\.capture$/.exec(basename(path))?.[1];
  if (!file || targets.length !== 1) return targets;
  const [{ process, destination }] = targets;
  return [{ process, destination: { ...destination, file, prefix: join(destination.directory, file) } }];
}

export function define(command: Command): Command {
  command
    .usage('FILE [options]')
    .description('Makes any output from a capture, the same as a direct run would.')
    .argument('<FILE>', 'a capture: one kept with -f capture, or one that an interrupted run left');
  return addReportingFlags(addOutputFlags(command, WORDING));
}

/** `rocprof-ts convert`: makes outputs from a capture, as its run would have. */
export async function act(parser: Command, stub: Stub): Promise<ExitStatus> {
  const [path] = parser.args;
  const reporting = reportingOf(parser);
  const { outputFile, outputFormat } = parser.opts();
  if (outputFormat?.includes('capture'))
    throw new UsageError(`${path} is a capture already. Choose another format.`);

  const trace = openTrace(path);
  const asked = outputOptions(parser, {
    directory: outputFile ? '.' : dirname(path),
    // A capture may come from anywhere, so it does not get to choose a folder.
    file: basename(trace.settings.file).replace(/%cwd%|\{cwd\}/g, 'cwd'),
    formats: [],
  });
  const onlySummary = wantsSummary(asked.summary) && !asked.stats;
  const options: OutputOptions =
    outputFormat || onlySummary ? asked : { ...asked, formats: new Set(['csv']) };
  const workspace = new Workspace(options, processesWithRecords(trace)[0] ?? trace.launcher);
  const usual = targetsOf(trace, options);
  const targets = outputFile ? usual : namedAfterCapture(path, usual);
  const tmpFolder = workspace.folder;
  stub.leaveWill(lines('interrupted while writing. The capture is unchanged.'), draftsOf(targets, tmpFolder));
  const exported = await writeOutputs(trace, { path }, targets, options, {
    tmpFolder,
    quiet: reporting.quiet,
  });
  stub.revokeWill();
  const satisfied = conclude(
    { trace, exported, capture: path, whyEmpty: () => `${path} holds no records.` },
    reporting,
  );
  return satisfied ? ExitStatus.Success : ExitStatus.Unwritten;
}
