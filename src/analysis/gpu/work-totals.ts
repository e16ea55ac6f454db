// The kernels and copies of many processes, summed up.

import { entryOf } from '../../base/memoized';
import { CopiesByDirection, CopyTotals } from '../copies/copy-totals';
import type { GroupTiming } from '../figures';
import { Collectives } from '../kernels/collectives';
import { Graphs } from '../kernels/graphs';
import type { Site } from '../lines/sites';
import type { StackTime } from '../lines/stack-time';
import { SitedAmount } from '../totals/amount';
import { Durations, longestFirst } from '../totals/durations';
import type { Group, NameGroups } from '../totals/name-groups';

/** What the launches of one row of the kernels' table share. */
export interface KernelEntry {
  readonly group: Group;
  /** The durations of its copy kernels. Under --kernel-rename, they include the other kernels of the same range. */
  readonly withCopies: Durations;
  hasCopies: boolean;
}

export class WorkTotals {
  readonly copies = new CopiesByDirection();
  /** The same copies, by what made them. */
  readonly engineCopies = new CopiesByDirection();
  readonly kernelCopies = new CopyTotals();
  readonly collectives = new Collectives();
  readonly graphs = new Graphs();
  /** By the id of their group. */
  private readonly entries: KernelEntry[] = [];
  readonly latency = new Durations();
  /** By kernel, its launches that used scratch. `bytes` is the most for one work-item. */
  readonly scratch = new Map<Group, SitedAmount>();

  constructor(
    readonly kernels: NameGroups,
    /** Set if any process has call stacks. */
    readonly stackTime?: StackTime,
  ) {}

  kernelTimings(): GroupTiming[] {
    const launched = this.kernels.all.filter(({ durations }) => durations.count > 0);
    return longestFirst(launched.map((group) => timingOf(group, group.durations)));
  }

  /** What the table of kernels would have for the copy kernels' names, if copies stayed in it. */
  copyKernels(): GroupTiming[] {
    const copying = this.entries.filter(({ hasCopies }) => hasCopies);
    return longestFirst(copying.map(({ group, withCopies }) => timingOf(group, withCopies)));
  }

  merge(other: WorkTotals): void {
    this.copies.merge(other.copies);
    this.engineCopies.merge(other.engineCopies);
    this.kernelCopies.merge(other.kernelCopies);
    this.collectives.merge(other.collectives);
    this.graphs.merge(other.graphs);
    this.latency.merge(other.latency);
    const joined = this.kernels.merge(other.kernels);
    for (const { group, withCopies, hasCopies } of Object.values(other.entries)) {
      const entry = this.entryOf(joined[group.id]);
      entry.withCopies.merge(withCopies);
      entry.hasCopies ||= hasCopies;
    }
    for (const [{ id }, used] of other.scratch) {
      const amount = entryOf(this.scratch, joined[id], () => new SitedAmount());
      const mostBytes = Math.max(amount.bytes, used.bytes);
      amount.merge(used).bytes = mostBytes;
    }
    if (other.stackTime)
      this.stackTime?.merge(other.stackTime, new Map(other.kernels.all.map((it) => [it, joined[it.id]])));
  }

  entryOf(group: Group): KernelEntry {
    this.entries[group.id] ??= {
      group,
      withCopies: new Durations(),
      hasCopies: false,
    };
    return this.entries[group.id];
  }

  addScratch(kernel: Group, ns: number, bytes: number, site?: Site): void {
    const amount = this.scratch.get(kernel) ?? new SitedAmount();
    amount.stakes.add(site, ns);
    this.scratch.set(kernel, amount);
    amount.add(ns, Math.max(0, bytes - amount.bytes));
  }
}

function timingOf(kernel: Group, durations: Durations): GroupTiming {
  return { ...kernel.timing(durations), ...(kernel.isRange && { renamed: true }) };
}
