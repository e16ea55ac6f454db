import { type AgentIndex, agentLabel } from '../../model/agent';
import type { Table } from '../../model/batch';
import { titled } from '../../model/given-names';
import type { Process } from '../../model/trace';

/** In place of an agent or a queue. */
export const NONE = -1;

/** What rocprofv3 makes one location of. Records that overlap make it several here. */
export interface Track {
  readonly id: number;
  readonly table: Table;
  readonly thread: number;
  readonly agent: number;
  readonly queue: number;
}

/** The tracks of one table, numbered from 0. */
export class Tracks {
  readonly all: Track[] = [];
  private readonly byThread = new Map<number, Track[]>();
  private last?: Track;

  constructor(private readonly table: Table) {}

  idOf(thread: number, agent: number, queue: number): number {
    const { last } = this;
    if (last !== undefined && last.thread === thread && last.agent === agent && last.queue === queue)
      return last.id;
    this.last = this.find(thread, agent, queue);
    return this.last.id;
  }

  private find(thread: number, agent: number, queue: number): Track {
    const tracks = this.byThread.get(thread) ?? [];
    for (const track of tracks) if (track.agent === agent && track.queue === queue) return track;
    const track = { id: this.all.length, table: this.table, thread, agent, queue };
    this.all.push(track);
    tracks.push(track);
    this.byThread.set(thread, tracks);
    return track;
  }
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
      calls: '',
      copies: `, Copy to ${device}`,
      memory: `, Memory Operation at ${device}`,
      dispatches: `, Compute on ${device}, Queue ${queues.indexOf(queue)}`,
    };
    return titled(`Thread ${thread}${work[table]}`, givenNames?.threads.get(thread));
  };
}
