// Reads a run's capture into one plain object per call.
import { openCapture } from '../../src/capture/open.js';
import { type Argument, argumentsOf } from '../../src/model/arguments.js';
import type { Run } from './run.js';

export interface CapturedCall {
  name: string;
  operation: string;
  thread: number;
  correlation: number;
  ancestor: number;
  start: number;
  end: number;
  /** NaN if unknown. */
  result: number;
  arguments: Argument[] | undefined;
  /** The arguments as they are stored, after any wide return value. */
  bytes: Buffer;
}

/** The calls and markers of a run's processes, each process's in the order in which they began. */
export function capturedCalls(run: Pick<Run, 'file'>): CapturedCall[] {
  const trace = openCapture(run.file('.capture'));
  try {
    return trace.processes.flatMap((process) => {
      const calls: CapturedCall[] = [];
      for (const batch of process.read('calls')) {
        for (let row = 0; row < batch.length; row++) {
          const at = batch.argumentsAt[row];
          calls.push({
            name: process.names.at(batch.name[row]),
            operation: process.operations[batch.operation[row]].name,
            thread: batch.thread[row],
            correlation: batch.correlation[row],
            ancestor: batch.ancestor[row],
            start: batch.start[row],
            end: batch.end[row],
            result: batch.result[row],
            arguments: argumentsOf(process, batch, row),
            bytes: Buffer.from(batch.bytes.subarray(at, at + batch.argumentsSize[row])),
          });
        }
      }
      return calls.sort((a, b) => a.correlation - b.correlation);
    });
  } finally {
    trace.close();
  }
}

/** Before 6.1, HIP is traced through its callback. */
export function hasDispatchTable({ version }: { version: string }): boolean {
  return !/^(5\.|6\.0)/.test(version);
}
