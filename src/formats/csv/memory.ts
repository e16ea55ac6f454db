import type { ByteWriter } from '../../base/bytes/byte-writer';
import { TimestampPrinter } from '../../base/bytes/decimal';
import { putAddress } from '../../base/bytes/hexadecimal';
import type { PhraseCache } from '../../base/bytes/phrase';
import { headerRow } from '../../base/text/csv-cell';
import type { AgentIndex } from '../../model/agent';
import type { Batch } from '../../model/batch';
import { isFree } from '../../model/operation';
import type { Process } from '../../model/trace';
import {
  AgentCells,
  CELL_BYTES,
  endRow,
  NO_AGENT,
  type Outs,
  operationCells,
  putNumber,
  putTime,
  type Rows,
} from './rows';

const ALLOCATION_COLUMNS = [
  ...['Kind', 'Operation', 'Agent_Id', 'Allocation_Size', 'Address'],
  ...['Correlation_Id', 'Start_Timestamp', 'End_Timestamp'],
];
const SCRATCH_COLUMNS = [
  ...['Kind', 'Operation', 'Agent_Id', 'Queue_Id', 'Thread_Id', 'Alloc_Flags'],
  ...['Start_Timestamp', 'End_Timestamp', 'Allocation_Size'],
];
const QUOTE = 0x22;
const QUOTE_AND_COMMA = 0x2c22;

/** Writes `memory_allocation_trace` and `scratch_memory_trace`. */
export class MemoryRows implements Rows<'memory'> {
  private readonly allocations?: ByteWriter;
  private readonly scratch?: ByteWriter;
  private readonly isScratch: boolean[];
  private readonly isFree: boolean[];
  private readonly operations: PhraseCache;
  private readonly agents: AgentCells;
  private readonly clock: TimestampPrinter;

  constructor(process: Process, outs: Outs, agentIndex: AgentIndex) {
    this.allocations = outs.get('MEMORY_ALLOCATION');
    this.scratch = outs.get('SCRATCH_MEMORY');
    this.isScratch = process.operations.map(({ domain }) => domain === 'SCRATCH_MEMORY');
    this.isFree = process.operations.map(isFree);
    this.operations = operationCells(process);
    this.agents = new AgentCells(process, agentIndex);
    this.clock = new TimestampPrinter(process.originNs);
    this.allocations?.text(headerRow(ALLOCATION_COLUMNS));
    this.scratch?.text(headerRow(SCRATCH_COLUMNS));
  }

  write(batch: Batch<'memory'>): void {
    const { allocations, scratch, isScratch } = this;
    for (let row = 0; row < batch.length; row++) {
      if (isScratch[batch.operation[row] | 0]) {
        if (scratch) this.writeScratch(scratch, batch, row);
      } else if (allocations) {
        this.writeAllocation(allocations, batch, row);
      }
    }
  }

  private writeAllocation(out: ByteWriter, batch: Batch<'memory'>, row: number): void {
    const text = this.operations.get(batch.operation[row]);
    const free = this.isFree[batch.operation[row] | 0];
    let at = out.reserve(text.length + ALLOCATION_COLUMNS.length * CELL_BYTES);
    const { view } = out;
    at = text.put(view, at);
    at = (free ? NO_AGENT : this.agents.get(batch.agent[row])).put(view, at);
    at = putNumber(view, at, free ? 0 : batch.size[row]);
    view.setUint8(at, QUOTE);
    at = putAddress(view, at + 1, batch.address[row]);
    view.setUint16(at, QUOTE_AND_COMMA, true);
    at = putNumber(view, at + 2, batch.correlation[row]);
    at = putTime(view, at, this.clock, batch.start[row]);
    endRow(out, putTime(view, at, this.clock, batch.end[row]));
  }

  private writeScratch(out: ByteWriter, batch: Batch<'memory'>, row: number): void {
    const text = this.operations.get(batch.operation[row]);
    let at = out.reserve(text.length + SCRATCH_COLUMNS.length * CELL_BYTES);
    const { view } = out;
    at = text.put(view, at);
    at = this.agents.get(batch.agent[row]).put(view, at);
    at = putNumber(view, at, batch.queue[row]);
    at = putNumber(view, at, batch.thread[row]);
    at = putNumber(view, at, batch.flags[row]);
    at = putTime(view, at, this.clock, batch.start[row]);
    at = putTime(view, at, this.clock, batch.end[row]);
    endRow(out, putNumber(view, at, this.isFree[batch.operation[row] | 0] ? 0 : batch.size[row]));
  }
}
