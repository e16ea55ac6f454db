// The ways in which a user leaves records out on purpose. Each is named as it was asked for, as in `--capture-range step`.
import type { Problem, Process, Trace } from '../trace';

export const PROGRAM_PAUSE = "the program's pauses";
export const SESSION_PAUSE = "the session's pauses";
export const SNAPSHOT = 'the bounds of a snapshot';
export const SOME_FILES = 'the choice of CSV files';
/** Stands for any of them in a file of the first release, which only tells that there was one. */
export const UNNAMED_FILTER = 'a filter or a switch';

/** Such as `1,5-8`. */
export function rangesText(ranges: readonly (readonly [first: number, last: number])[]): string {
  return ranges.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join();
}

/** The flags among `values` that were given, each with its value. */
export function givenFlags(values: Readonly<Record<string, string | boolean | undefined>>): string[] {
  return Object.entries(values).flatMap(([flag, value]) =>
    value ? [value === true ? flag : `${flag} ${value}`] : [],
  );
}

export function filtersOf({ filters, isPartial, overwritten }: Trace): readonly string[] {
  return filters ?? (isPartial && !overwritten ? [UNNAMED_FILTER] : []);
}

/** The same trace, of which `more` filters leave out records too. */
export function withFilters(trace: Trace, more: readonly string[]): Trace {
  if (more.length === 0) return trace;
  const filters = [...new Set([...filtersOf(trace), ...more])];
  const isMiscounted =
    more.some((filter) => filter.startsWith('--kernel-iteration-range')) &&
    (trace.overwritten || filters.includes(SNAPSHOT)) &&
    trace.processes.some(lacksEarlierLaunches);
  const problems = isMiscounted ? [...trace.problems, MISCOUNTED] : trace.problems;
  return { ...trace, isPartial: true, filters, problems };
}

const MISCOUNTED: Problem = {
  kind: 'miscounted',
  message:
    '--kernel-iteration-range chose other launches than it names, as earlier ones are not in this part of the run. Convert a capture of the whole run, or drop the flag.',
};

/** Whether earlier launches are missing. Dispatch ids count from 1, so an id above the count shows it. */
function lacksEarlierLaunches(process: Process): boolean {
  const count = process.counts.get('KERNEL_DISPATCH') ?? 0;
  for (const { length, id } of process.read('dispatches'))
    if (id.subarray(0, length).some((it) => it > count)) return true;
  return false;
}

/** Whether kernels are missing from times in which the rest was recorded. */
export function lacksKernels(trace: Trace): boolean {
  return filtersOf(trace).some((filter) => filter.startsWith('--kernel-'));
}

/** Whether it was cut so that memory may be held from before its start. */
export function lacksEarlierMemory(trace: Trace): boolean {
  return filtersOf(trace).some((filter) => /^--(from|steps) /.test(filter));
}

/** Whether a filter of this name may leave GPU work out of the midst of a trace. */
export function makesHoles(filter: string): boolean {
  return filter !== SNAPSHOT && !/^--(api-|allocations-only|profile-mpi-ranks|from |to |steps )/.test(filter);
}

export function lacksFrees(trace: Trace): boolean {
  return filtersOf(trace).includes('--allocations-only');
}
