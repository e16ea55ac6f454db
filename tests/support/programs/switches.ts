// Runs tests/apps/switches.hip.
import { expect } from 'vitest';
import { buildApp, defaultRuntime, type Run, trace } from '../index.js';

export async function traceScript(
  flags: string,
  script: string,
  runtime = defaultRuntime,
  env = {},
): Promise<Run> {
  const app = await buildApp('switches', { runtime, link: ['hip', 'roctx'] });
  const run = await trace(flags.split(' '), [app, ...script.split(' ')], { env });
  expect(run.exitCode, run.stderr).toBe(0);
  return run;
}

/** The numbers of the traced launches, in order. */
export function launches(run: Pick<Run, 'csv'>): number[] {
  const rows = run.csv('kernel_trace').sort((a, b) => Number(a.Dispatch_Id) - Number(b.Dispatch_Id));
  return rows.map((row) => Number(row.Grid_Size_X));
}
