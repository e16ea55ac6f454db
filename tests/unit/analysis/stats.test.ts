import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { computeStats, rowsByName } from '../../../src/analysis/statistics';
import { fixed, scientific } from '../../../src/base/text/printf';
import { Tallies, type Tally } from '../../../src/model/tallies';
import { CODE } from '../../support/made-up/memory-machine';
import { memoryProcess, randomProcess, SEEDED } from '../../support/made-up/memory-trace';

function tallyOf(durations: readonly number[]): Tally {
  const tallies = new Tallies();
  for (const [index, duration] of durations.entries()) tallies.add(index % 3, duration);
  return tallies.whole();
}

/** Against the two-pass definition, in integers. */
function expectTally(tally: Tally, durations: readonly number[]): void {
  const sum = (values: bigint[]): bigint => values.reduce((a, b) => a + b, 0n);
  const exact = durations.map(BigInt);
  const [n, total] = [BigInt(exact.length), sum(exact)];
  const spread = Number(sum(exact.map((x) => (n * x - total) ** 2n)));
  const deviation = n > 1n ? Math.sqrt(spread / Number(n * n * (n - 1n))) : 0;
  expect([tally.count, tally.totalNs, tally.sumOfSquares, tally.minNs, tally.maxNs, tally.meanNs]).toEqual([
    durations.length,
    total,
    sum(exact.map((x) => x * x)),
    Math.min(...durations),
    Math.max(...durations),
    Number(total) / durations.length,
  ]);
  expect(Math.abs(tally.deviationNs - deviation)).toBeLessThanOrEqual(deviation * 1e-15);
}

describe('Tally', () => {
  test('is exact at every magnitude', () => {
    const durations = fc.array(fc.oneof(fc.nat(1000), fc.nat(2 ** 26), fc.maxSafeNat()), { minLength: 1 });
    fc.assert(
      fc.property(durations, (durations) => expectTally(tallyOf(durations), durations)),
      SEEDED,
    );
  });

  test('sees a nanosecond of spread in day-long ranges', () => {
    expect(tallyOf([864e11, 864e11 + 1, 864e11 + 2]).deviationNs).toBe(1);
  });

  test('skips an unknown duration', () => {
    expectTally(tallyOf([3, Number.NaN, 5]), [3, 5]);
  });
});

test('computeStats tallies each domain and name, largest total first', () => {
  const property = fc.property(randomProcess, (plain) => {
    const records = [
      ...plain.calls.map((call) => ({ domain: 'HIP_API', ...call })),
      ...plain.dispatches.map((it) => ({
        ...it,
        domain: 'KERNEL_DISPATCH',
        name: CODE.kernels.get(it.kernel ?? 0)?.symbol,
      })),
      ...[...plain.copies, ...plain.memory].map((it) => ({
        ...it,
        domain: it.operation.split('_', 2).join('_'),
        name: it.operation,
      })),
    ];
    const durations = (domain: string, name?: string): number[] =>
      records
        .filter((record) => record.domain === domain && record.name === (name ?? record.name))
        .map(({ start, end }) => end - start);
    const domains = computeStats(memoryProcess(plain));
    for (const { name: domain, tally, rows } of domains) {
      expectTally(tally, durations(domain));
      for (const row of rows) expectTally(row.tally, durations(domain, row.name));
      const totals = Array.from(rows, (row) => Number(row.tally.totalNs));
      expect(totals).toEqual(totals.toSorted((a, b) => b - a));
    }
    expect(domains.reduce((sum, { tally }) => sum + tally.count, 0)).toBe(records.length);
  });
  fc.assert(property, SEEDED);
});

describe('number formats agree with printf', () => {
  /** printf(1) reads decimals as long doubles; in hexadecimal it gets exactly our double. */
  function hexadecimal(value: number): string {
    return `${value < 0 ? '-' : ''}0x${Math.abs(value).toString(16)}p0`;
  }

  const ties = fc.tuple(fc.nat(200_000), fc.nat(10)).map(([n, shift]) => n / 2 ** shift);
  const values = [
    ...[0, 0.5, 1.5, 2.5, -2.5, 0.125, 0.375, 1.005, 99.995, 99_995, 10_005, 10_015, 1e21, 1e100, 1e-100],
    ...fc.sample(ties, { ...SEEDED, numRuns: 1000 }),
    ...fc.sample(fc.double({ min: 1e-12, max: 1e22, noNaN: true }), { ...SEEDED, numRuns: 500 }),
  ];

  test.each(['0f', '2f', '4f', '6f', '0e', '3e', '8e'])('precision and style %s', (format) => {
    const print = format[1] === 'f' ? fixed : scientific;
    const options = { encoding: 'utf8', env: { ...process.env, LC_ALL: 'C' } } as const;
    const truth = execFileSync('printf', [`%.${format}\n`, ...values.map(hexadecimal)], options);
    expect(values.map((value) => print(value, Number(format[0])))).toEqual(truth.trimEnd().split('\n'));
  });
});

test('very many rows come in the order of their names, and each name is fetched at most twice', () => {
  const list = Array.from({ length: 100_000 }, (_, index) => `request ${Math.imul(index, 0x9e3779b1) >>> 0}`);
  const tallies = new Tallies();
  for (const index of list.keys()) tallies.add(index, index);
  let fetches = 0;
  const at = (index: number) => {
    fetches++;
    return list[index];
  };
  const rows = [...rowsByName(tallies, { length: list.length, at })];
  expect(rows.map(({ name }) => name).join()).toBe(list.toSorted().join());
  expect(rows.filter(({ name, tally }) => list[tally.maxNs] !== name)).toEqual([]);
  expect(fetches).toBeLessThanOrEqual(2 * list.length);
});
