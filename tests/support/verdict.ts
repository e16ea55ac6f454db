// Reads what a run says of itself.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Ajv } from 'ajv';
import { expect } from 'vitest';
import { SCHEMAS } from '../../src/base/paths.js';
import type { Fate } from '../../src/model/outcome/endings.js';
import { type Run, rocprofTs, untraced } from './run.js';

export const WITH_MANIFEST = ['-o', 'run', '--manifest', 'manifest.json'];

export interface Manifest {
  complete: boolean;
  problems: { kind: string; message: string; pid?: number }[];
  heldUpSeconds?: number;
  capture: string | null;
  processes: { pid: number; ended: Fate; counts: Record<string, number>; files: string[] }[];
}

const validate = new Ajv({ allowUnionTypes: true }).compile(
  JSON.parse(readFileSync(join(SCHEMAS, 'manifest.schema.json'), 'utf8')),
);

/** It must follow its schema, and agree with the closing lines. */
export function manifestOf(run: Run, path = run.file('manifest.json')): Manifest {
  const manifest: Manifest = JSON.parse(readFileSync(path, 'utf8'));
  validate(manifest);
  expect(validate.errors).toBeNull();
  expect(manifest.complete).toBe(manifest.problems.length === 0);
  expect(run.stderr.includes('rocprof-ts: complete'), run.stderr).toBe(manifest.complete);
  return manifest;
}

export const kindsOf = ({ problems }: Manifest): string[] =>
  [...new Set(problems.map(({ kind }) => kind))].sort();

/** How many records the run admits to having lost. */
export function lossOf({ problems }: Manifest): number {
  const counts = problems
    .filter(({ kind }) => kind === 'dropped')
    .map(({ message }) => /([\d,]+) records?/.exec(message)?.[1].replaceAll(',', '') ?? 0);
  return counts.reduce<number>((sum, count) => sum + Number(count), 0);
}

/** Pastes the `convert` command of the last lines into a shell. */
export function followAdvice({ stderr, folder }: Run): Promise<Run> {
  const command = /rocprof-ts convert .*/.exec(stderr)?.[0];
  if (!command) throw new Error(`There is no convert command in:\n${stderr}`);
  return untraced(['sh', '-c', command], {
    cwd: folder,
    env: { PATH: `${dirname(rocprofTs)}:${process.env.PATH}` },
  });
}
