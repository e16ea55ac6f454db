// The table of ranks: all of a small job, and of a large one the median and those that differ most from it.

import { groupBy } from '../base/group-by';
import { upperMedian } from '../base/median';
import { grouped } from '../base/text/text';
import { share, time } from './cells';
import { type Listing, tableOf } from './document';
import type { RankFigures, Report } from './report';

/** Two nodes' ranks are listed whole, whatever `--top` says. */
const SMALL_JOB = 16;
const PARTS = ['compute_ns', 'communication_ns', 'waiting_ns', 'other_ns'] as const;

type Times = Pick<RankFigures, 'span_ns' | (typeof PARTS)[number]>;
type Row = Times & { readonly name: string };

export function rankTable(report: Report, most: number): Listing[] {
  const { ranks = [] } = report;
  const isWhole = ranks.length <= Math.max(most, SMALL_JOB);
  const { medians, outliers } = isWhole ? { medians: [], outliers: ranks } : outliersOf(ranks, report);
  const nameOf = rankNamer(report);
  const listed = outliers.slice(0, isWhole ? undefined : most).map((it) => ({ ...it, name: nameOf(it) }));
  const rows: Row[] = [...medians, ...listed];
  return tableOf('Ranks', rows, rows.length, {
    Rank: ({ name }) => name,
    Span: (it) => time(it.span_ns),
    Compute: (it) => share(it.compute_ns, it.span_ns),
    Communication: (it) => share(it.communication_ns, it.span_ns),
    Waiting: (it) => share(it.waiting_ns, it.span_ns),
    Other: (it) => share(it.other_ns, it.span_ns),
  }).map((table) => ({ ...table, more: ranks.length - listed.length, summaries: medians.length }));
}

/** Ranks without GPU work have a median of their own, or they would crowd the others out. */
function outliersOf(
  ranks: readonly RankFigures[],
  { died, findings }: Report,
): { medians: Row[]; outliers: RankFigures[] } {
  const named = [died?.rank, ...findings.map(({ rank }) => rank)];
  const distances = new Map<RankFigures, number>();
  const kinds = [...groupBy(ranks, ({ gpus }) => gpus === 0)].sort(([a], [b]) => Number(a) - Number(b));
  const medians = kinds.flatMap(([hasNoGpu, alike]) => {
    const median = medianTimes(alike);
    const isAlone = alike.length === 1;
    for (const it of alike)
      distances.set(it, isAlone || named.includes(it.rank) ? Number.MAX_VALUE : distanceOf(it, median));
    const name = `Median of ${grouped(alike.length)}${hasNoGpu ? ', no GPU work' : ''}`;
    return isAlone ? [] : [{ ...median, name }];
  });
  return { medians, outliers: [...distances].sort(([, a], [, b]) => b - a).map(([rank]) => rank) };
}

function medianTimes(ranks: readonly RankFigures[]): Times {
  const medians = (['span_ns', ...PARTS] as const).map((key) => {
    const known = ranks.flatMap((it) => it[key] ?? []);
    return [key, known.length > 0 ? upperMedian(known) : null];
  });
  return Object.fromEntries(medians) as Times;
}

const distanceOf = (times: Times, median: Times): number =>
  PARTS.reduce((sum, part) => sum + Math.abs((times[part] ?? 0) - (median[part] ?? 0)), 0);

function rankNamer({ ranks = [], processes, runs }: Report): (rank: RankFigures) => string {
  const hasHosts = new Set(processes.map(({ hostname }) => hostname)).size > 1;
  const keyOf = ({ run, rank }: RankFigures): string => `${run} ${rank}`;
  const namesakes = groupBy(ranks, keyOf);
  return (it) => {
    const process = it.process === null ? undefined : processes[it.process];
    return [
      `Rank ${it.rank}${hasHosts && process?.hostname ? ` on ${process.hostname}` : ''}`,
      ...(runs > 1 ? [`run ${it.run + 1}`] : []),
      ...(namesakes.get(keyOf(it))?.length !== 1 ? [`process ${process?.pid}`] : []),
      ...(it.gpus === 0 ? ['no GPU work'] : process ? [] : ['no records']),
    ].join(', ');
  };
}
