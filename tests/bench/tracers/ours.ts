import { join } from 'node:path';
import { execa } from 'execa';
import { openCapture } from '../../../src/capture/open.js';
import { indexesOf } from '../../../src/model/names';
import { CLI } from '../commands.js';
import { type Loop, plainLoop, timeLoop } from '../loop.js';
import { expectRecords, type Times } from '../measure.js';

export const RECORD_NAMES = {
  rdtsc: '',
  device: 'hipGetDevice',
  copy: 'hipMemcpy2DAsync',
  range: 'attention.forward',
};

/** Its outputs are `<folder>/run_*`. */
export function underOurs(flags: string[], folder: string, cli = CLI): string[] {
  return [cli, ...flags, '-d', folder, '-o', 'run', '--'];
}

export function tracedLoop(folder: string, formats: string[]): string[] {
  return [...underOurs(['--hip-trace', '--marker-trace', '-f', ...formats], folder), plainLoop];
}

/** The number of rows that contain `text`. */
export async function countInCsv(file: string, text: string): Promise<number> {
  return Number((await execa('grep', ['-cF', text, file])).stdout);
}

export async function timeOurs(loop: Loop, folder: string): Promise<Times> {
  const times = await timeLoop(tracedLoop(folder, [loop.keepArguments ? 'capture' : 'csv']), loop);
  await (loop.keepArguments ? expectInCapture : expectInCsv)(loop, folder);
  return times;
}

export async function expectInCsv({ workload, threads, calls }: Loop, folder: string): Promise<void> {
  const file = join(folder, `run_${workload === 'range' ? 'marker' : 'hip'}_api_trace.csv`);
  expectRecords('rocprof-ts', await countInCsv(file, `"${RECORD_NAMES[workload]}"`), threads * calls);
}

/** Counts only calls that have their arguments. */
function expectInCapture({ workload, threads, calls }: Loop, folder: string): void {
  const trace = openCapture(join(folder, 'run_results.capture'));
  const [traced] = trace.processes;
  const [wanted] = indexesOf(traced.names, new Set([RECORD_NAMES[workload]])).values();
  let found = 0;
  for (const { length, name, argumentsSize } of traced.read('calls')) {
    for (let row = 0; row < length; row++) found += Number(name[row] === wanted && argumentsSize[row] > 0);
  }
  trace.close();
  expectRecords('rocprof-ts', found, threads * calls);
}
