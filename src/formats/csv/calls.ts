import type { ByteWriter } from '../../base/bytes/byte-writer';
import { TimestampPrinter } from '../../base/bytes/decimal';
import { PhraseCache } from '../../base/bytes/phrase';
import { headerRow, textCell } from '../../base/text/csv-cell';
import type { AgentIndex } from '../../model/agent';
import type { Batch } from '../../model/batch';
import { isEvent } from '../../model/operation';
import type { Process } from '../../model/trace';
import { EVENT_COLUMNS, eventCells } from './events';
import { CELL_BYTES, endRow, type Outs, putNumber, putTime, type Rows } from './rows';

const COLUMNS = [
  'Domain',
  'Function',
  'Process_Id',
  'Thread_Id',
  'Correlation_Id',
  'Start_Timestamp',
  'End_Timestamp',
];

/** Writes the `*_api_trace` files: each call goes to the file of its domain. */
export class CallRows implements Rows<'calls'> {
  private readonly outByOperation: (ByteWriter | undefined)[];
  private readonly isEvent: boolean[];
  private readonly names: PhraseCache;
  private readonly threads: PhraseCache;
  private readonly clock: TimestampPrinter;

  constructor(
    private readonly process: Process,
    outs: Outs,
    private readonly agentIndex: AgentIndex,
  ) {
    this.isEvent = process.operations.map(isEvent);
    this.outByOperation = process.operations.map(({ domain }) => outs.get(domain));
    const kinds = process.operations.map(({ kind }) => textCell(kind));
    this.names = new PhraseCache(
      (name, operation) => `${kinds[operation]},${textCell(process.names.at(name))},`,
    );
    this.threads = new PhraseCache((thread) => `${process.pid},${Number.isNaN(thread) ? '' : thread},`);
    this.clock = new TimestampPrinter(process.originNs);
    for (const [domain, out] of outs) out.text(headerRow([...COLUMNS, ...(EVENT_COLUMNS[domain] ?? [])]));
  }

  write(batch: Batch<'calls'>): void {
    const { length, operation, name, thread, correlation, start, end } = batch;
    const { outByOperation, isEvent, names, threads, clock } = this;
    for (let row = 0; row < length; row++) {
      const out = outByOperation[operation[row] | 0];
      if (out === undefined) continue;
      const text = names.get(name[row], operation[row]);
      const ids = threads.get(thread[row]);
      let at = out.reserve(text.length + ids.length + 3 * CELL_BYTES);
      const { view } = out;
      at = text.put(view, at);
      at = ids.put(view, at);
      at = putNumber(view, at, correlation[row]);
      at = putTime(view, at, clock, start[row]);
      at = putTime(view, at, clock, end[row]);
      if (isEvent[operation[row] | 0]) {
        out.commit(at);
        out.text(`${eventCells(this.process, batch, row, this.agentIndex)}\n`);
      } else {
        endRow(out, at);
      }
    }
  }
}
