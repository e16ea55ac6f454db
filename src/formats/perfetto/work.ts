import { Phrase, PhraseCache } from '../../base/bytes/phrase';
import { BATCH_ROWS, type Batch } from '../../model/batch';
import { titled } from '../../model/given-names';
import { startedHip } from '../../model/trace';
import type { Columns } from '../../store/sorter';
import { encodeAnnotations, Key, putAnnotation } from './annotations';
import { ARROW_BYTES, type Arrows } from './arrows';
import { Counters } from './counters';
import { Memo } from './memo';
import type { Timeline, TrackGroup } from './timeline';

const SHARED = ['name', 'operation', 'thread', 'stream', 'agent', 'call', 'source', 'size'] as const;
const KERNEL = ['kernel', 'privateBytes', 'groupBytes', 'workgroup'] as const;
/** Kernels and copies are sorted as one. `source` is a queue or an agent; `size` is work-items or bytes. */
export const WORK_COLUMNS = [...SHARED, ...KERNEL];
type Work = Columns<'start' | 'end' | 'correlation' | (typeof WORK_COLUMNS)[number]>;
type Unsorted = Columns<'start' | 'end' | 'correlation' | (typeof SHARED)[number]> &
  Partial<Record<(typeof KERNEL)[number], Float64Array>>;

/** A copy's counter is also sampled this long before and after it. */
const COPY_MARGIN_NS = 1000;

/** The slices of kernels and copies, and the counters of bytes in flight. */
export class WorkSlices {
  private readonly byQueue: boolean;
  private readonly isKernel: boolean[];
  /** By agent, the ids of the queues that ran a kernel. */
  private readonly queueIds = new Memo(() => new Set<number>());
  private readonly streams: Memo<TrackGroup>;
  private readonly queues: Memo<TrackGroup>;
  private readonly copiers: Memo<TrackGroup>;
  private readonly kernels: PhraseCache;
  private readonly routes: Memo<Phrase>;
  private readonly inFlight: Counters;

  constructor(
    private readonly timeline: Timeline,
    private readonly arrows: Arrows,
    groupByQueue: boolean,
  ) {
    const { process } = timeline;
    // Without HIP there are no streams.
    this.byQueue = groupByQueue || !startedHip(process);
    this.isKernel = process.operations.map(({ domain }) => domain === 'KERNEL_DISPATCH');
    this.streams = new Memo((stream) =>
      timeline.addGroup(titled(`STREAM [" ${stream} "] `, process.givenNames?.streams.get(stream)), 'none'),
    );
    this.queues = new Memo((agent, queue) => {
      const { title, type } = timeline.agentWords(agent);
      const number = [...this.queueIds.get(agent)].filter((id) => id < queue).length;
      return timeline.addGroup(
        timeline.agentTitle(`COMPUTE ${title} QUEUE [${number}] ${type}`, agent),
        'none',
      );
    });
    this.copiers = new Memo((agent, thread) => {
      const { node, type } = timeline.agentWords(agent);
      const name = `COPY to AGENT [${node}] THREAD [${timeline.threadNumber(thread)}] (${type})`;
      return timeline.addGroup(timeline.agentTitle(name, agent), 'none');
    });
    this.kernels = new PhraseCache((id, agent) => {
      const words = timeline.agentWords(agent);
      const kernel = process.kernels.get(id);
      return encodeAnnotations({
        ...{ agent: words.id, agent_type: words.type, kernel_id: id },
        ...{ VGPR_Count: kernel?.vgprs, Accum_VGPR_Count: kernel?.accumVgprs, SGPR_Count: kernel?.sgprs },
      });
    });
    this.routes = new Memo((from, to) => {
      const [source, destination] = [timeline.agentWords(from), timeline.agentWords(to)];
      return new Phrase(encodeAnnotations({ src_agent: source.id, dst_agent: destination.id }));
    });
    this.inFlight = new Counters(timeline, 'MEMORY_COPY', 'COPY BYTES to');
  }

  /** The rows to sort. Reading them counts the arrows and the queues. */
  *read(): Generator<Unsorted> {
    const { process } = this.timeline;
    let [size, workgroup] = [new Float64Array(BATCH_ROWS), new Float64Array(BATCH_ROWS)];
    for (const batch of process.read('dispatches')) {
      if (size.length < batch.length)
        [size, workgroup] = [new Float64Array(batch.length), new Float64Array(batch.length)];
      multiply(size, batch.gridX, batch.gridY, batch.gridZ, batch.length);
      multiply(workgroup, batch.workgroupX, batch.workgroupY, batch.workgroupZ, batch.length);
      const rows = unsorted(batch, batch.queue, size);
      rows.kernel = batch.kernel;
      rows.privateBytes = batch.privateBytes;
      rows.groupBytes = batch.groupBytes;
      rows.workgroup = workgroup;
      this.count(rows, this.byQueue);
      yield rows;
    }
    for (const batch of process.read('copies')) {
      const rows = unsorted(batch, batch.sourceAgent, batch.size);
      this.count(rows, false);
      yield rows;
    }
  }

  write(rows: Work): void {
    const { timeline, arrows, isKernel } = this;
    const { length, start, end, name, operation, stream, call, correlation } = rows;
    for (let row = 0; row < length; row++) {
      const kernel = isKernel[operation[row] | 0];
      const track = this.groupOf(rows, row, kernel).place(start[row], end[row]);
      let at = track.begin(start[row], name[row] | 0, ARROW_BYTES);
      const { view } = timeline.out;
      at = timeline.putCommon(view, at, rows, row);
      at = kernel ? this.putKernel(view, at, rows, row) : this.putCopy(view, at, rows, row);
      at = putAnnotation(view, at, Key.stream_ID, stream[row]);
      track.commitBegin(arrows.putHead(view, at, call[row] || correlation[row]));
      if (!kernel) this.sampleCopy(rows, row);
    }
  }

  finish(): void {
    this.inFlight.finish();
  }

  private count({ length, call, correlation, agent, source }: Unsorted, hasQueues: boolean): void {
    for (let row = 0; row < length; row++) {
      this.arrows.add(call[row] || correlation[row]);
      if (hasQueues) this.queueIds.get(agent[row]).add(source[row]);
    }
  }

  private groupOf(rows: Work, row: number, isKernel: boolean): TrackGroup {
    if (!this.byQueue) return this.streams.get(rows.stream[row] || 0);
    if (isKernel) return this.queues.get(rows.agent[row], rows.source[row]);
    return this.copiers.get(rows.agent[row], rows.thread[row]);
  }

  private putKernel(view: DataView, from: number, rows: Work, row: number): number {
    let at = this.kernels.get(rows.kernel[row], rows.agent[row]).put(view, from);
    at = putAnnotation(view, at, Key.queue, rows.source[row] - 1);
    at = putAnnotation(view, at, Key.Scratch_Size, rows.privateBytes[row]);
    at = putAnnotation(view, at, Key.LDS_Block_Size, rows.groupBytes[row]);
    at = putAnnotation(view, at, Key.workgroup_size, rows.workgroup[row]);
    return putAnnotation(view, at, Key.grid_size, rows.size[row]);
  }

  private putCopy(view: DataView, from: number, rows: Work, row: number): number {
    const at = this.routes.get(rows.source[row], rows.agent[row]).put(view, from);
    return putAnnotation(view, at, Key.copy_bytes, rows.size[row]);
  }

  private sampleCopy(rows: Work, row: number): void {
    const start = rows.start[row];
    const end = rows.end[row];
    const bytes = rows.size[row] || 0;
    const counter = this.inFlight.of(rows.agent[row], start, end);
    counter.writeBefore(start - COPY_MARGIN_NS);
    counter.add(start - COPY_MARGIN_NS, 0);
    counter.add(start, bytes);
    counter.add(start + Math.floor((end - start) / 2), 0);
    counter.add(end, -bytes);
    counter.add(end + COPY_MARGIN_NS, 0);
  }
}

/** Spelled out, as a batch may have few rows and spreading its columns is slow. */
function unsorted(
  batch: Batch<'dispatches'> | Batch<'copies'>,
  source: Float64Array,
  size: Float64Array,
): Unsorted {
  const { length, start, end, correlation, name, operation, thread, stream, agent, call } = batch;
  return { length, start, end, correlation, name, operation, thread, stream, agent, call, source, size };
}

function multiply(
  product: Float64Array,
  x: Float64Array,
  y: Float64Array,
  z: Float64Array,
  length: number,
): void {
  for (let row = 0; row < length; row++) product[row] = x[row] * y[row] * z[row];
}
