// How many threads pay, and how many memory allows.

import { availableParallelism } from 'node:os';
import { type Process, recordCount } from '../../model/trace';

/** A thread takes about as long to start and to warm up as this many records take to measure. */
const RECORDS_PER_THREAD = 1_500_000;
/** A thread takes some 55 MiB, and the measures of a large job need the room of one. */
const mostThreads = (processes: number): number => (processes > 512 ? 3 : 4);

/** `tasks` has the processes that each task reads. */
export function threadsToRead(tasks: readonly (readonly Process[])[]): number {
  const processes = tasks.flat();
  const records = processes.reduce((sum, process) => sum + recordCount(process), 0);
  const worthwhile = Math.min(tasks.length, Math.floor(records / RECORDS_PER_THREAD));
  return Math.max(1, Math.min(availableParallelism(), worthwhile, mostThreads(processes.length)));
}
