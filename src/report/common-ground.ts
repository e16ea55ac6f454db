// HIP copies with a copy engine or with a kernel, and reports differ in what they know of each. This brings the
// reports of a comparison to what all of them hold.

import { UNKNOWN_DIRECTION } from '../analysis/copy-kernels';
import type { Report } from '../analysis/report';
import { isCopyKernel } from '../model/code';

export interface CommonGround {
  view(report: Report): Report;
  /** Where the copies that kernels made are listed, if that is apart from those of their direction. */
  readonly apart?: { readonly section: 'kernels' | 'copies'; has(name: string): boolean };
}

export function commonGround(reports: readonly Report[]): CommonGround {
  if (reports.some(({ copy_kernels }) => !copy_kernels)) {
    const names = new Set(reports.flatMap(({ copy_kernels = [] }) => copy_kernels.map(({ name }) => name)));
    const has = (name: string): boolean => names.has(name) || isCopyKernel(name);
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

/** Its reports list copy kernels among the kernels, and only the engines' work as copies. */
function asFirstRelease(report: Report): Report {
  const { kernels, copy_kernels, engine_copies = null } = report;
  if (!copy_kernels) return report;
  const others = kernels?.filter((kernel) => !copy_kernels.some(({ name }) => name === kernel.name));
  return { ...report, kernels: others ? [...others, ...copy_kernels] : null, copies: engine_copies };
}
