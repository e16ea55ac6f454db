// The GPU time of each range: that of all the work that its thread submitted while it was open.
import { Sorter } from '../store/sorter';
import { MOST_GROUPS } from './name-groups';

/** At one moment, ranges open before work is submitted, and close after. */
enum Event {
  Open,
  Work,
  Close,
}

/** Each thread has a running total of GPU time. A range has what was added to it between its two ends. */
export class RangeTime {
  private readonly events: Sorter<'time' | 'event' | 'thread' | 'value'>;
  /** By the id of a range's group. */
  private readonly totals = new Float64Array(MOST_GROUPS + 1);

  constructor(tmpFolder: string) {
    this.events = new Sorter({ by: ['time', 'event'], keep: ['thread', 'value'] }, tmpFolder);
  }

  addWork(thread: number, submitted: number, ns: number): void {
    this.add(submitted, Event.Work, thread, ns);
  }

  /** For work of which only the innermost range is known. */
  credit(id: number, ns: number): void {
    this.totals[id] += ns;
  }

  addRange(thread: number, id: number, start: number, end: number): void {
    this.add(start, Event.Open, thread, id);
    this.add(end, Event.Close, thread, id);
  }

  /** The GPU time of each group, by its id. */
  finish(): Float64Array {
    const { totals } = this;
    const running = new Map<number, { ns: number }>();
    let [lastThread, total] = [-1, { ns: 0 }];
    for (const { length, event, thread, value } of this.events.sorted()) {
      for (let row = 0; row < length; row++) {
        if (thread[row] !== lastThread) {
          lastThread = thread[row];
          total = running.get(lastThread) ?? { ns: 0 };
          running.set(lastThread, total);
        }
        if (event[row] === Event.Work) total.ns += value[row];
        else totals[value[row]] += event[row] === Event.Close ? total.ns : -total.ns;
      }
    }
    return totals;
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
