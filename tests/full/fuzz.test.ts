// More seeds for the tests of e2e/capture/damage.test.ts.
import { test } from 'vitest';
import { fuzz, sampleCapture } from '../support/damage.js';
import { expectScribblingSurvived, SCRIBBLE_TARGETS } from '../support/scribbling.js';

test('150 damaged captures', async () => fuzz(await sampleCapture(), 1000, 150), 600_000);

test.each(SCRIBBLE_TARGETS)('scribbling on the %s', async (target) => {
  for (let seed = 2; seed < 6; seed++) await expectScribblingSurvived(target, seed);
});
