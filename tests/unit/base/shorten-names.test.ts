import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { shortenNames } from '../../../src/base/text/shorten-names.js';

const kernel = (type: string, engine: string): string =>
  `void rocrand_host::detail::generate_kernel<rocrand_poisson_distribution<1, false>, ${type}, ` +
  `(rocrand_discrete_method)1>(rocrand_device::${engine}_engine*, unsigned long)`;

test('instances of a template show where they differ, however often they branch', () => {
  const names = ['float', 'double'].flatMap((type) => ['xorwow', 'lfsr113'].map((it) => kernel(type, it)));
  expect(shortenNames([...names, 'scale(float*)'])).toEqual([
    'rocrand_host::detail::generat…float, (rocran…xorwow_engine*…',
    'rocrand_host::detail::generat…float, (rocran…lfsr113_engine…',
    'rocrand_host::detail::generat…double, (rocra…xorwow_engine*…',
    'rocrand_host::detail::generat…double, (rocra…lfsr113_engine…',
    'scale(float*)',
  ]);
});

test('without room to show a difference, they are numbered', () => {
  const names = ['float', 'double', 'float'].map((type) => kernel(type, 'xorwow'));
  expect(shortenNames(names, 12)).toEqual(['rocrand_hos…', 'rocrand_… #2', 'rocrand_hos…']);
});

test('a name that is only repeated is cut as a lone one is', () => {
  const name = kernel('float', 'xorwow');
  expect(shortenNames([name, name], 20)).toEqual(Array(2).fill('rocrand_host::detai…'));
});

test('every name keeps within the width, in whole characters', () => {
  const piece = fc.constantFrom(
    'void ',
    'a'.repeat(40),
    '😀'.repeat(20),
    '😀',
    '😁',
    '层'.repeat(9),
    'e\u0301',
    '<',
    'b',
  );
  const name = fc.array(piece).map((pieces) => pieces.join(''));
  fc.assert(
    fc.property(fc.array(name, { size: 'medium' }), fc.integer({ min: 10, max: 120 }), (names, width) => {
      const wrong = shortenNames(names, width).filter((it) => stringWidth(it) > width || /\p{Cs}/u.test(it));
      expect(wrong).toEqual([]);
    }),
    { seed: 1, numRuns: 30 },
  );
});
