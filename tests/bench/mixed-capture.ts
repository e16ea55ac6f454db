// The capture that exports are measured on: launches, copies and synchronises in equal numbers, with their
// arguments. The virtual GPU would need minutes for millions of copies, so a real run's loop is repeated.
import { join } from 'node:path';
import { execa } from 'execa';
import { openCapture } from '../../src/capture/open.js';
import { recordCount } from '../../src/model/trace.js';
import { buildApp } from '../support/apps.js';
import { gpuEnvironment } from '../support/machine.js';
import { expectRecords } from './measure.js';
import { repeatCapture } from './repeat-capture.js';
import { underOurs } from './tracers/ours.js';

export interface Mix {
  /** One range around the whole run. */
  readonly spanningRange?: boolean;
  /** Without the kernels and copies, which are otherwise two records in five. */
  readonly callsOnly?: boolean;
}

export interface MixedCapture {
  readonly path: string;
  /** Those asked for, up to the next thousand, and the few of the program's start. */
  readonly records: number;
}

const ROUNDS = 200;

/** Makes `<folder>/mixed.capture`. */
export async function mixedCapture(folder: string, records: number, mix: Mix = {}): Promise<MixedCapture> {
  const app = await buildApp('../bench/programs/mixed_loop', { link: ['hip', 'roctx'] });
  const flags = [
    ...['--hip-runtime-trace', '-f', 'capture'],
    ...(mix.callsOnly ? [] : ['--kernel-trace', '--memory-copy-trace']),
    ...(mix.spanningRange ? ['--marker-trace'] : []),
  ];
  const [file, ...words] = [...underOurs(flags, folder), app, `${ROUNDS}`];
  await execa(file, words, { env: gpuEnvironment() });

  const [real, path] = [join(folder, 'run_results.capture'), join(folder, 'mixed.capture')];
  const perRepeat = ROUNDS * (mix.callsOnly ? 3 : 5);
  const repeats = Math.ceil(records / perRepeat) - 1;
  repeatCapture(real, path, { calls: 3 * ROUNDS, kernels: ROUNDS }, repeats);
  const found = wholeRecordsIn(path);
  expectRecords('The repeated run', found, wholeRecordsIn(real) + repeats * perRepeat);
  return { path, records: found };
}

function wholeRecordsIn(path: string): number {
  const trace = openCapture(path);
  trace.close();
  if (trace.problems.length > 0) throw new Error(`${path}: ${trace.problems[0].message}`);
  return recordCount(trace.processes[0]);
}
