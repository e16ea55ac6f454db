// The GPU time of each range: that of all the work that its thread submitted while it was open.
import { Sorter } from '../store/sorter';

/** At one moment, ranges open before work is submitted, and close after. */
enum Event {
  Open,
  Work,
  Close,
}

/** Each thread has a running total of GPU time. A range has what was added to it between its two ends. */
export class RangeTime {
  private readonly events: Sorter<'time' | 'event' | 'thread' | 'value'>;
  private readonly names = new Map<string, number>();
  private readonly totals: number[] = [];

  constructor(tmpFolder: string) {
    this.events = new Sorter({ by: ['time', 'event'], keep: ['thread', 'value'] }, tmpFolder);
  }

  /** Stands for a range's name in the other methods. */
  idOf(name: string): number {
    const id = this.names.get(name) ?? this.totals.push(0) - 1;
    this.names.set(name, id);
    return id;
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

  finish(): (name: string) => number {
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
    return (name) => totals[this.idOf(name)];
  }

  /** `value` is the nanoseconds of work, or the id of a range. */
  private add(time: number, event: Event, thread: number, value: number): void {
    const row = this.events.addRow();
    const { columns } = this.events;
    columns.time[row] = time;
    columns.event[row] = event;
    columns.thread[row] = thread;
    columns.value[row] = value;
  }
}
