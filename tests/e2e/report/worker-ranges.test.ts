// A range has the GPU time that other threads launch while it waits, and no other thread's.
import { expect, test } from 'vitest';
import { analyse } from '../../../src/report/analyse.js';
import { buildApp, tempFolder, trace } from '../../support/index.js';
import { memoryTrace, type PlainCall } from '../../support/made-up/memory-trace.js';
import type { PlainWork } from '../../support/made-up/memory-work.js';
import { reportOn } from '../../support/subcommands.js';

test('a backward pass has what its worker launched', async () => {
  const run = await trace([], [await buildApp('worker_ranges', { link: ['hip', 'roctx'] })]);
  const { ranges, kernels } = await reportOn(run.file('.capture'));
  const [forward, backward] = ['forward', 'gradient'].map(
    (kernel) => kernels?.find(({ name }) => name.startsWith(kernel))?.total_ns as number,
  );
  expect(Object.fromEntries((ranges ?? []).map(({ name, gpu_ns }) => [name, gpu_ns]))).toEqual({
    step: forward + backward,
    forward,
    backward,
  });
});

/** A line for each thread, and a column for each moment. A letter opens its range, `)` closes one, and `*` launches 1 ns. */
function timesOf(lines: string[], names: Record<string, string> = {}) {
  const calls: PlainCall[] = [];
  const dispatches: PlainWork<'dispatches'>[] = [];
  for (const [index, line] of lines.entries()) {
    const thread = index + 1;
    const open: { name: string; start: number }[] = [];
    for (const [at, sign] of [...line].entries()) {
      const time = 10 * at + 10;
      if (sign === '*')
        dispatches.push({
          operation: 'KERNEL_DISPATCH_COMPLETE',
          kernel: 1,
          agent: 1,
          thread,
          enqueued: time,
          start: time + 1,
          end: time + 2,
        });
      else if (sign === ')')
        calls.push({
          ...open.splice(-1)[0],
          end: time,
          thread,
          domain: 'MARKER_API',
          kind: 'MARKER_CORE_RANGE_API',
        });
      else if (sign !== ' ') open.push({ name: names[sign] ?? sign, start: time });
    }
  }
  const naming = { mangled: false, truncate: false, rename: false };
  const { ranges } = analyse([[memoryTrace({ calls, dispatches })]], naming, tempFolder()).report;
  return Object.fromEntries((ranges ?? []).map(({ name, gpu_ns }) => [name, gpu_ns]));
}

test.each([
  ['between its own launches', ['s*   *)s*   *)', '  ***    ***'], { s: 10 }],
  ['with a range around some of its work', ['b      )', ' **r*)*'], { b: 4, r: 1 }],
  ['of two workers', ['b    )', ' * *', '  * *'], { b: 4 }],
  ['once, if two threads wait', ['a     )', ' b   )', '  ***'], { a: 0, b: 3 }],
  ['not of a thread with ranges of its own', ['a        )', ' r**)r**)'], { a: 0, r: 4 }],
  ['not of a thread that launches beside it', ['a*  *  *  *)', '  ** ** **'], { a: 4 }],
  ['not of a thread that mostly launches outside it', ['    a  )', '**** ** ****'], { a: 0 }],
])("another thread's work: %s", (_, lines, expected) => {
  expect(timesOf(lines)).toEqual(expected);
});

test("autograd's own ranges do not make its thread independent", () => {
  const node = 'autograd::engine::evaluate_function: MmBackward0';
  expect(timesOf(['b        )', ' n**)n**)'], { n: node })).toEqual({ b: 4, [node]: 4 });
});
