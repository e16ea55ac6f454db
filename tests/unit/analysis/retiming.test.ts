import { tmpdir } from 'node:os';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { alignRuns, clocksByPart, onClock } from '../../../src/analysis/clocks/align';
import { basisOf } from '../../../src/formats/writing/clock-basis';
import { TABLES, type Table } from '../../../src/model/batch';
import { ownTime, retimed, retimedNs } from '../../../src/model/job/retiming';
import type { Process } from '../../../src/model/trace';
import { memoryProcess, memoryTrace, randomProcess, SEEDED } from '../../support/made-up/memory-trace';

function timesOf(process: Process): number[] {
  const times = [process.startNs, process.endNs];
  for (const table of Object.keys(TABLES) as Table[])
    for (const batch of process.read(table))
      for (const column of [batch.start, batch.end, ...('enqueued' in batch ? [batch.enqueued] : [])])
        times.push(...column.subarray(0, batch.length));
  return times.filter((ns) => !Number.isNaN(ns));
}

test('a retimed process has every time on the new clock, in the same order, and none negative', () => {
  const bends = fc.array(fc.integer({ min: -400, max: 400 }), { minLength: 2, maxLength: 6 });
  fc.assert(
    fc.property(randomProcess, fc.integer({ min: -1000, max: 1000 }), bends, (plain, ppm, bends) => {
      const process = memoryProcess(plain);
      const scale = {
        offsetNs: -0.3,
        rate: ppm / 1e6,
        bends: Float64Array.from(bends),
        fromNs: 0,
        stepNs: 1e5,
      };
      const retiming = { fromNs: process.originNs - 5000n, toNs: 1_000_000n, scale };
      const view = retimed(process, retiming);
      const [before, after] = [timesOf(process), timesOf(view)];
      expect(timesOf(process)).toEqual(before);
      expect(after.map((ns) => view.originNs + BigInt(ns))).toEqual(
        before.map((ns) => retimedNs(retiming, process.originNs + BigInt(ns))),
      );
      const inOrder = [...before.keys()].sort((a, b) => before[a] - before[b]).map((i) => after[i]);
      expect(inOrder).toEqual(after.toSorted((a, b) => a - b));
      expect(inOrder[0]).toBeGreaterThanOrEqual(0);
      expect(ownTime(process, retiming, 1_234_567)).toSatisfy(Number.isInteger);
      expect(
        Math.abs(ownTime(process, retiming, Number(view.originNs) + view.endNs) - process.endNs),
      ).toBeLessThan(2);
    }),
    { ...SEEDED, numRuns: 40 },
  );
});

test.each([
  ['one name in two time namespaces', 2, 'a a', 'x y', 0],
  ['one clock whose wall clock was set between the launches', 1, 'a a', 'x x', 9e11],
  ['two containers on one clock', 1, 'a b', 'x x', 900],
  ['two machines from one snapshot', 2, 'a b', 'x x', 5e8],
  ['one name without ids, across a leap second', 1, 'a a', '', 1e9],
  ['one name without ids, across a reboot', 2, 'a a', '', 9e11],
])('%s: %i clocks', (_, clocks, hostnames, ids, apartNs) => {
  const parts = hostnames.split(' ').map((hostname, i) => {
    const trace = memoryTrace({ pid: 10 + i, calls: [{ name: 'hipFree', start: 5, end: 9 }] });
    return {
      ...trace,
      processes: [{ ...trace.processes[0], hostname }],
      clockId: ids.split(' ')[i] || undefined,
      unixOffsetNs: 10n ** 18n + BigInt(i * apartNs),
    };
  });
  const runs = alignRuns([parts], tmpdir());
  expect(runs[0].clocks).toHaveLength(clocks);
  expect(basisOf(runs)).toMatch(
    clocks > 1 ? /^2 hosts .* wall clock.* No bound is known/ : /share the clock of a,/,
  );
  for (const [part, clock] of clocks > 1 ? [] : clocksByPart(runs))
    expect(onClock(part, clock).processes[0]).toBe(part.processes[0]);
});
