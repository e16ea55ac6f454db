import type { Arrows } from '../../analysis/timeline/arrows';
import type { Slices } from '../../analysis/timeline/timeline';
import { Phrase, PhraseCache } from '../../base/bytes/phrase';
import { Memo } from '../../base/memo';
import { BATCH_ROWS, type Batch } from '../../model/batch';
import { titled } from '../../model/given-names';
import { startedHip } from '../../model/trace';
import type { Columns } from '../../store/sorter';
import { ColumnAnnotations, encodeAnnotations } from './annotations';
import { Counters } from './counters';
import { ARROW_BYTES, type ProcessTracks } from './process-tracks';
import { SliceTracks } from './slice-tracks';

/** Kernels and copies are sorted as one. `source` is a queue, from 0, or an agent; `size` is work-items or bytes. */
const COLUMNS = [
  ...(['track', 'cause', 'name', 'operation', 'thread', 'stream', 'agent', 'source', 'size'] as const),
  ...(['kernel', 'privateBytes', 'groupBytes', 'workgroup'] as const),
];
type Column = (typeof COLUMNS)[number];
type KernelsAndCopies = Columns<'start' | 'end' | Column>;

/** What a track holds the work of. */
enum Owner {
  Stream,
  Queue,
  Copier,
}

/** A stream's id, or an agent with a queue or a thread. */
type TrackKey = readonly [owner: Owner, agent: number, id: number];

/** The columns that are worked out for a batch. */
const [track, cause, source, size, workgroup] = Array.from({ length: 5 }, () => new Float64Array(BATCH_ROWS));

/** A copy's counter is also sampled this long before and after it. */
const COPY_MARGIN_NS = 1000;

/** The slices of kernels and copies, and the counters of bytes in flight. */
export class WorkSlices {
  readonly tracks: SliceTracks<Column>;
  private readonly byQueue: boolean;
  private readonly isKernel: boolean[];
  private readonly keys = new Memo<TrackKey>((owner, agent, id) => [owner, agent, id]);
  private readonly kernels: PhraseCache;
  private readonly routes: Memo<Phrase>;
  private readonly inFlight: Counters;

  constructor(
    private readonly parent: ProcessTracks,
    private readonly arrows: Arrows,
    groupByQueue: boolean,
  ) {
    const { process } = parent;
    // Without HIP there are no streams.
    this.byQueue = groupByQueue || !startedHip(process);
    this.isKernel = process.operations.map(({ domain }) => domain === 'KERNEL_DISPATCH');
    const layout = {
      trackBy: 'track',
      overlap: 'none',
      keep: COLUMNS,
      heads: { arrows, cause: 'cause' },
    } as const;
    this.tracks = new SliceTracks(parent, layout, (key) => ({ name: this.titleOf(this.keys.values[key]) }));
    this.kernels = new PhraseCache((id, agent) => {
      const words = parent.agentWords(agent);
      const kernel = process.kernels.get(id);
      return encodeAnnotations({
        ...{ agent: words.id, agent_type: words.type, kernel_id: id },
        ...{ VGPR_Count: kernel?.vgprs, Accum_VGPR_Count: kernel?.accumVgprs, SGPR_Count: kernel?.sgprs },
      });
    });
    this.routes = new Memo((from, to) => {
      const [source, destination] = [parent.agentWords(from), parent.agentWords(to)];
      return new Phrase(encodeAnnotations({ src_agent: source.id, dst_agent: destination.id }));
    });
    this.inFlight = new Counters(parent, 'MEMORY_COPY', 'COPY BYTES to');
  }

  /** Counts the arrows too. */
  read(): void {
    this.tracks.add(this.readKernels());
    this.tracks.add(this.readCopies());
  }

  write(): void {
    for (const slices of this.tracks.slices()) this.writeSlices(slices, annotationsOf(slices));
    this.inFlight.finish();
  }

  private *readKernels() {
    for (const batch of this.parent.process.read('dispatches')) {
      const { length, queue, kernel, privateBytes, groupBytes } = batch;
      multiply(size, batch.gridX, batch.gridY, batch.gridZ, length);
      multiply(workgroup, batch.workgroupX, batch.workgroupY, batch.workgroupZ, length);
      countFromZero(source, queue, length);
      const shared = this.sharedColumns(batch, Owner.Queue, queue);
      yield { ...shared, source, size, kernel, privateBytes, groupBytes, workgroup };
    }
  }

  private *readCopies() {
    for (const batch of this.parent.process.read('copies'))
      yield {
        ...this.sharedColumns(batch, Owner.Copier, batch.thread),
        source: batch.sourceAgent,
        size: batch.size,
      };
  }

  /** `owner` and `ids` tell the tracks, unless these are streams. */
  private sharedColumns(batch: Batch<'dispatches'> | Batch<'copies'>, owner: Owner, ids: Float64Array) {
    const { length, start, end, correlation, name, operation, thread, stream, agent, call, stack } = batch;
    findCauses(call, correlation, length);
    if (this.byQueue) findTracks(this.keys, owner, agent, ids, length);
    else findStreams(this.keys, stream, length);
    return { length, start, end, correlation, name, operation, thread, stream, agent, stack, cause, track };
  }

  private titleOf([owner, agent, id]: TrackKey): string {
    const { parent } = this;
    if (owner === Owner.Stream)
      return titled(`STREAM [" ${id} "] `, parent.process.givenNames?.streams.get(id));
    const { title, node, type } = parent.agentWords(agent);
    if (owner === Owner.Copier)
      return parent.agentTitle(
        `COPY to AGENT [${node}] THREAD [${parent.threadNumber(id)}] (${type})`,
        agent,
      );
    // An agent's queues count from 0, by ascending id.
    const earlier = this.keys.values.filter(
      (key) => key[0] === owner && Object.is(key[1], agent) && key[2] < id,
    );
    return parent.agentTitle(`COMPUTE ${title} QUEUE [${earlier.length}] ${type}`, agent);
  }

  private writeSlices(slices: Slices<Column>, [common, ofKernel, ofCopy]: ColumnAnnotations[]): void {
    const { parent, arrows, tracks, isKernel } = this;
    const { rows } = slices;
    const { length, start, end, name, operation, agent, cause } = rows;
    for (let row = 0; row < length; row++) {
      const kernel = isKernel[operation[row] | 0];
      const track = tracks.advanceTo(slices, row);
      let at = track.begin(start[row], name[row] | 0, ARROW_BYTES, tracks.stackAt(slices, row));
      const { view } = parent.out;
      at = common.put(view, parent.putCommon(view, at, operation[row] | 0, start, end, row), row);
      const shared = kernel
        ? this.kernels.get(rows.kernel[row], agent[row])
        : this.routes.get(rows.source[row], agent[row]);
      at = (kernel ? ofKernel : ofCopy).put(view, shared.put(view, at), row);
      if (cause[row] > 0) at = parent.putHead(view, at, cause[row], arrows.takeNumber(cause[row]));
      track.commitBegin(at);
      if (!kernel) this.sampleCopy(rows, row);
    }
  }

  private sampleCopy(rows: KernelsAndCopies, row: number): void {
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

/** Those of all work, of kernels, and of copies. */
function annotationsOf({ rows }: Slices<Column>): ColumnAnnotations[] {
  const ofKernel = {
    ...{ queue: rows.source, Scratch_Size: rows.privateBytes, LDS_Block_Size: rows.groupBytes },
    ...{ workgroup_size: rows.workgroup, grid_size: rows.size, stream_ID: rows.stream },
  };
  const ofCopy = { copy_bytes: rows.size, stream_ID: rows.stream };
  return [{ tid: rows.thread, corr_id: rows.correlation }, ofKernel, ofCopy].map(
    (it) => new ColumnAnnotations(it),
  );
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

function countFromZero(places: Float64Array, ids: Float64Array, length: number): void {
  for (let row = 0; row < length; row++) places[row] = ids[row] - 1;
}

function findCauses(call: Float64Array, correlation: Float64Array, length: number): void {
  for (let row = 0; row < length; row++) cause[row] = call[row] || correlation[row];
}

function findTracks(
  keys: Memo<TrackKey>,
  owner: Owner,
  agent: Float64Array,
  ids: Float64Array,
  length: number,
): void {
  for (let row = 0; row < length; row++) track[row] = keys.indexOf(owner, agent[row], ids[row]);
}

function findStreams(keys: Memo<TrackKey>, stream: Float64Array, length: number): void {
  for (let row = 0; row < length; row++) track[row] = keys.indexOf(Owner.Stream, 0, stream[row] || 0);
}
