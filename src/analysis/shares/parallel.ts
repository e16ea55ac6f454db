// Does a task on each share, on as many threads as pay and as memory allows.

import { availableParallelism } from 'node:os';
import { ANALYSIS_WORKER } from '../../base/paths';
import { resultsOf } from '../../base/threads';
import { recordCount } from '../../model/trace';
import type { KernelNaming } from '../../model/views/kernel-names';
import type { Subject } from '../subjects';
import { type Directions, directionsTo } from './reopen';
import { type ResultOf, runTask, type TaskName, type TermsOf } from './tasks';

export interface WorkerData {
  readonly name: TaskName;
  readonly terms: TermsOf<TaskName>;
  readonly naming: KernelNaming;
  readonly shares: readonly (readonly Directions[])[];
}

/** A thread takes about as long to start and to warm up as this many records take to measure. */
const RECORDS_PER_THREAD = 500_000;
const MOST_THREADS = 4;

/** The results come in the order of the shares, and do not depend on the number of threads. */
export function* forEachShare<Name extends TaskName>(
  name: Name,
  shares: readonly (readonly Subject[])[],
  terms: TermsOf<Name>,
  naming: KernelNaming,
  threads: number = threadsFor(shares),
): Generator<ResultOf<Name>> {
  const run = (index: number): ResultOf<Name> => runTask(name, shares[index], terms);
  const data: WorkerData = { name, terms, naming, shares: shares.map((share) => share.map(directionsTo)) };
  yield* resultsOf(shares.length, run, { count: threads - 1, script: ANALYSIS_WORKER, data });
}

function threadsFor(shares: readonly (readonly Subject[])[]): number {
  const reopenable = shares.filter((share) => share.every(({ source }) => source));
  const records = reopenable.flat().reduce((sum, { process }) => sum + recordCount(process), 0);
  const worthwhile = Math.min(reopenable.length, Math.floor(records / RECORDS_PER_THREAD));
  return Math.max(1, Math.min(availableParallelism(), worthwhile, MOST_THREADS));
}
