// Finds the ranges that mark steps, by their names and by how much of the GPU's work was launched inside them.

import { UserError } from '../../base/errors';
import { firstFrom } from '../../base/first-from';
import { patternOf } from '../totals/name-groups';
import type { RangeGroup } from './marks';
import { MOST_STEPS, type Spans } from './steps';

/** These are matched against a name's words, so that `trainStep#3` is `train step`. */
const STEP = /\b((time|train)?step|iter|iteration)\b/;
const PHASE = /\b(prefill|extend|decode|train|eval|evaluate|evaluation|val|valid|validate|validation|test)\b/;
const INSIDE_A_STEP =
  /\b(aten|autograd|nccl|rccl|layers?|blocks?|experts?|attn|attention|mlp|micro|microbatch|optimi[sz]er|scheduler|loader)\b/;
const AROUND_STEPS = /\b(epoch|request|generate|run|trial|repeat|repetition)\b/;
const LISTED = 8;

/** The ranges of a group that do not lie inside one another, in order. */
interface Candidate extends Spans {
  readonly name: string;
  readonly words: string;
  /** The share of all GPU work that was launched inside them. */
  readonly share: number;
}

export interface RangeSteps {
  readonly spans: Spans;
  /** Whether their name says that they are steps, or that they hold steps. */
  readonly named?: 'steps' | 'around steps';
}

/** `launches` is an ascending sample, empty if no GPU work was traced. */
export function stepsFromRanges(
  groups: readonly RangeGroup[],
  launches: readonly number[],
): RangeSteps | undefined {
  const candidates = groups
    .filter(({ starts, group }) => starts.length > 0 && !isInsideAStep(wordsOf(group.name)))
    .map((group) => candidateOf(group, launches))
    .sort((a, b) => b.share - a.share || timeIn(b) - timeIn(a));
  const repeating = candidates.filter(({ starts }) => starts.length > 1);
  const firstOf = (mains: readonly Candidate[], share: number): Spans | undefined => {
    for (const main of mains.slice(0, LISTED)) {
      const phases = withOtherPhases(main, candidates);
      if (launches.length === 0 || phases.reduce((sum, it) => sum + it.share, 0) >= share)
        return joined(phases);
    }
    return undefined;
  };
  const isStep = ({ words }: Candidate): boolean => STEP.test(words);
  const isAround = ({ words }: Candidate): boolean => AROUND_STEPS.test(words);
  const steps = firstOf(repeating.filter(isStep), 0.3);
  if (steps) return { spans: steps, named: 'steps' };
  const lone = firstOf(candidates.filter(isStep), 0.5);
  if (lone) return { spans: lone, named: 'steps' };
  if (launches.length === 0) return undefined;
  const others = firstOf(
    repeating.filter((it) => !isAround(it) && !holdsPhase(it, repeating)),
    0.8,
  );
  if (others) return { spans: others };
  const around = firstOf(repeating.filter(isAround), 0.8);
  return around && { spans: around, named: 'around steps' };
}

/** The groups that `name` stands for: its own, or else those that add numbers to it. */
export function groupsNamed(groups: readonly RangeGroup[], name: string): RangeGroup[] {
  const stemOf = (text: string): string => patternOf(text).replace(/[\s#:_=-]*N$/, '');
  const exact = groups.filter(({ group }) => patternOf(group.name) === patternOf(name));
  return exact.length > 0 ? exact : groups.filter(({ group }) => stemOf(group.name) === stemOf(name));
}

export function stepsOfGroups(groups: readonly RangeGroup[]): Spans {
  const dropped = groups.find(({ starts }) => starts.length === 0);
  if (dropped)
    throw new UserError(
      `--step-range: the ${dropped.count} ranges '${dropped.group.name}' are too many to be steps. Name a range around them, of which there are under ${MOST_STEPS}.`,
    );
  return joined(groups.map((group) => candidateOf(group, [])));
}

export function noSuchRange(name: string, groups: readonly RangeGroup[]): UserError {
  const timeOf = ({ starts, ends }: RangeGroup): number => timeIn({ starts, ends });
  const longest = [...groups].sort(
    (a, b) => Number(b.count > 1) - Number(a.count > 1) || timeOf(b) - timeOf(a),
  );
  const names = [...new Set(longest.map(({ group }) => `'${group.name}'`))].slice(0, LISTED);
  const cure =
    names.length > 0
      ? `Those that could mark steps: ${names.join(', ')}.`
      : 'The trace has no ranges: record with --marker-trace, or leave the flag out.';
  return new UserError(`--step-range: no range is named '${name}'. ${cure}`);
}

const wordsOf = (name: string): string =>
  name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/[^a-zA-Z]+/g, ' ')
    .toLowerCase();

const isInsideAStep = (words: string): boolean => INSIDE_A_STEP.test(words);
const timeIn = ({ starts, ends }: Spans): number => ends.reduce((sum, end, i) => sum + end - starts[i], 0);

function candidateOf(ranges: RangeGroup, launches: readonly number[]): Candidate {
  const { name } = ranges.group;
  const [starts, ends, threads]: number[][] = [[], [], []];
  const order = Uint32Array.from(ranges.starts.keys());
  order.sort((a, b) => ranges.starts[a] - ranges.starts[b] || ranges.ends[b] - ranges.ends[a]);
  for (const index of order) {
    const last = ends.length - 1;
    const [start, end, thread] = [ranges.starts[index], ranges.ends[index], ranges.threads[index]];
    // Threads that work side by side each mark the same step.
    const isSame =
      last >= 0 &&
      start < ends[last] &&
      (end <= ends[last] || (thread !== threads[last] && start - starts[last] < ends[last] - start));
    if (isSame) ends[last] = Math.max(end, ends[last]);
    else {
      starts.push(start);
      ends.push(end);
      threads.push(thread);
    }
  }
  const inside = launches.filter((launch) => starts[firstFrom(ends, launch)] <= launch).length;
  return { name, words: wordsOf(name), starts, ends, share: inside / (launches.length || 1) };
}

/** Whether the middle of any of `inner` lies in one of `outer`. */
function holds(outer: Spans, inner: Spans): boolean {
  return inner.starts.some((start, index) => {
    const middle = (start + inner.ends[index]) / 2;
    return outer.starts[firstFrom(outer.ends, middle)] <= middle;
  });
}

/** Whether `outer` holds the steps of a phase, as a range for each prompt holds those for its tokens. */
function holdsPhase(outer: Candidate, all: readonly Candidate[]): boolean {
  return all.some(
    (it) =>
      PHASE.test(it.words) &&
      it.share > 0.3 &&
      it.starts.length > 2 * outer.starts.length &&
      holds(outer, it),
  );
}

/** Ranges between the steps are steps of another phase if they are named so, or launch about as much. */
function withOtherPhases(main: Candidate, candidates: readonly Candidate[]): Candidate[] {
  const phases = [main];
  const byName = [...candidates].sort((a, b) => Number(STEP.test(b.words)) - Number(STEP.test(a.words)));
  for (const other of byName.slice(0, 8 * LISTED)) {
    const count = other.starts.length;
    const weight = other.share / count / (main.share / main.starts.length);
    const isNamed = STEP.test(other.words) || PHASE.test(other.words);
    // Ranges that come once for each step are parts of the steps, such as `forward` and `backward`.
    const alternates = other.starts[0] < main.starts[1] && main.starts[0] < other.starts[1];
    const isPart = alternates && Math.abs(count - main.starts.length) <= 1;
    if (!(isNamed ? other.share > 0 : count > 1 && !isPart && weight > 0.25)) continue;
    if (phases.every((phase) => !holds(phase, other) && !holds(other, phase))) phases.push(other);
  }
  return phases;
}

function joined(phases: readonly Candidate[]): Spans {
  const spans = { starts: [] as number[], ends: [] as number[], ranges: [] as string[] };
  const next = phases.map(() => 0);
  for (;;) {
    let first = -1;
    for (const [index, { ends }] of phases.entries())
      if (next[index] < ends.length && (first < 0 || ends[next[index]] < phases[first].ends[next[first]]))
        first = index;
    if (first < 0) return spans;
    spans.starts.push(phases[first].starts[next[first]]);
    spans.ends.push(phases[first].ends[next[first]++]);
    spans.ranges.push(phases[first].name);
  }
}
