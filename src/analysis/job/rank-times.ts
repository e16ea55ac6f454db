// Divides each rank's time in exchanges into communication and waiting. In each round, the shortest time of any rank
// counts as communication for all, and the rest is waiting.
import { groupBy } from '../../base/group-by';
import type { Comparison, Member } from './comparisons';
import { groupsOf } from './groups';

/** Both times are of the steady state, and null if they are unknown. */
export interface ExchangeTime {
  readonly communicationNs: number | null;
  readonly waitingNs: number | null;
}

/** Both `processes` and the result are by subject. */
export function exchangeTimesOf(
  processes: readonly Member[],
  comparisons: readonly Comparison[],
): ExchangeTime[] {
  const times: ExchangeTime[] = [];
  const measured = comparisons.filter(({ basis }) => basis !== 'inferred steps');
  const ledBy = groupBy(measured, ({ members }) => members[0].subject.index);
  for (const run of groupBy(processes, ({ subject }) => subject.run).values()) {
    const none = run.some(({ waits }) => waits) ? 0 : null;
    // The time of a rank whose peers are not in the input cannot be divided.
    for (const { subject, waits } of run)
      times[subject.index] = { communicationNs: waits?.totalNs ?? none, waitingNs: waits ? null : none };
    for (const group of groupsOf(run)) {
      const among = group.flatMap(({ subject }) => ledBy.get(subject.index) ?? []);
      const communicationNs = leastIn(group, among);
      for (const it of group)
        times[it.subject.index] = { communicationNs, waitingNs: exchangeNs(it) - communicationNs };
    }
  }
  for (const { members, race } of comparisons.filter(({ basis }) => basis === 'inferred steps')) {
    for (const [i, { subject, steady }] of members.entries()) {
      const { communicationNs, waitingNs } = times[subject.index];
      const inferredNs = Math.min(race.waitNs[i], steady.parts.idle);
      times[subject.index] = { communicationNs, waitingNs: (waitingNs ?? 0) + inferredNs };
    }
  }
  return times;
}

const exchangeNs = ({ waits }: Member): number => waits?.totalNs ?? 0;
const coverOf = ({ race, weight }: Comparison): number => weight * race.spanNs;

/**
 * The group's time in communication. Each comparison gives an upper bound, as does each rank's total, and the least is
 * taken.
 */
function leastIn(group: readonly Member[], comparisons: readonly Comparison[]): number {
  const spanNs = comparisons.reduce((most, it) => Math.max(most, coverOf(it)), 0);
  const byRounds = comparisons
    .filter((it) => coverOf(it) > spanNs / 2)
    .map(({ race }) => (race.leastWaitNs / race.spanNs) * spanNs);
  return [...group.map(exchangeNs), ...byRounds].reduce((least, ns) => Math.min(least, ns));
}
