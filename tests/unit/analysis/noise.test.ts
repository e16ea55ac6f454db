// How often the gate errs, on seeded runs.
import { expect, test } from 'vitest';
import { judge, type Pair, type Sample, sampleOf } from '../../../src/analysis/noise/noise';
import { pooled, seriesOf } from '../../../src/analysis/noise/series';
import { Durations } from '../../../src/analysis/totals/durations';
import { changeText, signed } from '../../../src/report/diff/first-lines';

const LIMIT = Math.log(1.05);

let state = 20_250_801;
function uniform(): number {
  state = (state * 48_271) % 2_147_483_647;
  return state / 2_147_483_647;
}
const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
const within = (share: number) => 1 + share * (2 * uniform() - 1);

/** Runs of a kernel of 1 ms with a deviation of 5%, to draw from. */
function poolOf(calls: number, hasOnlyQuartiles = false): Sample[] {
  return Array.from({ length: 20_000 }, () => {
    const values = Array.from({ length: calls }, () => 1e6 * (1 + 0.05 * normal()));
    if (!hasOnlyQuartiles) return pooled([seriesOf(null, 0, values, 1)]);
    const durations = new Durations();
    for (const ns of values) durations.add(ns);
    return sampleOf(durations.timing(''));
  });
}
const POOLS = { 100: poolOf(100), 5: poolOf(5), '100, as quartiles': poolOf(100, true) };

/** Gives each kernel of one run its factor. */
const DRIFTS = {
  none: () => () => 1,
  'the whole run by up to 2%': () =>
    (
      (factor) => () =>
        factor
    )(within(0.02)),
  'the whole run by 2% either way': () =>
    (
      (factor) => () =>
        factor
    )(uniform() < 0.5 ? 0.98 : 1.02),
  'each kernel by up to 2%': () => () => within(0.02),
  'each kernel with a deviation of 2%': () => () => 1 + 0.02 * normal(),
};

interface Trial {
  drift: keyof typeof DRIFTS;
  kernels?: number;
  calls?: keyof typeof POOLS;
  runs?: number;
  /** So many, from the first. */
  slowed?: number;
}

/** The share of trials that fail a 5% gate: on the first kernel if any was slowed, else on any. */
function failures(
  trials: number,
  { drift, kernels = 1000, calls = 100, runs = 1, slowed = 0 }: Trial,
): number {
  let failed = 0;
  for (let trial = 0; trial < trials; trial++) {
    const sides = [0, 1].map(() => Array.from({ length: runs }, DRIFTS[drift]));
    const draw = (factor: number): Sample => {
      const sample = POOLS[calls][Math.floor(uniform() * POOLS[calls].length)];
      return { ...sample, ns: factor * sample.ns };
    };
    const pairs = Array.from(
      { length: kernels },
      (_, i): Pair => [
        sides[0].map((factor) => draw(factor())),
        sides[1].map((factor) => draw(factor() * (i < slowed ? 1.1 : 1))),
      ],
    );
    const fails = judge(pairs).map(({ change, isReal }) => isReal && change > LIMIT);
    failed += Number(slowed > 0 ? fails[0] : fails.includes(true));
  }
  return failed / trials;
}

test.each<Trial>([
  ...(Object.keys(DRIFTS) as Trial['drift'][]).map((drift) => ({ drift })),
  { drift: 'the whole run by up to 2%', calls: 5 },
  { drift: 'the whole run by up to 2%', calls: '100, as quartiles' },
  { drift: 'the whole run by up to 2%', runs: 3 },
  { drift: 'the whole run by up to 2%', kernels: 3 },
])('unchanged kernels fail under 1% of the time: %o', (trial) => {
  expect(failures(400, trial)).toBeLessThan(0.01);
});

test.each<Trial>([
  { drift: 'none', slowed: 1 },
  { drift: 'none', slowed: 1, kernels: 1 },
  { drift: 'none', slowed: 300 },
  { drift: 'the whole run by up to 2%', slowed: 1, calls: '100, as quartiles' },
  { drift: 'the whole run by up to 2%', slowed: 1 },
  { drift: 'the whole run by up to 2%', slowed: 1, runs: 3 },
])('a slowdown of 10% is caught 99% of the time: %o', (trial) => {
  expect(failures(400, trial)).toBeGreaterThanOrEqual(0.99);
});

test('a change that rounds to nothing is printed without a sign', () => {
  const changes = [-0.001, -0.0004, 0, 0.0004, 0.001];
  expect(changes.map(signed)).toEqual(['-0.1%', '0%', '0%', '0%', '+0.1%']);
});

test('only a time that is gone has fallen by 100%', () => {
  expect([-0.99, -0.998, -0.99999, -1].map(signed)).toEqual(['-99%', '-99.8%', '-99.9%', '-100%']);
});

test('a hundredfold growth is printed as a factor', () => {
  const texts = [9, 4099.64].map((change) => changeText({ name: 'f', status: 'slower', change, noise: 0.1 }));
  expect(texts).toEqual(['+900% slower', '4,101x slower']);
});
