import { describe, expect, test } from 'vitest';
import { expectTruth, launchesOf, traceHip } from '../../support/checks/gpu-work.js';
import { runtimesWithCallback } from '../../support/index.js';

describe.each(runtimesWithCallback)('HIP $version', (runtime) => {
  test('eight streams are 1 to 8, in the order of their creation', async () => {
    const work = await traceHip(['launches', 'eight'], { runtime });
    expectTruth(work);
    for (const rows of [launchesOf(work).map(([, kernel]) => kernel), work.copies])
      expect(rows.map(({ stream }) => stream)).toEqual([8, 7, 6, 5, 4, 3, 2, 1]);
  });

  test("the null and legacy streams are 0, and each thread's own has a number", async () => {
    const work = await traceHip(['launches', 'defaults'], { runtime });
    expectTruth(work);
    const pairs = new Set(launchesOf(work).map(([launch, { stream }]) => `${launch.stream}: ${stream}`));
    const ofThread = (id: number) => [`own ${id - 1}: ${id}`, `_spt ${id - 1}: ${id}`];
    expect([...pairs]).toEqual(['null: 0', ...[1, 2, 3].flatMap(ofThread)]);
  });

  test('a launch whose stream is no parameter of its own has that stream', async () => {
    const work = await traceHip(['launches', 'indirect'], { runtime });
    expectTruth(work);
    const launches = launchesOf(work);
    expect(launches.length).toBeGreaterThan(1);
    expect(launches.map(([, { stream }]) => stream)).toEqual(launches.map(([{ tag }]) => tag));
  });

  test('one launch on two devices is said to leave streams in doubt', async () => {
    const work = await traceHip(['launches', 'devices'], { runtime });
    expect(work.kernels).toHaveLength(2);
    expect(work.problems).toEqual([expect.stringContaining('STREAMS MAY BE WRONG')]);
  });

  test.each(['destroy', 'reset'])('an address that is reused after a %s gets a new id', async (way) => {
    const launches = launchesOf(await traceHip(['launches', way], { runtime }));
    expect(new Set(launches.map(([{ stream }]) => stream)).size).toBeLessThan(launches.length);
    expect(launches.map(([, { stream }]) => stream)).toEqual(launches.map(([{ tag }]) => tag));
  });
});
