// Many processes in one file of each format.

import { OutputFiles } from '../../base/files/output-files';
import { alignClocks } from '../../model/clocks';
import { withFilters } from '../../model/filters';
import { foldedProblems, jobDeathOf } from '../../model/first-death';
import { partsOf } from '../../model/joined';
import { rankOf } from '../../model/rank';
import { type Process, processesWithRecords, recordCount, type Trace } from '../../model/trace';
import { omissionLines, verdictOf } from '../../model/verdict';
import type { Destination, Member } from '../output-options';
import { MERGED_FORMATS, REGISTRY } from '../registry';
import type { Progress } from '../write';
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
  const { shifts, basis } = alignClocks(
    partsOf(trace).filter((part) => processesWithRecords(part).length > 0),
  );
  const total = formats.length * trace.processes.reduce((sum, process) => sum + recordCount(process), 0);
  let done = 0;
  const onRecords = (count: number): void => {
    done += count;
    progress.show(Math.min(1, done / total));
  };
  const members = [...shifts].flatMap(([part, shift]) => {
    const shiftedPart = withFilters(shifted(part, shift), recordFilters(options));
    return processesWithRecords(part).map(
      (process): Member => ({
        process: counting(asShown({ ...process, originNs: process.originNs + shift }, options), onRecords),
        trace: shiftedPart,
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

/** What a file says of its clock must hold for the times in it. */
function shifted(part: Trace, shift: bigint): Trace {
  const { unixOffsetNs, overwritten, processes } = part;
  return {
    ...part,
    processes: processes.map((process) => ({ ...process, originNs: process.originNs + shift })),
    unixOffsetNs: unixOffsetNs === undefined ? undefined : unixOffsetNs - shift,
    overwritten: overwritten && { ...overwritten, untilNs: overwritten.untilNs + shift },
  };
}
