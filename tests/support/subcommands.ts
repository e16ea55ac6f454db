// Runs the subcommands that read saved traces.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect } from 'vitest';
import { SCHEMAS } from '../../src/base/paths.js';
import type { Comparison } from '../../src/report/diff/comparison.js';
import type { Report } from '../../src/report/report.js';
import { type Run, rocprofTs, untraced } from './run.js';
import { tempFolder } from './temp.js';

export const cli = (...words: string[]): Promise<Run> => untraced([rocprofTs, ...words]);

export async function succeeding(...words: string[]): Promise<Run> {
  const run = await cli(...words);
  expect(run.exitCode, run.stderr).toBe(0);
  return run;
}

/** Its message, once it is sure to be one line of ours and no stack trace. */
export async function refusal(status: number, ...words: string[]): Promise<string> {
  const { exitCode, stderr, stdout } = await cli(...words);
  expect([exitCode, stdout], stderr).toEqual([status, '']);
  expect(stderr).toMatch(/^rocprof-ts: error: .*\n(rocprof-ts: see .*\n)?$/);
  return stderr;
}

function checked<T>(name: string, text: string): T {
  const ajv = new Ajv2020({ allowUnionTypes: true });
  const value = JSON.parse(text);
  ajv.validate(JSON.parse(readFileSync(join(SCHEMAS, `${name}.schema.json`), 'utf8')), value);
  expect(ajv.errors).toBeNull();
  return value;
}

export async function reportOn(...words: string[]): Promise<Report> {
  return checked('report', (await succeeding('report', ...words, '--json')).stdout);
}

export async function diffOf(...words: string[]): Promise<Comparison & { exitCode?: number }> {
  const { stdout, stderr, exitCode } = await cli('diff', ...words, '--json');
  expect(stderr).toBe('');
  return { ...checked<Comparison>('diff', stdout), exitCode };
}

/** Returns its path, in a new folder unless one is given. */
export function saved(name: string, content: string | Uint8Array, folder = tempFolder()): string {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}
