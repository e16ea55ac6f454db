import { expect, test } from 'vitest';
import { jobDeathOf } from '../../../src/model/job/first-death';
import type { Death } from '../../../src/model/trace';
import { memoryTrace } from '../../support/made-up/memory-trace';

const CRASH = { how: 'was killed by SIGABRT', cause: 'own' } as const;
const STOP = { how: 'was killed by SIGTERM', cause: 'stopped' } as const;
const CUT = { how: 'was killed along with rocprof-ts', cause: 'with-tracer' } as const;

/** By rank: when it died in ms, and how. */
function died(...all: [number, Pick<Death, 'how' | 'cause' | 'activity'>][]) {
  const job = { id: 'job', size: all.length, host: 'node7', fromMs: 0 };
  const deaths = all.map(([toMs, how], rank) => ({ ...job, ...how, toMs, rank, pid: 100 + rank }));
  return jobDeathOf({ ...memoryTrace(), deaths });
}

test('of ranks that crash, the earliest is first', () => {
  expect(died([9000, CRASH], [5000, CRASH], [8000, CRASH])).toMatchObject({
    rank: 1,
    pid: 101,
    ranks: [1, 2, 0],
    lines: [
      'rank 1 (process 101 on node7) died first: it was killed by SIGABRT.',
      'then, within 4.00 s, 2 ranks (0, 2) were killed by SIGABRT.',
    ],
  });
});

test('a crash comes before what was stopped at that moment, or last seen a little earlier', () => {
  expect(died([4995, STOP], [5000, CRASH], [4200, CUT])?.rank).toBe(1);
});

test('a rank that was stopped or lost alone comes before the crashes that follow', () => {
  expect(died([5300, CRASH], [5000, STOP], [5310, CRASH])?.rank).toBe(1);
  expect(died([65_000, CRASH], [5000, CUT], [66_000, STOP])?.rank).toBe(1);
});

test('a time limit has no first, even if a rank crashes on losing the others', () => {
  expect(died([5000, STOP], [5400, STOP], [5500, CRASH])).toMatchObject({ rank: null, pid: null });
});

test('crashes at one moment have no first', () => {
  expect(died([5000, CRASH], [5005, CRASH], [7000, STOP])).toMatchObject({ rank: null, ranks: [0, 1, 2] });
});

test('a thousand victims take one short line, which begins with the odd one', () => {
  const victims = Array.from({ length: 1023 }, (_, i): Parameters<typeof died>[0] => [
    6000,
    { ...STOP, activity: i === 500 ? '"io"' : '"step"' },
  ]);
  expect(died([5000, CRASH], ...victims)?.lines[1]).toBe(
    'then, within 1.00 s, rank 501 was killed by SIGTERM in "io"; 1,022 ranks (1, 2, 3, 4, 5, 6, 7, 8, …) were killed by SIGTERM in "step".',
  );
});

test('one rank alone cannot tell', () => {
  expect(died([5000, CRASH])).toBeUndefined();
});
