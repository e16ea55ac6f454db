import { NO_TRACK } from '../../analysis/timeline/lanes';
import type { Slices } from '../../analysis/timeline/timeline';
import { Phrase } from '../../base/bytes/phrase';
import { Memo } from '../../base/memo';
import { isFree } from '../../model/operation';
import type { Columns } from '../../store/sorter';
import { encodeAnnotations, Key, putAnnotation } from './annotations';
import { Counters } from './counters';
import type { ProcessTracks } from './process-tracks';
import { SliceTracks } from './slice-tracks';

const COLUMNS = ['track', 'name', 'operation', 'thread', 'agent', 'address', 'size'] as const;
type Column = (typeof COLUMNS)[number];
type Memory = Columns<'start' | 'end' | Column>;

/** The slices of allocations and frees, and the counters of allocated and scratch bytes. */
export class MemorySlices {
  readonly tracks: SliceTracks<Column>;
  private readonly isScratch: boolean[];
  private readonly isFree: boolean[];
  private readonly titles: Memo<string>;
  private readonly agents: Memo<Phrase>;
  private readonly allocated: Counters;
  private readonly scratch: Counters;
  /** By agent, what its scratch counter shows. */
  private readonly scratchBytes = new Map<number, number>();

  constructor(private readonly parent: ProcessTracks) {
    const { operations } = parent.process;
    this.isScratch = operations.map(({ domain }) => domain === 'SCRATCH_MEMORY');
    this.isFree = operations.map(isFree);
    this.titles = new Memo((agent, thread) => {
      const { node, type } = parent.agentWords(agent);
      return `MEMORY ALLOCATION on AGENT [${node}] THREAD [${parent.threadNumber(thread)}] (${type})`;
    });
    const layout = { trackBy: 'track', overlap: 'none', keep: COLUMNS } as const;
    this.tracks = new SliceTracks(parent, layout, (key) => ({ name: this.titles.values[key] }));
    this.agents = new Memo(
      (agent) => new Phrase(encodeAnnotations({ agent_id: parent.agentWords(agent).id })),
    );
    this.allocated = new Counters(parent, 'MEMORY_ALLOCATION', 'ALLOCATE BYTES on');
    this.scratch = new Counters(parent, 'SCRATCH_MEMORY', 'SCRATCH MEMORY on');
  }

  write(): void {
    this.tracks.add(this.read());
    for (const slices of this.tracks.slices()) this.writeSlices(slices);
    this.allocated.finish();
    this.scratch.finish();
  }

  /** Scratch has only a counter, and the frees that no agent owns are on their threads' tracks. */
  private *read() {
    const { process } = this.parent;
    for (const batch of process.read('memory')) {
      const { length, operation, agent, thread } = batch;
      const track = new Float64Array(length);
      for (let row = 0; row < length; row++) {
        const isStray = this.isFree[operation[row] | 0] && !(agent[row] < process.agents.length);
        track[row] =
          isStray || this.isScratch[operation[row] | 0]
            ? NO_TRACK
            : this.titles.indexOf(agent[row], thread[row]);
      }
      yield { ...batch, track };
    }
  }

  private writeSlices(slices: Slices<Column>): void {
    const { rows } = slices;
    const agents = this.parent.process.agents.length;
    for (let row = 0; row < rows.length; row++) {
      const free = this.isFree[rows.operation[row] | 0];
      const agent = rows.agent[row];
      const bytes = rows.size[row] || 0;
      if (this.isScratch[rows.operation[row] | 0]) {
        const shown = free ? 0 : bytes;
        sample(this.scratch, rows, row, shown - (this.scratchBytes.get(agent) ?? 0));
        this.scratchBytes.set(agent, shown);
      } else if (rows.track[row] !== NO_TRACK) {
        this.writeSlice(slices, row, free ? 0 : bytes);
        if (agent < agents && rows.address[row] > 0) sample(this.allocated, rows, row, free ? -bytes : bytes);
      }
    }
  }

  private writeSlice(slices: Slices<Column>, row: number, bytes: number): void {
    const { parent } = this;
    const { rows } = slices;
    const track = this.tracks.advanceTo(slices, row);
    let at = track.begin(rows.start[row], rows.name[row] | 0, 0, this.tracks.stackAt(slices, row));
    const { view } = parent.out;
    at = parent.putCommon(view, at, rows.operation[row] | 0, rows.start, rows.end, row);
    at = putAnnotation(view, at, Key.tid, rows.thread[row]);
    at = putAnnotation(view, at, Key.corr_id, rows.correlation[row]);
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
