import type { Measures } from '../../analysis/measure';
import type { Finding } from '../report';
import { blockingCopy, pageableCopy, smallCopies } from './copies';
import { apiErrors } from './errors';
import { excessSync, gpuIdle, launchBound } from './idle';
import { allocInLoop, memoryLeak, scratchUse } from './memory';
import { rankImbalance } from './ranks';
import type { Rule } from './rule';

/** Of two with the same time at stake, the earlier names the cause more closely. */
export const RULES: Readonly<Record<string, Rule>> = {
  'alloc-in-loop': allocInLoop,
  'small-copies': smallCopies,
  'pageable-copy': pageableCopy,
  'blocking-copy': blockingCopy,
  'excess-sync': excessSync,
  'launch-bound': launchBound,
  'gpu-idle': gpuIdle,
  'scratch-use': scratchUse,
  'rank-imbalance': rankImbalance,
  'api-errors': apiErrors,
  'memory-leak': memoryLeak,
};

export function findingsIn(measures: Measures): Finding[] {
  return Object.entries(RULES)
    .flatMap(([rule, judge]) => {
      const found = judge(measures);
      return found ? [{ rule, ...found }] : [];
    })
    .sort((a, b) => (b.at_stake_ns ?? -1) - (a.at_stake_ns ?? -1));
}
