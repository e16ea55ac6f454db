import type { Domain } from '../model/operation';
import type { Identity, UnfinishedCall } from '../model/trace';
import type { Block } from './capture-file';
import type { Clock } from './clock';
import { Fact } from './facts';
import {
  CallCell,
  cellsIn,
  cellsOf,
  correlationAt,
  detailOf,
  FactType,
  FrameCell,
  type Hooking,
  RecordType,
  typeOf,
  wideAt,
} from './layout';
import { Names } from './names';
import type { OperationTable } from './operation-table';

/** Checked records of one thread, in the file. */
export interface Extent {
  readonly offset: number;
  readonly bytes: number;
  readonly thread: number;
}

export interface LoadedLibrary {
  readonly name: string;
  readonly path: string;
  readonly hooking: Hooking;
  /** It may have been called before it was hooked. */
  readonly late: boolean;
}

interface OpenSpan {
  readonly operation: number;
  readonly text: number;
  readonly thread: number;
  readonly correlation: number;
  readonly start: Uint32Array;
}

/**
 * The first pass over one process: checks every length and index, and keeps all but the records
 * themselves. Later passes read only the extents that passed.
 */
export class ProcessIndex {
  readonly names = new Names();
  readonly extents: Extent[] = [];
  readonly threads = new Set<number>();
  readonly libraries: LoadedLibrary[] = [];
  /** Records per operation. */
  readonly counts: Float64Array;
  start?: Uint32Array;
  exit?: Uint32Array;
  /** The end of each thread's last record. */
  readonly lastStamps = new Map<number, Uint32Array>();
  dropped = 0;
  /** Places where the program overwrote its rings. */
  scribbles = 0;

  private readonly frames: OpenSpan[] = [];
  /** Started ranges of which only one half was seen. The stop, from another ring, can come first. */
  private readonly halves = new Map<number, OpenSpan | undefined>();
  private readonly startedRange: number;

  /** `identity` stands in until the process's own is read. */
  constructor(
    public identity: Identity,
    private readonly operations: OperationTable,
  ) {
    this.counts = new Float64Array(operations.list.length);
    this.startedRange = operations.list.findIndex(({ name }) => name === 'roctxProcessRangeA');
  }

  addRecords({ payload, offset, thread }: Block): void {
    const cells = cellsIn(payload);
    const { counts } = this;
    const { argumentCells } = this.operations;
    let at = 0;
    let last = -1;
    for (let size = 0; at < cells.length; at += size) {
      const header = cells[at];
      const type = typeOf(header);
      const detail = detailOf(header);
      size = cellsOf(header);
      if (size === 0 || at + size > cells.length || type > RecordType.RangeStarted) break;
      if (type === RecordType.Padding) continue;
      if (type === RecordType.Fact) {
        if (this.addFact(detail, payload.subarray(4 * at, 4 * (at + size)))) continue;
        break;
      }
      const rest = size - CallCell.Arguments;
      if (detail >= counts.length || (rest !== 0 && rest !== argumentCells[detail])) break;
      if (detail === this.startedRange) this.pairRange(cells, at);
      if (type !== RecordType.RangeStarted) counts[detail]++;
      last = at;
    }
    if (4 * at < payload.length) this.scribbles++;
    if (last < 0) return;
    this.extents.push({ offset, bytes: 4 * at, thread });
    this.threads.add(thread);
    this.lastStamps.set(thread, cells.slice(last + CallCell.End, last + CallCell.End + 2));
  }

  addFrames({ payload, thread }: Block): void {
    const cells = cellsIn(payload);
    for (let at = 0; at + FrameCell.Size <= cells.length; at += FrameCell.Size) {
      const operation = cells[at + FrameCell.Operation];
      if (operation >= this.counts.length) continue;
      const start = cells.slice(at + FrameCell.Start, at + FrameCell.Start + 2);
      const correlation = wideAt(cells, at + FrameCell.Correlation);
      this.frames.push({ operation, text: cells[at + FrameCell.Text], thread, correlation, start });
    }
  }

  countsByDomain(): Map<Domain, number> {
    const byDomain = new Map<Domain, number>();
    for (const [id, { domain }] of this.operations.list.entries()) {
      if (this.counts[id]) byDomain.set(domain, (byDomain.get(domain) ?? 0) + this.counts[id]);
    }
    return byDomain;
  }

  unfinished(clock: Clock): UnfinishedCall[] {
    return [...this.frames, ...this.halves.values()]
      .filter((span) => span !== undefined)
      .sort((a, b) => a.thread - b.thread || a.correlation - b.correlation)
      .map(({ operation: id, text, thread, correlation, start }) => {
        const operation = this.operations.list[id];
        const name = text ? this.names.list[this.names.ofText(text)] : operation.name;
        return { operation, name, thread, correlation, startNs: clock.timeAt(start, 0) };
      });
  }

  private pairRange(cells: Uint32Array, at: number): void {
    const correlation = correlationAt(cells, at);
    if (this.halves.delete(correlation)) return;
    const span: OpenSpan = {
      operation: this.startedRange,
      text: cells[at + CallCell.Value],
      thread: cells[at + CallCell.Place],
      correlation,
      start: cells.slice(at + CallCell.Start, at + CallCell.Start + 2),
    };
    this.halves.set(correlation, typeOf(cells[at]) === RecordType.RangeStarted ? span : undefined);
  }

  private addFact(type: FactType, record: Buffer): boolean {
    const fact = Fact.parse(record);
    if (!fact) return false;
    if (type === FactType.Text) {
      this.names.defineText(fact.number(0), fact.text(0) + (fact.number(1) > fact.textBytes(0) ? '…' : ''));
    } else if (type === FactType.Process) {
      this.start = fact.stamp(0);
      this.identity = identityIn(fact, this.identity.pid);
    } else if (type === FactType.Library) {
      this.libraries.push({
        name: fact.text(0),
        path: fact.text(1),
        hooking: fact.number(0),
        late: fact.number(1) > 0,
      });
    } else if (type === FactType.Exit) {
      this.exit = fact.stamp(0);
    }
    return true;
  }
}

function identityIn(fact: Fact, pid: number): Identity {
  const variables = fact.list(3).map((entry) => entry.split(/=(.*)/s, 2));
  return {
    hostname: fact.text(0),
    pid,
    parentPid: fact.number(1),
    groupId: fact.number(2),
    sessionId: fact.number(3),
    siblings: fact.number(4),
    cwd: fact.text(1),
    command: fact.list(2),
    environment: Object.fromEntries(variables.map(([name, value = '']) => [name, value])),
  };
}
