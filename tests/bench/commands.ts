// Whole commands, with all their processes. Times are in nanoseconds.
import { join } from 'node:path';
import { execa, type Options } from 'execa';
import { projectRoot } from '../setup/cache.mjs';
import { buildApp } from '../support/apps.js';
import { median, type Times } from './measure.js';

export const CLI = join(projectRoot, 'bin/rocprof-ts');

export type Usage = Times & { readonly peakMib: number; readonly stdout: string };

let usage: Promise<string> | undefined;

export async function timeCommand(command: readonly string[], options: Options = {}): Promise<Usage> {
  usage ??= buildApp('../bench/programs/usage');
  const stdout = String((await execa(await usage, command, options)).stdout);
  const last = stdout.lastIndexOf('\n') + 1;
  return { ...JSON.parse(stdout.slice(last)), stdout: stdout.slice(0, last) };
}

export const timeCli = (words: readonly string[], wrapper: readonly string[] = []): Promise<Usage> =>
  timeCommand([...wrapper, CLI, ...words]);

/** The medians, divided by `divisor`: by default into milliseconds. */
export function medianOf(samples: readonly Times[], divisor = 1e6): Times {
  return {
    cpu: median(samples.map(({ cpu }) => cpu)) / divisor,
    wall: median(samples.map(({ wall }) => wall)) / divisor,
  };
}
