import { UserError } from '../../base/errors';
import { memoized } from '../../base/memoized';
import { AGENT_PROPERTIES, type Agent } from '../../model/agent';
import { readAgents } from '../rocprofv3/agents';
import type { Loose } from '../rocprofv3/loose';
import type { CsvRow } from './row';

const MAX_AGENTS = 4096;

/** The agents of a set of CSV files: those of `agent_info`, and any others that the rows mention. */
export class CsvAgents {
  list: Agent[] = [];
  private readonly objects = new Map<number, Loose>();
  /** By the type that a row shows, and then by label. */
  private readonly indexes = memoized((type?: Agent['type']) =>
    memoized((label: string) => this.find(label, type)),
  );

  /** Takes a row of `agent_info`. A spreadsheet rounds the long numbers in it, which nothing depends on. */
  describe(row: CsvRow): void {
    const sizes = (limit: string): object =>
      Object.fromEntries(
        ['x', 'y', 'z'].map((axis) => [axis, row.column(`${limit}_Max_Dim_${axis}`).word()]),
      );
    const object: object = {
      ...Object.fromEntries(AGENT_PROPERTIES.map((name) => [name, row.column(name).word()])),
      ...Object.fromEntries(
        ['name', 'vendor_name', 'product_name', 'model_name'].map((name) => [name, row.column(name).text()]),
      ),
      type: row.column('Agent_Type').word().toUpperCase() === 'GPU' ? 2 : 1,
      node_id: row.column('Node_Id').number(),
      workgroup_max_dim: sizes('Workgroup'),
      grid_max_dim: sizes('Grid'),
    };
    this.objects.set(row.column('Logical_Node_Id').number(), object as Loose);
    this.requireRoom(this.objects.size);
  }

  finishDescribing(): void {
    this.list = readAgents([...this.objects].sort(([a], [b]) => a - b).map(([, object]) => object));
  }

  /** `label` is `Agent 2`, `GPU 1` or, before ROCm 7, `2`. `type` is what the row shows it to be. */
  indexOf(label: string, type?: Agent['type']): number {
    return label ? this.indexes(type)(label) : Number.NaN;
  }

  private find(label: string, shown?: Agent['type']): number {
    const [, spelt = 'Agent', digits] = /^(agent|cpu|gpu)? ?(\d{1,9})(?:\.0)?$/i.exec(label) ?? [];
    if (!digits) throw new UserError(`'${label.slice(0, 40)}' is not an agent, such as Agent 2 or GPU 0.`);
    const [number, isTyped] = [Number(digits), spelt.length === 3];
    const word = isTyped ? spelt.toUpperCase() : 'Agent';
    const type = isTyped ? (word as Agent['type']) : shown;
    const described = this.list.filter((agent) => !agent.mentionedAs && agent.type === (type ?? agent.type));
    const found =
      described.find((agent) => (isTyped ? agent.typeIndex : agent.logicalId) === number) ??
      described.find((agent) => !isTyped && agent.nodeId === number) ??
      this.list.find(({ mentionedAs }) => mentionedAs?.[0] === word && mentionedAs[1] === number);
    if (found) return found.logicalId;
    const logicalId = this.list.length;
    this.requireRoom(logicalId);
    const [blank] = readAgents([{}]);
    const typeIndex = isTyped ? number : this.list.filter((agent) => agent.type === (type ?? 'CPU')).length;
    const nodeId = isTyped ? logicalId : number;
    this.list.push({
      ...blank,
      type: type ?? 'CPU',
      logicalId,
      nodeId,
      typeIndex,
      mentionedAs: [word, number],
    });
    return logicalId;
  }

  private requireRoom(count: number): void {
    if (count >= MAX_AGENTS) throw new UserError(`it has more than the limit of ${MAX_AGENTS} agents.`);
  }
}
