// Whether an input holds records that are open already, which must count once.
import { dirname, resolve } from 'node:path';
import { endOf } from '../../../model/job/clocks';
import { type Process, recordCount, type Trace } from '../../../model/trace';
import { stemOf } from '../../rocprofv3/stem';
import type { TraceFingerprint } from '../reader';
import type { Input } from './find';

const TABLES = ['calls', 'dispatches', 'copies', 'memory'] as const;

/** One for each process, which is the same in every format that holds it whole. */
export function processKeys({ launchedAt, processes }: Trace): string[] {
  return processes.map((it) => [it.hostname, it.pid, launchedAt.getTime(), recordCount(it)].join());
}

/** A run writes its records in each format. A CSV file names no host, so its folder must tell, or else its first record. */
export function repeats(
  input: Input,
  { hostname, thread, atNs, isRecord }: TraceFingerprint,
  part: Trace,
  from: Input,
): boolean {
  if (hostname === undefined && !isRecord && from.format === 'csv') return false;
  const folderOf = ({ paths }: Input): string => dirname(resolve(paths[0]));
  return part.processes.some((process) => {
    const time = Number(atNs - process.originNs);
    const isIts = thread === undefined || thread === process.pid || process.threads.includes(thread);
    // A timeline of kernels alone may name no thread.
    const mayBeIts = isIts || (isRecord && from.format === 'legacy-timeline' && !process.pid);
    if (!mayBeIts || time < process.startNs || time > process.endNs) return false;
    // Beside a richer file, the folder tells for any CSV file.
    if (isRecord && (input.format !== 'csv' || from.format === 'csv')) return hasRecordAt(process, time);
    if (hostname !== undefined) return hostname === process.hostname;
    return folderOf(input) === folderOf(from) || hasRecordAt(process, time);
  });
}

/** One dispatch does not show that a list repeats all of another file, unless a run named them alike. */
export function mayHoldMore(input: Input, { isRecord }: TraceFingerprint, from: Input): boolean {
  return input.format === 'csv' && isRecord === true && stemOf(input.paths[0]) !== stemOf(from.paths[0]);
}

function hasRecordAt(process: Process, time: number): boolean {
  for (const table of TABLES)
    for (const { length, start } of process.read(table))
      if (start.subarray(0, length).includes(time)) return true;
  return false;
}

/** Whether the capture is among those that were `seen`, under whatever name. A new one is added. */
export function isCopy(capture: Trace, seen: Set<string>): boolean {
  if (capture.processes.length === 0) return false;
  // Two snapshots of a run may have as many records, but do not end together.
  const key = [capture.runId, capture.job?.rank, ...processKeys(capture), endOf(capture)].join();
  return seen.size === seen.add(key).size;
}
