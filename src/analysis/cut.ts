// Cuts each run of a trace to a stretch of time, or each of its processes to some steps.

import { UserError } from '../base/errors';
import { firstFrom } from '../base/first-from';
import { counted } from '../base/text/text';
import { timeText } from '../base/text/units';
import { ownTime, type Retiming, retimedNs } from '../model/job/retiming';
import { type KeptSteps, stepTimes } from '../model/kept-steps';
import { withFilters } from '../model/outcome/filters';
import { type Process, processesWithRecords, type Trace } from '../model/trace';
import { type Window, windowOf } from '../model/views/window';
import { runClockOf } from './clocks/align';
import { runsOf } from './runs';
import { checkChoice, findSteps } from './steps/find';
import type { Phase, StepChoice } from './steps/steps';

export interface Cut {
  /** The flags that ask for it, as `Trace.filters` names them. */
  readonly filters: readonly string[];
  /** From the start of a run. */
  readonly fromNs: number;
  readonly toNs: number;
  /** From 1, in place of the times. The last may be infinite. */
  readonly steps?: readonly [first: number, last: number];
  readonly choice: StepChoice;
}

/** For each process of a run, what turns its times into those since the run's start. */
type Retimings = ReadonlyMap<Process, Retiming>;

/** The cut of each part that has a process. */
export function cutParts(trace: Trace, cut: Cut, tmpFolder: string): Map<Trace, Trace> {
  const parts = new Map<Trace, Trace>();
  for (const run of runsOf(trace)) {
    const { retimings, spanNs } = timesOf(run, tmpFolder);
    const stepped = cut.steps
      ? cutSteps([...retimings.keys()], cut.steps, cut, tmpFolder)
      : new Map<Process, Process>();
    // A process without steps, such as a data loader, is cut to the time that the others' steps cover.
    const [fromNs, toNs] = cut.steps ? envelopeOf(stepped, retimings) : [cut.fromNs, cut.toNs];
    const cutOne = (process: Process): Process => {
      const retiming = retimings.get(process) as Retiming;
      const window = { fromNs: ownTime(process, retiming, fromNs), toNs: ownTime(process, retiming, toNs) };
      return stepped.get(process) ?? cutTime(process, window, cut.choice, tmpFolder);
    };
    const cuts = run.map((part) =>
      withFilters({ ...part, processes: part.processes.map(cutOne), uncut: part }, cut.filters),
    );
    if (run.flatMap(processesWithRecords).length > 0 && cuts.flatMap(processesWithRecords).length === 0)
      throw new UserError(
        `${cut.filters.join(' ')} leaves no record. Times count from the start of the run, which lasts ${timeText(spanNs)}.`,
      );
    for (const [index, part] of run.entries()) parts.set(part, cuts[index]);
  }
  return parts;
}

function timesOf(run: readonly Trace[], tmpFolder: string): { retimings: Retimings; spanNs: number } {
  const { clocks, spanNs } = runClockOf(run, tmpFolder);
  const retimings = clocks.flatMap(({ parts, retiming }) =>
    parts.flatMap(({ processes }) => processes.map((process) => [process, retiming] as const)),
  );
  return { retimings: new Map(retimings), spanNs: Number(spanNs) };
}

function envelopeOf(
  cuts: ReadonlyMap<Process, Process>,
  retimings: Retimings,
): [fromNs: number, toNs: number] {
  const times = [...cuts].flatMap(([whole, { originNs, startNs, endNs }]) =>
    [startNs, endNs].map((ns) => Number(retimedNs(retimings.get(whole) as Retiming, originNs + BigInt(ns)))),
  );
  times.sort((a, b) => a - b);
  return [times[0], times[times.length - 1]];
}

/**
 * Cuts a process by time, and keeps the whole steps inside. Finding steps again after the cut would go wrong where the
 * host runs ahead of the GPU.
 */
function cutTime(process: Process, window: Window, choice: StepChoice, tmpFolder: string): Process {
  const [phase] = findSteps(process, choice, tmpFolder);
  if (!phase) return windowOf(process, window);
  const from = firstFrom(phase.starts, window.fromNs);
  const to = Math.max(from, firstFrom(phase.ends, window.toNs + 1));
  return { ...windowOf(process, window), keptSteps: { ...someOf(phase, from, to), choice: choice.range } };
}

/** The cut of each process that has the first of the steps. Some process must have them all. */
function cutSteps(
  processes: readonly Process[],
  [first, last]: readonly [number, number],
  { filters, choice }: Cut,
  tmpFolder: string,
): Map<Process, Process> {
  checkChoice(processes, choice);
  const found = processes.flatMap((process) => {
    const [phase] = process.counts.size > 0 ? findSteps(process, choice, tmpFolder) : [];
    const skipped = phase?.skipped ?? 0;
    return phase ? [{ process, phase, skipped, final: skipped + phase.starts.length }] : [];
  });
  if (found.length === 0)
    throw new UserError(
      `${filters[0]} finds no steps in the trace. Name their range with --step-range, or cut with --from and --to.`,
    );
  const { skipped, final } = found.reduce((a, b) => (b.final > a.final ? b : a));
  if (first <= skipped || (Number.isFinite(last) ? last : first) > final) {
    const has = skipped > 0 ? `steps ${skipped + 1} to ${final}` : counted(final, 'step');
    throw new UserError(`${filters[0]} names steps that are not there: the trace has ${has}.`);
  }
  return new Map(
    found
      .filter((it) => it.skipped < first && first <= it.final)
      .map(({ process, phase, skipped, final }) => {
        const [from, to] = [first - 1 - skipped, Math.min(last, final) - skipped];
        const keptSteps = { ...someOf(phase, from, to), choice: choice.range };
        return [process, { ...windowOf(process, windowOfSteps(phase, from, to)), keptSteps }];
      }),
  );
}

function someOf(phase: Phase, from: number, to: number): KeptSteps {
  const warmUp = Math.max(0, phase.warmUp - from);
  return {
    ...stepTimes((name) => phase[name].slice(from, to)),
    skipped: (phase.skipped ?? 0) + from,
    range: phase.range,
    // If all the kept steps are warm-up, none is treated as such.
    warmUp: warmUp < to - from ? warmUp : 0,
  };
}

/** What the host does between two steps belongs to the later one, as its time does. */
function windowOfSteps({ starts, ends, launchStarts, launchEnds }: Phase, from: number, to: number): Window {
  // A step that was launched before the trace began has no times of launch.
  const border = (step: number): number =>
    launchEnds[step - 1] > 0 ? launchEnds[step - 1] + 1 : launchStarts[step];
  const launchedNs = ends[from - 1] === starts[from] ? border(from) : launchStarts[from];
  return {
    fromNs: Math.min(launchedNs, launchStarts[from]),
    toNs: border(to),
    gpu: { launchedNs, fromNs: starts[from], toNs: ends[to - 1] },
  };
}
