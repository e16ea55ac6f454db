// Finds the ranks that held others up. docs/jobs-reference.md gives the thresholds.
import { groupBy } from '../../base/group-by';
import { upperMedian } from '../../base/median';
import { BEYOND_NOISE_NS } from '../idle/slow-steps';
import { byCollectives, byInferredSteps, bySteps, type Comparison, type Member } from './comparisons';
import { type Excuse, excuse, excuseSlowSteps, noExcuse } from './excuses';
import { groupsOf, rankNumberOf } from './groups';
import { raceOf } from './race';

const STRAGGLER_SHARE = 0.1;
const JITTER_SHARE = 0.15;
/** One rank is to blame if it caused this share of all the delay. With less, the ranks take turns at being late. */
const DOMINANT = 0.6;
/** A rank that is last in under half of the rounds needs this share, since noise alone can reach `DOMINANT`. */
const DOMINANT_IF_SELDOM = 0.8;
/** Lateness that is this regular is not noise, so it is reported even in a short run. */
const STEADILY = { share: 0.9, rounds: 3, eachNs: 2_000_000, allNs: 20_000_000 };
const JITTER = { share: 0.5, rounds: 8 };

/** How a group of ranks was held up. Processes go by the index of their subject. */
export interface Lateness {
  readonly basis: Comparison['basis'];
  readonly isSampled: boolean;
  readonly group: readonly number[];
  /** The latest first, with the rounds in which each was last. */
  readonly late: readonly { readonly subject: number; readonly lastIn: number }[];
  /** Whether the late ranks take turns. */
  readonly isJitter: boolean;
  /** A rank that was not late, and whose wait was the median. */
  readonly typical: number;
  /** How many ranks the delay reached, if it did not reach most. `typical` is then one of them. */
  readonly reached?: number;
  readonly rounds: number;
  /** The rounds in which the first of `late` was last, or with jitter any rank; and by how much at the median. */
  readonly lateRounds: number;
  readonly medianNs: number;
  /** The time that the typical rank lost, out of `spanNs`. */
  readonly stakeNs: number;
  readonly spanNs: number;
}

export interface JobLateness {
  /** The most at stake first. */
  readonly lateness: readonly Lateness[];
  /** By subject. */
  readonly excuses: readonly Excuse[];
  /** Every comparison of measured waits, and those of inferred waits that found a late rank. */
  readonly comparisons: readonly Comparison[];
}

/** `processes` are by subject. */
export function latenessOf(processes: readonly Member[]): JobLateness {
  const excuses = processes.map(noExcuse);
  const lateness: Lateness[] = [];
  const made: Comparison[] = [];
  for (const run of groupBy(processes, ({ subject }) => subject.run).values()) {
    const groups = run.some(({ waits }) => waits) ? groupsOf(run) : steppersIn(run);
    for (const group of groups) lateness.push(...latenessIn(group, excuses, made));
  }
  return { lateness: lateness.sort((a, b) => b.stakeNs - a.stakeNs), excuses, comparisons: made };
}

/** Tries each way of comparing until one finds lateness. It adds to `made` the comparisons that `JobLateness` keeps. */
function latenessIn(group: readonly Member[], excuses: Excuse[], made: Comparison[]): Lateness[] {
  for (const compare of [bySteps, byCollectives, byInferredSteps]) {
    const judged = compare(group).flatMap((comparison) => {
      if (comparison.basis !== 'collectives') excuseSlowSteps(comparison, excuses);
      if (comparison.basis !== 'inferred steps') made.push(comparison);
      const usual = withoutSlowSteps(comparison, excuses);
      const verdict = judge(usual, group, excuses);
      return verdict ? [{ comparison, usual, verdict }] : [];
    });
    const [worst] = judged.sort((a, b) => b.verdict.stakeNs - a.verdict.stakeNs);
    if (!worst) continue;
    if (worst.comparison.basis === 'inferred steps') made.push(worst.comparison);
    excuse(worst.usual, worst.verdict, group, excuses);
    return [worst.verdict];
  }
  return [];
}

const ownSlowSteps = ({ subject, slowSteps }: Member, excuses: readonly Excuse[]): Member['slowSteps'] =>
  slowSteps.filter(({ number }) => !excuses[subject.index].waitedFor.has(number));

/**
 * Leaves out slow steps, which have their own finding. Otherwise one rank's checkpoint would hide a rank that is always
 * late.
 */
function withoutSlowSteps(comparison: Comparison, excuses: readonly Excuse[]): Comparison {
  const slow = comparison.members.flatMap((it) => ownSlowSteps(it, excuses).map(({ number }) => number - 1));
  if (comparison.basis === 'collectives' || slow.length === 0) return comparison;
  return { ...comparison, race: raceOf(comparison.runners, new Set(slow)) };
}

/**
 * The ranks to compare in a run without exchanges. rocprofv3's JSON and CSV files name no ranks, so there each process
 * is one.
 */
function steppersIn(run: readonly Member[]): Member[][] {
  const working = run.filter(({ gpus, phases }) => gpus.length > 0 && phases.length > 0);
  const ranked = working.filter((it) => rankNumberOf(it) !== undefined);
  const ranks = ranked.length > 0 ? ranked : working.filter(({ subject }) => subject.part.isUnverified);
  return ranks.length > 1 && new Set(ranked.map(rankNumberOf)).size === ranked.length ? [ranks] : [];
}

function judge(comparison: Comparison, group: readonly Member[], excuses: Excuse[]): Lateness | undefined {
  const { basis, members, race, weight } = comparison;
  const { netNs, sparedNs, lastIn, last, lastByNs, waitNs } = race;
  const rounds = last.length;
  const order = [...members.keys()].sort((a, b) => netNs[b] - netNs[a]);
  const [first] = order;
  const lostNs = lastByNs.reduce((sum, ns) => sum + ns, 0);
  const isJitter = netNs[first] < (2 * lastIn[first] < rounds ? DOMINANT_IF_SELDOM : DOMINANT) * lostNs;
  const late = isJitter
    ? order.filter((i) => lastIn[i] > 0).sort((a, b) => lastIn[b] - lastIn[a])
    : order.filter((i) => i === first || (netNs[i] >= netNs[first] / 2 && sparedNs[i] >= netNs[first] / 2));
  const others = order.filter((i) => isJitter || !late.includes(i));
  const withGpus = others.filter((i) => members[i].gpus.length > 0);
  const counted = withGpus.length > 0 ? withGpus : others;
  // In a pipeline, a delay reaches only the ranks downstream, one more in each step.
  const reached = counted.filter((i) => waitNs[i] - waitNs[first] >= netNs[first] / 2);
  const isLocal = !isJitter && basis === 'steps' && reached.length > 0 && sparedNs[first] < netNs[first] / 2;
  const byWait = (isLocal ? reached : counted).sort((a, b) => waitNs[a] - waitNs[b]);
  const typical = byWait[byWait.length >> 1];
  if (typical === undefined || lostNs === 0) return undefined;
  const waitedNs = isLocal ? waitNs[typical] - waitNs[first] : sparedNs[first];
  const stakeNs = Math.min(
    weight * (isJitter ? Math.min(lostNs, waitNs[typical]) : Math.min(netNs[first], waitedNs)),
    members[typical].waits?.totalNs ?? Number.POSITIVE_INFINITY,
  );
  const lags = lastByNs.filter((_, round) => (isJitter ? last[round] >= 0 : late.includes(last[round])));
  const [lateRounds, medianNs] = [isJitter ? lags.length : lastIn[first], upperMedian(lags)];
  const spanNs = weight * race.tookNs[typical];
  const isSteady =
    lateRounds >= Math.max(STEADILY.rounds, STEADILY.share * rounds) &&
    medianNs >= STEADILY.eachNs &&
    stakeNs >= STEADILY.allNs;
  const isFound = isJitter
    ? stakeNs >= Math.max(BEYOND_NOISE_NS, JITTER_SHARE * spanNs) &&
      late.length > 1 &&
      lateRounds >= Math.max(JITTER.rounds, JITTER.share * rounds)
    : stakeNs >= STRAGGLER_SHARE * spanNs && lateRounds > 0 && (stakeNs >= BEYOND_NOISE_NS || isSteady);
  // Collectives are not numbered by step, so a comparison by collectives still holds the slow steps.
  const slowSteps = basis === 'collectives' ? ownSlowSteps(members[first], excuses) : [];
  const slowNs = slowSteps.reduce((sum, it) => sum + it.ns - it.medianNs, 0);
  if (!isFound || (!isJitter && slowNs >= stakeNs / 2)) return undefined;
  return {
    basis,
    isSampled: weight !== 1,
    group: group.map((it) => it.subject.index),
    late: late.map((i) => ({ subject: members[i].subject.index, lastIn: lastIn[i] })),
    isJitter,
    typical: members[typical].subject.index,
    reached: isLocal ? reached.length : undefined,
    rounds,
    lateRounds,
    medianNs,
    stakeNs,
    spanNs,
  };
}
