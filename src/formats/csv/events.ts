// The columns that the files of events have after those of a call.
import { textCell } from '../../base/text/csv-cell';
import { type AgentIndex, agentLabel } from '../../model/agent';
import { argumentsOf } from '../../model/arguments';
import type { Batch } from '../../model/batch';
import type { Domain } from '../../model/operation';
import type { Process } from '../../model/trace';

/** One for each parameter in schemas/api/events.tsv. */
export const EVENT_COLUMNS: Partial<Record<Domain, readonly string[]>> = {
  RUNTIME_INITIALIZATION: ['Library', 'Version', 'Instance'],
  CODE_OBJECT: ['Agent_Id', 'Code_Object_Id', 'URI', 'Load_Base', 'Load_Size'],
};

/** Events are few, and can afford strings. */
export function eventCells(process: Process, batch: Batch<'calls'>, row: number, index: AgentIndex): string {
  const values = argumentsOf(process, batch, row);
  const cells = process.operations[batch.operation[row]].parameters.map(({ name, type }, i) => {
    const value = values?.[i].value ?? '';
    if (value === '') return '""';
    if (name === 'agent') {
      const agent = process.agents[Number(value)];
      return textCell(agent ? agentLabel(agent, index).join(' ') : '');
    }
    if (type.kind === 'pointer') return `"0x${value.toString(16).padStart(16, '0')}"`;
    return type.kind === 'text' ? textCell(String(value)) : value;
  });
  return cells.join(',');
}
