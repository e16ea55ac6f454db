import { expect, test } from 'vitest';
import { Flows } from '../../../src/formats/chrome/flows';

test('work that seems to begin before its call is still tied to it', () => {
  const flows = new Flows();
  flows.addTail(0, 2, 7, 150);
  flows.addHead(0, 1, 0, 160);
  flows.addTail(1, 2, 7, 190);
  flows.addHead(1, 1, 0, 190);
  const calls = [100, 200, 300].map((fromUs) => flows.ofCall(2, 7, fromUs, fromUs + 100));
  expect(calls).toEqual([flows.ofWork(1, 0, 160), flows.ofWork(1, 0, 190), 0]);
  expect(new Set(calls).size).toBe(3);
});
