// Measures a share of the processes: those of one host. They may share GPUs and memory, and with others nothing.

import { CallPass, type CallTotals } from '../calls';
import { type Diagnosis, diagnosed } from '../diagnosis';
import type { Curves, OperatorTime, Utilisation } from '../figures';
import type { GpuTime } from '../gpu-time';
import { GpuWork } from '../gpu-work';
import { idlenessOf } from '../idle-attribution';
import { exchangesOf } from '../job/exchanges';
import { waitsOf } from '../job/waits';
import { leaksOf } from '../leaks';
import { StackTime } from '../lines/stack-time';
import { type MemoryLevel, replayMemory } from '../memory';
import { NameGroups } from '../name-groups';
import { operatorTimes } from '../operators';
import { hasPyTorchKernels } from '../ownership';
import type { ProcessMeasures } from '../process-measures';
import type { Course } from '../process-parts';
import { RangeTime } from '../range-time';
import { Repeats } from '../repeats';
import { type Span, shifted, steadySteps } from '../steady';
import { findStepsIn } from '../steps/find';
import { Launches } from '../steps/launches';
import type { StepChoice } from '../steps/steps';
import type { Subject } from '../subjects';
import { type ProcessWork, WorkPass } from '../work';
import { WorkTotals } from '../work-totals';

/** Besides the choice of steps, what takes time and is not always shown. */
export interface Asked extends StepChoice {
  readonly curves?: boolean;
  readonly series?: boolean;
  /** In place of as many as pay. */
  readonly threads?: number;
}

/** What all shares must agree on. */
export interface Terms {
  readonly asked: Asked;
  readonly tmpFolder: string;
  readonly hasStacks: boolean;
  /** For `NameGroups`. */
  readonly largestKernels: ReadonlySet<number>;
  readonly largestRanges: ReadonlySet<number>;
  /** When the last process ended. */
  readonly lastNs: number;
  /** Of the GPUs' curves. The default is that of the share's work. */
  readonly curveSpan?: Span;
}

export interface ShareMeasures {
  readonly processes: readonly ProcessMeasures[];
  readonly gpus: readonly GpuTime[];
  readonly utilisation: Utilisation;
  readonly work: WorkTotals;
  readonly repeats: Repeats;
  readonly calls: CallTotals;
  readonly memory: { readonly levels: readonly MemoryLevel[]; readonly curves: Curves };
  readonly ranges: NameGroups;
  /** By the id of a range's group. */
  readonly gpuTimeOfRanges: Float64Array;
  /** Undefined for a trace without operators. */
  readonly operators?: readonly OperatorTime[];
}

/** Each subject's index is its place in `subjects`. The work comes first, since the calls are judged by what the GPU did meanwhile. */
export function measureShare(subjects: readonly Subject[], terms: Terms): ShareMeasures {
  const { asked, tmpFolder, hasStacks } = terms;
  const [gpuWork, rangeTime] = [new GpuWork(tmpFolder, hasStacks), new RangeTime(tmpFolder)];
  const [kernels, ranges] = [new NameGroups(terms.largestKernels), new NameGroups(terms.largestRanges)];
  const work = new WorkTotals(kernels, hasStacks ? new StackTime() : undefined);
  const workPass = new WorkPass(work, ranges, gpuWork, rangeTime, tmpFolder);
  const repeats = new Repeats();
  const courses = subjects.map((subject): Course & { readonly work: ProcessWork } => {
    const { process, shiftNs } = subject;
    const launches = new Launches(process, tmpFolder);
    const done = workPass.read(subject, launches);
    const sustained = gpuWork.endProcess();
    const phases = findStepsIn(launches, process, asked);
    if (asked.series) repeats.add(process, launches, phases[0]);
    launches.close();
    const stepless = sustained
      ? shifted(sustained, -shiftNs)
      : { fromNs: process.startNs, toNs: process.endNs };
    const steady = phases.length > 0 ? steadySteps(phases, done.firstNs, stepless.fromNs) : stepless;
    done.copies.settle(steady);
    return { subject, work: done, phases, steady };
  });
  const works = courses.map((course) => course.work);
  const { gpus, utilisation, parts, exposures } = gpuWork.measure(
    courses,
    asked.curves ?? false,
    terms.curveSpan,
  );
  const memory = replayMemory(subjects, terms.lastNs, tmpFolder);
  const idleness = idlenessOf(gpus, subjects);
  const ranPyTorch = hasPyTorchKernels(kernels);
  const calls = new CallPass(ranges, rangeTime);
  const gpuOf = new Map(gpus.map((gpu) => [gpu.hardware, gpu]));
  const measured = subjects.map((subject, i) => {
    const exchanges = exchangesOf(subject.process, tmpFolder);
    const called = calls.read(subject, courses[i].steady, idleness[i], memory.unfreed[i], exchanges.inMpi);
    const measures: Omit<ProcessMeasures, keyof Diagnosis> = {
      ...parts[i],
      subject,
      work: works[i],
      calls: called,
      gpus: [...works[i].gpus].map((hardware) => gpuOf.get(hardware) as GpuTime),
      exposure: exposures[i],
      waits: waitsOf(exchanges, parts[i]),
      usesPyTorch: ranPyTorch || subject.process.counts.has('OPERATOR'),
      leaks: leaksOf(subject, called, memory, tmpFolder),
    };
    return { ...measures, idleness: idleness[i] };
  });
  for (const { gaps } of gpus) gaps.kept = [];
  return {
    processes: diagnosed(measured),
    gpus,
    utilisation,
    work,
    repeats,
    calls: calls.totals,
    memory: { levels: memory.levels, curves: memory.curves },
    ranges,
    gpuTimeOfRanges: rangeTime.finish(ranges),
    operators: operatorTimes(
      subjects.map(({ process }) => process),
      tmpFolder,
    ),
  };
}
