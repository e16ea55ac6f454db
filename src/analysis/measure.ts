// Reads a trace once, and gathers all that the report and its rules are made from.

import { groupBy } from '../base/group-by';
import { type JobLateness, latenessOf } from './job/lateness';
import { type JobPhase, jobPhasesOf } from './job-phases';
import { largestKernels, largestRanges } from './largest-groups';
import type { ProcessMeasures } from './process-measures';
import { restore } from './shares/flatten';
import { folded } from './shares/fold';
import { type Asked, measureShare, type ShareMeasures, type Terms } from './shares/measure-share';
import { forEachShare } from './shares/parallel';
import { byHost, type Clocks, type Subject, type Subjects } from './subjects';

export type { Asked, ProcessMeasures };

export interface Measures extends ShareMeasures, JobLateness {
  /** The main one is first. */
  readonly phases: readonly JobPhase[];
  readonly clocks: Clocks;
}

export function measure(all: Subjects, tmpFolder: string, asked: Asked = {}): Measures {
  const { subjects } = all;
  const terms: Terms = {
    asked,
    tmpFolder,
    hasStacks: subjects.some(({ sites }) => sites),
    largestKernels: largestKernels(subjects, tmpFolder),
    largestRanges: largestRanges(subjects, tmpFolder),
    lastNs: subjects.reduce((last, { process, shiftNs }) => Math.max(last, process.endNs + shiftNs), 0),
  };
  const shares = [...groupBy(subjects, ({ process }) => process.hostname).values()];
  shares.sort(([a], [b]) => byHost(a.process, b.process));
  const measures = shares.length > 1 ? folded(measuresOf(shares, all, terms)) : measureShare(subjects, terms);
  const { processes } = measures;
  return { ...measures, ...latenessOf(processes), phases: jobPhasesOf(processes), clocks: all.clocks };
}

/** No share knows when the others work, so their curves cover the whole run. */
function* measuresOf(
  shares: readonly Subject[][],
  { naming, sites }: Subjects,
  terms: Terms,
): Generator<ShareMeasures> {
  const common = { ...terms, curveSpan: { fromNs: 0, toNs: terms.lastNs } };
  let index = 0;
  for (const flat of forEachShare('measure', shares, common, naming, terms.asked.threads))
    yield restore(flat, shares[index++], sites);
}
