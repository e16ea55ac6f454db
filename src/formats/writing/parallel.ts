import { Worker } from 'node:worker_threads';
import { EXPORT_WORKER } from '../../base/paths';
import type { EndBlock } from '../../capture/metadata';
import { type KnownSymbols, knownSymbols } from '../../capture/symbols/known';
import type { Trace } from '../../model/trace';
import { showsStacks } from '../registry';
import { type ExportPlan, type Task, type TaskResult, TaskRunner } from './task';

/** What another thread needs to open the same trace. */
export interface TraceSource {
  readonly path: string;
  readonly end?: EndBlock;
}

export interface WorkerData {
  readonly source: TraceSource;
  readonly plan: ExportPlan;
  readonly tasks: readonly Task[];
  readonly symbols: KnownSymbols;
  /** Shared counters, of one cell each. */
  readonly nextTask: Int32Array;
  readonly recordsRead: BigInt64Array;
}

export interface WorkerMessage {
  readonly task: number;
  readonly result: TaskResult;
}

const PROGRESS_INTERVAL_MS = 100;

/** Runs tasks until none is left. Each thread does this, and so takes the next as it becomes free. */
export async function takeTasks(
  { tasks, nextTask }: WorkerData,
  runner: TaskRunner,
  onResult: (message: WorkerMessage) => void,
): Promise<void> {
  for (let task = Atomics.add(nextTask, 0, 1); task < tasks.length; task = Atomics.add(nextTask, 0, 1))
    onResult({ task, result: await runner.run(tasks[task]) });
}

/** Found before the threads start, or each would look them up for itself. */
function symbolsFor({ processes }: Trace, { options }: ExportPlan): KnownSymbols {
  if (showsStacks(options)) {
    // A journal has to find all its symbols to tell what they lack.
    for (const { stacks } of processes) void stacks?.notes;
  }
  return knownSymbols();
}

/** This thread is one of `threads`. Returns each task's result. A task has none if its worker died. */
export async function runInParallel(
  trace: Trace,
  work: Pick<WorkerData, 'source' | 'plan' | 'tasks'>,
  threads: number,
  onRecords: (count: number) => void,
): Promise<(TaskResult | undefined)[]> {
  const results: (TaskResult | undefined)[] = [];
  const keep = ({ task, result }: WorkerMessage): void => {
    results[task] = result;
  };
  const shared = new SharedArrayBuffer(16);
  const recordsRead = new BigInt64Array(shared, 8, 1);
  const workerData: WorkerData = {
    ...work,
    symbols: symbolsFor(trace, work.plan),
    nextTask: new Int32Array(shared, 0, 1),
    recordsRead,
  };
  const report = (own = 0): void => onRecords(own + Number(Atomics.exchange(recordsRead, 0, 0n)));
  const timer = setInterval(report, PROGRESS_INTERVAL_MS);
  const runWorker = (): Promise<void> =>
    new Promise((ended) => {
      // With streams of its own, a worker leaves our stdout and stderr, which the program shared, untouched.
      new Worker(EXPORT_WORKER, { workerData, stdout: true, stderr: true })
        .on('message', keep)
        .on('error', () => {})
        .on('exit', () => ended());
    });
  const workers = Promise.allSettled(Array.from({ length: threads - 1 }, runWorker));
  await takeTasks(workerData, new TaskRunner(trace, work.plan, report), keep);
  await workers;
  clearInterval(timer);
  return results;
}
