import { describe, expect, test } from 'vitest';
import { checkChoice, findSteps } from '../../../src/analysis/steps/find';
import { backward, forward, Program, WORKLOADS } from '../../support/made-up/workloads';
import { tempFolder } from '../../support/temp';

const SEEDS = 12;
const stepsOf = (program: Program, range?: string, skipped = 0) =>
  findSteps(program.process(skipped), { range }, tempFolder());

describe.each([
  ['with ranges', { ranges: true }],
  ['from kernels', {}],
])('%s', (_, options) => {
  test.each(Object.keys(WORKLOADS))('%s', (name) => {
    for (let seed = 1; seed <= SEEDS; seed++) {
      const program = new Program(seed * 7919, options);
      const main = WORKLOADS[name](program);
      const phases = stepsOf(program);
      const truths = [...program.truth].sort(([a], [b]) => Number(b === main) - Number(a === main));
      const counts = phases.map(({ ends }) => ends.length);
      expect.soft(counts, `seed ${seed}`).toEqual(truths.map(([, ends]) => ends.length));
      // Without ranges, a few kernels of logging may go with the next step.
      const errors = phases.flatMap(({ ends }, at) =>
        [...ends].map((end, i) => Math.abs(end - truths[at]?.[1][i])),
      );
      expect
        .soft(Math.max(0, ...errors), `seed ${seed}`)
        .toBeLessThanOrEqual(program.options.ranges ? 0 : 50_000);
    }
  });
});

/** Twelve steps of training, in three epochs. */
function training(options: Program['options'], name = 'step ', extra = (_: Program, _step: number) => {}) {
  const program = new Program(1, options);
  program.repeat(3, (epoch) =>
    program.range(`epoch ${epoch}`, () =>
      program.repeat(4, (step) =>
        program.step('train', `${name}${4 * epoch + step + 1}`, () => {
          program.range('forward', () => forward(program, { layers: 3 }));
          extra(program, 4 * epoch + step + 1);
          backward(program, { layers: 3 });
          program.launch('adam');
        }),
      ),
    ),
  );
  return program;
}

test('a step begins where the one before ended, however far the host runs ahead', () => {
  const [{ starts, ends, launchEnds, range }] = stepsOf(training({ ranges: true }));
  expect(range).toBe('step N');
  expect(starts.subarray(1)).toEqual(ends.subarray(0, -1));
  expect(launchEnds[11]).toBeLessThan(ends[3]);
});

test.each([true, false])('slow first steps warm up, and a later one does not (ranges: %s)', (ranges) => {
  const slowIn = (slow: number[]) =>
    stepsOf(
      training({ ranges }, 'step ', (it, step) => slow.includes(step) && it.kernel('add', { ns: 9e6 })),
    )[0];
  expect([[], [1], [1, 2, 8], [3], [8]].map((slow) => slowIn(slow).warmUp)).toEqual([0, 1, 2, 0, 0]);
  expect(slowIn([1, 2]).ends).toHaveLength(12);
});

test('kernels alone tell the steps, without calls, and a step whose greater part is missing does not count', () => {
  const program = training({ calls: false });
  expect([...stepsOf(program)[0].ends]).toEqual(program.truth.get('train'));
  expect([...stepsOf(program, undefined, 45)[0].ends]).toEqual(program.truth.get('train')?.slice(1));
});

test('a lone ProfilerStep is one step, whatever its layers', () => {
  const program = new Program(1, { ranges: true });
  program.range('ProfilerStep#6', () => forward(program, { layers: 12 }));
  expect(stepsOf(program)).toMatchObject([{ range: 'ProfilerStep#6', warmUp: 0, ends: { length: 1 } }]);
});

test('ranges around operators are no steps', () => {
  const program = new Program(1, { ranges: true });
  program.repeat(400, (it) =>
    program.range(`aten::${it % 2 ? 'mm' : 'add'}, seq = ${it}`, () => program.launch('work')),
  );
  expect(stepsOf(program)).toEqual([]);
});

test.each([
  ['step ', 'step', 12],
  ['step ', 'step N', 12],
  ['step ', 'step 7', 12],
  ['ProfilerStep#', 'ProfilerStep', 12],
  ['ProfilerStep#', 'ProfilerStep#3', 12],
  ['step ', 'epoch', 3],
  ['step ', 'model.layers', 36],
])("among ranges '%sN', the choice '%s' gives %i steps", (name, choice, count) => {
  const phases = stepsOf(training({ ranges: true }, name), choice);
  expect(phases.map(({ ends }) => ends.length)).toEqual([count]);
});

test('a choice that matches nothing is told what there is', () => {
  const check = (ranges: boolean) => () => checkChoice([training({ ranges }).process()], { range: 'stpe' });
  expect(check(true)).toThrow(/no range is named 'stpe'.*'epoch N', 'step N', 'forward'/);
  expect(check(false)).toThrow(/has no ranges: record with --marker-trace/);
});

test('a first prefill is a step like the later ones, though it shares few kernels with decoding', () => {
  const program = new Program(1);
  const pass = (...layer: string[]) => {
    program.launch('embedding');
    program.repeat(8, () => program.launch(...layer));
    program.launch('argmax');
    program.wait();
  };
  program.repeat(3, () => {
    pass('layer_norm', 'gemm_a', 'flash_attn', 'gemm_b', 'gelu', 'gemm_c', 'all_reduce_2stage');
    program.repeat(20, () => pass('rms_norm', 'gemv', 'paged_attention', 'gemv', 'all_reduce_1stage'));
  });
  expect(stepsOf(program).map(({ ends }) => ends.length)).toEqual([60, 3]);
});
