import { Memo } from '../../base/memo';
import type { Domain } from '../../model/operation';
import { categoryName } from './annotations';
import { MARGIN_NS, type ProcessTracks } from './process-tracks';
import type { Track } from './track';

const UNIT_BYTES = 1024;

/** A number of bytes over time. Its samples may be announced ahead, and in any order. */
class Counter {
  /** A binary heap by time, of the samples that are not yet written. */
  private readonly times: number[] = [];
  private readonly changes: number[] = [];
  private size = 0;
  private bytes = 0;

  constructor(readonly track: Track) {}

  /** Asks for a sample at `time`, when the bytes change by `change`. */
  add(time: number, change: number): void {
    const { times, changes } = this;
    let at = this.size++;
    for (let parent = (at - 1) >> 1; at > 0 && times[parent] > time; parent = (at - 1) >> 1) {
      times[at] = times[parent];
      changes[at] = changes[parent];
      at = parent;
    }
    times[at] = time;
    changes[at] = change;
  }

  /** Writes the samples before `limit`, one for each time. No earlier one may be added afterwards. */
  writeBefore(limit: number): void {
    const { times, changes } = this;
    while (this.size > 0 && times[0] < limit) {
      const time = times[0];
      this.bytes += changes[0];
      this.removeFirst();
      if (this.size === 0 || times[0] !== time)
        this.track.sample(time, Math.max(0, Math.floor(this.bytes / UNIT_BYTES)));
    }
  }

  private removeFirst(): void {
    const { times, changes } = this;
    const last = --this.size;
    let at = 0;
    for (let child = 1; child < last; child = 2 * at + 1) {
      if (child + 1 < last && times[child + 1] < times[child]) child++;
      if (times[child] >= times[last]) break;
      times[at] = times[child];
      changes[at] = changes[child];
      at = child;
    }
    times[at] = times[last];
    changes[at] = changes[last];
  }
}

/** One domain's counter tracks, one for each agent. They all begin and end together, at 0. */
export class Counters {
  private readonly byAgent: Memo<Counter>;
  private first = Number.POSITIVE_INFINITY;
  private last = 0;

  constructor(parent: ProcessTracks, domain: Domain, title: string) {
    this.byAgent = new Memo((agent) => {
      const words = parent.agentWords(agent);
      const track = parent.addTrack({
        name: `${title} ${words.title} (${words.type})`,
        counter: { category: categoryName(domain), unitBytes: UNIT_BYTES },
      });
      track.sample(this.first - MARGIN_NS, 0);
      return new Counter(track);
    });
  }

  /** The counter that a record changes. Records must come by start. */
  of(agent: number, start: number, end: number): Counter {
    if (start < this.first) this.first = start;
    if (end > this.last) this.last = end;
    return this.byAgent.get(agent);
  }

  finish(): void {
    for (const counter of this.byAgent.values) {
      counter.writeBefore(Number.POSITIVE_INFINITY);
      counter.track.sample(this.last + MARGIN_NS, 0);
    }
  }
}
