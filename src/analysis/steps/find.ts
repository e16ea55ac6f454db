// Finds the steps of a process: from its ranges where they mark the main loop, or else from its kernels.
import type { Process } from '../../model/trace';
import { stepsFromKernels } from './from-kernels';
import { groupsNamed, noSuchRange, stepsFromRanges, stepsOfGroups } from './from-ranges';
import { Launches } from './launches';
import { Marks, type RangeGroup } from './marks';
import { phasesOf } from './phases';
import type { Phase, Spans, StepChoice } from './steps';

/** The phases of a process, the main one first. Empty if it has no steps. */
export function findSteps(process: Process, choice: StepChoice, tmpFolder: string): Phase[] {
  const launches = new Launches(process, tmpFolder);
  try {
    launches.addAll();
    return findStepsIn(launches, process, choice);
  } finally {
    launches.close();
  }
}

/** For a caller that reads the process's work anyway, and has added it all to `launches`. */
export function findStepsIn(launches: Launches, process: Process, choice: StepChoice): Phase[] {
  launches.finish();
  const { keptSteps } = process;
  if (keptSteps && (choice.range === undefined || choice.range === keptSteps.choice))
    return keptSteps.starts.length > 0 ? [keptSteps] : [];
  if (!process.counts.has('KERNEL_DISPATCH') && !process.counts.has('MARKER_API')) return [];
  const marks = new Marks(process);
  const spans =
    choice.range === undefined
      ? bestSpans(marks, launches)
      : stepsOfGroups(groupsNamed(marks.ranges, choice.range));
  return spans?.ends.length ? phasesOf(launches, spans, choice.range !== undefined) : [];
}

/** Throws unless some process has the ranges that were chosen. */
export function checkChoice(processes: readonly Process[], { range }: StepChoice): void {
  if (range === undefined) return;
  let others: RangeGroup[] = [];
  for (const process of processes) {
    const { ranges } = new Marks(process);
    if (groupsNamed(ranges, range).length > 0) return;
    if (ranges.length > others.length) others = ranges;
  }
  throw noSuchRange(range, others);
}

function bestSpans(marks: Marks, launches: Launches): Spans | undefined {
  const marked = stepsFromRanges(marks.ranges, launches.sample);
  if (marked?.named === 'steps') return marked.spans;
  const { spans, layers } = stepsFromKernels(launches, marks.waits);
  if (!marked) return spans;
  const count = marked.spans.ends.length;
  if (!spans) return layers !== undefined && count >= layers - 1 ? undefined : marked.spans;
  const areInside = count > 1.5 * spans.ends.length;
  const areAround = marked.named === 'around steps' && spans.ends.length > 1.5 * count;
  return areInside || areAround ? spans : marked.spans;
}
