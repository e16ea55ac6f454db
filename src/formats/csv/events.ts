// The columns that the files of events and operators have after those of a call.
import { textCell } from '../../base/text/csv-cell';
import { type AgentIndex, agentLabel } from '../../model/agent';
import { argumentsOf } from '../../model/arguments';
import type { Batch } from '../../model/batch';
import { COLLECTIVE } from '../../model/catalog/read-only';
import type { Domain } from '../../model/operation';
import type { Process } from '../../model/trace';

/** One for each parameter in schemas/api/events.tsv, and for each of a collective's but its name. */
export const EVENT_COLUMNS: Partial<Record<Domain, readonly string[]>> = {
  RUNTIME_INITIALIZATION: ['Library', 'Version', 'Instance'],
  CODE_OBJECT: ['Agent_Id', 'Code_Object_Id', 'URI', 'Load_Base', 'Load_Size'],
  OPERATOR: ['Input_Shapes', 'Input_Types', 'Collective', 'Bytes', 'Group', 'Group_Size', 'Group_Ranks'],
};

/** Events are few, and can afford strings. */
export function eventCells(process: Process, batch: Batch<'calls'>, row: number, index: AgentIndex): string {
  const values = argumentsOf(process, batch, row);
  const { domain, parameters } = process.operations[batch.operation[row]];
  const cells = (domain === 'OPERATOR' ? COLLECTIVE.parameters : parameters).map(({ name, type }, i) => {
    const value = values?.[i]?.value ?? '';
    if (value === '') return '""';
    if (name === 'agent') {
      const agent = process.agents[Number(value)];
      return textCell(agent ? agentLabel(agent, index).join(' ') : '');
    }
    if (type.kind === 'pointer') return `"0x${value.toString(16).padStart(16, '0')}"`;
    return type.kind === 'text' ? textCell(String(value)) : value;
  });
  // An operator's name is in the column Function.
  return cells.slice(domain === 'OPERATOR' ? 1 : 0).join(',');
}
