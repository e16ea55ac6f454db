// What a run does once the program has ended.

import { basename, dirname } from 'node:path';
import { withinRooms } from '../../base/files/write-limit';
import { lostCapture } from '../../capture/journal/journal';
import type { EndBlock } from '../../capture/metadata';
import { openCapture } from '../../capture/open';
import type { OutputOptions } from '../../formats/output-options';
import type { Format } from '../../formats/registry';
import { launcherPlace } from '../../model/job/jobs';
import type { Trace } from '../../model/trace';
import type { Stub } from '../../record/launch/stub';
import type { Recording } from '../../record/recording';
import { lines, say } from '../console';
import type { Config } from '../flags/config';
import { asArgument, convertCommand, shellCommand } from '../flags/output-flags';
import { wantsPeriodLog } from '../flags/variables';
import { lossLines, problemLines, whyNoTrace } from '../results/closing-lines';
import { conclude } from '../results/conclude';
import { OutputLocks, STARTED_AT_MS } from '../results/output-locks';
import {
  commonFolder,
  draftsOf,
  mergedDestination,
  ownMergedDestination,
  targetsOf,
  writeOutputs,
} from '../results/outputs';
import { writeRunFiles } from '../results/run-files';
import { shortfall, whyNothingChosen } from '../results/selection-lines';
import type { HeadStart } from './head-start';
import { settleCapture } from './keep-capture';
import type { RankMeeting } from './merge-ranks';
import type { Packing } from './packing/packing';
import { writePeriodLogs } from './period-log';

const SUGGESTED_FORMATS: readonly Format[] = ['pftrace', 'json', 'otf2', 'rocpd'];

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

/**
 * The options for converting one capture. They drop `--merge` for a rank, whose file would replace that of all ranks.
 */
function ofOneCapture(output: Config['output'], meeting?: RankMeeting): Config['output'] {
  return meeting ? { ...output, merge: false } : output;
}

/** The outputs to write. Under `--merge` a rank also keeps its capture, which the last launcher needs. */
export function outputOf({ output }: Config, meeting?: RankMeeting): Config['output'] {
  return meeting ? { ...output, formats: new Set([...output.formats, 'capture' as const]) } : output;
}

/** A run whose program has started. */
export interface Underway {
  readonly recording: Recording;
  /** If the capture is kept. */
  readonly packing?: Packing;
  readonly headStart?: HeadStart;
  readonly meeting?: RankMeeting;
}

/** Writes the outputs and the closing lines. Returns whether the results are as the user demands. */
export async function finish(
  { recording, packing, headStart, meeting }: Underway,
  end: EndBlock,
  config: Config,
  stub: Stub,
): Promise<boolean> {
  const { reporting } = config;
  const { path } = recording;
  const output = outputOf(config, meeting);
  const packed = await packing?.end(end);
  const source = { path: packed?.path ?? path, end };
  const begun = source.path === path ? headStart?.finish(end) : undefined;
  const trace = recording.readable
    ? (begun ?? openCapture(source.path, { end, launch: recording.launch, tmpFolder: dirname(path) }))
    : lostCapture(recording.launch, end);
  const locks = new OutputLocks(STARTED_AT_MS);
  try {
    const targets = targetsOf(trace, output, locks).map((target) => ({
      ...target,
      printed: packed?.printed?.[target.process ?? -1],
    }));
    const tmpFolder = dirname(path);
    const merged = output.merge && !meeting ? ownMergedDestination(trace, output, locks) : undefined;
    let kept = path;
    const drafts = draftsOf(
      [...targets, ...(output.merge ? [{ destination: merged ?? mergedDestination(output) }] : [])],
      tmpFolder,
    );
    const planCleanup = (...more: string[]): void => {
      // The stub looks in the folder that a path names, so it must name one.
      const lockPaths = [...locks.held].map((lock) => `${dirname(lock)}/${basename(lock)}`);
      const interrupted = `interrupted while writing. To finish: ${finishingCommand(kept, config, meeting)}`;
      stub.planCleanup(lines(interrupted), [...drafts, ...more, ...lockPaths]);
    };
    planCleanup();
    const exported = await withinRooms(recording.rooms(await packing?.bytes()), () =>
      writeOutputs(trace, source, targets, output, { tmpFolder, quiet: reporting.quiet, merged }),
    );
    if (wantsPeriodLog(process.env))
      writePeriodLogs(recording.switchCounts.cycles, targets, output, exported);
    const writePacked = (fd: number): Promise<void> | undefined => packing?.writeTo(fd, trace);
    const capture = await settleCapture({ path, writePacked, planCleanup }, trace, output, exported, locks);
    kept = capture ?? path;
    writeRunFiles({ trace, options: output, chosen: output, locks }, targets, exported);
    if (meeting) planCleanup();
    const merging = meeting
      ? await (await import('./merge-ranks')).mergeIfLast(
          meeting,
          { trace, capture },
          output,
          exported,
          tmpFolder,
        )
      : { lines: [], absent: [], ofRanks: [] };
    stub.cancelCleanup();

    const whyEmpty = (): string =>
      whyNoTrace(
        trace,
        config,
        whyNothingChosen(config.choices, recording.switchCounts, recording.wasPaused),
      );
    const judged = { ...trace, problems: [...trace.problems, ...merging.absent] };
    const satisfied = conclude({ trace: judged, exported, capture, whyEmpty }, reporting, locks);
    say(
      ...(reporting.quiet
        ? lossLines(merging.ofRanks)
        : [...merging.lines, ...problemLines(merging.ofRanks)]),
    );
    if (!reporting.quiet) say(...(await meaningOf(trace, output, tmpFolder, capture)));
    const missed =
      targets.length > 0 && !reporting.quiet && shortfall(config.choices, recording.switchCounts);
    if (missed) say(`warning: ${missed}`);
    const others = SUGGESTED_FORMATS.filter((format) => !output.formats.has(format));
    if (capture && exported.failures.length > 0) {
      say(`the records are kept. To finish: ${finishingCommand(capture, config, meeting)}`);
    } else if (capture && !reporting.quiet && others.length > 0) {
      say(
        `for other formats: ${convertCommand(capture, others, { ...ofOneCapture(output, meeting), stats: false })}`,
      );
    }
    return satisfied && !end.writeFailure;
  } finally {
    locks.release();
    // A deleted journal takes its room for as long as it is open, and another pass may follow.
    trace.close();
  }
}

/** The top kernels, the top finding and where the rest is. */
async function meaningOf(
  trace: Trace,
  output: OutputOptions,
  tmpFolder: string,
  capture?: string,
): Promise<string[]> {
  if (!trace.processes.some(({ counts }) => counts.has('KERNEL_DISPATCH'))) return [];
  const { isQuicklyAnalysed, topFinding, topKernels } = await import('./highlights');
  const { kernelNames } = output;
  const isSmall = isQuicklyAnalysed(trace);
  const hasIndex = trace.processes.every(({ talliesOf }) => talliesOf);
  const indexed = isSmall || hasIndex || !capture ? trace : openCapture(capture, { tmpFolder });
  return [
    ...topKernels(indexed, kernelNames),
    ...(isSmall ? await topFinding(trace, kernelNames, tmpFolder) : []),
    ...(capture ? [reportLine(trace, output, capture)] : []),
  ];
}

function reportLine(trace: Trace, output: OutputOptions, capture: string): string {
  const [what, input] = launcherPlace(trace) ? ['job', commonFolder(output)] : ['report', capture];
  return `for the whole ${what}: ${shellCommand(['rocprof-ts', 'report', asArgument(input)])}`;
}
