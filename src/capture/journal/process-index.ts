import type { Domain } from '../../model/operation';
import type { Identity } from '../../model/trace';
import type { BlockFile } from '../../store/blocks';
import type { Block } from './capture-file';
import type { Clock } from './clock';
import { Extents } from './extents';
import type { Fact } from './facts/facts';
import type { OperationTable } from './facts/operation-table';
import { ProcessFacts } from './facts/process-facts';
import { GpuTimes, LARGE_SHIFT_NS } from './gpu-times';
import { CallCell, DispatchCell, detailOf, gpuEndAt, RecordType, WorkCell } from './layout';
import { isWrittenBy } from './overwritten';
import type { PageHeader } from './pages';
import { RecordWalker } from './records';
import { Unfinished } from './unfinished';

const times = new GpuTimes();

/**
 * The first pass over one process: checks every length and index, and keeps all but the records
 * themselves. Later passes read only the extents that passed.
 */
export class ProcessIndex {
  readonly facts: ProcessFacts;
  readonly unfinished: Unfinished;
  readonly extents = new Extents();
  readonly threads = new Set<number>();
  /** Records per operation. */
  readonly counts: Float64Array;
  /** The ids of the kernels that have dispatch records. */
  readonly dispatchedKernels = new Set<number>();
  /** Their symbols' indexes among the names, as far as they were needed. */
  readonly kernelNames = new Map<number, number>();
  /** Dispatches that no HIP call is known to have made. */
  dispatchesOutsideHip = 0;
  /** Kernels and copies whose times are missing or impossible. */
  untimed = 0;
  /** Those that had to be moved far, to lie between their submission and their completion. */
  readonly misplaced = { count: 0, furthestNs: 0 };
  /** When each thread wrote its last record. */
  readonly lastStamps = new Map<number, Uint32Array>();
  /** It was still running when the run ended. */
  alive = false;
  dropped = 0;
  /** Places where the program overwrote its rings. */
  scribbles = 0;

  constructor(
    identity: Identity,
    private readonly operations: OperationTable,
    private readonly clock: Clock,
    nameFile: BlockFile,
    findSymbols: () => void,
  ) {
    this.facts = new ProcessFacts(identity, nameFile, findSymbols);
    this.unfinished = new Unfinished(operations.list);
    this.counts = new Float64Array(operations.list.length);
  }

  /** Returns how many bytes make sense. `lost` tells what a flight recorder has overwritten. */
  addRecords({ payload, offset, thread }: Block, lost?: PageHeader): number {
    const lostStamp = lost?.lostPosition ? lost.lostStamp : undefined;
    const records = RecordWalker.of(payload);
    const { cells } = records;
    const { counts, operations } = this;
    let first = 0;
    let domains = 0;
    let madeCalls = false;
    let lastStamp = -1;
    let firstWorkEnd = Number.POSITIVE_INFINITY;
    while (records.nextSound(operations)) {
      const { at, type, detail } = records;
      if (
        type === RecordType.Fact &&
        !this.facts.add(detail, records.fact as Fact, Boolean(lost)) &&
        !lost?.lostNames
      )
        this.scribbles++;
      if (type === RecordType.Fact || type === RecordType.Padding || type === RecordType.Entered) continue;
      if (lostStamp && isWrittenBy(lostStamp, cells, at)) {
        // A beginning this old may have had its end overwritten.
        if (type === RecordType.Launched || type === RecordType.RangeStarted) continue;
        if (lastStamp < 0) {
          first = at + records.size;
          continue;
        }
      }
      domains |= operations.domains[detail];
      switch (type) {
        case RecordType.Call:
        case RecordType.CallWithoutResult:
        case RecordType.Marker:
        case RecordType.RangeStarted:
          if (detail === operations.startedRange) this.unfinished.addRange(cells, at);
          if (type !== RecordType.RangeStarted) counts[detail]++;
          if (type === RecordType.Marker && cells[at + CallCell.Place] !== thread)
            this.threads.add(cells[at + CallCell.Place]);
          if (type === RecordType.Call && detail !== operations.startedRange)
            domains |= records.countLikeCalls(operations, counts);
          madeCalls = true;
          lastStamp = records.at + CallCell.End;
          break;
        case RecordType.Launched:
          this.unfinished.addWork(cells, at);
          break;
        case RecordType.Dispatch:
        case RecordType.Copy:
          this.addWork(type, cells, at);
          firstWorkEnd = Math.min(firstWorkEnd, gpuEndAt(cells, at));
          lastStamp = at + WorkCell.SeenDone;
          break;
        case RecordType.Memory:
          this.addWork(type, cells, at);
          lastStamp = at + WorkCell.End;
      }
    }
    const bytes = 4 * records.at;
    if (bytes < payload.length) this.scribbles++;
    if (lastStamp < 0) return bytes;
    this.extents.add(offset + 4 * first, bytes - 4 * first, thread, domains, firstWorkEnd);
    // The tracer's own thread writes only other threads' work.
    if (madeCalls) this.threads.add(thread);
    this.lastStamps.set(thread, cells.slice(lastStamp, lastStamp + 2));
    return bytes;
  }

  addFrames({ payload, thread }: Block): void {
    if (!this.unfinished.addFrames(payload, thread)) this.scribbles++;
  }

  /** A flight recorder repeats these beginnings at its end. `addRecords` has had those that it still holds. */
  addUnfinished({ payload }: Block, lost?: PageHeader): void {
    const records = RecordWalker.of(payload);
    while (lost?.lostPosition && records.nextSound(this.operations)) {
      const { cells, at, type } = records;
      if (!isWrittenBy(lost.lostStamp, cells, at)) continue;
      if (type === RecordType.Launched) this.unfinished.addWork(cells, at);
      if (type === RecordType.RangeStarted) this.unfinished.addRange(cells, at);
    }
  }

  /** The ids of those that have records. */
  usedOperations(): number[] {
    const used: number[] = [];
    for (let id = 0; id < this.counts.length; id++) if (this.counts[id]) used.push(id);
    return used;
  }

  countsByDomain(): Map<Domain, number> {
    const byDomain = new Map<Domain, number>();
    for (const id of this.usedOperations()) {
      const { domain } = this.operations.list[id];
      byDomain.set(domain, (byDomain.get(domain) ?? 0) + this.counts[id]);
    }
    return byDomain;
  }

  private addWork(type: RecordType, cells: Uint32Array, at: number): void {
    this.counts[detailOf(cells[at])]++;
    this.threads.add(cells[at + WorkCell.Thread]);
    if (type === RecordType.Memory) return;
    this.unfinished.addWork(cells, at);
    if (!times.read(this.clock, cells, at)) this.untimed++;
    if (times.shift > LARGE_SHIFT_NS) {
      this.misplaced.count++;
      this.misplaced.furthestNs = Math.max(this.misplaced.furthestNs, times.shift);
    }
    if (type === RecordType.Dispatch) this.dispatchedKernels.add(cells[at + DispatchCell.Kernel]);
    if (type === RecordType.Dispatch && !(cells[at + WorkCell.InHipAndStack] & 1))
      this.dispatchesOutsideHip++;
  }
}
