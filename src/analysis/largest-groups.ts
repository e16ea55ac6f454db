// Where there may be more groups than a table lists, a pass of its own first finds the largest.
import { isRange } from '../model/operation';
import { GroupRanking, MOST_GROUPS, NameGroups, patternOf } from './name-groups';
import type { Subject } from './subjects';

export function kernelGroupsFor(subjects: readonly Subject[], tmpFolder: string): NameGroups {
  const mostKernels = ({ process }: Subject): number =>
    process.counts.has('KERNEL_DISPATCH')
      ? (process.talliesOf?.('KERNEL_DISPATCH')?.size ?? process.names.length)
      : 0;
  if (countOf(subjects, namesOf) <= MOST_GROUPS || countOf(subjects, mostKernels) <= MOST_GROUPS)
    return new NameGroups();
  const ranking = new GroupRanking(tmpFolder);
  for (const { process, isRenamed } of subjects.filter(mostKernels)) {
    const { names } = process;
    const [ofKernels, ofRenamed] = [0, 1].map(() => new Float64Array(names.length));
    for (const { length, name, range, start, end } of process.read('dispatches')) {
      for (let row = 0; row < length; row++)
        (isRenamed && range[row] > 0 ? ofRenamed : ofKernels)[name[row]] += end[row] - start[row];
    }
    ranking.add(names, ofKernels, false);
    ranking.add(names, ofRenamed, true);
  }
  return new NameGroups(ranking.largest());
}

export function rangeGroupsFor(subjects: readonly Subject[], tmpFolder: string): NameGroups {
  const marked = subjects.filter(({ process }) => process.counts.has('MARKER_API'));
  if (countOf(marked, namesOf) <= MOST_GROUPS || haveFewPatterns(marked)) return new NameGroups();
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
  return new NameGroups(ranking.largest());
}

const namesOf = ({ process }: Subject): number => process.names.length;

const countOf = (subjects: readonly Subject[], of: (subject: Subject) => number): number =>
  subjects.reduce((sum, subject) => sum + of(subject), 0);

/** Most names of a long run differ only in a step's number. */
function haveFewPatterns(subjects: readonly Subject[]): boolean {
  const patterns = new Set<string>();
  for (const { process } of subjects) {
    for (let index = 0; index < process.names.length; index++)
      if (patterns.add(patternOf(process.names.at(index))).size > MOST_GROUPS) return false;
  }
  return true;
}
