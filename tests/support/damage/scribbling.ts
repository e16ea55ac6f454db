// Runs a program that overwrites the tracer's shared memory.
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { buildApp, trace } from '../index.js';

export const SCRIBBLE_TARGETS = ['records', 'head', 'tail', 'headers', 'control', 'claims', 'own claim'];

/** The program ends by itself, and either has all its marks or is told of the damage. */
export async function expectScribblingSurvived(target: string, seed: number): Promise<void> {
  const app = await buildApp('scribbler', { link: ['roctx'] });
  const run = await trace(['--marker-trace', '--manifest', 'manifest.json'], [app, target, String(seed)]);
  expect(run.exitCode, run.stderr).toBe(0);
  const { problems, processes } = JSON.parse(readFileSync(run.file('manifest.json'), 'utf8'));
  expect(processes).toHaveLength(1);
  const [made, kept] = [Number(run.stdout), processes[0].counts.MARKER_API];
  // The ring itself tells that it is taken.
  if (target === 'own claim') expect(kept).toBe(made);
  if (kept !== made) expect(problems).toContainEqual(expect.objectContaining({ kind: 'damaged' }));
  // Tracing recovers: the last 120,000 marks come after the last stray write.
  expect(kept, run.stderr).toBeGreaterThan(made / 3);
}
