import type { OutputFiles } from '../../base/files/output-files';
import { headerRow, textCell } from '../../base/text/csv-cell';
import { AGENT_PROPERTIES, type Agent } from '../../model/agent';
import type { Process } from '../../model/trace';

const COLUMNS = [
  ...['Node_Id', 'Logical_Node_Id', 'Agent_Type'],
  ...AGENT_PROPERTIES.map((name) => name.replace(/(?<=^|_)./g, (initial) => initial.toUpperCase())),
  ...['Workgroup', 'Grid'].flatMap((limit) => ['X', 'Y', 'Z'].map((axis) => `${limit}_Max_Dim_${axis}`)),
  ...['Name', 'Vendor_Name', 'Product_Name', 'Model_Name'],
];

/** There is no file on a machine without the driver, or for an input that does not describe its agents. */
export function writeAgentInfo({ agents }: Process, files: OutputFiles): void {
  if (agents.length === 0 || agents.some(({ mentionedAs }) => mentionedAs)) return;
  files.write('agent_info.csv', (out) => out.text(headerRow(COLUMNS) + agents.map(rowOf).join('')));
}

function rowOf(agent: Agent): string {
  const cells = [
    ...[agent.nodeId, agent.logicalId, textCell(agent.type)],
    ...AGENT_PROPERTIES.map((name) => agent.properties[name]),
    ...agent.workgroupMaxDim,
    ...agent.gridMaxDim,
    ...[agent.name, agent.vendorName, agent.productName, agent.modelName].map(textCell),
  ];
  return `${cells.join(',')}\n`;
}
