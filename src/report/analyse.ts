import { UNKNOWN_DIRECTION } from '../analysis/copies/copy-kernels';
import { excerptsIn } from '../analysis/excerpts/excerpts';
import { WorkClass } from '../analysis/gpu/gpu-time';
import { kernelShares } from '../analysis/kernels/shares';
import { type Asked, type Measures, measure, type ProcessMeasures } from '../analysis/measure';
import { checkChoice } from '../analysis/steps/find';
import { deviceOf, type Hardware, type Subject, subjectsOf } from '../analysis/subjects';
import { longestFirst } from '../analysis/totals/durations';
import { ACTIVITIES, type Activity, isTraced } from '../analysis/traced';
import { foldedProblems, toldPids } from '../model/job/first-death';
import { rankOf } from '../model/job/rank';
import { byProcess } from '../model/job/run-id';
import { joinTraces } from '../model/joined';
import { lacksEarlierMemory, lacksFrees, lacksKernels } from '../model/outcome/filters';
import { notableHoldUp } from '../model/outcome/held-up';
import { unfinishedLines } from '../model/outcome/unfinished-lines';
import { failuresOf, verdictOf } from '../model/outcome/verdict';
import { recordCount, type Trace } from '../model/trace';
import type { KernelNaming } from '../model/views/kernel-names';
import { clocksIn } from './of-clocks';
import { rankFiguresIn } from './of-ranks';
import { steadyStateIn, stepsIn } from './of-steps';
import { type Charts, type Finding, REPORT_FORMAT, REPORT_VERSION, type Report } from './report';
import { failuresIn } from './rules/errors';
import { findingsIn } from './rules/index';

const HISTOGRAMS = 12;
const HISTOGRAM_BINS = 32;

export interface Analysis {
  readonly report: Report;
  /** Needs `Asked.curves`. */
  charts(): Charts;
}

/** `runs` come from `runsOf`. `whole` also has the parts without a process, which may have problems. */
export function analyse(
  runs: readonly (readonly Trace[])[],
  naming: KernelNaming,
  tmpFolder: string,
  whole?: Trace,
  asked: Asked = {},
): Analysis {
  const measures = measure(subjectsOf(runs, naming, tmpFolder), tmpFolder, asked);
  if (measures.processes.every(({ phases }) => phases.length === 0))
    checkChoice(
      measures.processes.map(({ subject }) => subject.process),
      asked,
    );
  const report = reportOf(measures, whole ?? joinTraces(runs.flat()), runs);
  const charts = (): Charts => ({
    steps: measures.phases[0],
    excerpts: excerptsIn(measures, tmpFolder),
    stacks: measures.work.stackTime?.all,
    processCount: measures.processes.length,
    utilisation: report.gpus ? measures.utilisation : { ...measures.utilisation, lines: [] },
    memory: report.memory ? measures.memory.curves : { ...measures.memory.curves, lines: [] },
    histograms: longestFirst(
      measures.work.kernels.all
        .filter(({ durations }) => durations.count > 0)
        .map(({ name, durations }) => ({ name, durations, total_ns: durations.totalNs })),
    )
      .slice(0, HISTOGRAMS)
      .map(({ name, durations }) => durations.histogram(name, HISTOGRAM_BINS)),
  });
  return { report, charts };
}

/** For a caller that needs none of the report's tables. */
export const findingsOf = (trace: Trace, naming: KernelNaming, tmpFolder: string): Finding[] =>
  findingsIn(measure(subjectsOf([[trace]], naming, tmpFolder), tmpFolder, {}));

function reportOf(measures: Measures, trace: Trace, runs: readonly (readonly Trace[])[]): Report {
  const { processes, gpus, work, calls, ranges, gpuTimeOfRanges } = measures;
  const known = Object.fromEntries(ACTIVITIES.map((activity) => [activity, isTraced(runs.flat(), activity)]));
  const hasWork = known.kernels || known.copies;
  const hasKernelCopies = work.kernelCopies.durations.count > 0;
  const knowsCopies = known.copies || hasKernelCopies;
  const knowsRangeOfWork = processes.every(tellsRangeOfWork) && !lacksKernels(trace);
  const { name: _, total_ns: __, ...latency } = work.latency.timing('');
  const { complete, died, filtered = [], overwritten } = verdictOf(trace);
  const [collectives, graphs] = [work.collectives.times(), work.graphs.times()];
  const { kernels, families } = kernelShares(
    known.kernels ? work.kernelTimings() : null,
    processes.some(({ subject }) => subject.isMangled),
  );
  const sections = {
    gpus:
      hasWork && !lacksKernels(trace)
        ? gpus.map(({ hardware, whole: { spanNs, busyNs, idleNs, timeOf } }) => ({
            ...deviceOf(hardware),
            product: hardware.agent.productName || hardware.agent.name || null,
            span_ns: spanNs,
            busy_ns: busyNs,
            idle_ns: idleNs,
            kernel_ns: known.kernels ? timeOf[WorkClass.Kernel] : null,
            copy_ns: knowsCopies ? timeOf[WorkClass.Copy] : null,
            collective_ns: known.kernels ? timeOf[WorkClass.Collective] : null,
          }))
        : null,
    kernels: kernels && measures.repeats.attachTo(kernels),
    families,
    ...(collectives.length > 0 && { collectives }),
    ...(graphs.length > 0 && { graphs }),
    ...(measures.operators && { operators: measures.operators }),
    ...(work.stackTime && {
      lines: work.stackTime.lineTimes(),
      stack_notes: [...new Set(processes.flatMap(({ subject }) => subject.process.stacks?.notes ?? []))],
    }),
    calls: known.calls
      ? longestFirst(
          [...calls.calls].flatMap(([domain, named]) => named.timings().map((it) => ({ ...it, domain }))),
        )
      : null,
    ranges: known.ranges
      ? longestFirst(
          ranges.all
            .filter(({ durations }) => durations.count > 0)
            .map((range) => ({
              ...range.timing(),
              gpu_ns: hasWork && knowsRangeOfWork ? gpuTimeOfRanges[range.id] : null,
            })),
        )
      : null,
    copies: knowsCopies ? work.copies.timings() : null,
    engine_copies: known.copies ? work.engineCopies.timings() : null,
    kernel_copies: hasKernelCopies ? work.kernelCopies.timing('by kernels') : null,
    copy_kernels: work.copyKernels(),
    launch_latency: work.latency.count > 0 ? latency : null,
    memory: known.memory && !lacksFrees(trace) && !lacksEarlierMemory(trace) ? memoryIn(measures) : null,
    errors: calls.sawResults ? failuresIn(measures) : null,
  };
  const byPid = byProcess(processes.map(({ subject, work }) => ({ ...subject, work })));
  const places = new Map(byPid.flatMap((all, place) => all.map(({ index }) => [index, place])));
  const placeOf = ({ index }: Subject): number => places.get(index) as number;
  const knowsParts = known.kernels && sections.gpus !== null;
  const ranks = rankFiguresIn(measures, knowsParts, placeOf);
  const failed = failuresOf(trace);
  const dead = toldPids(trace);
  const unfinished = trace.processes
    .filter(({ stacks, pid }) => stacks && !dead.has(pid))
    .flatMap(unfinishedLines);
  const heldUpNs = notableHoldUp(trace);
  return {
    format: REPORT_FORMAT,
    version: REPORT_VERSION,
    complete,
    ...(died && { died }),
    problems: foldedProblems(trace).map(({ message }) => message),
    ...(failed.length > 0 && { failed }),
    ...(unfinished.length > 0 && { unfinished }),
    filtered,
    ...(overwritten && { overwritten }),
    ...(heldUpNs && { held_up_ns: heldUpNs }),
    ...clocksIn(measures.clocks),
    unknown: unknownIn(sections, measures),
    runs: runs.length,
    records: processes.reduce((sum, { subject }) => sum + recordCount(subject.process), 0),
    processes: byPid.map(([{ process, work }, ...others]) => ({
      hostname: process.hostname || null,
      pid: process.pid || null,
      rank: rankOf(process.environment)?.rank ?? null,
      command: process.command.length > 0 ? process.command : null,
      kernel_ns: known.kernels ? others.reduce((sum, it) => sum + it.work.kernels.ns, work.kernels.ns) : null,
    })),
    ...(ranks && { ranks }),
    steps: stepsIn(measures, knowsParts, placeOf),
    steady: steadyStateIn(measures, knowsParts),
    ...sections,
    findings: findingsIn(measures),
  };
}

/**
 * Whether the trace tells each kernel's range. Without the calls that submitted it, work cannot be said to lie in no
 * range.
 */
function tellsRangeOfWork({ subject, work }: ProcessMeasures): boolean {
  return !subject.process.counts.has('MARKER_API') || work.firstNs > work.lastNs || work.hasOrigin;
}

function memoryIn({ memory, processes }: Measures): Report['memory'] {
  const leaked = new Map<Hardware, number>();
  for (const { allocation } of processes.flatMap(({ leaks }) => leaks ?? [])) {
    const { hardware } = allocation.level;
    leaked.set(hardware, (leaked.get(hardware) ?? 0) + allocation.bytes);
  }
  const areKnown = processes.every(({ leaks }) => leaks);
  return memory.levels.map(({ hardware, peakBytes }) => ({
    ...deviceOf(hardware),
    peak_bytes: peakBytes,
    leaked_bytes: areKnown ? (leaked.get(hardware) ?? 0) : null,
  }));
}

function unknownIn(
  report: Pick<Report, Activity | 'gpus' | 'engine_copies' | 'errors' | 'launch_latency'>,
  { processes }: Measures,
): string[] {
  const { kernels, calls, ranges, copies, engine_copies, memory, errors, launch_latency } = report;
  const knowsPinning = processes.some(({ work }) => work.copies.tellsPinning);
  const lacks = {
    kernels: !kernels,
    calls: !calls,
    ranges: !ranges,
    copies: !copies,
    "copy engines' copies": copies && !engine_copies,
    "kernels' copies": copies && !kernels,
    "GPUs' busy and idle time": kernels && !report.gpus,
    memory: !memory,
    'launch latency': kernels?.length && !launch_latency,
    'GPU time of ranges': kernels?.length && ranges?.some(({ gpu_ns }) => gpu_ns === null),
    'direction of copies': copies?.some(({ name }) => name === UNKNOWN_DIRECTION),
    'copied bytes': copies?.some(({ bytes }) => bytes === null),
    'pinned or pageable': copies?.some(({ name }) => /host.*device|device.*host/.test(name)) && !knowsPinning,
    leaks: memory?.some(({ leaked_bytes }) => leaked_bytes === null),
    'failed calls': calls?.length && !errors,
  };
  return Object.entries(lacks).flatMap(([what, isLacking]) => (isLacking ? [what] : []));
}
