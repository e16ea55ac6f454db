// One pass over a process's calls, for its ranges and for when it waited for the GPU.
import type { Batch } from '../../model/batch';
import { isRange } from '../../model/operation';
import type { Process } from '../../model/trace';
import { Role, roleOf } from '../calls/roles';
import { type Group, GroupFinder, NameGroups } from '../totals/name-groups';
import { MOST_STEPS } from './steps';

/**
 * The most ranges and the most waits that are kept. Beyond it, the commonest ranges are dropped, and waits are ignored.
 */
const MOST_KEPT = 2 * MOST_STEPS;

/** The ranges of one group, in any order. The arrays are empty if there were too many. */
export class RangeGroup {
  count = 0;
  starts: number[] = [];
  ends: number[] = [];
  threads: number[] = [];

  constructor(readonly group: Group) {}

  drop(): void {
    [this.starts, this.ends, this.threads] = [[], [], []];
  }
}

export class Marks {
  private readonly groups: RangeGroup[] = [];
  private readonly waitEnds: number[] = [];
  private readonly finder: GroupFinder;
  private kept = 0;

  constructor(process: Process) {
    const { operations, names } = process;
    this.finder = new GroupFinder(new NameGroups(), names);
    const ranges = Uint8Array.from(operations, (it) => Number(isRange(it)));
    const waits = Uint8Array.from(operations, (it) =>
      Number([Role.Wait, Role.BlockingCopy].includes(roleOf(it))),
    );
    for (const batch of process.read('calls')) this.add(batch, ranges, waits);
  }

  get ranges(): RangeGroup[] {
    return this.groups.filter(({ group }) => !group.isRest);
  }

  /** When each wait ended, ascending. */
  get waits(): Float64Array {
    return Float64Array.from(this.waitEnds.length < MOST_KEPT ? this.waitEnds : []).sort();
  }

  private add(batch: Batch<'calls'>, ranges: Uint8Array, waits: Uint8Array): void {
    const { length, operation, end } = batch;
    for (let row = 0; row < length; row++) {
      if (ranges[operation[row] | 0]) this.addRange(batch, row);
      else if (waits[operation[row] | 0] && this.waitEnds.length < MOST_KEPT) this.waitEnds.push(end[row]);
    }
  }

  private addRange({ name, start, end, thread }: Batch<'calls'>, row: number): void {
    const group = this.finder.at(name[row], true);
    this.groups[group.id] ??= new RangeGroup(group);
    const ranges = this.groups[group.id];
    if (ranges.count++ > ranges.starts.length) return;
    ranges.starts.push(start[row]);
    ranges.ends.push(end[row]);
    ranges.threads.push(thread[row]);
    if (++this.kept <= MOST_KEPT && ranges.count <= MOST_STEPS) return;
    const commonest = this.groups.reduce((a, b) => (b.starts.length > a.starts.length ? b : a));
    this.kept -= commonest.starts.length;
    commonest.drop();
  }
}
