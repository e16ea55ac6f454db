// `rocprof-ts convert` and `merge`: makes outputs from saved traces, as their run would have.
import { dirname } from 'node:path';
import type { Command } from 'commander';
import { UsageError } from '../../base/errors';
import { type OutputOptions, wantsSummary } from '../../formats/output-options';
import type { Opened } from '../../formats/read';
import { findInputs } from '../../formats/reading/inputs/find';
import type { Needs } from '../../formats/reading/reader';
import { processesWithRecords } from '../../model/trace';
import type { Stub } from '../../record/launch/stub';
import { lines, say } from '../console';
import { ExitStatus } from '../exit-status';
import { addCutFlags, cutOf } from '../flags/cut-flags';
import { addOutputFlags, outputOptions } from '../flags/output-flags';
import { addReportingFlags, reportingOf } from '../flags/reporting-flags';
import { conclude } from '../results/conclude';
import { draftsOf, writeOutputs } from '../results/outputs';
import { writeRunFiles } from '../results/run-files';
import { Workspace } from '../results/workspace';
import { INPUT_HELP, openInputs } from './inputs';
import { patternOf, placeOutputs } from './places';

const WORDING = {
  directory: "the input's folder, or with -o the working one",
  file: "the input's own, or that of its run",
  formats: 'csv, or none if a summary is asked for',
  swallowed: 'Put the input first: rocprof-ts convert FILE -f json',
};

export function define(command: Command): Command {
  command
    .usage('INPUT... [options]')
    .description(
      'Makes any output from a saved trace. From a capture, it is the same as a direct run would write.',
    )
    .argument('<INPUT...>', INPUT_HELP);
  return addReportingFlags(addCutFlags(addOutputFlags(command, WORDING)));
}

export async function act(parser: Command, stub: Stub): Promise<ExitStatus> {
  const { outputFile, outputFormat, merge } = parser.opts();
  if (outputFormat?.includes('capture'))
    throw new UsageError('only a run writes a capture. Choose another format.');
  const optionsFor = (input: string): OutputOptions => {
    const asked = outputOptions(parser, {
      directory: outputFile ? '.' : dirname(input),
      file: 'merged',
      formats: [],
    });
    const onlySummary = wantsSummary(asked.summary) && !asked.stats;
    return outputFormat || onlySummary || merge ? asked : { ...asked, formats: new Set(['csv'] as const) };
  };
  const found = await findInputs(parser.args);
  const opened = await openInputs(parser.args, parser, found, needsOf(optionsFor('.')));
  const [first] = opened.inputOf.values();
  const options = optionsFor(first.paths[0]);
  return writeFromSaved(opened, options, parser, stub);
}

const NO_STACKS =
  "the trace has no call stacks, so each folded line is a kernel alone. Record with --call-stacks, or in PyTorch's profiler with_stack=True.";

/** What the readers must load for these formats. A summary needs only names and times. */
function needsOf({ formats, merge, kernelNames }: OutputOptions): Needs {
  return formats.size > 0 || merge ? {} : { argumentsOf: () => false, causes: kernelNames.rename };
}

/** What `convert` and `merge` do once they have their options. */
export async function writeFromSaved(
  opened: Opened,
  asked: OutputOptions,
  parser: Command,
  stub: Stub,
): Promise<ExitStatus> {
  const { trace, inputOf } = opened;
  const reporting = reportingOf(parser);
  if (!reporting.quiet && asked.formats.has('folded') && !trace.processes.some(({ stacks }) => stacks))
    say(`note: ${NO_STACKS}`);
  if (asked.formats.has('parquet'))
    (await import('../../analysis/steps/find')).checkChoice(trace.processes, { range: asked.stepRange });
  const [[firstPart, first]] = inputOf;
  const capture = inputOf.size === 1 && first.format === 'capture' ? first.paths[0] : undefined;
  const options =
    parser.opts().outputFile || asked.merge ? asked : { ...asked, file: patternOf(firstPart, first) };
  const { targets, merged } = await placeOutputs(opened, options, parser);
  const destinations = [...targets, ...(merged ? [{ destination: merged }] : [])];
  const tmpFolder = new Workspace(options, processesWithRecords(trace)[0] ?? trace.launcher).folder;
  stub.planCleanup(
    lines('interrupted while writing. The input is unchanged.'),
    draftsOf(destinations, tmpFolder),
  );
  const writing = { tmpFolder, quiet: reporting.quiet, merged };
  const exported = await writeOutputs(
    trace,
    // A cut trace is written on one thread, since others would open the whole capture.
    capture === undefined || cutOf(parser) ? undefined : { path: capture },
    targets,
    options,
    writing,
  );
  writeRunFiles({ trace, options, chosen: parser.opts().outputFile && options }, targets, exported);
  stub.cancelCleanup();
  const whyEmpty = (): string => `${parser.args.join(', ')} holds no records.`;
  return conclude({ trace, exported, capture, whyEmpty }, reporting)
    ? ExitStatus.Success
    : ExitStatus.Unwritten;
}
