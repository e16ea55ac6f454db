// More seeds for the tests of e2e/capture/damage.test.ts and packed.test.ts.
import { test } from 'vitest';
import { damagingJournal, sampleCapture } from '../support/damage/damage.js';
import { damagingPacked } from '../support/damage/damage-packed.js';
import { fuzz } from '../support/damage/fuzz.js';
import { expectScribblingSurvived, SCRIBBLE_TARGETS } from '../support/damage/scribbling.js';

test('150 damaged journals', async () => fuzz(damagingJournal(await sampleCapture()), 1000, 150), 600_000);

test(
  '400 damaged captures',
  async () => fuzz(damagingPacked(await sampleCapture('.capture')), 1000, 400),
  600_000,
);

test('100 damaged journals with call stacks', async () => {
  await fuzz(damagingJournal(await sampleCapture('.journal', ['--call-stacks'])), 2000, 100);
}, 600_000);

test.each(SCRIBBLE_TARGETS)('scribbling on the %s', async (target) => {
  for (let seed = 2; seed < 6; seed++) await expectScribblingSurvived(target, seed);
});
