// Many processes in one file of each format.

import { alignTrace, clocksByPart, onClock } from '../../analysis/clocks/align';
import { OutputFiles } from '../../base/files/output-files';
import { foldedProblems, jobDeathOf } from '../../model/job/first-death';
import { rankOf } from '../../model/job/rank';
import { partsOf } from '../../model/joined';
import { withFilters } from '../../model/outcome/filters';
import { omissionLines, verdictOf } from '../../model/outcome/verdict';
import { type Process, processesWithRecords, recordCount, type Trace } from '../../model/trace';
import type { Destination, Member } from '../output-options';
import { MERGED_FORMATS, REGISTRY } from '../registry';
import type { Progress } from '../write';
import { basisOf } from './clock-basis';
import { recordFilters } from './filters';
import { asShown, counting, type ExportPlan, failureOf } from './task';

export interface Merged {
  readonly files: string[];
  readonly failures: string[];
  /** What the common clock rests on. */
  readonly basis: string;
}

const DESCRIBED_PROBLEMS = 8;

/** `trace` must have records. One format that fails does not cost the others. */
export async function exportMerged(
  trace: Trace,
  destination: Destination,
  job: ExportPlan,
  progress: Progress,
): Promise<Merged> {
  const { options, tmpFolder, stream } = job;
  const formats = MERGED_FORMATS.filter((format) => options.formats.has(format));
  const runs = alignTrace(trace, tmpFolder);
  const [clockOf, basis] = [clocksByPart(runs), basisOf(runs)];
  const total = formats.length * trace.processes.reduce((sum, process) => sum + recordCount(process), 0);
  let done = 0;
  const onRecords = (count: number): void => {
    done += count;
    progress.show(Math.min(1, done / total));
  };
  const members = partsOf(trace).flatMap((part) => {
    const clock = clockOf.get(part);
    if (!clock) return [];
    const aligned = withFilters(onClock(part, clock), recordFilters(options));
    return processesWithRecords(aligned).map(
      (process): Member => ({
        process: counting(asShown(process, options), onRecords),
        trace: aligned,
        label: labelOf(process),
      }),
    );
  });
  members.sort((a, b) => (rankIn(a.process) ?? -1) - (rankIn(b.process) ?? -1));

  const files = stream === undefined ? new OutputFiles(destination.prefix) : OutputFiles.stream(stream);
  const failures: string[] = [];
  // Only a database has a place for the verdict. The others say it in their description.
  const description = [
    basis,
    ...omissionLines(verdictOf(withFilters(trace, recordFilters(options)))).map((line) => `${line}.`),
    ...(jobDeathOf(trace)?.lines ?? []),
    ...foldedProblems(trace)
      .slice(0, DESCRIBED_PROBLEMS)
      .map(({ message }) => `incomplete: ${message}`),
  ].join(' ');
  for (const format of formats) {
    try {
      (await REGISTRY[format].merge())(
        members,
        files,
        { options, trace, destination, tmpFolder },
        format === 'rocpd' ? basis : description,
      );
    } catch (error) {
      failures.push(failureOf(format, error));
    }
  }
  progress.hide();
  return { files: files.written, failures, basis };
}

function rankIn({ environment }: Process): number | undefined {
  return rankOf(environment)?.rank;
}

function labelOf(process: Process): string {
  const [rank, { pid, hostname }] = [rankIn(process), process];
  const who = [...(rank === undefined ? [] : [`rank ${rank}`]), `pid ${pid || 'unknown'}`].join(', ');
  return hostname ? `${who} on ${hostname}` : who;
}
