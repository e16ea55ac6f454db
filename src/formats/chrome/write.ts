import { ArrowEnds, Arrows, joinArrows } from '../../analysis/timeline/arrows';
import type { Lane } from '../../analysis/timeline/lanes';
import { type Slices, Timeline } from '../../analysis/timeline/timeline';
import { Phrase } from '../../base/bytes/phrase';
import { Memo } from '../../base/memo';
import { BATCH_ROWS, type Batch } from '../../model/batch';
import { type Process, recordCount } from '../../model/trace';
import type { Writer } from '../output-options';
import { viewOf } from '../rocprofv3/arguments';
import { ArgumentsMember } from './arguments';
import { Events, FIRST_GPU_PID, pidOf, spansOf } from './events';

/** Linux's thread ids stay below this. A track's further lanes take the `tid`s from here. */
const FIRST_SPARE_TID = 2 ** 22;
const MARKER_PID = pidOf('MARKER_API');
const BYTES = new Phrase(',"bytes":"');
/** Tells a range that was started from one that was pushed. */
const STARTED = new Phrase(',"started":"');
const QUEUE_ID = new Phrase(',"queue-id":"');

/** A track's `pid` and `tid`, and what the `tid` stands for. */
interface Track {
  readonly pid: number;
  readonly tid: number;
  readonly noun: string;
}

/** `detail` is a copy's bytes, or a kernel's queue. */
type WorkColumn = 'track' | 'name' | 'thread' | 'call' | 'detail';

/** Writes the timeline of legacy rocprof. */
export const writeChrome: Writer = (process, files, { tmpFolder }) => {
  files.write('.chrome.json', (out) => {
    const writer = new SliceWriter(process, new Events(out, process), tmpFolder);
    try {
      writer.write();
    } finally {
      writer.close();
    }
  });
};

class SliceWriter {
  private readonly arrows: Arrows;
  private readonly tails: ArrowEnds;
  private readonly heads: ArrowEnds;
  private readonly markers: Timeline<'name' | 'thread' | 'operation'>;
  private readonly copies: Timeline<WorkColumn>;
  private readonly kernels: Timeline<WorkColumn>;
  private readonly queues = new Memo<Track>((gpu, tid) => ({ pid: FIRST_GPU_PID + gpu, tid, noun: 'Queue' }));
  private readonly pids: Int32Array;
  private readonly arguments: ArgumentsMember;

  constructor(
    private readonly process: Process,
    private readonly events: Events,
    tmpFolder: string,
  ) {
    this.arrows = new Arrows(tmpFolder, recordCount(process));
    this.tails = new ArrowEnds(tmpFolder);
    this.heads = new ArrowEnds(tmpFolder);
    this.markers = new Timeline(
      { trackBy: 'thread', overlap: 'nested', keep: ['name', 'operation'] },
      tmpFolder,
    );
    const heads = { arrows: this.arrows, cause: 'call' } as const;
    const work = { trackBy: 'track', overlap: 'none', keep: ['name', 'thread', 'detail'], heads } as const;
    this.copies = new Timeline<WorkColumn>(work, tmpFolder);
    this.kernels = new Timeline<WorkColumn>(work, tmpFolder);
    this.pids = Int32Array.from(process.operations, ({ domain }) => pidOf(domain));
    this.arguments = new ArgumentsMember(events.out, process);
  }

  write(): void {
    const { process, events, copies, kernels } = this;
    this.writeMarkers();
    kernels.add(this.readKernels());
    copies.add(this.readCopies());
    // A thread's calls nest by nature, so they need neither sorting nor lanes.
    for (const batch of process.read('calls')) this.writeCalls(batch);
    const copyPlaces = new Places(events, copies.lanes, () => ({
      pid: pidOf('MEMORY_COPY'),
      tid: 0,
      noun: 'Copies',
    }));
    for (const slices of copies.slices()) this.writeWork(slices, copyPlaces, BYTES);
    const kernelPlaces = new Places(events, kernels.lanes, (track) => this.queues.values[track]);
    for (const slices of kernels.slices()) this.writeWork(slices, kernelPlaces, QUEUE_ID);
    joinArrows(this.tails, this.heads, events.arrow.bind(events));
    events.finish();
  }

  close(): void {
    for (const part of [this.arrows, this.tails, this.heads, this.markers, this.copies, this.kernels])
      part.close();
  }

  private writeMarkers(): void {
    const { events, markers } = this;
    const places = new Places(events, markers.lanes, (tid) => ({
      pid: MARKER_PID,
      tid,
      noun: 'Thread',
    }));
    const started = this.process.operations.findIndex(({ name }) => name === 'roctxProcessRangeA');
    markers.add(this.process.read('calls', ['MARKER_API']));
    for (const { rows, lane } of markers.slices()) {
      const spans = spansOf(rows);
      for (let row = 0; row < rows.length; row++) {
        events.beginSlice(places.of(lane[row]), spans, row);
        if (rows.operation[row] === started) events.numberMember(STARTED, 1);
        events.endSlice();
      }
    }
  }

  /** Passes over the markers, which is quicker than having a reader take them out. */
  private writeCalls(batch: Batch<'calls'>): void {
    const { events, pids, arrows, tails } = this;
    const { length, start, thread, operation, correlation, argumentsAt, argumentsSize } = batch;
    const spans = spansOf(batch);
    const source = viewOf(batch.bytes);
    for (let row = 0; row < length; row++) {
      const id = operation[row] | 0;
      const pid = pids[id];
      if (pid === MARKER_PID) continue;
      const place = events.placeOf(pid, thread[row]);
      events.beginSlice(place, spans, row);
      this.arguments.write(id, source, argumentsAt[row] | 0, argumentsSize[row] | 0);
      events.endSlice();
      if (arrows.countFrom(correlation[row]) > 0) tails.addEnd(correlation[row], place, start[row]);
    }
  }

  private writeWork({ rows, lane }: Slices<WorkColumn>, places: Places, member: Phrase): void {
    const { events, heads } = this;
    const { length, start, call, detail } = rows;
    const spans = spansOf(rows);
    for (let row = 0; row < length; row++) {
      const place = places.of(lane[row]);
      events.beginSlice(place, spans, row);
      events.numberMember(member, detail[row]);
      events.endSlice();
      if (call[row] > 0) heads.addEnd(call[row], place, start[row]);
    }
  }

  /** All copies are on one track, whose key is left unknown. */
  private *readCopies() {
    for (const batch of this.process.read('copies')) yield { ...batch, detail: batch.size };
  }

  private *readKernels() {
    const { process, queues } = this;
    const track = new Float64Array(Math.min(BATCH_ROWS, process.counts.get('KERNEL_DISPATCH') ?? 0));
    for (const { length, start, end, correlation, name, thread, call, agent, queue } of process.read(
      'dispatches',
    )) {
      for (let row = 0; row < length; row++)
        track[row] = queues.indexOf(process.agents[agent[row]]?.typeIndex ?? 0, queue[row] || 0);
      yield { length, start, end, correlation, name, thread, call, track, detail: queue };
    }
  }
}

/** Gives each lane of a timeline a place, which is named before its first slice. */
class Places {
  private readonly places: number[] = [];
  private spareTid = FIRST_SPARE_TID;

  constructor(
    private readonly events: Events,
    private readonly lanes: readonly Lane[],
    private readonly describe: (track: number) => Track,
  ) {}

  of(lane: number): number {
    if (lane === this.places.length) this.add(this.lanes[lane]);
    return this.places[lane];
  }

  private add({ track, index }: Lane): void {
    const { pid, tid, noun } = this.describe(track);
    const own = index === 0 ? tid : this.spareTid++;
    this.events.nameThread(pid, own, `${noun} ${tid}${index > 0 ? `, Lane ${index + 1}` : ''}`);
    this.places.push(this.events.placeOf(pid, own));
  }
}
