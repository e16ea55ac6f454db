import { type AgentIndex, agentLabel } from '../../model/agent';
import type { Table } from '../../model/batch';
import { titled } from '../../model/given-names';
import type { Process } from '../../model/trace';

/** In place of an agent or a queue. */
export const NONE = -1;

/** In place of the queue, for a thread's Python frames. They straddle the ends of its ranges. */
export const FRAMES = -2;

/** What rocprofv3 makes one location of. Records that overlap make it several here. */
export interface Track {
  readonly table: Table;
  readonly thread: number;
  readonly agent: number;
  readonly queue: number;
}

/** Names any of `tracks`. Queues count from 0 by ascending id. */
export function trackNamer(
  { agents, givenNames }: Process,
  index: AgentIndex,
  tracks: readonly Track[],
): (track: Track) => string {
  const queues = [...new Set(tracks.filter(({ table }) => table === 'dispatches').map(({ queue }) => queue))];
  queues.sort((a, b) => a - b);
  return ({ table, thread, agent, queue }) => {
    const device =
      agent === NONE ? 'UNK 0' : `${agents[agent].type} ${agentLabel(agents[agent], index).join('-')}`;
    const work = {
      calls: queue === FRAMES ? ', Python' : '',
      copies: `, Copy to ${device}`,
      memory: `, Memory Operation at ${device}`,
      dispatches: `, Compute on ${device}, Queue ${queues.indexOf(queue)}`,
    };
    return titled(`Thread ${thread}${work[table]}`, givenNames?.threads.get(thread));
  };
}
