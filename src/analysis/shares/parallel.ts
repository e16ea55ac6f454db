// Runs a task for each share, on several threads.

import { ANALYSIS_WORKER } from '../../base/paths';
import { resultsOf } from '../../base/threads';
import type { KernelNaming } from '../../model/views/kernel-names';
import type { Subject } from '../subjects';
import { type Directions, directionsTo } from './reopen';
import { type InputOf, type ResultOf, runTask, type TaskName, type TermsOf } from './tasks';
import { threadsToRead } from './thread-count';

export interface WorkerData {
  readonly name: TaskName;
  readonly terms: TermsOf<TaskName>;
  readonly naming: KernelNaming;
}

export interface Order {
  readonly directions: readonly Directions[];
  readonly input: InputOf<TaskName>;
}

/** The results come in the order of the shares, and do not depend on the number of threads. */
export function* forEachShare<Name extends TaskName>(
  name: Name,
  shares: readonly (readonly Subject[])[],
  terms: TermsOf<Name>,
  naming: KernelNaming,
  threads: number = threadsFor(shares),
  inputOf: (index: number) => InputOf<Name> = () => undefined,
): Generator<ResultOf<Name>> {
  const run = (index: number): ResultOf<Name> => runTask(name, shares[index], terms, inputOf(index));
  yield* resultsOf(shares.length, run, {
    count: threads - 1,
    script: ANALYSIS_WORKER,
    data: { name, terms, naming } satisfies WorkerData,
    orderOf: (index): Order => ({ directions: shares[index].map(directionsTo), input: inputOf(index) }),
  });
}

function threadsFor(shares: readonly (readonly Subject[])[]): number {
  const reopenable = shares.filter((share) => share.every(({ source }) => source));
  return threadsToRead(reopenable.map((share) => share.map(({ process }) => process)));
}
