import { expect, test } from 'vitest';
import { expectQuickRun } from './quick.js';
import { type Target, tableRow } from './report.js';

// tests/full/bench.test.ts has the other groups.
test('the benchmark measures whole runs beside their peers', () =>
  expectQuickRun('whole', 'an empty Node', 'C++ `fprintf` of the rows'));

test.each<[Target, string]>([
  [{ atMost: 0.5 }, '0.25 / 0.50x | at most 0.5x | met'],
  [{ atMost: 0.4 }, '0.25 / 0.50x | at most 0.4x | **missed**'],
  [{ timesBelow: 2 }, '4.0 / 2.0x below | 2x below | met'],
  [{ timesBelow: 3 }, '4.0 / 2.0x below | 3x below | **missed**'],
])('the target %o must hold in CPU and in wall time', (target, cells) => {
  const ours = { cpu: 10, wall: 20 };
  const other = { cpu: 40, wall: 40 };
  expect(tableRow({ measure: 'call', unit: 'ns', ours, beside: 'peer', other, target })).toContain(cells);
});
