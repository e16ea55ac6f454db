import { BY_START, type Columns, sortBatches } from '../../store/sorter';
import type { Place, Point, Timeline } from './timeline';

const COLUMNS = ['pid', 'tid', 'time'] as const;

/**
 * Slices that an arrow may begin or end at. Their `start` is the correlation id of the call, and `end` is 1
 * for the call itself, so sorting brings each call just before its GPU work, and no call has to be remembered.
 */
export class ArrowEnds implements Columns<'start' | 'end' | 'correlation' | (typeof COLUMNS)[number]> {
  length = 0;
  readonly start: Float64Array;
  readonly end: Float64Array;
  readonly correlation: Float64Array;
  readonly pid: Float64Array;
  readonly tid: Float64Array;
  readonly time: Float64Array;

  constructor(capacity: number) {
    const columns = Array.from({ length: 5 }, () => new Float64Array(capacity));
    [this.start, this.end, this.pid, this.tid, this.time] = columns;
    this.correlation = this.time;
  }

  add(role: 'call' | 'work', call: number, { pid, tid }: Place, time: number): void {
    const row = this.length++;
    this.start[row] = call;
    this.end[row] = role === 'call' ? 1 : 0;
    this.pid[row] = pid;
    this.tid[row] = tid;
    this.time[row] = time;
  }
}

/** Draws an arrow to each kernel and copy whose call is among `ends`. */
export function writeArrows(timeline: Timeline, ends: Iterable<ArrowEnds>, tmpFolder: string): void {
  let call: { id: number; point: Point } | undefined;
  for (const { length, start, end, pid, tid, time } of sortBatches(
    ends,
    { by: BY_START, keep: COLUMNS },
    tmpFolder,
  )) {
    for (let row = 0; row < length; row++) {
      const point = { pid: pid[row], tid: tid[row], time: time[row] };
      if (end[row] === 1) call = { id: start[row], point };
      else if (call?.id === start[row]) timeline.arrow(call.point, point);
    }
  }
}
