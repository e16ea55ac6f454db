// What a trace says beside its events: the devices, the host, the rank and the clock.
import type { Agent } from '../../model/agent';
import type { Problem, Process, Trace } from '../../model/trace';
import type { EventFile } from '../reading/json/trace-events';
import { agentsOfDevices } from '../rocprofv3/agents';
import { bigintIn, listIn, numberIn, textIn } from '../rocprofv3/loose';
import { readSystem } from '../rocprofv3/read-objects';
import { savedTrace } from '../rocprofv3/run';

/** In 2001. A clock that reads less is not Unix time. */
const EARLIEST_UNIX_NS = 10n ** 18n;

/** `used` is how many devices the events need. */
export function devicesIn(header: EventFile['header'], used: number): Agent[] {
  const listed = listIn(header.deviceProperties);
  // On AMD GPUs, events number the devices as the driver does, after the CPUs, while the list counts from 0.
  const isUniform = listed.every((it) => textIn(it?.name) === textIn(listed[0]?.name));
  const devices = Array.from({ length: Math.max(used, listed.length) }, (_, index) => {
    const it = listed.find((it) => numberIn(it?.id) === index) ?? listed[isUniform ? 0 : -1];
    return {
      productName: textIn(it?.name),
      computeUnits: numberIn(it?.numSms) || 0,
      waveSize: numberIn(it?.warpSize) || 0,
      memoryBytes: numberIn(it?.totalGlobalMem) || 0,
    };
  });
  return agentsOfDevices(devices);
}

export function traceOf(records: Process, { header, isCut }: EventFile, path: string): Trace {
  // Times count from this base. Older versions have none, and write Unix time.
  const originNs = records.originNs + (bigintIn(header.baseTimeNanoseconds) ?? 0n);
  const isAnchored = originNs >= EARLIEST_UNIX_NS;
  const [rank, size] = [numberIn(header.distributedInfo?.rank), numberIn(header.distributedInfo?.world_size)];
  const environment: Record<string, string> = {};
  if (rank >= 0 && size !== 1) environment.RANK = `${rank}`;
  if (rank >= 0 && size > 1) environment.WORLD_SIZE = `${size}`;
  const process = { ...records, originNs, hostname: textIn(header.host_name), environment };
  const cut: Problem = {
    kind: 'cut',
    message: `${path} is cut short, so it lacks its last events. Copy it again, or let the profiler finish writing it.`,
  };
  // The profiler records kernels and copies together, so a trace with some of either lacks neither.
  const hasGpuSide = records.counts.has('KERNEL_DISPATCH') || records.counts.has('MEMORY_COPY');
  return {
    ...savedTrace([process], readSystem(undefined)),
    settings: { sources: hasGpuSide ? ['kernel', 'memory-copy'] : [], file: '', ranks: [] },
    launchedAt: new Date(isAnchored ? Number(originNs / 1_000_000n) : 0),
    unixOffsetNs: isAnchored ? 0n : undefined,
    problems: isCut ? [cut] : [],
  };
}
