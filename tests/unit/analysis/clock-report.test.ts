// What a report says of two hosts whose boot clocks, wall clocks and rates differ.
import { expect, test } from 'vitest';
import { runsOf } from '../../../src/analysis/runs';
import { joinTraces } from '../../../src/model/joined';
import { analyse } from '../../../src/report/analyse';
import { CODE } from '../../support/made-up/memory-machine';
import { memoryTrace } from '../../support/made-up/memory-trace';
import { tempFolder } from '../../support/temp';

const [AHEAD_NS, WALL_ERROR_NS, DRIFT_PPM] = [-7e12, 40e6, 80];

/** Both run a kernel of this name every 10 ms. They take turns to be first, and leave together. */
function clocksOf(symbol: string) {
  const kernels = new Map([[1, { ...[...CODE.kernels.values()][0], symbol }]]);
  const parts = [0, 1].map((rank) => {
    const read = (ns: number) => Math.round(ns * (1 + (rank * DRIFT_PPM) / 1e6));
    const dispatches = Array.from({ length: 100 }, (_, step) => ({
      ...{ operation: 'KERNEL_DISPATCH_COMPLETE', kernel: 1, agent: 1 },
      start: read(step * 1e7 + ((step + rank) % 2) * 1e6),
      end: read(step * 1e7 + 1e6 + 20_000),
    }));
    const who = { hostname: `node${rank}`, environment: { RANK: `${rank}`, WORLD_SIZE: '2' } };
    return {
      ...memoryTrace({ ...who, kernels, dispatches, originNs: BigInt(1e13 + rank * AHEAD_NS) }),
      unixOffsetNs: 10n ** 18n + BigInt(rank * (WALL_ERROR_NS - AHEAD_NS)),
    };
  });
  const naming = { mangled: false, truncate: false, rename: false };
  return analyse(runsOf(joinTraces(parts)), naming, tempFolder()).report.clocks;
}

test("RCCL's kernels give the offset and the drift", () => {
  const clocks = clocksOf('ncclDevKernel_Generic');
  expect(clocks?.hosts).toMatchObject([
    { hostname: 'node0', ranks: [0], aligned_by: 'reference', offset_ns: 0, drift_ppm: 0 },
    {
      aligned_by: 'exchanges',
      offset_ns: expect.closeTo(AHEAD_NS, -2),
      drift_ppm: expect.closeTo(DRIFT_PPM, 1),
    },
  ]);
  expect(clocks?.error_ns).toBeGreaterThanOrEqual(20_000);
  expect(clocks?.error_ns).toBeLessThan(50_000);
});

test('without exchanges the wall clock stands in, and no bound is given', () => {
  expect(clocksOf('flux')).toMatchObject({
    basis: expect.stringContaining('No bound is known'),
    error_ns: null,
    hosts: [
      {},
      { aligned_by: 'wall clock', offset_ns: AHEAD_NS - WALL_ERROR_NS, drift_ppm: 0, error_ns: null },
    ],
  });
});
