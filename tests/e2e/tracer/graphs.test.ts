import { describe, expect, test } from 'vitest';
import { expectTruth, GPU_FLAGS, traceHip } from '../../support/checks/gpu-work.js';
import { runtimes } from '../../support/index.js';

const NODES = 128;
const REPLAYS = 32;

describe.each(runtimes)('HIP $version', (runtime) => {
  test.each(['chain', 'branches'])('every node of every replay of a graph: %s', async (form) => {
    const work = await traceHip(['replay_graph', form], { runtime, flags: [...GPU_FLAGS, '--hip-trace'] });
    expectTruth(work);
    expect(work.kernels).toHaveLength((REPLAYS + 1) * (form === 'chain' ? NODES : NODES - 16));

    const nodes = [
      ...work.dispatches.map((dispatch) => ({ ...dispatch, what: `${dispatch.symbol} ${dispatch.tag}` })),
      ...work.copies.map((copy) => ({ ...copy, what: `copy ${copy.size}` })),
    ].sort((a, b) => a.node - b.node);
    const launches = [...work.calls.values()].filter(({ name }) => name === 'hipGraphLaunch');
    const replays = launches.map((launch) =>
      nodes.filter(({ correlation }) => correlation === launch.correlation),
    );
    expect(replays).toHaveLength(REPLAYS + 1);
    // HIP may make a node's copy with a kernel of its own.
    expect(replays[0]).toHaveLength(NODES);

    replays.forEach((replay, index) => {
      const [graph, stream] = index < REPLAYS ? [1, 1 + (Math.floor(index / 4) % 2)] : [2, 1];
      expect(replay.map((it) => `${[it.graph, it.node, it.stream, it.thread]} ${it.what}`)).toEqual(
        replays[0].map(({ what }, node) => `${[graph, node, stream, launches[index].thread]} ${what}`),
      );
    });
    if (form === 'chain') expect(work.kernels.filter(({ node, tag }) => node !== tag - 1)).toEqual([]);
  });
});
