// A worker thread of a parallel export. It opens the capture itself, and takes tasks until none is left.
import { parentPort, workerData } from 'node:worker_threads';
import { openCapture } from '../../capture/open';
import { learnSymbols } from '../../capture/symbols/known';
import { takeTasks, type WorkerData } from './parallel';
import { TaskRunner } from './task';

async function work(data: WorkerData): Promise<void> {
  const { source, plan, recordsRead, symbols } = data;
  learnSymbols(symbols);
  const trace = openCapture(source.path, { end: source.end, tmpFolder: plan.tmpFolder });
  const runner = new TaskRunner(trace, plan, (count) => Atomics.add(recordsRead, 0, BigInt(count)));
  await takeTasks(data, runner, (message) => parentPort?.postMessage(message));
  trace.close();
}

void work(workerData);
