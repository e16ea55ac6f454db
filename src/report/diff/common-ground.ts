// Brings the reports of a comparison to what all of them hold: the same groups of names, and the same sorts of copy.

import { UNKNOWN_DIRECTION } from '../../analysis/copies/copy-kernels';
import type { GroupTiming } from '../../analysis/figures';
import { patternOf } from '../../analysis/totals/name-groups';
import { isCopyKernel } from '../../model/code';
import type { Report } from '../report';
import { regrouped } from './regroup';

export interface CommonGround {
  /** In the order in which they were given. */
  readonly reports: readonly Compared[];
  /** Where the copies that kernels made are listed, if that is apart from those of their direction. */
  readonly apart?: { readonly section: 'kernels' | 'copies'; has(name: string): boolean };
}

/** What a comparison takes from a report. */
export type Compared = Pick<Report, 'runs' | 'kernels' | 'calls' | 'copies' | 'memory'> & {
  readonly ranges: readonly GroupTiming[] | null;
};

export function commonGround(given: readonly Report[]): CommonGround {
  const renamed = renamedPatterns(given);
  const keyOf = (name: string): string => (renamed.has(patternOf(name)) ? patternOf(name) : name);
  const { view, apart } = commonCopies(given, keyOf);
  const reports = given.map(view);
  const kernels = regrouped(
    reports.map(({ kernels }) => kernels),
    keyOf,
  );
  const ranges = regrouped(
    reports.map(({ ranges }) => ranges),
    patternOf,
  );
  return {
    reports: reports.map((report, i) => ({ ...report, kernels: kernels[i], ranges: ranges[i] })),
    apart,
  };
}

/** Only a report of this release tells which kernels are named after ranges. */
function renamedPatterns(reports: readonly Report[]): Set<string> {
  const kernels = reports.flatMap(({ kernels, copy_kernels = [] }) => [...(kernels ?? []), ...copy_kernels]);
  return new Set(kernels.flatMap(({ name, renamed }) => (renamed ? [patternOf(name)] : [])));
}

/** HIP copies with a copy engine or with a kernel, and reports differ in what they know of each. */
function commonCopies(
  reports: readonly Report[],
  keyOf: (kernel: string) => string,
): Pick<CommonGround, 'apart'> & { view(report: Report): Report } {
  if (reports.some(({ copy_kernels }) => !copy_kernels)) {
    const keys = new Set(
      reports.flatMap(({ copy_kernels = [] }) => copy_kernels.map(({ name }) => keyOf(name))),
    );
    const has = (name: string): boolean => keys.has(keyOf(name)) || isCopyKernel(name);
    return { view: asFirstRelease, apart: { section: 'kernels', has } };
  }
  const lacksDirections = reports.some(({ copies }) =>
    copies?.some(({ name }) => name === UNKNOWN_DIRECTION),
  );
  const byEngines = reports.some(({ engine_copies }) => engine_copies?.length);
  const byKernels = reports.some(({ kernel_copies }) => kernel_copies);

  function copiesOf({ kernels, copies, engine_copies, kernel_copies }: Report): Report['copies'] {
    if ((byEngines && !engine_copies) || (byKernels && !kernels)) return null;
    if (!lacksDirections) return copies ?? (byKernels ? [] : null);
    return [
      ...(engine_copies ?? []),
      ...(kernel_copies ? [{ ...kernel_copies, name: UNKNOWN_DIRECTION }] : []),
    ];
  }
  return {
    view: (report) => ({ ...report, copies: copiesOf(report) }),
    apart: lacksDirections ? { section: 'copies', has: (name) => name === UNKNOWN_DIRECTION } : undefined,
  };
}

/**
 * A report as the first release would give it: copy kernels among the kernels, and only the engines' work as copies.
 */
function asFirstRelease(report: Report): Report {
  const { kernels, copy_kernels, engine_copies = null } = report;
  if (!copy_kernels) return report;
  const copying = new Set(copy_kernels.map(({ name }) => name));
  const others = kernels?.filter(({ name }) => !copying.has(name));
  return { ...report, kernels: others ? [...others, ...copy_kernels] : null, copies: engine_copies };
}
