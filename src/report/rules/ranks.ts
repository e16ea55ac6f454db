import { Stakes } from '../../analysis/lines/sites';
import { timeBySite } from '../../analysis/lines/span-time';
import type { ProcessMeasures } from '../../analysis/measure';
import { percentText, timeText } from '../../base/text/units';
import { rankOf } from '../../model/job/rank';
import { blame } from '../lines';
import { isLateOnGpu } from './late';
import { matters, processName, type Rule } from './rule';

const EXCESS = 0.15;

/** Ranks that take the same steps are compared after the longest warm-up, and others over their whole runs. */
function commonWarmUp(ranks: readonly ProcessMeasures[]): number | undefined {
  const working = ranks.filter(({ work }) => work.kernels.count > 0);
  const steps = new Set(
    working.map(({ phases, gpus }) => (gpus.length === 1 ? phases[0]?.starts.length : undefined)),
  );
  if (steps.size !== 1 || steps.has(undefined)) return undefined;
  return working.reduce((most, { phases }) => Math.max(most, phases[0].warmUp), 0);
}

function steadyKernelTime(warmUp: number | undefined): (rank: ProcessMeasures) => number {
  if (warmUp === undefined) return ({ work }) => work.kernels.ns;
  return ({ phases }) => phases[0]?.parts.compute.subarray(warmUp).reduce((sum, ns) => sum + ns, 0) ?? 0;
}

/** By how much each line of one rank exceeds its mean over all the ranks that work. */
function excessBySite(
  ranks: readonly ProcessMeasures[],
  slowest: string,
  count: number,
  warmUp?: number,
): Stakes {
  const working = ranks.filter(({ work }) => work.kernels.count > 0);
  const stakes = new Stakes();
  for (const rank of working) {
    const fromNs = warmUp === undefined ? Number.NEGATIVE_INFINITY : rank.phases[0].starts[warmUp];
    const times = timeBySite(rank.subject, 'compute', { fromNs, toNs: Number.POSITIVE_INFINITY });
    stakes.merge(times, Number(processName(rank) === slowest) - 1 / count);
  }
  return stakes;
}

/** Collectives are left out, since a fast rank spends the time that it saved waiting in them. */
export const rankImbalance: Rule = ({ processes, lateness }) => {
  const hasRank = ({ subject }: ProcessMeasures): boolean =>
    rankOf(subject.process.environment) !== undefined;
  // rocprofv3's JSON and CSV files do not tell ranks, so there each process is taken as one.
  const ranked = processes.some(hasRank)
    ? processes.filter(hasRank)
    : processes.filter(({ subject }) => subject.part.isUnverified);
  const warmUp = commonWarmUp(ranked);
  const kernelNs = steadyKernelTime(warmUp);
  const runs = new Map<number, Map<string, number>>();
  for (const process of ranked) {
    const times = runs.get(process.subject.run) ?? new Map<string, number>();
    const name = processName(process);
    runs.set(process.subject.run, times.set(name, (times.get(name) ?? 0) + kernelNs(process)));
  }
  const [worst] = Array.from(runs, ([run, times]) => {
    const sorted = [...times].filter(([, ns]) => ns > 0).sort(([, a], [, b]) => b - a);
    const meanNs = sorted.reduce((sum, [, ns]) => sum + ns, 0) / sorted.length;
    return { run, sorted, meanNs, excessNs: (sorted[0]?.[1] ?? 0) - meanNs || 0 };
  }).sort((a, b) => b.excessNs - a.excessNs);
  if (!worst || worst.excessNs < EXCESS * worst.meanNs || !matters(worst.excessNs, worst.meanNs))
    return undefined;
  const { run, sorted, meanNs, excessNs } = worst;
  const ofRun = ranked.filter(({ subject }) => subject.run === run);
  const [[slowest, mostNs], [fastest, leastNs]] = [sorted[0], sorted[sorted.length - 1]];
  const [late] = lateness.filter(({ isJitter }) => !isJitter);
  const isToldAsLate = late?.late.some(
    ({ subject }) =>
      processName(processes[subject]) === slowest &&
      isLateOnGpu(processes[subject], processes[late.typical], late),
  );
  if (isToldAsLate) return undefined;
  return {
    at_stake_ns: Math.round(excessNs),
    evidence: `The kernels of ${slowest} ran for ${timeText(mostNs)}, ${percentText(excessNs / meanNs)} above the mean of ${sorted.length}. Those of ${fastest} ran for ${timeText(leastNs)}.`,
    blame: blame('The launch with the excess', excessBySite(ofRun, slowest, sorted.length, warmUp)),
    next_step:
      'Share the work out evenly, or check that GPU for throttling. `rocprof-ts diff` on two ranks shows which kernels differ.',
  };
};
