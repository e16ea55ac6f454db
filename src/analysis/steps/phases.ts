// Gives steps their times, sorts them into phases, and finds each phase's warm-up.
import { groupBy } from '../../base/group-by';
import { upperMedian } from '../../base/median';
import { Contents } from './contents';
import type { Launches } from './launches';
import type { Phase, Spans } from './steps';

/** A step that lacks this share of a phase's kernels is of another phase. */
const LACKING = 0.18;
/**
 * Recurring steps are of another phase if this share of their kernels is new, or if they reach half of both thresholds.
 */
const ADDING = 0.45;
/** With more sorts of steps than this, the kernels just vary, and there is only one phase. */
const MOST_PHASES = 4;

/** The main phase comes first. Ranges that the user chose are one phase, whatever they launch. */
export function phasesOf(launches: Launches, spans: Spans, areChosen: boolean): Phase[] {
  const contents = new Contents(launches, spans);
  const { kernels, workEnds, workStarts } = contents;
  const rows = Array.from(spans.ends.keys(), (step) => step + 1);
  const usualKernels = upperMedian(kernels.subarray(1));
  // PyTorch's profiler opens one more step as it stops.
  if (usualKernels > 0 && workEnds[rows.length] === 0 && spans.ranges?.at(-1)?.startsWith('ProfilerStep'))
    rows.pop();
  // The GPU may lag so far that it runs a whole step whose range precedes the trace.
  const inherits =
    spans.ranges &&
    contents.inherited.length >= 0.9 * usualKernels &&
    kernels[0] <= 1.1 * usualKernels &&
    usualKernels > 0;
  if (inherits) rows.unshift(0);
  // Kernels beyond a step's usual number are the tail of a still earlier step.
  const inheritedStart =
    Float64Array.from(contents.inherited)
      .sort()
      .at(-usualKernels - 1) ?? workStarts[0];

  const ends = new Float64Array(workEnds.length);
  // The first step begins after any sizeable work before it, unless its own has begun by then.
  const earlierEnd = kernels[0] >= 0.1 * usualKernels ? Math.min(workEnds[0], workStarts[1]) : 0;
  ends[0] = inherits ? workEnds[0] : Math.max(0, spans.starts[0], earlierEnd);
  for (let row = 1; row < ends.length; row++)
    ends[row] = Math.max(ends[row - 1], spans.ends[row - 1], workEnds[row]);
  const rangeOf = (row: number): string | null => spans.ranges?.[Math.max(0, row - 1)] ?? null;
  const launched = (times: number[], row: number): number => Math.max(0, row > 0 ? times[row - 1] : 0);

  const phases = [...groupBy(rows, rangeOf).values()]
    .flatMap((ofRange) => (areChosen ? [ofRange] : byKernels(contents, ofRange, spans.ranges !== undefined)))
    .map((members) => {
      const column = (of: (row: number) => number): Float64Array =>
        new Float64Array(members.length).map((_, i) => of(members[i]));
      const startOf = (row: number): number => (row > 0 ? ends[row - 1] : inheritedStart);
      const lengths = column((row) => ends[row] - startOf(row));
      const phase: Phase = {
        range: rangeOf(members[0]),
        starts: column(startOf),
        ends: column((row) => ends[row]),
        launchStarts: column((row) => launched(spans.starts, row)),
        launchEnds: column((row) => launched(spans.ends, row)),
        workStarts: column((row) => workStarts[row]),
        workEnds: column((row) => workEnds[row]),
        warmUp: warmUpOf(
          lengths,
          column((row) => kernels[row]),
        ),
      };
      return { phase, repeats: Number(members.length > 2), ns: upperMedian(lengths) * members.length };
    });
  return phases.sort((a, b) => b.repeats - a.repeats || b.ns - a.ns).map(({ phase }) => phase);
}

/** Steps that the program gave one name stay together, unless another sort keeps coming back. */
function byKernels(contents: Contents, rows: number[], areNamed: boolean): number[][] {
  const sorts = [...groupBy(rows, (row) => contents.keyOf(row)).values()];
  const isEmpty = ([row]: number[]): number => Number(contents.kernels[row] === 0);
  sorts.sort((a, b) => isEmpty(a) - isEmpty(b) || b.length - a.length);
  const phases: number[][] = [];
  for (const sort of sorts) {
    const [row] = sort;
    const isLeading = sort[sort.length - 1] === rows[sort.length - 1];
    const staysAnyway = isEmpty(sort) || (areNamed && (sort.length === 1 || isLeading));
    const fits = ([model]: number[]): boolean => {
      const [lacked, added] = [contents.lackedBy(model, row), contents.lackedBy(row, model)];
      // A first step may skip the optimiser, and launch much else while it tunes.
      if (contents.trains(model)) return contents.trains(row) || (isLeading && lacked < 0.5);
      if (contents.trains(row) || lacked >= LACKING) return false;
      if (lacked >= LACKING / 2) return added < ADDING / 2;
      return sort.length === 1 || isLeading || added < ADDING;
    };
    const phase = phases.find(fits) ?? (staysAnyway ? phases[0] : undefined);
    if (phase) for (const member of sort) phase.push(member);
    else if (phases.push(sort) > MOST_PHASES) return [rows];
  }
  return phases.map((phase) => phase.sort((a, b) => a - b));
}

/** The first steps, for as long as they are slower or launch more than the later half does. */
function warmUpOf(lengths: Float64Array, kernels: Float64Array): number {
  const half = lengths.length >> 1;
  const limitOf = (values: Float64Array, least: number): number => {
    const later = values.subarray(half);
    const median = upperMedian(later);
    return median + Math.max(least * median, 5 * upperMedian(later.map((it) => Math.abs(it - median))));
  };
  const [slow, many] = [limitOf(lengths, 0.2), limitOf(kernels, 0.2)];
  let count = 0;
  while (count < half && (lengths[count] > slow || kernels[count] > many)) count++;
  return count;
}
