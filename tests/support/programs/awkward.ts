// tests/apps/awkward.hip, and its names as every output should give them back.
import { expect } from 'vitest';
import { buildApp } from '../apps.js';
import { type Run, type RunOptions, trace } from '../run.js';

export const MESSAGES = [
  'say "hi", twice',
  'two\nlines\r\n\tand a \\',
  '\x1b[31mred\x1b[0m',
  'not UTF-8: \\xff\\xc3(',
  "é漢🙂 '); --",
];

export const LONG_KERNEL = `void lengthy<std::integer_sequence<int, ${[...Array(1000).keys()].join(', ')}> >()`;

export async function traceAwkward(flags: string[], options?: RunOptions): Promise<Run> {
  const run = await trace(
    ['-o', 'run', ...flags],
    [await buildApp('awkward', { link: ['hip', 'roctx'] })],
    options,
  );
  expect(run.exitCode, run.stderr).toBe(0);
  return run;
}
