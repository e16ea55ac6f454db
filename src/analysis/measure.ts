// Reads a trace once, and gathers all that the report and its rules are made from.

import { groupBy } from '../base/group-by';
import { type JobLateness, latenessOf } from './job/lateness';
import { type JobPhase, jobPhasesOf } from './job/phases';
import type { ProcessMeasures } from './process-measures';
import { sharesOf } from './shares/crowded-host';
import { folded } from './shares/fold';
import { measuresOf } from './shares/hosts';
import { type Asked, measureShare, type ShareMeasures, type Terms } from './shares/measure-share';
import { byHost, type Clocks, type Subjects } from './subjects';
import { largestKernels, largestRanges } from './totals/largest-groups';

export type { Asked, ProcessMeasures };

export interface Measures extends ShareMeasures, JobLateness {
  /** The main phase is first. */
  readonly phases: readonly JobPhase[];
  readonly clocks: Clocks;
}

/** The memory for sorting. A lone share gets much, as a report has no output buffers, but several may sort at once. */
const SORT_BYTES = { alone: 96 << 20, shared: 16 << 20 };

export function measure(all: Subjects, tmpFolder: string, asked: Asked = {}): Measures {
  const { subjects } = all;
  const hosts = [...groupBy(subjects, ({ process }) => process.hostname).values()]
    .sort(([a], [b]) => byHost(a.process, b.process))
    .map((host) => sharesOf(host, asked.shareRecords));
  const isOneShare = hosts.flat().length <= 1;
  const terms: Terms = {
    asked,
    tmpFolder,
    sortBytes: isOneShare ? SORT_BYTES.alone : SORT_BYTES.shared,
    hasStacks: subjects.some(({ sites }) => sites),
    largestKernels: largestKernels(subjects, tmpFolder),
    largestRanges: largestRanges(subjects, tmpFolder),
    lastNs: subjects.reduce((last, { process, shiftNs }) => Math.max(last, process.endNs + shiftNs), 0),
  };
  const measures = isOneShare ? measureShare(subjects, terms) : folded(measuresOf(hosts, all, terms));
  const { processes } = measures;
  return { ...measures, ...latenessOf(processes), phases: jobPhasesOf(processes), clocks: all.clocks };
}
