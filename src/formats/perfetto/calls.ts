import { createBatch } from '../../model/batch';
import { isEvent, isFree } from '../../model/operation';
import type { Process } from '../../model/trace';
import type { Columns } from '../../store/sorter';
import { Key, putAnnotation } from './annotations';
import { ARROW_BYTES, type Arrows } from './arrows';
import type { EventAnnotations } from './events';
import { Memo } from './memo';
import type { Timeline, TrackGroup } from './timeline';

/** `detail` is a call's stream, a free's address or the number of an event's annotations: every column makes the sort slower. */
export const CALL_COLUMNS = ['name', 'operation', 'thread', 'ancestor', 'detail'] as const;
type Calls = Columns<'start' | 'end' | 'correlation' | (typeof CALL_COLUMNS)[number]>;

/** What goes on the threads' tracks: calls, markers, and frees of memory that no agent is known to own. */
export function* readCalls(process: Process, events: EventAnnotations): Generator<Calls> {
  const hasEvents = process.operations.some((it) => isEvent(it) && process.counts.has(it.domain));
  for (const batch of process.read('calls')) {
    // Spelled out, as a batch may have few rows and spreading its columns is slow.
    const { length, start, end, correlation, name, operation, thread, ancestor, stream } = batch;
    for (let row = 0; hasEvents && row < length; row++) {
      if (events.isEvent[operation[row]]) stream[row] = events.keep(batch, row);
    }
    yield { length, start, end, correlation, name, operation, thread, ancestor, detail: stream };
  }
  if (!process.counts.has('MEMORY_ALLOCATION')) return;
  const frees = process.operations.map(isFree);
  const kept = ['start', 'end', 'correlation', 'name', 'operation', 'thread', 'address'] as const;
  let strays = createBatch('memory', 0);
  for (const batch of process.read('memory', ['MEMORY_ALLOCATION'])) {
    if (strays.start.length < batch.length) strays = createBatch('memory', batch.length);
    strays.length = 0;
    for (let row = 0; row < batch.length; row++) {
      if (!frees[batch.operation[row] | 0] || batch.agent[row] < process.agents.length) continue;
      for (const column of kept) strays[column][strays.length] = batch[column][row];
      strays.length++;
    }
    if (strays.length > 0) yield { ...strays, detail: strays.address };
  }
}

/** Writes what `readCalls` gives, once it is in start order. */
export class CallSlices {
  private readonly threads: Memo<TrackGroup>;
  private readonly isHip: boolean[];
  private readonly isFree: boolean[];

  constructor(
    private readonly timeline: Timeline,
    private readonly arrows: Arrows,
    private readonly events: EventAnnotations,
  ) {
    const { operations } = timeline.process;
    this.threads = new Memo((thread) => timeline.addThread(thread));
    this.isHip = operations.map(({ domain }) => domain === 'HIP_API');
    this.isFree = operations.map(isFree);
  }

  write(rows: Calls): void {
    const { timeline, arrows, events, threads, isHip, isFree } = this;
    const { length, start, end, name, operation, thread, correlation, ancestor, detail } = rows;
    for (let row = 0; row < length; row++) {
      const free = isFree[operation[row] | 0];
      const tails = free || correlation[row] === 0 ? 0 : arrows.countFrom(correlation[row]);
      const track = threads.get(thread[row]).place(start[row], end[row]);
      const event = events.isEvent[operation[row] | 0] ? events.get(detail[row]) : undefined;
      let at = track.begin(start[row], name[row] | 0, event ? event.length : tails * ARROW_BYTES);
      const { view } = timeline.out;
      at = timeline.putCommon(view, at, rows, row);
      if (free) {
        at = putAnnotation(view, at, Key.allocation_size, 0);
        at = putAnnotation(view, at, Key.starting_address, detail[row]);
      } else {
        at = putAnnotation(view, at, Key.ancestor_id, ancestor[row]);
        if (isHip[operation[row] | 0]) at = putAnnotation(view, at, Key.stream_ID, detail[row]);
        if (event) at = event.put(view, at);
      }
      track.commitBegin(tails === 0 ? at : arrows.putTails(view, at, correlation[row], tails));
    }
  }
}
