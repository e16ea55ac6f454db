// Where there may be more groups than a table lists, a pass of its own first finds the largest.
import { type Domain, isRange } from '../../model/operation';
import type { Subject } from '../subjects';
import { GroupRanking, MOST_GROUPS, patternOf } from './name-groups';

export function largestKernels(subjects: readonly Subject[], tmpFolder: string): Set<number> {
  const launching = subjects.filter(({ process }) => process.counts.has('KERNEL_DISPATCH'));
  if (haveFewGroups(launching, kernelsOf, (name) => name)) return new Set();
  const ranking = new GroupRanking(tmpFolder);
  for (const { process, isRenamed } of launching) {
    const { names } = process;
    const [ofKernels, ofRenamed] = [0, 1].map(() => new Float64Array(names.length));
    for (const { length, name, range, start, end } of process.read('dispatches')) {
      for (let row = 0; row < length; row++)
        (isRenamed && range[row] > 0 ? ofRenamed : ofKernels)[name[row]] += end[row] - start[row];
    }
    ranking.add(names, ofKernels, false);
    ranking.add(names, ofRenamed, true);
  }
  return ranking.largest();
}

export function largestRanges(subjects: readonly Subject[], tmpFolder: string): Set<number> {
  const marked = subjects.filter(({ process }) => process.counts.has('MARKER_API'));
  if (haveFewGroups(marked, rangesOf, patternOf)) return new Set();
  const ranking = new GroupRanking(tmpFolder);
  for (const { process } of marked) {
    const { names, operations } = process;
    const totals = new Float64Array(names.length);
    for (const { length, name, operation, start, end } of process.read('calls', ['MARKER_API'])) {
      for (let row = 0; row < length; row++)
        if (isRange(operations[operation[row]])) totals[name[row]] += end[row] - start[row];
    }
    ranking.add(names, totals, true);
  }
  return ranking.largest();
}

/** The indexes of the names that a domain's records may have. */
function namesIn({ process }: Subject, domain: Domain): number[] {
  const tallies = process.talliesOf?.(domain);
  return Array.from({ length: tallies?.size ?? process.names.length }, (_, at) => tallies?.nameAt(at) ?? at);
}

const kernelsOf = (subject: Subject): number[] => namesIn(subject, 'KERNEL_DISPATCH');
const rangesOf = (subject: Subject): number[] => namesIn(subject, 'MARKER_API');

/**
 * Whether all groups fit in a table. They mostly do, since ranks share their names and most names differ only in a
 * number.
 */
function haveFewGroups(
  subjects: readonly Subject[],
  namesOf: (subject: Subject) => readonly number[],
  keyOf: (name: string) => string,
): boolean {
  if (subjects.reduce((sum, { process }) => sum + process.names.length, 0) <= MOST_GROUPS) return true;
  const keys = new Set<string>();
  for (const subject of subjects) {
    for (const index of namesOf(subject))
      if (keys.add(keyOf(subject.process.names.at(index))).size > MOST_GROUPS) return false;
  }
  return true;
}
