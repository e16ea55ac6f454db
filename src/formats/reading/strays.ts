// Which of a process's times cannot be of its run. Times here are readings of the clock, and need not be exact.

/** The first and the last of some times. */
export type Span = readonly [number, number];

export const DAY_NS = 86_400e9;
/** No machine runs a GPU program this soon after its boot, and no relative clock waits this long for its second record. */
export const ZERO_GAP_NS = 60e9;
/** A stray lies this many times farther from the run than the run is long. */
const STRAY_RATIO = 1000;
const STRAY_SHARE = 0.01;
/** A start and an end. */
const TIMES_OF_RECORD = 2;

interface Group {
  first: number;
  last: number;
  count: number;
}

/** Takes the start and end of each record, and finds the span of those that belong together. */
export class Strays {
  private readonly days = new Map<number, Group>();
  /** A time that was never set reads 0. */
  private zeros = 0;
  private count = 0;

  add(time: number): void {
    this.count++;
    if (time === 0) {
      this.zeros++;
      return;
    }
    const key = Math.floor(time / DAY_NS);
    const day = this.days.get(key);
    if (day) join(day, time, time, 1);
    else this.days.set(key, { first: time, last: time, count: 1 });
  }

  /** Whatever lies in `life`, which the file gives for the process, is possible. */
  spanOfRun(life?: Span): Span {
    const groups = this.groups();
    if (groups.length === 0) return [0, 0];
    const main = groups.reduce((most, group) => (group.count > most.count ? group : most));
    const isStray = ({ first, last, count }: Group): boolean => {
      const gap = Math.max(first - main.last, main.first - last);
      if (count > Math.max(TIMES_OF_RECORD, STRAY_SHARE * this.count)) return false;
      if (gap >= Number.MAX_SAFE_INTEGER) return true;
      if (life && first >= life[0] && last <= life[1]) return false;
      return count < main.count && gap > STRAY_RATIO * (main.last - main.first);
    };
    const kept = groups.filter((group) => !isStray(group));
    const [{ first }, { last }] = [kept[0], kept[kept.length - 1]];
    return [this.zeros > 0 && first <= ZERO_GAP_NS ? 0 : first, last];
  }

  /** In order, with more than a day between any two. */
  private groups(): Group[] {
    const groups: Group[] = [];
    for (const day of [...this.days.values()].sort((a, b) => a.first - b.first)) {
      const before = groups.at(-1);
      if (before && day.first - before.last <= DAY_NS) join(before, day.first, day.last, day.count);
      else groups.push({ ...day });
    }
    return groups;
  }
}

function join(group: Group, first: number, last: number, count: number): void {
  group.first = Math.min(group.first, first);
  group.last = Math.max(group.last, last);
  group.count += count;
}
