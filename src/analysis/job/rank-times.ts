// Divides each rank's time in exchanges. In a round, the rank that spends the least in them waits for nobody.
// That much is communication for all, and the rest is waiting.
import { groupBy } from '../../base/group-by';
import type { Comparison, Member } from './comparisons';
import { groupsOf } from './groups';

/** Of the steady state. Null is unknown. */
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
  const ledBy = groupBy(comparisons, ({ members }) => members[0]);
  const among = (members: readonly Member[]): Comparison[] => members.flatMap((it) => ledBy.get(it) ?? []);
  for (const run of groupBy(processes, ({ subject }) => subject.run).values()) {
    if (!run.some(({ waits }) => waits)) {
      const inferred = inferredWaits(among(run));
      for (const it of run)
        times[it.subject.index] = { communicationNs: null, waitingNs: inferred.get(it) ?? null };
      continue;
    }
    // The time of a rank whose peers are not in the input cannot be divided.
    for (const it of run)
      times[it.subject.index] = { communicationNs: exchangeNs(it), waitingNs: it.waits ? null : 0 };
    for (const group of groupsOf(run)) {
      const communicationNs = leastIn(group, among(group));
      for (const it of group)
        times[it.subject.index] = { communicationNs, waitingNs: exchangeNs(it) - communicationNs };
    }
  }
  return times;
}

const exchangeNs = ({ waits }: Member): number => waits?.totalNs ?? 0;
const coverOf = ({ race, weight }: Comparison): number => weight * race.spanNs;

/** Each way to cut the steady state into rounds gives a bound, and so does taking it as one round. */
function leastIn(group: readonly Member[], comparisons: readonly Comparison[]): number {
  const spanNs = comparisons.reduce((most, it) => Math.max(most, coverOf(it)), 0);
  const byRounds = comparisons
    .filter((it) => coverOf(it) > spanNs / 2)
    .map(({ race }) => (race.leastWaitNs / race.spanNs) * spanNs);
  return [...group.map(exchangeNs), ...byRounds].reduce((least, ns) => Math.min(least, ns));
}

/** Of the moments at which ranks are guessed to meet, the right one explains the most. */
function inferredWaits(comparisons: readonly Comparison[]): Map<Member, number> {
  const sumOf = ({ race }: Comparison): number => race.waitNs.reduce((sum, ns) => sum + ns, 0);
  const [best] = comparisons.toSorted((a, b) => sumOf(b) - sumOf(a));
  return new Map(best?.members.map((it, i) => [it, Math.min(best.race.waitNs[i], it.steady.parts.idle)]));
}
