// Whether an input holds records that are open already, which must count once.
import { basename, dirname, resolve } from 'node:path';
import { type Process, recordCount, type Trace } from '../../model/trace';
import type { Input } from './find';
import type { TraceFingerprint } from './reader';

const TABLES = ['calls', 'dispatches', 'copies', 'memory'] as const;

/** One for each process, which is the same in every format that holds it whole. */
export function processKeys({ launchedAt, processes }: Trace): string[] {
  return processes.map((it) => [it.hostname, it.pid, launchedAt.getTime(), recordCount(it)].join());
}

/** A run writes its records in each format. A CSV file names no host, so its folder must tell, or else its first record. */
export function repeats(
  input: Input,
  { hostname, thread, atNs }: TraceFingerprint,
  part: Trace,
  from: Input,
): boolean {
  if (hostname === undefined && from.format === 'csv') return false;
  const folderOf = ({ paths }: Input): string => dirname(resolve(paths[0]));
  return part.processes.some((process) => {
    const time = Number(atNs - process.originNs);
    const isIts = thread === undefined || thread === process.pid || process.threads.includes(thread);
    if (!isIts || time < process.startNs || time > process.endNs) return false;
    if (hostname !== undefined) return hostname === process.hostname;
    return folderOf(input) === folderOf(from) || hasRecordAt(process, time);
  });
}

function hasRecordAt(process: Process, time: number): boolean {
  for (const table of TABLES)
    for (const { length, start } of process.read(table))
      if (start.subarray(0, length).includes(time)) return true;
  return false;
}

/** A capture that was copied to another folder counts once. One that was given a name of its own may be meant twice. */
export class CaptureCopies {
  private readonly paths = new Map<string, string>();

  constructor(private readonly notes: Set<string>) {}

  /** Whether it has seen this capture before. It remembers a new one. */
  has(path: string, capture: Trace): boolean {
    const key = processKeys(capture).join();
    const first = this.paths.get(key);
    if (!key || first === undefined) {
      this.paths.set(key, path);
      return false;
    }
    if (basename(first) === basename(path)) return true;
    this.notes.add(`${first} is also there under another name, so its records count more than once.`);
    return false;
  }
}
