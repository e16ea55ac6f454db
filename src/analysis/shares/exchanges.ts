// Reads the exchanges of a job's processes, on several threads.

import { ANALYSIS_WORKER } from '../../base/paths';
import { resultsOf } from '../../base/threads';
import { sourceOf } from '../../capture/packed/read';
import type { Process } from '../../model/trace';
import { type Exchanges, exchangesOf } from '../job/exchanges';
import { threadsToRead } from './thread-count';

export interface ExchangesData {
  readonly name: 'exchanges';
  readonly tmpFolder: string;
}

const PROCESSES_OF_A_TASK = 4;

const isWorthSending = (process: Process): boolean =>
  sourceOf(process) !== undefined && (process.counts.has('MPI_API') || process.counts.has('RCCL_API'));

/** In the order of `processes`. */
export function* exchangesOfEach(processes: readonly Process[], tmpFolder: string): Generator<Exchanges> {
  const tasks = Array.from({ length: Math.ceil(processes.length / PROCESSES_OF_A_TASK) }, (_, task) =>
    processes.slice(task * PROCESSES_OF_A_TASK, (task + 1) * PROCESSES_OF_A_TASK),
  );
  const run = (task: number): Exchanges[] => tasks[task].map((process) => exchangesOf(process, tmpFolder));
  for (const results of resultsOf(tasks.length, run, {
    count: threadsToRead(tasks.filter((task) => task.some(isWorthSending))) - 1,
    script: ANALYSIS_WORKER,
    data: { name: 'exchanges', tmpFolder } satisfies ExchangesData,
    orderOf: (task) => tasks[task].map(sourceOf),
  }))
    yield* results;
}
