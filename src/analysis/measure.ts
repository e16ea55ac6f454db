// Reads a trace once, and gathers all that the report and its rules are made from.
import { startedHip } from '../model/trace';
import { CallPass, type ProcessCalls } from './calls';
import { type GpuTime, GpuWork } from './gpu-time';
import { type Meanwhile, watchGaps } from './idle-attribution';
import { type Allocation, type MemoryHistory, replayMemory } from './memory';
import { RangeTime } from './range-time';
import type { Curves } from './report';
import type { Subject, Subjects } from './subjects';
import { type ProcessWork, WorkPass } from './work';

export interface ProcessFacts {
  readonly subject: Subject;
  readonly work: ProcessWork;
  readonly calls: ProcessCalls;
  readonly gpus: readonly GpuTime[];
  /** Undefined if the trace cannot tell. */
  readonly leaks?: ProcessCalls['leaks'];
}

export interface Facts {
  readonly processes: readonly ProcessFacts[];
  readonly gpus: readonly GpuTime[];
  readonly meanwhile: ReadonlyMap<GpuTime, Meanwhile>;
  readonly utilisation: Curves;
  readonly work: WorkPass;
  readonly calls: CallPass;
  readonly memory: MemoryHistory;
  gpuTimeOfRange(name: string): number;
}

/** The work comes first, since the calls are judged by what the GPU did meanwhile. */
export function measure(all: Subjects, tmpFolder: string): Facts {
  const { subjects } = all;
  const [gpuWork, rangeTime] = [new GpuWork(tmpFolder), new RangeTime(tmpFolder)];
  const work = new WorkPass(gpuWork, rangeTime, tmpFolder);
  const works = subjects.map((subject) => work.read(subject));
  const firstNs = works.reduce(
    (first, it, i) => Math.min(first, it.firstNs + subjects[i].shiftNs),
    Number.MAX_SAFE_INTEGER,
  );
  const lastNs = works.reduce((last, it, i) => Math.max(last, it.lastNs + subjects[i].shiftNs), 0);
  const { gpus, curves: utilisation } = gpuWork.measure(all, firstNs, lastNs);
  const memory = replayMemory(all, tmpFolder);
  const watches = watchGaps(gpus, subjects);
  const calls = new CallPass(watches, rangeTime);
  const gpuOf = new Map(gpus.map((gpu) => [gpu.hardware, gpu]));
  const processes = subjects.map((subject, i): ProcessFacts => {
    const called = calls.read(subject, works[i], memory.unfreed[i]);
    return {
      subject,
      work: works[i],
      calls: called,
      gpus: [...works[i].gpus].map((hardware) => gpuOf.get(hardware) as GpuTime),
      leaks: leaksOf(subject, called, memory.unfreed[i]),
    };
  });
  return {
    processes,
    gpus,
    meanwhile: watches.byGpu,
    utilisation,
    work,
    calls,
    memory,
    gpuTimeOfRange: rangeTime.finish(),
  };
}

/** HIP keeps memory of its own to the end, so only its calls tell which allocations are the program's. */
function leaksOf(
  { process, part }: Subject,
  calls: ProcessCalls,
  unfreed: readonly Allocation[],
): ProcessFacts['leaks'] {
  const mayHaveFreed =
    part.isPartial || part.problems.some(({ kind }) => kind !== 'unfinished' && kind !== 'ranks');
  if (mayHaveFreed) return undefined;
  if (process.counts.has('HIP_API')) return calls.leaks;
  const wouldShowHip = part.settings.sources.some(
    (source) => source === 'hip-runtime' || source === 'kernel',
  );
  if (unfreed.length > 0 && (startedHip(process) || !wouldShowHip)) return undefined;
  return unfreed.map((allocation) => ({ allocation, by: 'HSA' }));
}
