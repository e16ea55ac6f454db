import { describe, expect, test } from 'vitest';
import { accountOf, expectTruth, traceHip } from '../../support/checks/gpu-work.js';
import { runtimes } from '../../support/index.js';

describe.each(runtimes)('HIP $version', (runtime) => {
  // Older releases cannot copy between GPUs' mapped memory.
  const ways = Number.parseInt(runtime.version, 10) >= 7 ? ['allocated', 'mapped'] : ['allocated'];

  test.each(ways)("a peer copy's ends are the owners of its %s memory, on either's stream", async (way) => {
    const work = await traceHip(['peer_copies', way], { runtime });
    expectTruth(work);
    const made = accountOf<{ bytes: number; from: number }>(work);
    // HIP may make some with a kernel instead, but not those that the destination's stream pulls.
    expect(work.copies.length).toBeGreaterThanOrEqual(2);
    for (const { size, sourceAgent, agent, direction } of work.copies) {
      const { from } = made.find(({ bytes }) => bytes === size) ?? { from: Number.NaN };
      expect([direction, sourceAgent, agent]).toEqual(['MEMORY_COPY_DEVICE_TO_DEVICE', 1 + from, 2 - from]);
    }
  });
});
