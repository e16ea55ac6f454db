// A worker thread of a parallel export. It opens the capture itself, and takes tasks until none is left.
import { parentPort, workerData } from 'node:worker_threads';
import { openCapture } from '../../capture/open';
import type { WorkerData, WorkerMessage } from './parallel';
import { TaskRunner } from './task';

async function work({ source, plan, tasks, nextTask, recordsRead }: WorkerData): Promise<void> {
  const trace = openCapture(source.path, { end: source.end, tmpFolder: plan.tmpFolder });
  const runner = new TaskRunner(trace, plan, (count) => Atomics.add(recordsRead, 0, BigInt(count)));
  for (let task = Atomics.add(nextTask, 0, 1); task < tasks.length; task = Atomics.add(nextTask, 0, 1)) {
    const message: WorkerMessage = { task, result: await runner.run(tasks[task]) };
    parentPort?.postMessage(message);
  }
  trace.close();
}

void work(workerData);
