// Chooses the number of threads: as many as save time and fit in memory.

import { availableParallelism } from 'node:os';
import { type Process, recordCount } from '../../model/trace';

/** A thread takes about as long to start and to warm up as this many records take to measure. */
const RECORDS_PER_THREAD = 1_500_000;
/** Each thread takes some 55 MiB. A large job has one thread fewer, to make room for its measures. */
const mostThreads = (processes: number): number => (processes > 512 ? 3 : 4);

/** `tasks` has the processes that each task reads. */
export function threadsToRead(tasks: readonly (readonly Process[])[]): number {
  const processes = tasks.flat();
  const records = processes.reduce((sum, process) => sum + recordCount(process), 0);
  const worthwhile = Math.min(tasks.length, Math.floor(records / RECORDS_PER_THREAD));
  return Math.max(1, Math.min(availableParallelism(), worthwhile, mostThreads(processes.length)));
}
