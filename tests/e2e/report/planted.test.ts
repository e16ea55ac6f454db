// Traces from a physical GPU, each with a known fault or none.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { projectRoot } from '../../setup/cache.mjs';
import { reportOn } from '../../support/subcommands.js';

const planted = (name: string) =>
  reportOn(join(projectRoot, `tests/fixtures/planted/${name}.pt.trace.json.gz`));

test.each([
  ['slow-loader', 'gpu-idle', /its own code .* the range "load"/, 'DataLoader'],
  ['slow-step', 'slow-step', /^Step 8 took 22\d ms.* the range "checkpoint"/, 'async_save'],
  ['item-sync', 'excess-sync', /cudaStreamSynchronize .* the range "log_gradients"/, '.item()'],
  ['pageable', 'pageable-copy', /MiB of pageable host memory/, 'pin_memory'],
  ['empty-cache', 'alloc-in-loop', /cudaFree and cudaMalloc .* the range "cleanup"/, 'empty_cache'],
  ['launch-bound', 'launch-bound', /on average before each/, 'torch.cuda.graph'],
])('%s has the one finding %s', async (name, rule, evidence, advice) => {
  expect((await planted(name)).findings).toMatchObject([
    { rule, evidence: expect.stringMatching(evidence), next_step: expect.stringContaining(advice) },
  ]);
});

test.each(['healthy', 'graphed', 'wider', ...[1, 2, 3, 4, 5, 6].map((it) => `run${it}`)])(
  '%s has no finding',
  async (name) => expect((await planted(name)).findings).toEqual([]),
);

test('the slowest step names what held it up', async () => {
  expect((await planted('slow-step')).steps?.slowest).toMatchObject({ index: 8, held_by: 'checkpoint' });
});
