// Which facts an excerpt needs, and where in the journal they are.

import { entryOf } from '../../base/memoized';
import { NumberSet } from '../../base/number-set';
import type { Block } from './capture-file';
import type { OperationTable } from './facts/operation-table';
import { CallCell, FactCell, FactType, RecordType, stackCellsOf, WorkCell } from './layout';
import { RecordWalker } from './records';

type Records = Pick<Block, 'process' | 'payload'>;

/** A text's id is its first number. */
const TEXT_ID_CELL = FactCell.Numbers;
const SPAN_BYTES = 2 << 20;

/** Blocks that hold facts. Names stay in the journal, so an index takes a few words for megabytes of them. */
export interface FactSpan {
  /** The positions of its first and last block. */
  readonly first: number;
  last: number;
  /** By process, the lowest and highest id among its texts. */
  readonly texts: Map<number, readonly [number, number]>;
  /** Whether it tells of processes, agents or code, which every excerpt needs. */
  describes: boolean;
}

/**
 * Whether a record is a fact that later excerpts need too. A fact of unseen work is not: it belongs to its own time.
 */
const isLasting = ({ type, detail }: RecordWalker): boolean =>
  type === RecordType.Fact && detail !== FactType.UnseenWork;

export class FactIndex {
  readonly spans: FactSpan[];

  constructor(earlier: readonly FactSpan[]) {
    this.spans = structuredClone([...earlier]);
  }

  add({ process, payload, position }: Block): void {
    let [lowest, highest, describes] = [Number.POSITIVE_INFINITY, 0, false];
    for (const record = RecordWalker.of(payload); record.next(); ) {
      if (!isLasting(record)) continue;
      if (record.detail === FactType.Text) {
        const id = record.cells[record.at + TEXT_ID_CELL];
        [lowest, highest] = [Math.min(lowest, id), Math.max(highest, id)];
      } else describes = true;
    }
    if (!describes && !highest) return;
    const span = this.spanFor(position);
    span.last = position;
    span.describes ||= describes;
    const [low, high] = span.texts.get(process) ?? [lowest, highest];
    if (highest) span.texts.set(process, [Math.min(low, lowest), Math.max(high, highest)]);
  }

  private spanFor(position: number): FactSpan {
    const latest = this.spans.at(-1);
    if (latest && position - latest.first < SPAN_BYTES) return latest;
    const span = { first: position, last: position, texts: new Map(), describes: false };
    this.spans.push(span);
    return span;
  }
}

/** The texts that an excerpt's records use, and that it does not hold yet. */
export class UsedTexts {
  private readonly byProcess = new Map<number, NumberSet>();

  constructor(private readonly operations: OperationTable) {}

  /** What has only begun is left to a later excerpt, and so is its text. */
  addUses({ process, payload }: Records): void {
    const ids = entryOf(this.byProcess, process, () => new NumberSet());
    for (const record = RecordWalker.of(payload); record.next(); ) {
      const { cells, at, type, detail, size } = record;
      if (type === RecordType.Marker) ids.add(cells[at + CallCell.Value]);
      else if (type === RecordType.Dispatch || type === RecordType.Copy || type === RecordType.Memory)
        ids.add(cells[at + WorkCell.RangeText]);
      else if (
        (type === RecordType.Call || type === RecordType.CallWithoutResult) &&
        size - stackCellsOf(cells[at]) > CallCell.Arguments
      ) {
        for (const cell of this.operations.textCells[detail] ?? [])
          ids.add(cells[at + CallCell.Arguments + cell]);
      }
    }
  }

  needs({ texts, describes }: FactSpan): boolean {
    return (
      describes || [...texts].some(([process, ids]) => this.byProcess.get(process)?.mayHaveAnyOf(...ids))
    );
  }

  /** A block's records without the texts that are not in use, or were given before. Changes the block. */
  select({ process, payload }: Records, withEvents: boolean): Buffer {
    const ids = this.byProcess.get(process);
    return compacted(payload, withEvents, (record) => {
      if (!isLasting(record)) return withEvents;
      return record.detail !== FactType.Text || Boolean(ids?.delete(record.cells[record.at + TEXT_ID_CELL]));
    });
  }
}

/** Changes `records`. */
export const lastingFactsIn = (records: Buffer): Buffer => compacted(records, false, isLasting);

/** Moves the records that are kept to the front. `keepsDamage` keeps what follows the last whole one, too. */
function compacted(records: Buffer, keepsDamage: boolean, keeps: (record: RecordWalker) => boolean): Buffer {
  const record = RecordWalker.of(records);
  let end = 0;
  while (record.next()) {
    if (!keeps(record)) continue;
    if (end < record.at) record.cells.copyWithin(end, record.at, record.at + record.size);
    end += record.size;
  }
  return records.subarray(0, 4 * end + (keepsDamage ? records.copy(records, 4 * end, 4 * record.at) : 0));
}
