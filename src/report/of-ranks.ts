// The report's figures of each rank.
import { rankNumberOf } from '../analysis/job/groups';
import { type ExchangeTime, exchangeTimesOf } from '../analysis/job/rank-times';
import type { Measures, ProcessMeasures } from '../analysis/measure';
import type { Subject } from '../analysis/subjects';
import { groupBy } from '../base/group-by';
import { placeOf } from '../model/job/jobs';
import { ranksIn } from '../model/job/rank-ranges';
import type { RankFigures } from './report';

/** In the order of runs and ranks. Undefined unless some run has several. `indexOf` finds a subject among the report's processes. */
export function rankFiguresIn(
  { processes, comparisons }: Measures,
  knowsParts: boolean,
  indexOf: (subject: Subject) => number,
): RankFigures[] | undefined {
  const ranked = processes.filter((it) => rankNumberOf(it) !== undefined);
  const times = exchangeTimesOf(processes, comparisons);
  const runs = Array.from(
    groupBy(ranked, ({ subject }) => subject.run),
    ([run, members]) => {
      const byRank = groupBy(members, (it) => rankNumberOf(it) as number);
      const recorded = [...byRank].flatMap(([rank, all]) =>
        mainOf(all).map((it) => ({
          ...{ rank, run, process: indexOf(it.subject) },
          ...timesOf(it, times[it.subject.index], knowsParts),
        })),
      );
      const idle = idleRanksBeside(members).filter((rank) => !byRank.has(rank));
      const rows: RankFigures[] = [...recorded, ...idle.map((rank) => idleRow(rank, run, knowsParts))];
      return rows.sort((a, b) => a.rank - b.rank);
    },
  );
  return runs.some((rows) => rows.some(({ rank }) => rank !== rows[0].rank)) ? runs.flat() : undefined;
}

/**
 * Leaves out a rank's helpers, such as data loaders. They inherit its variables, but run no kernel and exchange
 * nothing.
 */
function mainOf(all: readonly ProcessMeasures[]): readonly ProcessMeasures[] {
  const working = all.filter(({ work, waits }) => work.kernels.count > 0 || waits);
  return working.length > 0 ? working : all.slice(0, 1);
}

function idleRanksBeside(members: readonly ProcessMeasures[]): number[] {
  const parts = new Map(members.map(({ subject: { part, process } }) => [part, process]));
  // Each file of a job has the same list.
  const lists = new Map(
    Array.from(parts, ([part, process]) => placeOf(part, process)).map((job) => [job?.id, job?.idle ?? []]),
  );
  return [...new Set(ranksIn([...lists.values()].flat()))];
}

type Times = Omit<RankFigures, 'rank' | 'run' | 'process'>;

function timesOf({ steady, gpus }: ProcessMeasures, time: ExchangeTime, knowsParts: boolean): Times {
  const [communication, waiting] = [time.communicationNs, time.waitingNs].map((ns) => ns && Math.floor(ns));
  const [span, compute] = [Math.round(steady.toNs - steady.fromNs), steady.parts.compute];
  return {
    gpus: knowsParts ? gpus.length : null,
    span_ns: span,
    compute_ns: knowsParts ? compute : null,
    communication_ns: communication,
    waiting_ns: waiting,
    other_ns: Math.max(0, span - (knowsParts ? compute : 0) - (communication ?? 0) - (waiting ?? 0)),
  };
}

const idleRow = (rank: number, run: number, knowsParts: boolean): RankFigures => ({
  ...{ rank, run, process: null, gpus: knowsParts ? 0 : null, span_ns: null },
  ...{ compute_ns: knowsParts ? 0 : null, communication_ns: null, waiting_ns: null, other_ns: null },
});
