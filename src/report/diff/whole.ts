// Whether the program as a whole got slower: its median step, or without steps its steady span.
// The GPU times its kernels well. All else depends on the host, which may be busy with others.
import { median } from '../../base/median';
import { makesHoles } from '../../model/outcome/filters';
import type { Report } from '../report';
import { shareOf, statusOf } from './changes';
import type { Whole, WholeFigures } from './comparison';
import { gpuSpanOf, haveSameSteps, type Pace, steadySpanOf, stepOf } from './pace';

/** How far repeats of a program may differ, in its compute and in the rest of its time. */
const COMPUTE_DRIFT = 0.03;
const HOST_DRIFT = 0.5;
/** A host may take this much longer to wake from each wait, throughout a run. Linux's timers alone allow 50 µs. */
const WAKING_NS = 75_000;
/** A busy host makes steps uneven, so it may have added this many times their distance from a quartile. */
const UNEVENNESS = 3;
/** A few stalls may add this share to a long span, and those that it has may double. */
const STALL_SHARE = 0.75;
const DEVIATIONS = 3;
/** With this many runs on each side, their own scatter tells the noise. */
const LEAST_RUNS = 3;

/** Null if a side does not tell, or if the sides left out different parts of their runs. */
export function wholeOf(base: readonly Report[], next: readonly Report[]): Whole | null {
  const all = [...base, ...next];
  const ofSteps = haveSameSteps(all);
  const leftOut = all.map(({ filtered = [] }) =>
    (ofSteps ? filtered.filter(makesHoles) : filtered).toSorted().join(),
  );
  if (leftOut.some((it) => it !== leftOut[0])) return null;
  if (!ofSteps && all.some(({ overwritten }) => overwritten)) return null;
  const paceOf = ofSteps
    ? stepOf
    : all.every(({ steady }) => steady !== undefined)
      ? steadySpanOf
      : gpuSpanOf;
  const [before, after] = [base, next].map((side) => side.flatMap((report) => paceOf(report) ?? []));
  if (before.length + after.length < all.length) return null;
  const [from, to] = [middleOf(before), middleOf(after)];
  const [fast, slow] = from.ns <= to.ns ? [from, to] : [to, from];
  if (fast.ns === 0) return null;
  const noiseNs = Math.min(noiseBetween(fast, slow), noiseAmongRuns(before, after));
  const [change, noise] = [Math.log(to.ns / from.ns), Math.log1p(noiseNs / fast.ns)];
  const figuresOf = ({ ns, steps, parts }: Pace): WholeFigures => ({ ns, steps, parts });
  return {
    name: ofSteps ? 'step' : 'span',
    status: statusOf({ change, noise, isReal: slow.ns - fast.ns > Math.ceil(noiseNs) }),
    base: figuresOf(from),
    new: figuresOf(to),
    change: shareOf(change),
    noise: shareOf(noise),
  };
}

/** The median run. Of two in the middle it is the faster, as a host's noise only ever adds time. */
const middleOf = (runs: readonly Pace[]): Pace =>
  runs.toSorted((a, b) => a.ns - b.ns)[(runs.length - 1) >> 1];

function noiseBetween(fast: Pace, slow: Pace): number {
  const computeNs = fast.parts?.compute_ns ?? 0;
  // Kernels that only overlap less may have been launched later.
  const byKernelsNs = Math.min((slow.parts?.compute_ns ?? 0) - computeNs, slow.kernelNs - fast.kernelNs);
  const restNs = Math.max(0, slow.ns - fast.ns - byKernelsNs);
  const wakingNs = WAKING_NS * Math.min(fast.waits, slow.waits);
  const driftNs = HOST_DRIFT * (fast.ns - computeNs) + wakingNs;
  const byHostNs =
    fast.percentiles && slow.percentiles
      ? Math.min(
          driftNs + UNEVENNESS * (fast.percentiles.p75_ns - fast.ns + slow.ns - slow.percentiles.p25_ns),
          // However busy the host is, it leaves some step nearly alone.
          slow.ns - slow.percentiles.p5_ns + (1 + HOST_DRIFT) * fast.percentiles.p25_ns - fast.ns + wakingNs,
        )
      : Math.min(
          driftNs + Math.max(0, restNs + fast.ns - computeNs - slow.evenIdleNs),
          Math.max(fast.stallNs, STALL_SHARE * fast.ns) + Math.max(0, fast.ns - computeNs - fast.evenIdleNs),
        );
  if (byHostNs < restNs) return Math.max(0, byHostNs) + COMPUTE_DRIFT * computeNs;
  // The host explains the rest, and no more than that.
  return restNs + Math.hypot(COMPUTE_DRIFT * computeNs, DEVIATIONS * fast.errorNs, DEVIATIONS * slow.errorNs);
}

function noiseAmongRuns(...sides: readonly (readonly Pace[])[]): number {
  if (sides.some(({ length }) => length < LEAST_RUNS)) return Number.POSITIVE_INFINITY;
  const times = sides.map((runs) => runs.map(({ ns }) => ns));
  const widths = times.map((it) => Math.max(...it) - Math.min(...it));
  return COMPUTE_DRIFT * median(times[0]) + UNEVENNESS * (widths[0] + widths[1]);
}
