import { execa } from 'execa';
import { expect, test } from 'vitest';
import { projectRoot } from '../setup/cache.mjs';
import { type Target, tableRow } from './report.js';

// The benchmark itself fails if a record of ours or of a peer is missing.
test.each([
  ['calls', 'two `rdtsc`', 'LTTng-UST', 'uftrace'],
  ['idle', '`hipGetDevice`, paused'],
  ['launches', 'a bare intercept queue', '100,000 dispatches'],
  ['csv', 'C++ `fprintf`'],
  ['export', 'in turn, on one core'],
  ['rocpd', 'the same rows from C++'],
  ['memory', '1 million calls'],
  ['analysis', '`convert` to CSV', 'of 32 ranks'],
  ['whole', 'an empty Node', 'C++ `fprintf` of the rows'],
  ['loop', 'untraced', '1% of a core'],
  ['scaling', 'Ten times the processes'],
])('the benchmark measures %s beside its peers', async (group, ...cells) => {
  const { stdout } = await execa({
    cwd: projectRoot,
    preferLocal: true,
  })`tsx tests/bench/main.ts --quick ${group}`;
  for (const cell of cells) expect(stdout).toContain(`| ${cell} |`);
  expect(stdout).not.toMatch(/NaN|undefined/);
});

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
