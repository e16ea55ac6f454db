import { Worker } from 'node:worker_threads';
import { EXPORT_WORKER } from '../../base/paths';
import type { EndBlock } from '../../capture/metadata';
import type { ExportPlan, Task, TaskResult } from './task';

/** What another thread needs to open the same trace. */
export interface TraceSource {
  readonly path: string;
  readonly end?: EndBlock;
  /** Whether the journal's packer needs a core meanwhile. */
  readonly isPacking?: boolean;
}

export interface WorkerData {
  readonly source: TraceSource;
  readonly plan: ExportPlan;
  readonly tasks: readonly Task[];
  /** Shared counters, of one cell each. */
  readonly nextTask: Int32Array;
  readonly recordsRead: BigInt64Array;
}

export interface WorkerMessage {
  readonly task: number;
  readonly result: TaskResult;
}

const PROGRESS_INTERVAL_MS = 100;

/** Returns each task's result. A task has none if no worker could start, or if its worker died. */
export async function runInParallel(
  source: TraceSource,
  plan: ExportPlan,
  tasks: readonly Task[],
  threads: number,
  onRecords: (count: number) => void,
): Promise<(TaskResult | undefined)[]> {
  const results: (TaskResult | undefined)[] = [];
  const shared = new SharedArrayBuffer(16);
  const recordsRead = new BigInt64Array(shared, 8, 1);
  const workerData: WorkerData = { source, plan, tasks, nextTask: new Int32Array(shared, 0, 1), recordsRead };
  const timer = setInterval(
    () => onRecords(Number(Atomics.exchange(recordsRead, 0, 0n))),
    PROGRESS_INTERVAL_MS,
  );
  const runWorker = (): Promise<void> =>
    new Promise((ended) => {
      // With streams of its own, a worker leaves our stdout and stderr, which the program shared, untouched.
      new Worker(EXPORT_WORKER, { workerData, stdout: true, stderr: true })
        .on('message', ({ task, result }: WorkerMessage) => {
          results[task] = result;
        })
        .on('error', () => {})
        .on('exit', () => ended());
    });
  await Promise.allSettled(Array.from({ length: threads }, runWorker));
  clearInterval(timer);
  return results;
}
