/** A CPU or GPU node of the driver's topology. */
export interface Agent {
  readonly type: 'CPU' | 'GPU';
  /** The driver's number. */
  readonly nodeId: number;
  /** From 0 over the nodes that can be read, CPUs included. */
  readonly logicalId: number;
  /** From 0 among those of its type. */
  readonly typeIndex: number;
}

/** The values of `-A`. */
export const AGENT_INDEXES = ['absolute', 'relative', 'type-relative'] as const;
export type AgentIndex = (typeof AGENT_INDEXES)[number];

/** How outputs call an agent: `['Agent', 2]`, or `['GPU', 1]`. */
export function agentLabel(agent: Agent, index: AgentIndex): [word: string, number: number] {
  if (index === 'type-relative') return [agent.type, agent.typeIndex];
  return ['Agent', index === 'absolute' ? agent.nodeId : agent.logicalId];
}
