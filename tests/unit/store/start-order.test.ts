import { readdirSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { inStartOrder } from '../../../src/store/start-order';
import { SEEDED } from '../../support/memory-trace';
import { tempFolder } from '../../support/temp';

type Row = { start: number; end: number; correlation: number; name?: number };

function batchOf(rows: Row[], withName: boolean) {
  const column = (name: keyof Row) => Float64Array.from(rows, (row) => row[name] as number);
  const keys = {
    length: rows.length,
    start: column('start'),
    end: column('end'),
    correlation: column('correlation'),
  };
  return withName ? { ...keys, name: column('name') } : keys;
}

function sorted(batches: ReturnType<typeof batchOf>[], folder: string, runRows: number) {
  const rows: Row[] = [];
  for (const { length, start, end, correlation, name } of inStartOrder(
    batches,
    ['name'],
    folder,
    runRows * 32,
  )) {
    for (let i = 0; i < length; i++)
      rows.push({ start: start[i], end: end[i], correlation: correlation[i], name: name[i] });
  }
  return rows;
}

const byStart = (a: Row, b: Row) => a.start - b.start || b.end - a.end || a.correlation - b.correlation;

test('agrees with a plain sort, in memory and spilled, and leaves no file', () => {
  const folder = tempFolder();
  const spans = fc.array(fc.tuple(fc.nat(200), fc.nat(20)), { maxLength: 3000, size: 'max' });
  fc.assert(
    fc.property(spans, fc.constantFrom(7, 600, 1024, 100_000), (pairs, runRows) => {
      const rows = pairs.map(([start, length], i) => ({
        start,
        end: start + length,
        correlation: i,
        name: 3 * i,
      }));
      const [named, nameless] = [rows.slice(0, rows.length >> 1), rows.slice(rows.length >> 1)];
      const expected = [...named, ...nameless.map((row) => ({ ...row, name: Number.NaN }))].sort(byStart);
      expect(sorted([batchOf(named, true), batchOf(nameless, false)], folder, runRows)).toEqual(expected);
    }),
    { ...SEEDED, numRuns: 25 },
  );
  expect(readdirSync(folder)).toEqual([]);
});

test('a range that spans the whole run comes first', () => {
  const rows = Array.from({ length: 5000 }, (_, i) => ({
    start: i + 1,
    end: i + 2,
    correlation: i + 2,
    name: 1,
  }));
  const whole = { start: 1, end: 9000, correlation: 1, name: 2 };
  expect(sorted([batchOf([...rows, whole], true)], tempFolder(), 1000)).toEqual([whole, ...rows]);
});
