import type { ByteWriter } from '../../base/bytes/byte-writer';
import { TimestampPrinter } from '../../base/bytes/decimal';
import { Phrase, PhraseCache } from '../../base/bytes/phrase';
import { headerRow, textCell } from '../../base/text/csv-cell';
import type { AgentIndex } from '../../model/agent';
import type { Batch } from '../../model/batch';
import type { Process } from '../../model/trace';
import { AgentCells, CELL_BYTES, endRow, type Outs, putNumber, putTime, type Rows } from './rows';

const COLUMNS = [
  ...['Kind', 'Agent_Id', 'Queue_Id', 'Stream_Id', 'Thread_Id', 'Dispatch_Id', 'Kernel_Id', 'Kernel_Name'],
  ...['Correlation_Id', 'Start_Timestamp', 'End_Timestamp'],
  ...['LDS_Block_Size', 'Scratch_Size', 'VGPR_Count', 'Accum_VGPR_Count', 'SGPR_Count'],
  ...[
    'Workgroup_Size_X',
    'Workgroup_Size_Y',
    'Workgroup_Size_Z',
    'Grid_Size_X',
    'Grid_Size_Y',
    'Grid_Size_Z',
  ],
];
const KIND = new Phrase('"KERNEL_DISPATCH",');
const LDS_BLOCK_BYTES = 512;

/** Writes `kernel_trace`. */
export class DispatchRows implements Rows<'dispatches'> {
  private readonly out: ByteWriter;
  private readonly agents: AgentCells;
  private readonly names: PhraseCache;
  /** From `LDS_Block_Size` to `SGPR_Count`. */
  private readonly resources: PhraseCache;
  private readonly clock: TimestampPrinter;

  constructor(process: Process, outs: Outs, agentIndex: AgentIndex) {
    [this.out] = outs.values();
    this.agents = new AgentCells(process, agentIndex);
    this.names = new PhraseCache((name) => `${textCell(process.names.at(name))},`);
    this.resources = new PhraseCache((id, privateBytes) => {
      const kernel = process.kernels.get(id);
      const lds = kernel && Math.ceil(kernel.groupBytes / LDS_BLOCK_BYTES) * LDS_BLOCK_BYTES;
      const cells = [lds, privateBytes, kernel?.vgprs, kernel?.accumVgprs, kernel?.sgprs];
      return `${cells.map((cell) => (Number.isNaN(cell) ? undefined : cell)).join()},`;
    });
    this.clock = new TimestampPrinter(process.originNs);
    this.out.text(headerRow(COLUMNS));
  }

  write(batch: Batch<'dispatches'>): void {
    const { out, agents, names, resources, clock } = this;
    const { length, agent, name, kernel, privateBytes, correlation, start, end } = batch;
    const ids = [batch.queue, batch.stream, batch.thread, batch.id, kernel];
    const shape = [
      batch.workgroupX,
      batch.workgroupY,
      batch.workgroupZ,
      batch.gridX,
      batch.gridY,
      batch.gridZ,
    ];
    for (let row = 0; row < length; row++) {
      const text = names.get(name[row]);
      let at = out.reserve(text.length + COLUMNS.length * CELL_BYTES);
      const { view } = out;
      at = KIND.put(view, at);
      at = agents.get(agent[row]).put(view, at);
      for (let i = 0; i < ids.length; i++) at = putNumber(view, at, ids[i][row]);
      at = text.put(view, at);
      at = putNumber(view, at, correlation[row]);
      at = putTime(view, at, clock, start[row]);
      at = putTime(view, at, clock, end[row]);
      at = resources.get(kernel[row], privateBytes[row]).put(view, at);
      for (let i = 0; i < shape.length; i++) at = putNumber(view, at, shape[i][row]);
      endRow(out, at);
    }
  }
}
