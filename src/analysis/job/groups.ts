// Which ranks can hold each other up: those that exchange something in the steady state, directly or through others.
import { groupBy } from '../../base/group-by';
import { rankOf } from '../../model/job/rank';
import type { Subject } from '../subjects';
import type { Waits } from './waits';

interface Linked {
  readonly subject: Subject;
  readonly waits?: Waits;
}

export const rankNumberOf = ({ subject }: Linked): number | undefined =>
  rankOf(subject.process.environment)?.rank;

/** Groups the processes of one run. Those without `waits`, and groups of one, are left out. */
export function groupsOf<T extends Linked>(processes: readonly T[]): T[][] {
  const parents = new Map<string, string>();
  function rootOf(link: string): string {
    let root = link;
    while (parents.has(root)) root = parents.get(root) as string;
    if (root !== link) parents.set(link, root);
    return root;
  }
  const ownLink = (it: T): string => `rank ${rankNumberOf(it) ?? -1 - it.subject.index}`;
  const members = processes.filter(({ waits }) => waits);
  for (const member of members) {
    const { communicators, peers, libraries } = member.waits as Waits;
    // RCCL's sends do not name their peer, so any rank that uses RCCL may wait for any other.
    const rccl = libraries.includes('RCCL') ? ['RCCL'] : [];
    for (const link of [...communicators, ...peers.map((peer) => `rank ${peer}`), ...rccl]) {
      const [own, other] = [rootOf(ownLink(member)), rootOf(link)];
      if (own !== other) parents.set(own, other);
    }
  }
  return [...groupBy(members, (it) => rootOf(ownLink(it))).values()].filter(({ length }) => length > 1);
}
