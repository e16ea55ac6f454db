import type { SlowStep } from '../../analysis/idle/slow-steps';
import { Stakes } from '../../analysis/lines/sites';
import { timeBySite } from '../../analysis/lines/span-time';
import type { ProcessMeasures } from '../../analysis/measure';
import { brief } from '../../base/text/shorten-names';
import { counted, grouped } from '../../base/text/text';
import { timeText } from '../../base/text/units';
import { type Blame, blame } from '../lines';
import { type Advice, listed, processRule } from './rule';

const SEE_THE_STEP = 'Compare that step with another in --html, or report on it alone with --steps.';
const ON_THE_GPU: Advice = { hip: SEE_THE_STEP, pytorch: SEE_THE_STEP };

export const slowStep = processRule(
  {
    hip: 'Do that work less often, or on another thread while the GPU goes on.',
    pytorch:
      'Do that work less often, or in the background: torch.distributed.checkpoint.async_save for checkpoints, a larger prefetch_factor for data.',
  },
  (process, { processes, excuses }) => {
    const { subject } = process;
    const slowSteps = process.slowSteps.filter(({ number }) => !excuses[subject.index].waitedFor.has(number));
    // A rank that waits in a collective for one that is held up only shows the symptom.
    const waitsForAnother = ({ part, number }: SlowStep): boolean =>
      part === 'communication' &&
      processes.some(
        (other) =>
          other.subject.run === subject.run &&
          other.slowSteps.some((it) => it.number === number && it.part !== 'communication'),
      );
    const [slowest, ...others] = slowSteps;
    if (!slowest || waitsForAnother(slowest)) return undefined;
    const { number, ns, medianNs, part } = slowest;
    const numbers = others.map((it) => it.number).sort((a, b) => a - b);
    const period = periodOf(slowSteps);
    const which = period ? `, one in every ${grouped(period)}` : '';
    const also =
      others.length > 0
        ? ` ${counted(others.length, 'other step was', 'other steps were')} slow too${which}: ${listed(numbers.map(String), 5)}.`
        : '';
    return {
      stakeNs: slowSteps.reduce((sum, it) => sum + it.ns - medianNs, 0),
      evidence: `Step ${number} took ${timeText(ns)}, against a median of ${timeText(medianNs)}. ${whatHeldUp(slowest)}${also}`,
      blame: culpritOf(slowest, process),
      advice: part === 'idle' ? undefined : ON_THE_GPU,
    };
  },
);

/** Slow steps at even distances point to the program's own schedule, as for output. */
function periodOf(steps: readonly SlowStep[]): number | undefined {
  const numbers = steps.map(({ number }) => number).sort((a, b) => a - b);
  const [period, ...rest] = numbers.slice(1).map((number, index) => number - numbers[index]);
  return period > 1 && rest.length > 0 && rest.every((it) => it === period) ? period : undefined;
}

/** The work that took longer than in the mean step; or the call that the host was in; or the launch that came late. */
function culpritOf(
  { part, span, call, gaps, endedBy }: SlowStep,
  { subject, phases }: ProcessMeasures,
): Blame {
  if (part !== 'idle') {
    const [{ starts, ends, warmUp }] = phases;
    const inAll = timeBySite(subject, part, { fromNs: starts[warmUp], toNs: ends[ends.length - 1] });
    const excess = timeBySite(subject, part, span).merge(inAll, -1 / (starts.length - warmUp));
    return blame('The launch with the excess', excess);
  }
  const inCall = new Stakes();
  for (const { calls, weight } of gaps) inCall.merge(call && calls?.get(call)?.stakes, weight);
  return inCall.size > 0 ? blame('That call', inCall) : blame('The launch that ended the pause', endedBy);
}

function whatHeldUp({ part, excess, range, call }: SlowStep): string {
  if (part !== 'idle') return `It has ${timeText(excess[part])} more of ${part}.`;
  const places = [call?.name, range && `the range "${brief(range.name)}"`].filter((it) => it !== undefined);
  const idled = `The GPU idled ${timeText(excess.idle)} longer`;
  return places.length > 0
    ? `${idled}, with the host in ${places.join(', in ')}.`
    : `${idled}. No range or call holds half of that: mark the host's work with ranges to name it.`;
}
