import type { ProcessMeasures } from '../../analysis/measure';
import { percentText, timeText } from '../../base/text/units';
import { rankOf } from '../../model/rank';
import { matters, processName, type Rule } from './rule';

const EXCESS = 0.15;

/** Ranks that take the same steps are compared after the longest warm-up, and others over their whole runs. */
function steadyKernelTime(ranks: readonly ProcessMeasures[]): (rank: ProcessMeasures) => number {
  const working = ranks.filter(({ work }) => work.kernels.count > 0);
  const steps = new Set(
    working.map(({ phases, gpus }) => (gpus.length === 1 ? phases[0]?.starts.length : undefined)),
  );
  if (steps.size !== 1 || steps.has(undefined)) return ({ work }) => work.kernels.ns;
  const warmUp = working.reduce((most, { phases }) => Math.max(most, phases[0].warmUp), 0);
  return ({ phases }) => phases[0]?.parts.compute.subarray(warmUp).reduce((sum, ns) => sum + ns, 0) ?? 0;
}

/** Collectives are left out, as a fast rank spends in them what it saved. */
export const rankImbalance: Rule = ({ processes }) => {
  const hasRank = ({ subject }: ProcessMeasures): boolean =>
    rankOf(subject.process.environment) !== undefined;
  // rocprofv3's JSON and CSV files do not tell ranks, so there each process is taken as one.
  const ranked = processes.some(hasRank)
    ? processes.filter(hasRank)
    : processes.filter(({ subject }) => subject.part.isUnverified);
  const kernelNs = steadyKernelTime(ranked);
  const runs = new Map<number, Map<string, number>>();
  for (const process of ranked) {
    const times = runs.get(process.subject.run) ?? new Map<string, number>();
    const name = processName(process);
    runs.set(process.subject.run, times.set(name, (times.get(name) ?? 0) + kernelNs(process)));
  }
  const [worst] = Array.from(runs.values(), (times) => {
    const sorted = [...times].filter(([, ns]) => ns > 0).sort(([, a], [, b]) => b - a);
    const meanNs = sorted.reduce((sum, [, ns]) => sum + ns, 0) / sorted.length;
    return { sorted, meanNs, excessNs: (sorted[0]?.[1] ?? 0) - meanNs || 0 };
  }).sort((a, b) => b.excessNs - a.excessNs);
  if (!worst || worst.excessNs < EXCESS * worst.meanNs || !matters(worst.excessNs, worst.meanNs))
    return undefined;
  const { sorted, meanNs, excessNs } = worst;
  const [[slowest, mostNs], [fastest, leastNs]] = [sorted[0], sorted[sorted.length - 1]];
  return {
    at_stake_ns: Math.round(excessNs),
    evidence: `The kernels of ${slowest} ran for ${timeText(mostNs)}, ${percentText(excessNs / meanNs)} above the mean of ${sorted.length}. Those of ${fastest} ran for ${timeText(leastNs)}.`,
    next_step:
      'Share the work out evenly, or check that GPU for throttling. `rocprof-ts diff` on two ranks shows which kernels differ.',
  };
};
