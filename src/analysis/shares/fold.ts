// Joins the measures of shares.

import { mergedOperators } from '../gpu/operators';
import type { ShareMeasures } from './measure-share';

/** Adds each share's totals to the first one's as it arrives, so that memory holds only one set. */
export function folded(shares: Iterable<ShareMeasures>): ShareMeasures {
  const lists: Pick<ShareMeasures, 'processes' | 'gpus' | 'utilisation' | 'memory'>[] = [];
  let sum: ShareMeasures | undefined;
  for (const share of shares) {
    const { processes, gpus, utilisation, memory } = share;
    lists.push({ processes, gpus, utilisation, memory });
    sum = sum ? withTotalsOf(sum, share) : share;
  }
  const { utilisation, memory } = lists[0];
  return {
    ...(sum as ShareMeasures),
    processes: lists.flatMap((it) => it.processes).sort((a, b) => a.subject.index - b.subject.index),
    gpus: lists.flatMap((it) => it.gpus),
    utilisation: { ...utilisation, lines: lists.flatMap((it) => it.utilisation.lines) },
    memory: {
      levels: lists.flatMap((it) => it.memory.levels),
      curves: { ...memory.curves, lines: lists.flatMap((it) => it.memory.curves.lines) },
    },
  };
}

function withTotalsOf(sum: ShareMeasures, share: ShareMeasures): ShareMeasures {
  sum.work.merge(share.work);
  sum.repeats.merge(share.repeats);
  sum.calls.merge(share.calls);
  for (const [id, joined] of sum.ranges.merge(share.ranges).entries())
    sum.gpuTimeOfRanges[joined.id] += share.gpuTimeOfRanges[id];
  return { ...sum, operators: mergedOperators(sum.operators, share.operators) };
}
