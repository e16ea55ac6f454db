import { Phrase } from '../../base/bytes/phrase';
import { isFree } from '../../model/operation';
import type { Columns } from '../../store/sorter';
import { encodeAnnotations, Key, putAnnotation } from './annotations';
import { Counters } from './counters';
import { Memo } from './memo';
import type { Timeline, TrackGroup } from './timeline';

export const MEMORY_COLUMNS = ['name', 'operation', 'thread', 'agent', 'address', 'size'] as const;
type Memory = Columns<'start' | 'end' | 'correlation' | (typeof MEMORY_COLUMNS)[number]>;

/** The slices of allocations and frees, and the counters of allocated and scratch bytes. */
export class MemorySlices {
  private readonly isScratch: boolean[];
  private readonly isFree: boolean[];
  private readonly groups: Memo<TrackGroup>;
  private readonly agents: Memo<Phrase>;
  private readonly allocated: Counters;
  private readonly scratch: Counters;
  /** By agent, what its scratch counter shows. */
  private readonly scratchBytes = new Map<number, number>();

  constructor(private readonly timeline: Timeline) {
    const { operations } = timeline.process;
    this.isScratch = operations.map(({ domain }) => domain === 'SCRATCH_MEMORY');
    this.isFree = operations.map(isFree);
    this.groups = new Memo((agent, thread) => {
      const { node, type } = timeline.agentWords(agent);
      const name = `MEMORY ALLOCATION on AGENT [${node}] THREAD [${timeline.threadNumber(thread)}] (${type})`;
      return timeline.addGroup(name, 'none');
    });
    this.agents = new Memo(
      (agent) => new Phrase(encodeAnnotations({ agent: timeline.agentWords(agent).id })),
    );
    this.allocated = new Counters(timeline, 'MEMORY_ALLOCATION', 'ALLOCATE BYTES on');
    this.scratch = new Counters(timeline, 'SCRATCH_MEMORY', 'SCRATCH MEMORY on');
  }

  write(rows: Memory): void {
    const agents = this.timeline.process.agents.length;
    for (let row = 0; row < rows.length; row++) {
      const free = this.isFree[rows.operation[row] | 0];
      const agent = rows.agent[row];
      const bytes = rows.size[row] || 0;
      if (this.isScratch[rows.operation[row] | 0]) {
        const shown = free ? 0 : bytes;
        sample(this.scratch, rows, row, shown - (this.scratchBytes.get(agent) ?? 0));
        this.scratchBytes.set(agent, shown);
      } else if (agent < agents || !free) {
        // The other frees are on their threads' tracks.
        this.writeSlice(rows, row, free ? 0 : bytes);
        if (agent < agents && rows.address[row] > 0) sample(this.allocated, rows, row, free ? -bytes : bytes);
      }
    }
  }

  finish(): void {
    this.allocated.finish();
    this.scratch.finish();
  }

  private writeSlice(rows: Memory, row: number, bytes: number): void {
    const { timeline } = this;
    const track = this.groups.get(rows.agent[row], rows.thread[row]).place(rows.start[row], rows.end[row]);
    let at = track.begin(rows.start[row], rows.name[row] | 0, 0);
    const { view } = timeline.out;
    at = timeline.putCommon(view, at, rows, row);
    at = this.agents.get(rows.agent[row]).put(view, at);
    at = putAnnotation(view, at, Key.allocation_size, bytes);
    track.commitBegin(putAnnotation(view, at, Key.starting_address, rows.address[row]));
  }
}

function sample(counters: Counters, { agent, start, end }: Memory, row: number, change: number): void {
  const counter = counters.of(agent[row], start[row], end[row]);
  counter.writeBefore(start[row]);
  counter.add(start[row], change);
  counter.add(end[row], 0);
}
