import { describe, expect, test } from 'vitest';
import { accountOf, expectTruth, GPU_FLAGS, traceHip, traceHsa } from '../../support/checks/gpu-work.js';
import { runtimes } from '../../support/index.js';

/** What tests/apps/hsa_work.cpp prints. Agent 0 is the CPU. */
interface Asked {
  call: string;
  from: number;
  to: number;
  bytes: number;
  source: number;
  target: number;
  before: string;
  after: string;
}

const side = (agent: number) => (agent === 0 ? 'HOST' : 'DEVICE');

describe.each(runtimes)('HIP $version', (runtime) => {
  test("HSA's three copy calls, between all agents", async () => {
    const work = await traceHsa('copies', { runtime, flags: [...GPU_FLAGS, '--hsa-amd-trace'] });
    expectTruth(work);
    const asked = accountOf<Asked>(work);
    expect(asked).toHaveLength(25);
    expect(
      work.copies.map((copy) => ({ ...copy, cause: work.calls.get(copy.correlation)?.name })),
    ).toMatchObject(
      asked.map(({ call, from, to, bytes, source, target }) => ({
        cause: call,
        direction: `MEMORY_COPY_${side(from)}_TO_${side(to)}`,
        sourceAgent: from,
        agent: to,
        size: bytes,
        sourceAddress: source,
        destinationAddress: target,
        pinned: Number.NaN,
      })),
    );
    work.copies.forEach(({ start, end }, index) => {
      expect(start).toBeGreaterThan(BigInt(asked[index].before) - work.originNs);
      expect(end).toBeGreaterThan(start);
      expect(end).toBeLessThan(BigInt(asked[index].after) - work.originNs);
    });
  });

  test('host memory is pinned only if the program pinned it', async () => {
    const work = await traceHip(['host_copies'], { runtime });
    expectTruth(work);
    const sorts = new Set(
      work.copies.map((it) => `${it.stream}: ${it.sourceAgent} to ${it.agent}, ${it.pinned}`),
    );
    expect([...sorts]).toEqual([
      ...[1, 1, 0, 0].flatMap((pinned, index) => [
        `${index + 1}: 0 to 1, ${pinned}`,
        `${index + 1}: 1 to 0, ${pinned}`,
      ]),
      '5: 1 to 2, NaN',
    ]);
  });
});
