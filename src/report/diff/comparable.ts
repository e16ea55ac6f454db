// The reasons for which two sides cannot be compared. A gate must not pass when it has nothing valid to compare.

import { UserError } from '../../base/errors';
import { median } from '../../base/median';
import { counted, grouped } from '../../base/text/text';
import type { Report } from '../report';
import type { Compared } from './common-ground';
import { type Comparison, SECTIONS, type Section, type Whole } from './comparison';
import { requireSameRecords } from './omissions';
import { haveSameSteps, launchesOf, workersOf } from './pace';
import { ACROSS } from './renamed';

/** A run with less than this share of another's work was cut short. */
const SHORT = 0.5;
/** BASE counts as cut short only with less than this share of NEW's steps, since programs also grow. */
const SHORT_BASE = 0.05;
/** Repeats may differ by this share in their number of launches, and by this in which kernels those are. */
const [OTHER_COUNT, OTHER_MIX] = [0.25, 0.1];

/** `all` are the reports of both sides, on their common ground. */
export function requireComparable(
  found: Pick<Comparison, Section | 'whole' | 'families' | 'limits'>,
  base: readonly Report[],
  next: readonly Report[],
  all: readonly Compared[],
): void {
  const { limits } = found;
  const reports = [...base, ...next];
  const [isTimed, isCounted] = [limits.max_slowdown !== null, limits.max_count_increase !== null];
  if (isTimed && reports.some(({ totals_only }) => totals_only))
    throw new UserError(
      '--max-slowdown holds medians, and a side has only totals. Give the traces, or use --max-count-increase alone.',
    );
  const occurs = (section: Section): boolean => all.some((report) => report[section]?.length);
  const timed = isTimed ? SECTIONS.filter((section) => limits.slowdown_of.includes(section)) : [];
  const needed = SECTIONS.filter(
    (section) =>
      timed.includes(section) || ((isCounted || (isTimed && section === 'kernels')) && occurs(section)),
  );
  const missing = needed.find((section) => !found[section]);
  if (missing)
    throw new UserError(`the ${missing} were not traced in every run. Trace both sides with the same flags.`);
  const hasKernels = all.map(({ kernels }) => Boolean(kernels?.length));
  if (
    (isTimed || isCounted) &&
    hasKernels.slice(0, base.length).includes(true) &&
    hasKernels.slice(base.length).includes(false)
  )
    throw new UserError('NEW has a run without any kernel, unlike BASE. Did the program find its GPU?');
  if (!SECTIONS.some((section) => found[section]?.length))
    throw new UserError(
      'the two have no kernels, ranges, calls or copies to compare. Trace both with the same flags.',
    );
  const hasFamilies =
    timed.includes('kernels') && found.families.some(({ name }) => name !== 'other' && name !== ACROSS);
  if (
    timed.length > 0 &&
    !hasFamilies &&
    !timed.some((section) => found[section]?.some((it) => it.base && it.new))
  )
    throw new UserError(
      `the two have none of their ${timed.join(' or ')} in common, so no time can be compared. Is BASE of this program?`,
    );
  if (isCounted) requireSameRecords(reports);
  if (isTimed && limits.slowdown_of.includes('whole') && !found.whole)
    throw new UserError(
      reports.some(({ overwritten }) => overwritten)
        ? 'a flight recorder dropped events, and without steps in common the whole needs them. Raise --max-capture-size, or give --slowdown-of kernels.'
        : 'the two have no steps or span in common. Trace both with the same flags, or leave "whole" out of --slowdown-of.',
    );
}

/** Whether it holds all that its program did, so that its counts say how much that was. */
const isWholeRun = ({ overwritten, filtered = [] }: Report): boolean => !overwritten && filtered.length === 0;

export function requireSameJob(base: readonly Report[], next: readonly Report[]): void {
  const [before, after] = [base, next].map((side) => Math.min(...side.map(workersOf)));
  if (after < before)
    throw new UserError(
      `NEW has kernels of ${counted(after, 'process', 'processes')}, and BASE of ${grouped(before)}. Trace the whole job, or make BASE again at the new size.`,
    );
  if ([...base, ...next].every(isWholeRun)) requireNotShort(base, next);
}

/** A few steps are mostly warm-up, and a whole run that is no slower than they are has shown nothing. */
export function requireLongBase(whole: Whole | null, base: readonly Report[]): void {
  const [before, after] = [whole?.base.steps, whole?.new.steps];
  if (base.every(isWholeRun) && before && after && before < SHORT_BASE * after)
    throw new UserError(
      `BASE was cut short: it ran ${counted(before, 'step')}, and NEW ${grouped(after)}. Make it again from a whole run.`,
    );
}

/**
 * Refuses a run that was cut short. A real optimisation keeps the steps, or some kernel's count, or the work in fewer
 * launches.
 */
function requireNotShort(base: readonly Report[], next: readonly Report[]): void {
  const all = [...next, ...base];
  const middle = (reports: readonly Report[], of: (report: Report) => number): number =>
    median(reports.map(of));
  const isShort = (of: (report: Report) => number): boolean => middle(next, of) < SHORT * middle(base, of);
  const stepsOf = ({ steps }: Report): number => steps?.count ?? 0;
  const kernelNsOf = ({ kernels, runs }: Report): number =>
    (kernels ?? []).reduce((sum, { total_ns }) => sum + total_ns, 0) / runs;
  const [own, others] = [callsIn(next[0]), callsIn(base[0])];
  const hasSteps = haveSameSteps(all);
  const isCut = hasSteps
    ? isShort(stepsOf) && (launchesOf(base[0]) === 0 || (isShort(launchesOf) && isShort(kernelNsOf)))
    : isShort(launchesOf) &&
      isShort(kernelNsOf) &&
      [...own].every(([kernel, calls]) => calls <= 1 || calls < SHORT * (others.get(kernel) ?? 0));
  if (!isCut) return;
  const [count, noun] = hasSteps ? [stepsOf, 'step'] : [launchesOf, 'kernel'];
  throw new UserError(
    `NEW was cut short: it ran ${counted(Math.round(middle(next, count)), noun)}, and BASE ${grouped(Math.round(middle(base, count)))}. Run it to its end. If it is meant to do less now, make BASE again.`,
  );
}

const callsIn = ({ kernels, runs }: Report): Map<string, number> =>
  new Map(kernels?.map(({ name, calls }) => [name, calls / runs]));

/** Refuses a side whose runs are not repeats of one program, since their median would then mean nothing. */
export function requireRepeats(path: string, side: readonly Report[]): void {
  const runs = side.filter((run) => isWholeRun(run) && run.kernels);
  if (runs.length < 2) return;
  const last = runs[runs.length - 1];
  const odd = runs.filter((run) => !launchedTheSame(run, last));
  if (odd.length > 0)
    throw new UserError(
      `the runs in ${path} are not repeats: ${grouped(odd.length)} of ${grouped(runs.length)} launched other work than the last. Empty the folder before tracing into it.`,
    );
}

function launchedTheSame(one: Report, other: Report): boolean {
  const [count, otherCount] = [launchesOf(one), launchesOf(other)];
  if (Math.abs(count - otherCount) > OTHER_COUNT * Math.max(count, otherCount)) return false;
  const calls = callsIn(other);
  const shared = [...callsIn(one)].reduce(
    (sum, [name, own]) => sum + Math.min(own / count, (calls.get(name) ?? 0) / otherCount),
    0,
  );
  return count === 0 || shared >= 1 - OTHER_MIX;
}
