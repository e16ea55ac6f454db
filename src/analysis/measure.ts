// Reads a trace once, and gathers all that the report and its rules are made from.

import { CallPass } from './calls';
import { type Diagnosis, diagnosed } from './diagnosis';
import type { OperatorTime, Utilisation } from './figures';
import type { GpuTime } from './gpu-time';
import { GpuWork } from './gpu-work';
import { idlenessOf } from './idle-attribution';
import { type JobPhase, jobPhasesOf } from './job-phases';
import { kernelGroupsFor, rangeGroupsFor } from './largest-groups';
import { leaksOf } from './leaks';
import { StackTime } from './lines/stack-time';
import { type MemoryHistory, replayMemory } from './memory';
import type { NameGroups } from './name-groups';
import { operatorTimes } from './operators';
import { hasPyTorchKernels } from './ownership';
import type { ProcessMeasures } from './process-measures';
import type { Course } from './process-parts';
import { RangeTime } from './range-time';
import { Repeats } from './repeats';
import { shifted, steadySteps } from './steady';
import { findStepsIn } from './steps/find';
import { Launches } from './steps/launches';
import type { StepChoice } from './steps/steps';
import type { Subjects } from './subjects';
import { type ProcessWork, WorkPass } from './work';

export type { ProcessMeasures };

export interface Measures {
  readonly processes: readonly ProcessMeasures[];
  readonly gpus: readonly GpuTime[];
  /** The main one is first. */
  readonly phases: readonly JobPhase[];
  readonly utilisation: Utilisation;
  readonly work: WorkPass;
  readonly repeats: Repeats;
  readonly calls: CallPass;
  readonly memory: MemoryHistory;
  readonly ranges: NameGroups;
  /** By the id of a range's group. */
  readonly gpuTimeOfRanges: Float64Array;
  /** Undefined for a trace without operators. */
  readonly operators?: readonly OperatorTime[];
}

/** Besides the choice of steps, what takes time and is not always shown. */
export interface Asked extends StepChoice {
  readonly curves?: boolean;
  readonly series?: boolean;
}

/** The work comes first, since the calls are judged by what the GPU did meanwhile. */
export function measure(all: Subjects, tmpFolder: string, asked: Asked = {}): Measures {
  const { subjects } = all;
  const hasStacks = subjects.some(({ sites }) => sites);
  const [gpuWork, rangeTime] = [new GpuWork(tmpFolder, hasStacks), new RangeTime(tmpFolder)];
  const [kernels, ranges] = [kernelGroupsFor(subjects, tmpFolder), rangeGroupsFor(subjects, tmpFolder)];
  const work = new WorkPass(
    kernels,
    ranges,
    gpuWork,
    rangeTime,
    tmpFolder,
    hasStacks ? new StackTime() : undefined,
  );
  const repeats = new Repeats();
  const courses = subjects.map((subject): Course & { readonly work: ProcessWork } => {
    const { process, shiftNs } = subject;
    const launches = new Launches(process, tmpFolder);
    const done = work.read(subject, launches);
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
  const { gpus, utilisation, parts, exposures } = gpuWork.measure(courses, asked.curves ?? false);
  const memory = replayMemory(all, tmpFolder);
  const idleness = idlenessOf(gpus, subjects);
  const ranPyTorch = hasPyTorchKernels(kernels);
  const calls = new CallPass(ranges, rangeTime);
  const gpuOf = new Map(gpus.map((gpu) => [gpu.hardware, gpu]));
  const measured = subjects.map((subject, i): Omit<ProcessMeasures, keyof Diagnosis> => {
    const called = calls.read(subject, courses[i].steady, idleness[i], memory.unfreed[i]);
    return {
      ...parts[i],
      subject,
      work: works[i],
      calls: called,
      gpus: [...works[i].gpus].map((hardware) => gpuOf.get(hardware) as GpuTime),
      idleness: idleness[i],
      exposure: exposures[i],
      usesPyTorch: ranPyTorch || subject.process.counts.has('OPERATOR'),
      leaks: leaksOf(subject, called, memory, tmpFolder),
    };
  });
  const processes = diagnosed(measured);
  return {
    processes,
    gpus,
    phases: jobPhasesOf(processes),
    utilisation,
    work,
    repeats,
    calls,
    memory,
    ranges,
    gpuTimeOfRanges: rangeTime.finish(ranges),
    operators: operatorTimes(
      subjects.map(({ process }) => process),
      tmpFolder,
    ),
  };
}
