import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { type Run, rocprofTs, untraced } from '../index.js';

/**
 * `convert` makes the same files of a run's capture as of the journal that it was packed from. One that was packed
 * in stretches may order two kernels at a stretch's end differently, so its lines are compared `inAnyOrder`.
 */
export async function expectSameOutputs(run: Run, flags: string[], inAnyOrder = false): Promise<void> {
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
      const digest = (name: string) => {
        const lines = readFileSync(join(made.folder, name), 'latin1').split('\n');
        return createHash('sha1')
          .update((inAnyOrder ? lines.sort() : lines).join('\n'))
          .digest('hex');
      };
      return Object.fromEntries(made.files().map((name) => [name, digest(name)]));
    }),
  );
  expect(Object.keys(packed)).not.toEqual([]);
  expect(packed).toEqual(raw);
}
