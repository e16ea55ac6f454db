// The ways in which a user leaves records out on purpose. Each is named as it was asked for, as in `--capture-range step`.
import type { Trace } from './trace';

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
  return { ...trace, isPartial: true, filters: [...new Set([...filtersOf(trace), ...more])] };
}

/** Whether kernels are missing from times in which the rest was recorded. */
export function lacksKernels(trace: Trace): boolean {
  return filtersOf(trace).some((filter) => filter.startsWith('--kernel-'));
}

export function lacksFrees(trace: Trace): boolean {
  return filtersOf(trace).includes('--allocations-only');
}
