import { memoized } from '../../base/memoized';
import type { Batch, Table } from '../batch';
import type { Domain } from '../operation';
import type { Process } from '../trace';
import { keptRows, recounted } from './kept-rows';
import { nameFilter } from './name-filter';

const DOMAIN: Domain = 'KERNEL_DISPATCH';

type Interval = readonly [first: number, last: number];

export interface KernelFilter {
  readonly include?: string;
  readonly exclude?: string;
  /** Which launches of each kernel, from 1. */
  readonly iterations?: readonly Interval[];
}

/** The same process with only the chosen kernels. Its kernels must be named already. */
export function filterKernels(process: Process, { include, exclude, iterations }: KernelFilter): Process {
  const passes = nameFilter(include, exclude);
  const isNamed = memoized((kernel: number) => {
    const symbol = process.kernels.get(kernel)?.symbol;
    return passes(symbol ? process.namesOf(symbol).formatted : '');
  });
  const chosenIds = iterations && idsOfIterations(process, iterations, isNamed);
  const isChosen = (kernel: number, id: number): boolean =>
    chosenIds ? isWithin(chosenIds.get(kernel) ?? [], id) : isNamed(kernel);

  const dispatches = (domains?: readonly Domain[]): Iterable<Batch<'dispatches'>> =>
    keptRows('dispatches', process.read('dispatches', domains), ({ kernel, id }, row) =>
      isChosen(kernel[row], id[row]),
    );

  return {
    ...process,
    ...recounted(process, DOMAIN, dispatches()),
    read: <T extends Table>(table: T, domains?: readonly Domain[]) =>
      (table === 'dispatches' ? dispatches(domains) : process.read(table, domains)) as Iterable<Batch<T>>,
  };
}

function isWithin(intervals: readonly Interval[], value: number): boolean {
  for (const interval of intervals) if (value >= interval[0] && value <= interval[1]) return true;
  return false;
}

/** Dispatches are read as they ended, but count as they were launched, which is the order of their ids. */
function idsOfIterations(
  process: Process,
  iterations: readonly Interval[],
  isNamed: (kernel: number) => boolean,
): Map<number, Interval[]> {
  const needed = iterations.reduce((most, [, last]) => Math.max(most, last), 0);
  const earliest = (ids: number[]): number[] => ids.sort((a, b) => a - b).slice(0, needed);
  const launches = new Map<number, number[]>();
  for (const { length, kernel, id } of process.read('dispatches')) {
    for (let row = 0; row < length; row++) {
      if (!isNamed(kernel[row])) continue;
      const ids = launches.get(kernel[row]) ?? [];
      launches.set(kernel[row], ids.push(id[row]) > 2 * needed + 1024 ? earliest(ids) : ids);
    }
  }
  return new Map(
    Array.from(launches, ([kernel, all]) => {
      const ids = earliest(all);
      const reached = iterations.filter(([first]) => first <= ids.length);
      return [kernel, reached.map(([first, last]) => [ids[first - 1], ids[Math.min(last, ids.length) - 1]])];
    }),
  );
}
