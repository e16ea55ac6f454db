// What our JSON and rocpd files say of their run, beyond rocprofv3's: the `verdict` and `run` of their metadata.

import { placeIn, placeOf } from '../../model/job/jobs';
import type { RankRanges } from '../../model/job/rank-ranges';
import type { Fate } from '../../model/outcome/endings';
import { notableHoldUp } from '../../model/outcome/held-up';
import type { Death, JobPlace, Problem, Process, System, Trace } from '../../model/trace';
import type { JsonObject } from './json-text';
import { bigintIn, type Loose, listIn, numberIn, textIn } from './loose';
import { stepsIn, stepsObject } from './steps';

const FATES: readonly string[] = ['exited', 'killed', 'exec', 'running'] satisfies Fate['how'][];
const LAST_MS = 8.64e15;

export function runObject(trace: Trace, process: Process): JsonObject {
  const heldUpNs = notableHoldUp(trace);
  const job = placeOf(trace, process);
  return {
    ...(trace.runId && { id: trace.runId }),
    launcher_pid: trace.launcher.pid || null,
    launched_at_ms: trace.launchedAt.getTime() || null,
    unix_offset_ns: trace.unixOffsetNs ?? null,
    ...(trace.clockId && { clock_id: trace.clockId }),
    traced: trace.settings.sources,
    partial: Boolean(trace.isPartial),
    ...(heldUpNs && { held_up_ns: heldUpNs }),
    ...(job && {
      job: {
        id: job.id,
        rank: job.rank,
        size: job.size,
        ...(job.workers && { workers: { ...job.workers } }),
        starter: job.starter ?? null,
        expected: job.expected ?? null,
        ...(job.idle && { idle: job.idle }),
      },
    }),
    ...(trace.deaths && { deaths: trace.deaths.map(deathObject) }),
    ...(process.keptSteps && { steps: stepsObject(process.keptSteps, process) }),
    ended: { ...process.fate },
    environment: process.environment,
  };
}

function deathObject({ fromMs, toMs, ...rest }: Death): JsonObject {
  const known = Object.entries(rest).filter(([, value]) => value !== undefined);
  return { ...Object.fromEntries(known), launched_at_ms: fromMs, at_us: Math.round(toMs * 1000) };
}

function deathIn(it: Loose): Death {
  return {
    ...{ id: textIn(it?.id), rank: numberIn(it?.rank) || 0, size: numberIn(it?.size) || 0 },
    ...{ starter: numberIn(it?.starter) || undefined, run: textIn(it?.run) || undefined },
    ...{ host: textIn(it?.host), pid: numberIn(it?.pid) || 0 },
    ...{ fromMs: numberIn(it?.launched_at_ms) || 0, toMs: numberIn(it?.at_us) / 1000 || 0 },
    ...{ how: textIn(it?.how), cause: textIn(it?.cause) as Death['cause'] },
    activity: textIn(it?.activity) || undefined,
  };
}

const rangesIn = (ranges: Loose): RankRanges | undefined =>
  ranges ? listIn(ranges).map((it) => [numberIn(it?.[0]), numberIn(it?.[1])] as const) : undefined;

export function environmentIn(object: Loose): Record<string, string> {
  return Object.fromEntries(Object.entries(object ?? {}).map(([name, value]) => [name, textIn(value)]));
}

export function fateIn(run: Loose): Fate {
  const how = textIn(run?.ended?.how);
  if (how === 'exited') return { how, status: numberIn(run?.ended?.status) || 0 };
  if (how === 'killed' && run?.ended?.signal)
    return {
      how,
      signal: textIn(run.ended.signal),
      ...(Boolean(run.ended.requested) && { requested: true }),
    };
  return { how: FATES.includes(how) ? how : 'unknown' } as Fate;
}

/** A file that does not tell its job may still have a rank's variables. */
function jobIn(job: Loose, { environment }: Process): JobPlace | null {
  const [rank, size] = [numberIn(job?.rank), numberIn(job?.size)];
  if (!(rank >= 0 && (size > 1 || size === 0))) return placeIn(environment) ?? null;
  const workers = { size: numberIn(job?.workers?.size), ranks: rangesIn(job?.workers?.ranks) ?? [] };
  return {
    id: textIn(job?.id),
    rank,
    size,
    ...(workers.size > 1 && { workers }),
    starter: numberIn(job?.starter) || undefined,
    expected: rangesIn(job?.expected),
    ...(job?.idle && { idle: rangesIn(job.idle) }),
  };
}

function readProblems(verdict: Loose): Problem[] {
  return listIn(verdict?.problems).map((problem) => ({
    kind: textIn(problem?.kind) as Problem['kind'],
    ...(numberIn(problem?.pid) > 0 && { pid: numberIn(problem?.pid) }),
    message: textIn(problem?.message),
  }));
}

/** The trace of processes that were read from a file. rocprofv3's files have no `verdict` or `run`. */
export function savedTrace(
  processes: readonly Process[],
  system: System,
  verdict?: Loose,
  run?: Loose,
): Trace {
  const [first] = processes;
  const keptNs = Math.round(Number(verdict?.overwritten?.keptSeconds) * 1e9);
  const keptSteps = processes.length === 1 ? stepsIn(run?.steps, first) : undefined;
  const launchedAtMs = numberIn(run?.launched_at_ms);
  return {
    runId: textIn(run?.id) || undefined,
    launcher: { ...first, pid: numberIn(run?.launcher_pid) || 0 },
    launchedAt: new Date(launchedAtMs <= LAST_MS ? launchedAtMs : 0),
    settings: { sources: listIn(run?.traced).map(textIn), file: '', ranks: [] },
    system,
    job: jobIn(run?.job, first),
    fate: first.fate,
    processes: keptSteps ? [{ ...first, keptSteps }] : processes,
    problems: readProblems(verdict),
    ...(run?.deaths && { deaths: listIn(run.deaths).map(deathIn) }),
    overwritten: Number.isSafeInteger(keptNs)
      ? {
          maxCaptureBytes: numberIn(verdict?.overwritten?.maxCaptureBytes),
          untilNs: first.originNs + BigInt(first.endNs - keptNs),
        }
      : undefined,
    isPartial: Boolean(run?.partial),
    filters: verdict?.filtered ? listIn(verdict.filtered).map(textIn) : undefined,
    heldUpNs: numberIn(run?.held_up_ns) || undefined,
    isUnverified: typeof verdict?.complete !== 'boolean',
    unixOffsetNs: bigintIn(run?.unix_offset_ns),
    clockId: textIn(run?.clock_id) || undefined,
    close() {},
  };
}
