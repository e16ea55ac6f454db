// Each kernel's and each family's part of all kernels' time.

import type { FamilyTime, GroupTiming, KernelTiming } from '../figures';
import { longestFirst } from '../totals/durations';
import { type Family, familyOf } from './families';
import { shortNames } from './short-names';

interface KernelShares {
  readonly kernels: KernelTiming[] | null;
  readonly families: FamilyTime[] | null;
}

/** Mangled names were asked for, and ranges' names are the program's own words, so neither is shortened. */
export function kernelShares(timings: readonly GroupTiming[] | null, areMangled: boolean): KernelShares {
  if (!timings) return { kernels: null, families: null };
  const allNs = timings.reduce((sum, { total_ns }) => sum + total_ns, 0);
  const shareOf = (ns: number): number => (allNs === 0 ? 0 : ns / allNs);
  const shorts = shortNames(timings.map(({ name }) => name));
  const kernels = timings.map((timing, index) => ({
    ...timing,
    short_name: areMangled || timing.renamed ? timing.name : shorts[index],
    family: timing.rest ? 'other' : familyOf(timing.name),
    share: shareOf(timing.total_ns),
  }));
  const sums = new Map<Family, { calls: number; total_ns: number }>();
  for (const { family, calls, total_ns } of kernels) {
    const sum = sums.get(family) ?? { calls: 0, total_ns: 0 };
    sums.set(family, { calls: sum.calls + calls, total_ns: sum.total_ns + total_ns });
  }
  const families = Array.from(sums, ([name, sum]) => ({ name, ...sum, share: shareOf(sum.total_ns) }));
  return { kernels, families: longestFirst(families) };
}
