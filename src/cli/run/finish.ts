// What a run does once the program has ended.

import { basename, dirname } from 'node:path';
import { lostCapture } from '../../capture/journal/journal';
import type { EndBlock } from '../../capture/metadata';
import { openCapture } from '../../capture/open';
import type { OutputOptions } from '../../formats/output-options';
import type { Format } from '../../formats/registry';
import { recordCount, type Trace } from '../../model/trace';
import type { Stub } from '../../record/launch/stub';
import type { Recording } from '../../record/recording';
import { lines, say } from '../console';
import type { Config } from '../flags/config';
import { asArgument, convertCommand, shellCommand } from '../flags/output-flags';
import { wantsPeriodLog } from '../flags/variables';
import { whyNoTrace } from '../results/closing-lines';
import { conclude } from '../results/conclude';
import { OutputLocks, STARTED_AT_MS } from '../results/output-locks';
import {
  draftsOf,
  mergedDestination,
  ownMergedDestination,
  targetsOf,
  writeOutputs,
} from '../results/outputs';
import { shortfall, whyNothingChosen } from '../results/selection-lines';
import { settleCapture } from './keep-capture';
import type { RankMeeting } from './merge-ranks';
import { writePeriodLogs } from './period-log';

const SUGGESTED_FORMATS: readonly Format[] = ['pftrace', 'json', 'otf2', 'rocpd'];

/** More would make the end of a run noticeably longer. */
const HIGHLIGHTED_RECORDS = 50_000;

/** The command that writes, from the capture at `path`, what the run was asked for. */
export function finishingCommand(
  path: string,
  { output, reporting: { manifest } }: Config,
  meeting?: RankMeeting,
): string {
  const formats = [...output.formats].filter((format) => format !== 'capture');
  const folder = output.directory === '.' ? [] : ['-d', output.directory];
  const places = [...folder, '-o', output.file, ...(manifest ? ['--manifest', manifest] : [])];
  return `${convertCommand(path, formats, ofOneCapture(output, meeting))} ${shellCommand(places)}`;
}

/** To merge one rank's capture would put it in the place of all the ranks' file. */
function ofOneCapture(output: Config['output'], meeting?: RankMeeting): Config['output'] {
  return meeting ? { ...output, merge: false } : output;
}

/** Writes the outputs and the closing lines. Returns whether the results are as the user demands. */
export async function finish(
  recording: Recording,
  end: EndBlock,
  config: Config,
  stub: Stub,
  meeting?: RankMeeting,
): Promise<boolean> {
  const { reporting } = config;
  const { path } = recording;
  // The other ranks' launchers need this one's capture.
  const output = meeting
    ? { ...config.output, formats: new Set([...config.output.formats, 'capture' as const]) }
    : config.output;
  const trace = recording.readable
    ? openCapture(path, { end, launch: recording.launch, tmpFolder: dirname(path) })
    : lostCapture(recording.launch, end);
  const locks = new OutputLocks(STARTED_AT_MS);
  try {
    const targets = targetsOf(trace, output, locks);
    const tmpFolder = dirname(path);
    const merged = output.merge && !meeting ? ownMergedDestination(trace, output, locks) : undefined;
    const interrupted = `interrupted while writing. To finish: ${finishingCommand(path, config, meeting)}`;
    // The stub looks in the folder that a path names, so it must name one.
    const lockPaths = [...locks.held].map((lock) => `${dirname(lock)}/${basename(lock)}`);
    stub.planCleanup(lines(interrupted), [
      ...draftsOf(
        [...targets, ...(output.merge ? [{ destination: merged ?? mergedDestination(output) }] : [])],
        tmpFolder,
      ),
      ...lockPaths,
    ]);
    const exported = await writeOutputs(trace, { path, end }, targets, output, {
      tmpFolder,
      quiet: reporting.quiet,
      merged,
    });
    if (wantsPeriodLog(process.env)) writePeriodLogs(recording.tally.cycles, targets, output, exported);
    const capture = settleCapture(path, trace, output, exported, locks);
    const mergeLines = meeting
      ? await (await import('./merge-ranks')).mergeIfLast(meeting, capture, output, exported, tmpFolder)
      : [];
    stub.cancelCleanup();

    const whyEmpty = (): string =>
      whyNoTrace(trace, config, whyNothingChosen(config.choices, recording.tally, recording.wasPaused));
    const satisfied = conclude({ trace, exported, capture, whyEmpty }, reporting, locks);
    if (!reporting.quiet) say(...mergeLines, ...(await meaningOf(trace, output, tmpFolder, capture)));
    const missed = targets.length > 0 && !reporting.quiet && shortfall(config.choices, recording.tally);
    if (missed) say(`warning: ${missed}`);
    const others = SUGGESTED_FORMATS.filter((format) => !output.formats.has(format));
    if (capture && exported.failures.length > 0) {
      say(`the records are kept. To finish: ${finishingCommand(capture, config, meeting)}`);
    } else if (capture && !reporting.quiet && others.length > 0) {
      say(
        `for other formats: ${convertCommand(capture, others, { ...ofOneCapture(output, meeting), stats: false })}`,
      );
    }
    if (end.writeFailure && reporting.quiet)
      say(`error: the capture is not whole: ${end.writeFailure.cause}`);
    return satisfied && !end.writeFailure;
  } finally {
    locks.release();
  }
}

/** The top kernels and finding, where working them out is not felt. */
async function meaningOf(
  trace: Trace,
  { kernelNames }: OutputOptions,
  tmpFolder: string,
  capture?: string,
): Promise<string[]> {
  if (!trace.processes.some(({ counts }) => counts.has('KERNEL_DISPATCH'))) return [];
  const records = trace.processes.reduce((sum, process) => sum + recordCount(process), 0);
  const lines =
    records > HIGHLIGHTED_RECORDS
      ? []
      : (await import('./highlights')).highlights(trace, kernelNames, tmpFolder);
  return capture
    ? [...lines, `for the whole report: ${shellCommand(['rocprof-ts', 'report', asArgument(capture)])}`]
    : lines;
}
