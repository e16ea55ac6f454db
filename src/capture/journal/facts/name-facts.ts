import type { Agent } from '../../../model/agent';
import type { GivenNames } from '../../../model/given-names';
import { Named } from '../layout';
import type { Fact } from './facts';

interface Naming {
  readonly subject: number;
  readonly named: Named;
  readonly ticks: number;
  readonly name: string;
}

/** What a process's facts say of the names that it gave. Those of different threads come in any order. */
export class NameFacts {
  private readonly latest = new Map<string, Naming>();
  private readonly nodeOfHandle = new Map<number, number>();

  addName(fact: Fact): void {
    const [named, subject] = [fact.number(0), fact.number(1)];
    const [low, high] = fact.stamp(2);
    const ticks = high * 2 ** 32 + low;
    const key = `${named} ${subject}`;
    if (ticks >= (this.latest.get(key)?.ticks ?? 0))
      this.latest.set(key, { named, subject, ticks, name: fact.text(0) });
  }

  addAgent(fact: Fact): void {
    if (fact.number(2)) this.nodeOfHandle.set(fact.number(2), fact.number(0));
  }

  /** A name for an agent or device that the process does not have is left out. */
  finish(agents: readonly Agent[], agentOfNode: ReadonlyMap<number, number>): GivenNames {
    const names = { threads: new Map(), agents: new Map(), streams: new Map() };
    for (const { named, subject, name } of [...this.latest.values()].sort((a, b) => a.ticks - b.ticks)) {
      if (named === Named.Thread) names.threads.set(subject, name);
      if (named === Named.Stream) names.streams.set(subject, name);
      if (named === Named.Agent)
        names.agents.set(agentOfNode.get(this.nodeOfHandle.get(subject) ?? -1) ?? -1, name);
      if (named === Named.Device)
        names.agents.set(
          agents.findIndex(({ hipDevice }) => hipDevice === subject),
          name,
        );
    }
    names.agents.delete(-1);
    return names;
  }
}
