import { entryOf } from '../../base/memoized';
import { counted, sizeText } from '../../base/text/text';
import { type JobDeath, jobDeathOf, toldPids } from '../job/first-death';
import { missingRanks } from '../job/missing-ranks';
import { hasPeers, rankOf } from '../job/rank';
import { isChosenRank } from '../job/rank-ranges';
import { partsOf } from '../joined';
import { isGpuWork } from '../operation';
import { hasWorked, type Problem, type Process, processesWithRecords, type Trace } from '../trace';
import { NOTHING_LOST, STOPPED_STATUSES } from './endings';
import { filtersOf, SNAPSHOT } from './filters';

/** Whether a trace is complete, in the form that the manifest, the JSON and the database store. */
export interface Verdict {
  /** Null if the input does not tell. */
  readonly complete: boolean | null;
  /** Only if ranks of a job ended badly. That alone loses no record. */
  readonly died?: JobDeath;
  readonly problems: readonly Problem[];
  /** Only if a flight recorder dropped its oldest events, which is no problem: it was asked to. */
  readonly overwritten?: { readonly maxCaptureBytes: number; readonly keptSeconds: number };
  /** Only if filters or switches left records out, which is no problem either. */
  readonly filtered?: readonly string[];
}

const verdicts = new WeakMap<Trace, Verdict>();

/** Cached, since a verdict looks at every process and writers ask for it once for each. */
export const verdictOf = (trace: Trace): Verdict => entryOf(verdicts, trace, judge);

function judge(trace: Trace): Verdict {
  const { problems, overwritten } = trace;
  const filtered = filtersOf(trace);
  const died = jobDeathOf(trace);
  const verdict = {
    complete: problems.length > 0 ? false : trace.isUnverified ? null : true,
    ...(died && { died }),
    problems,
    ...(filtered.length > 0 && { filtered }),
  };
  if (!overwritten) return verdict;
  // Each part has its own gap, and may have its own clock.
  const keptNs = partsOf(trace).reduce((least, part) => Math.min(least, keptNsOf(part)), Infinity);
  return {
    ...verdict,
    overwritten: { maxCaptureBytes: overwritten.maxCaptureBytes, keptSeconds: keptNs / 1e9 },
  };
}

function keptNsOf({ overwritten, processes }: Trace): number {
  if (!overwritten) return Infinity;
  return processes.reduce(
    (longest, { originNs, endNs }) => Math.max(longest, Number(originNs - overwritten.untilNs) + endNs),
    0,
  );
}

/** Says what a trace lacks because the user asked for that. */
export function omissionLines({
  filtered,
  overwritten,
}: Pick<Verdict, 'filtered' | 'overwritten'>): string[] {
  const lines = filtered?.length ? [`filtered: records were left out by ${filtered.join(' and ')}`] : [];
  if (!overwritten) return lines;
  const [size, seconds] = [
    sizeText(overwritten.maxCaptureBytes),
    Number(overwritten.keptSeconds.toPrecision(3)),
  ];
  const last = filtered?.includes(SNAPSHOT) ? 'at least the last' : 'the last';
  return [
    ...lines,
    `flight recorder: the oldest events were dropped to stay within ${size}; ${last} ${seconds} s are kept`,
  ];
}

/** What is missing from a run by the way that its processes ended, or never turned up. */
export function* runProblems(trace: Trace, leftOutRank = false): Generator<Problem> {
  const recorded = processesWithRecords(trace);
  const hasAll = trace.problems.length === 0 && !trace.isPartial;
  for (const process of trace.processes) yield* endingProblems(process, hasAll);
  const { fate, launcher } = trace;
  const isSaid = (signal?: string): boolean =>
    trace.processes
      .filter(isPartOfTrace)
      .some(({ fate }) => fate.how === 'killed' && !fate.requested && fate.signal === signal);
  if (fate.how === 'killed' && !fate.requested && !isSaid(fate.signal)) {
    yield { kind: 'killed', message: `${launcher.command[0]} was killed by ${fate.signal}.` };
  }
  yield* missingRanks(trace);
  // A launcher that is one of several may have none of the chosen ranks below it.
  const own = rankOf(launcher.environment);
  const isExcused = !isChosenRank(own?.rank, trace.settings.ranks) || (leftOutRank && hasPeers(own));
  if (recorded.length === 0 && !isExcused)
    yield { kind: 'untraced', message: 'no process made a traced call.' };
}

/**
 * A sentence for each program or worker that exited with an error, except a job's dead ranks. Such a trace is complete,
 * but the program's work may not be.
 */
export function failuresOf(trace: Trace): string[] {
  const told = toldPids(trace);
  const failures = partsOf(trace).flatMap(({ fate, launcher, processes, deaths }) => {
    const ofWorkers = processes.flatMap(({ fate, pid }) =>
      fate.how === 'exited' && fate.status !== 0 && !STOPPED_STATUSES.includes(fate.status) && !told.has(pid)
        ? [`process ${pid} exited with status ${fate.status}.`]
        : [],
    );
    return fate.how === 'exited' && fate.status !== 0 && ofWorkers.length === 0 && !(deaths && told.size > 0)
      ? [`${launcher.command[0] ?? 'the program'} exited with status ${fate.status}.`]
      : ofWorkers;
  });
  return [...new Set(failures)];
}

/** Whether the launcher is one of a job's, and recorded nothing because `--profile-mpi-ranks` names none of its ranks. */
export function isLeftOut(trace: Trace): boolean {
  const isEmpty = processesWithRecords(trace).length === 0;
  return (
    trace.settings.ranks.length > 0 && isEmpty && !trace.problems.some(({ kind }) => kind === 'untraced')
  );
}

/** Whether a process can have lost records. One that only loaded a runtime cannot, unless it still runs. */
export function isPartOfTrace(process: Process): boolean {
  return hasWorked(process) || process.fate.how === 'running';
}

function* endingProblems(process: Process, hasAll: boolean): Generator<Problem> {
  if (!isPartOfTrace(process)) return;
  const { pid, fate, unfinished } = process;
  if (fate.how === 'killed' && !fate.requested) {
    const by = fate.signal ? ` by ${fate.signal}` : '';
    const comfort = hasAll ? NOTHING_LOST : '';
    yield { kind: 'killed', pid, message: `process ${pid} was killed${by}.${comfort}` };
  } else if (fate.how === 'running') {
    const message = `process ${pid} is still running, and is no longer traced. To trace all of it, have the program wait for it.`;
    yield { kind: 'running', pid, message };
  }
  const work = unfinished.filter(({ operation }) => isGpuWork(operation));
  if (work.length > 0) {
    const what = counted(work.length, 'kernel or copy', 'kernels or copies');
    const cure =
      fate.how === 'exited'
        ? ' Synchronise before the program exits.'
        : fate.how === 'killed' && fate.requested
          ? ` It was stopped by ${fate.signal}: let it finish first.`
          : '';
    yield {
      kind: 'unfinished',
      pid,
      message: `process ${pid} launched ${what} that had not finished.${cure}`,
    };
  }
}
