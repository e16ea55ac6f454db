import type { Measures } from '../../analysis/measure';
import { lacksKernels } from '../../model/outcome/filters';
import type { Finding } from '../report';
import { exposedCommunication } from './communication';
import { blockingCopy, pageableCopy, smallCopies } from './copies';
import { apiErrors } from './errors';
import { excessSync, gpuIdle, launchBound } from './idle';
import { lateRank, rankJitter } from './late';
import { allocInLoop, memoryLeak, scratchUse } from './memory';
import { rankImbalance } from './ranks';
import type { Rule } from './rule';
import { slowStep } from './steps';

/** Every rule. If two findings have the same time at stake, the earlier rule goes first, as it is the more specific. */
export const RULES: Readonly<Record<string, Rule>> = {
  'slow-step': slowStep,
  'alloc-in-loop': allocInLoop,
  'small-copies': smallCopies,
  'pageable-copy': pageableCopy,
  'blocking-copy': blockingCopy,
  'excess-sync': excessSync,
  'late-rank': lateRank,
  'rank-jitter': rankJitter,
  'launch-bound': launchBound,
  'gpu-idle': gpuIdle,
  'scratch-use': scratchUse,
  'rank-imbalance': rankImbalance,
  'exposed-communication': exposedCommunication,
  'api-errors': apiErrors,
  'memory-leak': memoryLeak,
};

/** The rules that are skipped if a filter left kernels out. They would take those for idle time, or for less work. */
const NEED_ALL_KERNELS: readonly Rule[] = [
  slowStep,
  allocInLoop,
  excessSync,
  launchBound,
  gpuIdle,
  lateRank,
  rankJitter,
  rankImbalance,
  exposedCommunication,
];

/** The functions that the rules advise have the same names in CUDA, but for one. */
function forCuda(advice: string): string {
  return advice
    .replaceAll('hipHostMalloc', 'cudaMallocHost')
    .replace(/\bhip(?=[A-Z])/g, 'cuda')
    .replaceAll('HIP graph', 'CUDA graph');
}

/** The rest of a GPU's idle time may be waiting too, so a late rank goes before it unless that is far more. */
function ranked(findings: Finding[]): Finding[] {
  const stakeOf = (finding?: Finding): number => finding?.at_stake_ns ?? -1;
  const lateNs = stakeOf(findings.find(({ rule }) => rule === 'late-rank'));
  const weightOf = (it: Finding): number =>
    it.rule === 'gpu-idle' && stakeOf(it) < 2 * lateNs ? Math.min(stakeOf(it), lateNs) : stakeOf(it);
  return findings.sort((a, b) => weightOf(b) - weightOf(a));
}

export function findingsIn(measures: Measures): Finding[] {
  const hasAllKernels = !measures.processes.some(({ subject }) => lacksKernels(subject.part));
  const usesCuda = measures.processes.every(({ subject }) => subject.process.counts.has('CUDA_API'));
  const findings = Object.entries(RULES)
    .filter(([, judge]) => hasAllKernels || !NEED_ALL_KERNELS.includes(judge))
    .flatMap(([rule, judge]) => {
      const found = judge(measures);
      if (!found) return [];
      const {
        rank,
        at_stake_ns,
        evidence,
        next_step,
        blame: { words, line },
      } = found;
      return [
        {
          rule,
          ...(rank !== undefined && { rank }),
          at_stake_ns,
          evidence: evidence + words,
          next_step: usesCuda ? forCuda(next_step) : next_step,
          ...(line && { line }),
        },
      ];
    });
  return ranked(findings);
}
