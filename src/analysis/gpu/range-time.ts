// The GPU time of each range: that of all the work that its thread submitted while it was open, and of the work that
// other threads submitted while it waited for them.
import { memoized } from '../../base/memoized';
import { type Columns, Sorter } from '../../store/sorter';
import { subjectOfKey } from '../subjects';
import { MOST_GROUPS, type NameGroups } from '../totals/name-groups';
import { Thread, Workers } from './workers';

const AUTOGRAD = 'autograd::engine::evaluate_function';

/** At one moment, ranges open before work is submitted, and close after. */
enum Event {
  Open,
  Work,
  Close,
}

/** A sort key that puts a range's work just before the range itself. */
const orderOf = (correlation: number, isRange: boolean): number => 2 * correlation + Number(isRange);

/** Each thread has a running total of GPU time. A range has what was added to it between its two ends. */
export class RangeTime {
  private readonly events: Sorter<'time' | 'event' | 'thread' | 'value'>;
  /** Sorts the work of which only the innermost range is known, together with the ranges: see `orderOf`. */
  private inner?: Sorter<'thread' | 'order' | 'value' | 'start'>;
  /** By the id of a range's group. */
  private readonly totals = new Float64Array(MOST_GROUPS + 1);

  constructor(
    private readonly tmpFolder: string,
    sortBytes: number,
  ) {
    this.events = new Sorter({ by: ['time', 'event'], keep: ['thread', 'value'] }, tmpFolder, sortBytes);
  }

  addWork(thread: number, submitted: number, ns: number): void {
    this.add(submitted, Event.Work, thread, ns);
  }

  /** Adds work of which only the innermost range is known, and not the time of launch. */
  credit(thread: number, correlation: number, id: number, ns: number): void {
    this.totals[id] += ns;
    this.addInner(thread, orderOf(correlation, false), ns, 0);
  }

  /** All work must have been added before the first range. */
  addRange(thread: number, correlation: number, id: number, start: number, end: number): void {
    if (this.inner) this.addInner(thread, orderOf(correlation, true), id, start);
    this.add(start, Event.Open, thread, id);
    this.add(end, Event.Close, thread, id);
  }

  /** The GPU time of each group, by its id. */
  finish(ranges: NameGroups): Float64Array {
    const { totals } = this;
    this.passOutward();
    const isAutograd = ranges.all.map(({ name }) => name.startsWith(AUTOGRAD));
    const inRangesOf = memoized((_subject: number): Thread[] => []);
    const threadOf = memoized((key: number) => new Thread(inRangesOf(subjectOfKey(key))));
    const workers = new Workers();
    function replay({ length, event, thread, value }: Columns<'event' | 'thread' | 'value'>): void {
      let lastKey = thread[0];
      let current = threadOf(lastKey);
      for (let row = 0; row < length; row++) {
        if (thread[row] !== lastKey) {
          lastKey = thread[row];
          current = threadOf(lastKey);
        }
        if (event[row] === Event.Work) {
          workers.launch(current, value[row]);
          continue;
        }
        const group = value[row] | 0;
        totals[group] += event[row] === Event.Close ? current.ns : -current.ns;
        current.isAutograd ||= isAutograd[group];
        if (event[row] === Event.Open) workers.open(current, group);
        else workers.close(current, group);
      }
    }
    for (const batch of this.events.sorted()) replay(batch);
    workers.addTo(totals);
    return totals;
  }

  /** Work counts as submitted when its innermost range opened, so that the ranges around that get it too. */
  private passOutward(): void {
    let [lastThread, awaited, ns] = [-1, -1, 0];
    for (const { length, thread, order, value, start } of this.inner?.sorted() ?? []) {
      for (let row = 0; row < length; row++) {
        if (order[row] % 2 === 0) {
          if (thread[row] !== lastThread || order[row] + 1 !== awaited) ns = 0;
          [lastThread, awaited, ns] = [thread[row], order[row] + 1, ns + value[row]];
        } else if (thread[row] === lastThread && order[row] === awaited) {
          this.addWork(thread[row], start[row], ns);
          this.totals[value[row]] -= ns;
          ns = 0;
        }
      }
    }
  }

  private addInner(thread: number, order: number, value: number, start: number): void {
    this.inner ??= new Sorter({ by: ['thread', 'order'], keep: ['value', 'start'] }, this.tmpFolder);
    const row = this.inner.addRow();
    const { columns } = this.inner;
    columns.thread[row] = thread;
    columns.order[row] = order;
    columns.value[row] = value;
    columns.start[row] = start;
  }

  /** `value` is the nanoseconds of work, or the id of a group. */
  private add(time: number, event: Event, thread: number, value: number): void {
    const row = this.events.addRow();
    const { columns } = this.events;
    columns.time[row] = time;
    columns.event[row] = event;
    columns.thread[row] = thread;
    columns.value[row] = value;
  }
}
