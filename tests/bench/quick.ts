import { execa } from 'execa';
import { expect } from 'vitest';
import { projectRoot } from '../setup/cache.mjs';

/** Runs a group with --quick. The benchmark itself fails if a record of ours or of a peer is missing. */
export async function expectQuickRun(group: string, ...cells: string[]): Promise<void> {
  const { stdout } = await execa({
    cwd: projectRoot,
    preferLocal: true,
  })`tsx tests/bench/main.ts --quick ${group}`;
  for (const cell of cells) expect(stdout).toContain(`| ${cell} |`);
  expect(stdout).not.toMatch(/NaN|undefined/);
}
