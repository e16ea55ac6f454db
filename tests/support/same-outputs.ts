import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { type Run, rocprofTs, untraced } from './index.js';

/** `convert` makes the same files of a run's capture as of the journal that it was packed from. */
export async function expectSameOutputs(run: Run, flags: string[]): Promise<void> {
  const [packed, raw] = await Promise.all(
    ['_results.capture', '.journal'].map(async (ending) => {
      const made = await untraced([
        rocprofTs,
        'convert',
        run.file(ending),
        '-d',
        '.',
        '-o',
        '%pid%',
        ...flags,
      ]);
      expect(made.exitCode, made.stderr).toBe(0);
      const digest = (name: string) =>
        createHash('sha1')
          .update(readFileSync(join(made.folder, name)))
          .digest('hex');
      return Object.fromEntries(made.files().map((name) => [name, digest(name)]));
    }),
  );
  expect(Object.keys(packed)).not.toEqual([]);
  expect(packed).toEqual(raw);
}
