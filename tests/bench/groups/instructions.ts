// The tracer's instructions for a step. tests/e2e/tracer/budgets.test.ts keeps them from growing.
import { firstRelease } from '../first-release.js';
import { countInstructions } from '../instructions.js';
import type { Group } from '../measure.js';

const CASES: Record<string, [measure: string, target: number]> = {
  device: ['`hipGetDevice`', 100],
  copy: ['A copy call on a stream', 180],
  range: ['A roctx push and pop', 150],
  launch: ['A launch with its kernel', 550],
  round: ['A round of launch, copy and synchronise', 2000],
};

export const instructions: Group = async (scale) => {
  const ours = await countInstructions(Object.keys(CASES));
  const first = await countInstructions(Object.keys(CASES), firstRelease(scale));
  return Object.entries(CASES).flatMap(([name, [measure, target]]) => {
    const row = { measure, unit: 'instructions', ours: ours[name] };
    return [
      { ...row, beside: 'the limit', other: target, target: { atMost: 1 } },
      { ...row, beside: 'the first release', other: first[name] },
    ];
  });
};
