// `rocprof-ts diff`: what changed between two runs, and whether that is within limits.
import { type Command, InvalidArgumentError } from 'commander';
import { runsOf } from '../../analysis/runs';
import { UsageError, UserError } from '../../base/errors';
import { type Found, findInputs } from '../../formats/reading/inputs/find';
import { verdictOf } from '../../model/outcome/verdict';
import { analyse } from '../../report/analyse';
import { requireRepeats } from '../../report/diff/comparable';
import { compare } from '../../report/diff/compare';
import { type Limits, TIMED, type Timed } from '../../report/diff/comparison';
import { comparisonDocument } from '../../report/diff/of-comparison';
import type { Report } from '../../report/report';
import { refuseCut, stepChoiceOf } from '../flags/cut-flags';
import { INPUT_HELP, openForAnalysis, tmpFolderOf } from './inputs';
import { addViewFlags, namingOf, printView } from './view-flags';

const USUAL_REPEATS = 3;

enum DiffStatus {
  WithinLimits = 0,
  Regression = 1,
}

function parsePercent(text: string): number {
  const [, number] = /^\s*\+?(\d{1,6}(?:[.,]\d+)?|\.\d+)\s*%\s*$/.exec(text === '0' ? '0%' : text) ?? [];
  if (number) return Number(number.replace(',', '.')) / 100;
  throw new InvalidArgumentError('It takes a percentage with its sign, such as 5%.');
}

function parseSections(text: string): Timed[] {
  const sections = text.toLowerCase().split(/[\s,]+/) as Timed[];
  if (sections.every((section) => TIMED.includes(section))) return sections;
  throw new InvalidArgumentError(`Choose from ${TIMED.join(', ')}, with commas between.`);
}

export function define(command: Command): Command {
  command
    .usage('BASE NEW [options]')
    .description(
      'Compares two runs. Exits with 0 within the limits, 1 on a regression, and 2 if it could not compare.',
    )
    .argument('<BASE>', `${INPUT_HELP}, with one run or several; or what report --json printed`)
    .argument('<NEW>', 'the same')
    .option(
      '--max-slowdown <percent>',
      'fail if a time grows by more than this, and beyond noise, as in 5%',
      parsePercent,
    )
    .option('--slowdown-of <what>', `whose times: ${TIMED.join(',')} (default: whole,kernels)`, parseSections)
    .option(
      '--max-count-increase <percent>',
      'fail if anything happens this much more often, as in 0%',
      parsePercent,
    );
  return addViewFlags(command);
}

export async function act(command: Command): Promise<DiffStatus> {
  const { maxSlowdown, maxCountIncrease, slowdownOf } = command.opts();
  const [basePath, newPath] = command.args;
  if (slowdownOf && maxSlowdown === undefined) throw new UsageError('--slowdown-of needs --max-slowdown.');
  try {
    const base = await reportsOf(basePath, await findInputs([basePath]), command);
    const found = await findInputs([newPath]);
    if (found.isOutdated)
      throw new UserError(
        `${newPath} is an earlier run's: the last one under that name did not write it. Trace it again.`,
      );
    const next = await reportsOf(newPath, found, command);
    const limits = {
      max_slowdown: maxSlowdown,
      max_count_increase: maxCountIncrease,
      slowdown_of: slowdownOf,
    };
    const comparison = compare(base, next, limits);
    refuseOutvoting(newPath, base, next, limits, comparison.passed);
    printView(command, comparison, (rows) => comparisonDocument(comparison, [basePath, newPath], rows));
    return comparison.passed ? DiffStatus.WithinLimits : DiffStatus.Regression;
  } catch (error) {
    // Any failure must give another exit status than a regression does.
    throw new UsageError(`could not compare: ${(error as Error).message}`);
  }
}

/**
 * Refuses a folder in which earlier runs outvote the latest. The median ignores one bad run in three, which would hide
 * a new regression.
 */
function refuseOutvoting(
  path: string,
  base: readonly Report[],
  next: readonly Report[],
  limits: Partial<Limits>,
  passed: boolean,
): void {
  const latest = next.slice(next.length > USUAL_REPEATS ? -1 : -2);
  const earlier = next.slice(0, -latest.length);
  const passes = (from: readonly Report[], to: readonly Report[]): boolean =>
    compare(from, to, limits).passed;
  // One run is weaker evidence than several, so its passing says nothing unless the earlier ones fail against it.
  const isOutvoted = passed
    ? next.length > 1 && latest.every((run) => !passes(base, [run]))
    : earlier.length > 0 && passes(base, latest) && !passes(latest, earlier);
  if (isOutvoted)
    throw new UserError(
      `the runs in ${path} disagree: the latest is ${passed ? 'over' : 'within'} the limit, and most earlier ones are not. Empty the folder before tracing into it.`,
    );
}

/** A report for each run, from the earliest. Each run must be complete. */
async function reportsOf(path: string, found: Found, command: Command): Promise<Report[]> {
  const reports: Report[] = [];
  for (const file of found.inputs.length > 0 ? [] : found.otherJson) {
    const report = await (await import('../../report/diff/baseline')).readReport(
      file,
      namingOf(command).rename,
    );
    if (!report) continue;
    refuseCut(
      command,
      `${file} is a baseline`,
      'Make it with the same flags, or give its trace.',
      report.filtered,
    );
    reports.push(report);
  }
  if (reports.length === 0 && found.totals?.length) {
    reports.push(...(await (await import('./totals')).reportsOfTotals(found, command, true)));
  } else if (reports.length === 0) {
    const trace = await openForAnalysis([path], command, found);
    try {
      requireAlive(path, verdictOf(trace));
      requireWhole(
        path,
        trace.problems.map(({ message }) => message),
      );
      const asked = { ...stepChoiceOf(command), series: true };
      for (const run of runsOf(trace))
        reports.push(analyse([run], namingOf(command), tmpFolderOf(command), undefined, asked).report);
    } finally {
      trace.close();
    }
  }
  for (const report of reports) requireAlive(path, report);
  for (const { complete, problems } of reports)
    requireWhole(path, complete === false ? [...problems, 'it says so.'] : problems);
  if (reports.length === 0 || reports.some(({ records }) => records === 0))
    throw new UserError(`${path} holds a run without records. Trace it again.`);
  const [failure] = reports.flatMap(({ failed = [] }) => failed);
  if (failure)
    throw new UserError(`${path} is of a run that failed: ${failure} Mend that, and trace it again.`);
  requireRepeats(path, reports);
  return reports;
}

function requireAlive(path: string, { died }: Pick<Report, 'died'>): void {
  if (died)
    throw new UserError(`${path} is of a job that failed: ${died.lines[0]} Mend that, and trace it again.`);
}

function requireWhole(path: string, problems: readonly string[]): void {
  if (problems.length > 0) throw new UserError(`${path} is incomplete: ${problems[0]} Trace it again.`);
}
