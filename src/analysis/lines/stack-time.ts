// GPU time by call stack, and by the user's own line.
import { groupBy } from '../../base/group-by';
import { entryOf } from '../../base/memoized';
import type { Batch } from '../../model/batch';
import type { Subject } from '../subjects';
import { Amount } from '../totals/amount';
import { MOST_GROUPS, REST } from '../totals/name-groups';
import type { Line, Site } from './sites';

/** A kernel, or the copies of one direction. */
export interface Launched {
  readonly name: string;
  readonly isCopy?: true;
}

/** What one stack of a process launched of one kernel. */
export class StackWork extends Amount {
  constructor(
    readonly subject: Subject,
    /** An index into `Process.stacks`, or 0 for none. */
    readonly stack: number,
    readonly site: Site | undefined,
    public launched: Launched,
  ) {
    super();
  }
}

export interface LineTime extends Line {
  readonly gpu_ns: number;
  readonly share: number;
  readonly launches: number;
  /** Those with the most time. */
  readonly kernels: readonly { readonly name: string; readonly gpu_ns: number; readonly launches: number }[];
  readonly other_kernels: number;
  readonly rest?: true;
}

const MAIN_KERNELS = 5;
const NO_LINE: Line = { function: null, file: null, line: null, binary: null };
const OTHER_LINES: Line = { ...NO_LINE, function: REST };

export class StackTime {
  readonly all: StackWork[] = [];
  private readonly directions = new Map<string, Launched>();
  /** The work of the process that was added last, by what was launched and then by stack. */
  private latest?: { readonly subject: Subject; readonly works: Map<Launched, Map<number, StackWork>> };

  copiesOf(direction: string): Launched {
    return entryOf(this.directions, direction, () => ({
      name: direction === 'fill' ? direction : `copy, ${direction}`,
      isCopy: true,
    }));
  }

  /** `kernels` maps each of `other`'s kernels to the same kernel here. */
  merge(other: StackTime, kernels: ReadonlyMap<Launched, Launched>): void {
    const copies = new Map(Array.from(other.directions, ([direction, it]) => [it, this.copiesOf(direction)]));
    for (const work of other.all) {
      work.launched = (kernels.get(work.launched) ?? copies.get(work.launched)) as Launched;
      this.all.push(work);
    }
  }

  /** Returns the row's site. */
  add(
    subject: Subject,
    { stack: stacks, start, end }: Batch<'dispatches'> | Batch<'copies'>,
    row: number,
    launched: Launched,
  ): Site | undefined {
    const stack = stacks[row] | 0;
    if (this.latest?.subject !== subject) this.latest = { subject, works: new Map() };
    const byStack = entryOf(this.latest.works, launched, () => new Map<number, StackWork>());
    let work = byStack.get(stack);
    if (!work) {
      work = new StackWork(subject, stack, subject.sites?.at(stack), launched);
      byStack.set(stack, work);
      this.all.push(work);
    }
    work.add(end[row] - start[row]);
    return work.site;
  }

  /** Each line's GPU time, from the largest. With the work that has no line, they add up to all kernels and copies. */
  lineTimes(): LineTime[] {
    const allNs = sumOf(this.all).gpu_ns;
    const lines = ranked(groupBy(this.all, ({ site }) => site?.line ?? NO_LINE));
    const rest = lines.splice(MOST_GROUPS).flatMap(({ works }) => works);
    if (rest.length > 0) lines.push({ key: OTHER_LINES, works: rest, ...sumOf(rest) });
    return lines.map(({ key: line, works, gpu_ns, launches }) => {
      const kernels = ranked(groupBy(works, ({ launched }) => launched));
      return {
        ...line,
        gpu_ns,
        share: gpu_ns / allNs || 0,
        launches,
        kernels: kernels
          .slice(0, MAIN_KERNELS)
          .map(({ key: { name }, gpu_ns, launches }) => ({ name, gpu_ns, launches })),
        other_kernels: Math.max(0, kernels.length - MAIN_KERNELS),
        ...(line === OTHER_LINES && { rest: true }),
      };
    });
  }
}

type Sum = Pick<LineTime, 'gpu_ns' | 'launches'>;

const sumOf = (works: readonly StackWork[]): Sum => ({
  gpu_ns: works.reduce((sum, { ns }) => sum + ns, 0),
  launches: works.reduce((sum, { count }) => sum + count, 0),
});

const ranked = <Key>(groups: Map<Key, StackWork[]>): (Sum & { key: Key; works: StackWork[] })[] =>
  Array.from(groups, ([key, works]) => ({ key, works, ...sumOf(works) })).sort((a, b) => b.gpu_ns - a.gpu_ns);
