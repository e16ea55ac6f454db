// What one process did in a stretch of time, lane by lane.
import { type AnyBatch, type Batch, isUntimed } from '../../model/batch';
import { type Domain, isApiCall } from '../../model/operation';
import { BY_START, Sorter } from '../../store/sorter';
import type { Span } from '../steps/steady';
import type { Subject } from '../subjects';
import { type Row, Rows, type Slice } from './rows';

/** A thread's lanes from the top, and then a GPU's. Work whose stream is not known goes by its queue. */
const KINDS = ['ranges', 'operators', 'calls', 'stream', 'queue'] as const;
enum Kind {
  Ranges,
  Operators,
  Calls,
  Stream,
  Queue,
}
/** The most threads of a process that are shown, and the most streams. The busiest are kept. */
const MOST_LANES = 12;
const MOST_ROWS = 8;

export interface ExcerptLane {
  readonly kind: (typeof KINDS)[number];
  /** Of the thread, stream or queue. */
  readonly id: number;
  /** An index into `Process.agents`, or -1 on the host. */
  readonly agent: number;
  /** In the process's own time. */
  readonly rows: Row[];
}

export interface ProcessExcerpt {
  readonly subject: Subject;
  readonly lanes: readonly ExcerptLane[];
  /** How many records were left out, on further lanes and deeper rows. */
  readonly leftOut: number;
}

interface FoundLane extends ExcerptLane {
  readonly index: number;
  busyNs: number;
}

const KEPT = ['lane', 'name', 'operation', 'bytes', 'gridX', 'gridY', 'gridZ'] as const;

const hostKindOf = (domain: Domain): number =>
  domain === 'MARKER_API'
    ? Kind.Ranges
    : domain === 'OPERATOR'
      ? Kind.Operators
      : isApiCall({ domain })
        ? Kind.Calls
        : -1;

/** Takes the records of a stretch in any order. They wait in a sort, so memory stays flat. */
class Gathering {
  private readonly sorter: Sorter<(typeof KEPT)[number] | 'start' | 'end' | 'correlation'>;
  private readonly lanes = new Map<number, FoundLane>();
  private readonly from: number;
  private readonly to: number;

  constructor(
    private readonly subject: Subject,
    { fromNs, toNs }: Span,
    tmpFolder: string,
  ) {
    this.sorter = new Sorter({ by: BY_START, keep: KEPT }, tmpFolder);
    this.from = fromNs - subject.shiftNs;
    this.to = toNs - subject.shiftNs;
  }

  addCalls(batch: Batch<'calls'>, kinds: readonly number[]): void {
    const { length, start, end, thread, operation, correlation } = batch;
    for (let row = 0; row < length; row++) {
      if (!(end[row] >= this.from && start[row] <= this.to)) continue;
      const lane = this.laneOf(kinds[operation[row] | 0], thread[row] >>> 0, -1);
      this.add(batch, row, lane, correlation[row], Number.NaN);
    }
  }

  addWork(batch: Batch<'dispatches'> | Batch<'copies'>): void {
    const { length, start, end, agent, stream, call, correlation } = batch;
    const kernels = 'queue' in batch ? batch : undefined;
    const copies = 'size' in batch ? batch : undefined;
    for (let row = 0; row < length; row++) {
      if (!(end[row] >= this.from && start[row] <= this.to) || isUntimed(batch, row)) continue;
      const toHost = copies && this.subject.hardware[agent[row]]?.agent.type !== 'GPU';
      const gpu = (toHost ? copies.sourceAgent[row] : agent[row]) >>> 0;
      const lane =
        kernels && Number.isNaN(stream[row])
          ? this.laneOf(Kind.Queue, kernels.queue[row] >>> 0, gpu)
          : this.laneOf(Kind.Stream, stream[row] >>> 0, gpu);
      const bytes = kernels ? kernels.copyBytes[row] : (copies as Batch<'copies'>).size[row];
      const at = this.add(batch, row, lane, call[row] || correlation[row], bytes);
      if (!kernels) continue;
      const { columns } = this.sorter;
      columns.gridX[at] = kernels.gridX[row];
      columns.gridY[at] = kernels.gridY[row];
      columns.gridZ[at] = kernels.gridZ[row];
    }
  }

  finish(mostSlices: number): ProcessExcerpt {
    const lanes = this.busiestLanes();
    const byIndex = new Map(lanes.map(({ index, rows }) => [index, rows]));
    const rows = new Rows(mostSlices);
    const slice = { count: 1 } as Slice;
    let leftOut = 0;
    for (const batch of this.sorter.sorted()) {
      for (let row = 0; row < batch.length; row++) {
        slice.start = batch.start[row];
        slice.end = batch.end[row];
        slice.busyNs = slice.longestNs = slice.end - slice.start;
        slice.name = batch.name[row];
        slice.operation = batch.operation[row];
        slice.link = batch.correlation[row];
        slice.bytes = batch.bytes[row];
        slice.gridX = batch.gridX[row];
        slice.gridY = batch.gridY[row];
        slice.gridZ = batch.gridZ[row];
        const lane = byIndex.get(batch.lane[row]);
        if (!lane || !rows.place(lane, MOST_ROWS, slice)) leftOut++;
      }
    }
    this.sorter.close();
    return { subject: this.subject, lanes, leftOut };
  }

  /** The threads' lanes, and then the GPUs'. */
  private busiestLanes(): FoundLane[] {
    const all = [...this.lanes.values()].sort((a, b) => b.busyNs - a.busyNs);
    const busiest = (onHost: boolean): FoundLane[] =>
      all.filter(({ agent }) => agent < 0 === onHost).slice(0, MOST_LANES);
    const place = ({ kind }: FoundLane): number => KINDS.indexOf(kind);
    return [...busiest(true), ...busiest(false)].sort(
      (a, b) => a.agent - b.agent || a.id - b.id || place(a) - place(b),
    );
  }

  private laneOf(kind: Kind, id: number, agent: number): FoundLane {
    const key = (((agent + 1) & 0xffff) * 2 ** 32 + id) * KINDS.length + kind;
    let lane = this.lanes.get(key);
    if (!lane) {
      lane = { kind: KINDS[kind], id, agent, rows: [], index: this.lanes.size, busyNs: 0 };
      this.lanes.set(key, lane);
    }
    return lane;
  }

  private add(batch: AnyBatch, row: number, lane: FoundLane, link: number, bytes: number): number {
    const at = this.sorter.addRow();
    const { columns } = this.sorter;
    columns.start[at] = batch.start[row];
    columns.end[at] = batch.end[row];
    columns.name[at] = batch.name[row];
    columns.operation[at] = batch.operation[row];
    columns.correlation[at] = link;
    columns.lane[at] = lane.index;
    columns.bytes[at] = bytes;
    columns.gridX[at] = columns.gridY[at] = columns.gridZ[at] = Number.NaN;
    lane.busyNs += Math.min(batch.end[row], this.to) - Math.max(batch.start[row], this.from);
    return at;
  }
}

/** One excerpt for each stretch of the analysis's time, of `mostSlices` at most. It reads the process once. */
export function excerptsOf(
  subject: Subject,
  stretches: readonly Span[],
  mostSlices: number,
  tmpFolder: string,
): ProcessExcerpt[] {
  const { process, shiftNs } = subject;
  const gatherings = stretches.map((stretch) => new Gathering(subject, stretch, tmpFolder));
  const lastNs = Math.max(...stretches.map(({ toNs }) => toNs)) - shiftNs;
  const kinds = process.operations.map(({ domain }) => hostKindOf(domain));
  const domains = [...process.counts.keys()].filter((domain) => hostKindOf(domain) >= 0);
  for (const batch of process.read('calls', domains)) {
    for (const gathering of gatherings) gathering.addCalls(batch, kinds);
    if ((batch.laterStart ?? 0) > lastNs) break;
  }
  for (const table of ['dispatches', 'copies'] as const) {
    for (const batch of process.read(table)) for (const gathering of gatherings) gathering.addWork(batch);
  }
  return gatherings.map((gathering) => gathering.finish(mostSlices));
}
