import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UnpairedIds } from '../../../src/capture/journal/unpaired-ids';
import { SEEDED } from '../../support/made-up/memory-trace';

test('what is left is what a plain map would leave, also when keys share a slot', () => {
  const key = fc.tuple(fc.nat(2), fc.nat(4)).map(([low, high]) => low + high * 2 ** 31);
  const property = fc.property(
    fc.array(fc.tuple(key, fc.option(fc.nat(), { nil: undefined })), { size: 'medium' }),
    (adds) => {
      const unpaired = new UnpairedIds<number>();
      const plain = new Map<number, number | undefined>();
      for (const [key, value] of adds) {
        unpaired.add(key, value);
        if (!plain.delete(key)) plain.set(key, value);
      }
      expect(unpaired.values()).toEqual(
        [...plain].sort(([a], [b]) => a - b).flatMap(([, value]) => value ?? []),
      );
    },
  );
  fc.assert(property, SEEDED);
});
