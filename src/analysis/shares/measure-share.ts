// Measures a share of the processes: those of one host, or some of a crowded one.

import { CallPass, type CallTotals } from '../calls/calls';
import type { Curves, OperatorTime, Utilisation } from '../figures';
import { GpuSweep } from '../gpu/gpu-sweep';
import type { GpuTime } from '../gpu/gpu-time';
import { GpuWork } from '../gpu/gpu-work';
import { operatorTimes } from '../gpu/operators';
import type { Course } from '../gpu/process-parts';
import { RangeTime } from '../gpu/range-time';
import { type ProcessWork, WorkPass } from '../gpu/work';
import { WorkTotals } from '../gpu/work-totals';
import { type Diagnosis, diagnosed } from '../idle/diagnosis';
import { type Idleness, takeIdleness } from '../idle/idle-attribution';
import { exchangesOf } from '../job/exchanges';
import { settledBy, waitsOf } from '../job/waits';
import { hasPyTorchKernels } from '../lines/ownership';
import { StackTime } from '../lines/stack-time';
import { leaksOf } from '../memory/leaks';
import { type MemoryLevel, replayMemory } from '../memory/memory';
import { Repeats } from '../noise/repeats';
import type { ProcessMeasures } from '../process-measures';
import { findStepsIn } from '../steps/find';
import { Launches } from '../steps/launches';
import { type Span, shifted, steadySteps } from '../steps/steady';
import type { StepChoice } from '../steps/steps';
import type { Subject } from '../subjects';
import { NameGroups } from '../totals/name-groups';

/** The choice of steps, and the costly measures that are taken only on request. */
export interface Asked extends StepChoice {
  readonly curves?: boolean;
  readonly series?: boolean;
  /** Overrides the number of threads. */
  readonly threads?: number;
  /** Overrides the size of a crowded host's shares. */
  readonly shareRecords?: number;
}

/** The settings that every share is measured with. */
export interface Terms {
  readonly asked: Asked;
  readonly tmpFolder: string;
  readonly hasStacks: boolean;
  /** The budget of a thread's two large sorts. */
  readonly sortBytes: number;
  /** The groups of kernels and of ranges that `NameGroups` must keep. */
  readonly largestKernels: ReadonlySet<number>;
  readonly largestRanges: ReadonlySet<number>;
  /** When the last process ended. */
  readonly lastNs: number;
  /** The span that the GPUs' curves cover. By default it is that of the share's work. */
  readonly curveSpan?: Span;
}

/** What the processes of a host have in common. */
export interface HostMeasures {
  readonly gpus: readonly GpuTime[];
  readonly utilisation: Utilisation;
  readonly memory: { readonly levels: readonly MemoryLevel[]; readonly curves: Curves };
}

export interface ShareMeasures extends HostMeasures {
  readonly processes: readonly ProcessMeasures[];
  readonly work: WorkTotals;
  readonly repeats: Repeats;
  readonly calls: CallTotals;
  readonly ranges: NameGroups;
  /** By the id of a range's group. */
  readonly gpuTimeOfRanges: Float64Array;
  /** Undefined for a trace without operators. */
  readonly operators?: readonly OperatorTime[];
}

/** The GPUs that some processes work on, and by subject the gaps that each ended. */
export interface GpusOfShare {
  readonly gpus: readonly GpuTime[];
  readonly idleness: readonly (readonly Idleness[])[];
}

interface WorkOfShare {
  readonly courses: readonly (Course & { readonly work: ProcessWork })[];
  readonly gpuWork: GpuWork;
  readonly work: WorkTotals;
  readonly ranges: NameGroups;
  readonly repeats: Repeats;
}

export function readWork(subjects: readonly Subject[], terms: Terms, rangeTime?: RangeTime): WorkOfShare {
  const { asked, tmpFolder, hasStacks } = terms;
  const gpuWork = new GpuWork(tmpFolder, hasStacks, terms.sortBytes);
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
  return { courses, gpuWork, work, ranges, repeats };
}

/**
 * Each subject's index is its place in `subjects`. The work comes first, since the calls are judged by what the GPU did
 * meanwhile. A share of a crowded host gets the GPUs' time from `known`, and its own `HostMeasures` are ignored.
 */
export function measureShare(subjects: readonly Subject[], terms: Terms, known?: GpusOfShare): ShareMeasures {
  const { asked, tmpFolder } = terms;
  const rangeTime = new RangeTime(tmpFolder, terms.sortBytes);
  const { courses, gpuWork, work, ranges, repeats } = readWork(subjects, terms, rangeTime);
  const works = courses.map((course) => course.work);
  const sweep = new GpuSweep(known ? [] : courses, asked.curves ?? false, terms.curveSpan);
  const { parts, exposures } = gpuWork.measure(courses, known ? undefined : sweep);
  const { gpus: swept, utilisation } = sweep.finish();
  const { gpus, idleness } = known ?? { gpus: swept, idleness: takeIdleness(swept, subjects) };
  const memory = replayMemory(subjects, terms.lastNs, tmpFolder);
  const ranPyTorch = hasPyTorchKernels(work.kernels);
  const calls = new CallPass(ranges, rangeTime);
  const gpuOf = new Map(gpus.map((gpu) => [gpu.hardware, gpu]));
  const measured = subjects.map((subject, i) => {
    const exchanges = exchangesOf(subject.process, tmpFolder);
    const own = settledBy(exchanges, parts[i], works[i].gpus.size > 0);
    const called = calls.read(subject, courses[i].steady, idleness[i], memory.unfreed[i], exchanges.inMpi);
    const measures: Omit<ProcessMeasures, keyof Diagnosis> = {
      ...own,
      subject,
      work: works[i],
      calls: called,
      gpus: [...works[i].gpus].map((hardware) => gpuOf.get(hardware) as GpuTime),
      exposure: exposures[i],
      waits: waitsOf(exchanges, own),
      usesPyTorch: ranPyTorch || subject.process.counts.has('OPERATOR'),
      leaks: leaksOf(subject, called, memory, tmpFolder),
    };
    return { ...measures, idleness: idleness[i] };
  });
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
