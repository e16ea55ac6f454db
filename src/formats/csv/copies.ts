import type { ByteWriter } from '../../base/bytes/byte-writer';
import { TimestampPrinter } from '../../base/bytes/decimal';
import type { PhraseCache } from '../../base/bytes/phrase';
import { headerRow } from '../../base/text/csv-cell';
import type { AgentIndex } from '../../model/agent';
import type { Batch } from '../../model/batch';
import type { Process } from '../../model/trace';
import {
  AgentCells,
  CELL_BYTES,
  endRow,
  type Outs,
  operationCells,
  putNumber,
  putTime,
  type Rows,
} from './rows';

const COLUMNS = [
  ...['Kind', 'Direction', 'Stream_Id', 'Source_Agent_Id', 'Destination_Agent_Id'],
  ...['Correlation_Id', 'Start_Timestamp', 'End_Timestamp'],
];

/** Writes `memory_copy_trace`. */
export class CopyRows implements Rows<'copies'> {
  private readonly out: ByteWriter;
  private readonly operations: PhraseCache;
  private readonly agents: AgentCells;
  private readonly clock: TimestampPrinter;

  constructor(process: Process, outs: Outs, agentIndex: AgentIndex) {
    [this.out] = outs.values();
    this.operations = operationCells(process);
    this.agents = new AgentCells(process, agentIndex);
    this.clock = new TimestampPrinter(process.originNs);
    this.out.text(headerRow(COLUMNS));
  }

  write({ length, operation, stream, sourceAgent, agent, correlation, start, end }: Batch<'copies'>): void {
    const { out, operations, agents, clock } = this;
    for (let row = 0; row < length; row++) {
      const text = operations.get(operation[row]);
      let at = out.reserve(text.length + COLUMNS.length * CELL_BYTES);
      const { view } = out;
      at = text.put(view, at);
      at = putNumber(view, at, stream[row]);
      at = agents.get(sourceAgent[row]).put(view, at);
      at = agents.get(agent[row]).put(view, at);
      at = putNumber(view, at, correlation[row]);
      at = putTime(view, at, clock, start[row]);
      endRow(out, putTime(view, at, clock, end[row]));
    }
  }
}
