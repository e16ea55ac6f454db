import { readdirSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { BY_START, type Columns, Sorter, sortBatches } from '../../../src/store/sorter';
import { SEEDED } from '../../support/made-up/memory-trace';
import { tempFolder } from '../../support/temp';

type Row = Record<string, number>;

const batchOf = (rows: Row[], names = Object.keys(rows[0] ?? {})) => ({
  ...Object.fromEntries(names.map((name) => [name, Float64Array.from(rows, (row) => row[name])])),
  length: rows.length,
});

function linesOf<C extends string>(batches: Iterable<Columns<C>>, names: C[]) {
  const lines = [];
  for (const batch of batches)
    for (let row = 0; row < batch.length; row++) lines.push(names.map((name) => batch[name][row]).join());
  return lines.join('\n');
}

const asLines = (rows: Row[]) => rows.map((row) => Object.values(row).join()).join('\n');
const unknownLast = (x: number, y: number, sign: number) =>
  Number(Number.isNaN(x)) - Number(Number.isNaN(y)) || sign * (x - y) || 0;

test('agrees with a stable sort by keys of either direction, in memory and spilled', () => {
  const folder = tempFolder();
  const sign = fc.constantFrom(1, -1);
  const shape = fc.record({
    count: fc.oneof(fc.nat(70), fc.nat(20_000), fc.constantFrom(4096, 8192, 12_289)),
    drift: fc.constantFrom(0, 0.25, -1),
    noise: fc.array(fc.oneof(fc.nat(3), fc.nat(9000), fc.constant(Number.NaN)), { minLength: 5 }),
    signs: fc.tuple(sign, sign),
    budget: fc.constantFrom(0, 600_000, 1 << 25),
  });
  fc.assert(
    fc.property(shape, ({ count, drift, noise, signs, budget }) => {
      const rows = Array.from({ length: count }, (_, serial) => ({
        a: Math.floor(serial * drift) + noise[serial % noise.length],
        b: noise[(serial >> 3) % noise.length],
        serial,
      }));
      const by = (['a', 'b'] as const).map((key, index) => (signs[index] > 0 ? key : { descending: key }));
      const sorter = new Sorter({ by, keep: ['serial'] }, folder, budget);
      sorter.add(batchOf(rows.slice(0, count >> 1)));
      for (const cells of rows.slice(count >> 1)) {
        const row = sorter.addRow();
        for (const name of ['a', 'b', 'serial'] as const) sorter.columns[name][row] = cells[name];
      }
      rows.sort((x, y) => unknownLast(x.a, y.a, signs[0]) || unknownLast(x.b, y.b, signs[1]));
      expect(linesOf(sorter.sorted(), ['a', 'b', 'serial']) === asLines(rows)).toBe(true);
      expect([...sorter.sorted()]).toEqual([]);
    }),
    { ...SEEDED, numRuns: 60 },
  );
  expect(readdirSync(folder)).toEqual([]);
});

test('a range that spans a long run comes first, and a column that its batch lacks is unknown', () => {
  const rows = Array.from({ length: 300_000 }, (_, i) => ({ start: i, end: i + 1, correlation: i, name: 1 }));
  const whole = { start: 0, end: 900_000, correlation: 1 };
  const sorted = sortBatches(
    [batchOf(rows), batchOf([whole])],
    { by: BY_START, keep: ['name'] },
    tempFolder(),
  );
  const expected = asLines([{ ...whole, name: Number.NaN }, ...rows]);
  expect(linesOf(sorted, ['start', 'end', 'correlation', 'name']) === expected).toBe(true);
});

test('rows that leave early, below what is still to come, are in the order of a whole sort', () => {
  const folder = tempFolder();
  const shape = fc.record({
    count: fc.integer({ min: 4000, max: 30_000 }),
    batchRows: fc.constantFrom(700, 4096, 9000),
    lateness: fc.array(fc.oneof(fc.nat(3), fc.nat(300), fc.constant(Number.NaN)), { minLength: 1 }),
    straggler: fc.nat(40_000),
    budget: fc.constantFrom(0, 1 << 25),
  });
  let early = 0;
  fc.assert(
    fc.property(shape, ({ count, batchRows, lateness, straggler, budget }) => {
      const rows = Array.from({ length: count }, (_, serial) => ({
        key: serial === straggler ? serial >> 3 : (serial >> 1) - lateness[serial % lateness.length],
        serial,
      }));
      const sorter = new Sorter({ by: ['key'], keep: ['serial'] }, folder, budget);
      function* batches() {
        for (let from = 0; from < count; from += batchRows) {
          sorter.add(batchOf(rows.slice(from, from + batchRows)));
          const later = rows.slice(from + batchRows).filter(({ key }) => !Number.isNaN(key));
          const limit = later.reduce((least, { key }) => Math.min(key, least), Infinity);
          for (const batch of sorter.sortedBelow(limit)) {
            early += batch.length;
            yield batch;
          }
        }
        yield* sorter.sorted();
      }
      const expected = asLines(rows.toSorted((x, y) => unknownLast(x.key, y.key, 1)));
      expect(linesOf(batches(), ['key', 'serial']) === expected).toBe(true);
    }),
    { ...SEEDED, numRuns: 25 },
  );
  expect(early).toBeGreaterThan(50_000);
});

test('a sorter that is dropped while open gives back its share of the budget', async () => {
  setFlagsFromString('--expose-gc');
  const collectGarbage = runInNewContext('gc');
  const filled = () => {
    const sorter = new Sorter({ by: ['key'] }, tempFolder());
    sorter.add({ length: 5000, key: new Float64Array(5000) });
    return sorter;
  };
  const nextShare = () => {
    const sorter = filled();
    const share = sorter.columns.key.length;
    sorter.close();
    return share;
  };
  const whole = nextShare();
  filled();
  expect(nextShare()).toBeLessThan(whole);
  await vi.waitUntil(
    () => {
      collectGarbage();
      return nextShare() === whole;
    },
    { timeout: 60_000 },
  );
});
