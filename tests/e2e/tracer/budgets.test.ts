// Counts of instructions hardly vary with the host, so they keep a new feature from slowing the programs that do not
// use it. `npm run bench -- instructions` prints them.
import { beforeAll, describe, expect, test } from 'vitest';
import { BACKLOGS, countInstructions } from '../../bench/instructions.js';
import { countMpiInstructions } from '../../bench/mpi-steps.js';
import { isPhysicalGpu } from '../../support/machine.js';

/** A little above what each takes. A round takes an eighth more on HIP 6.3.3 than on 7.2. */
const BUDGETS = { device: 108, copy: 162, range: 162, launch: 595, event: 430, round: 2460 };

/** For a harvest that finds nothing. One instruction for each copy or kernel that waits would be 3,000. */
const HARVEST = 200;
/** A wait may cover any queue, so a harvest can look at the oldest kernel of each. These backlogs make up to 48. */
const HARVEST_OF_QUEUES = HARVEST + 48 * 13;
const WITH_QUEUES = ['queues', 'streams'];
/** The most that HIP's looks at its signals cause. */
const HARVESTS = { event: 1, round: 3 };
/** HIP passes through these hooks more often on a slow host. The harvests that they start do count. */
const POLLING = /harvester::.*(look|wait_anew|load_anew)</;

let counts: Record<string, number>;

beforeAll(async () => {
  if (isPhysicalGpu) throw new Error('The budgets are for the virtual GPU.');
  const besideBacklogs = BACKLOGS.flatMap((backlog) => Object.keys(HARVESTS).map((it) => `${it}:${backlog}`));
  counts = await countInstructions([...Object.keys(BUDGETS), ...besideBacklogs], undefined, POLLING);
});

test.each(Object.entries(BUDGETS))('a step of %s takes at most %i instructions', (name, budget) => {
  expect(counts[name]).toBeLessThanOrEqual(budget);
  // Or the budget is stale, or nothing was traced.
  expect(counts[name]).toBeGreaterThan(budget / 2);
});

describe.each(['event', 'round'] as const)('a step of %s on an idle stream', (name) => {
  test.each(BACKLOGS)('takes little more beside many %s', (backlog) => {
    const harvest = WITH_QUEUES.includes(backlog) ? HARVEST_OF_QUEUES : HARVEST;
    expect(counts[`${name}:${backlog}`]).toBeLessThanOrEqual(BUDGETS[name] + HARVESTS[name] * harvest);
  });
});

describe("a call of MPI's", () => {
  /** One that blocks is held to HIP's copy. Requests must also be remembered, and each completion is a row. */
  const budgets = { allreduce: BUDGETS.copy, message: BUDGETS.copy, requests: 260 };

  test('keeps to its budget', async () => {
    const mpiCounts = await countMpiInstructions(true);
    for (const [name, budget] of Object.entries(budgets)) {
      expect(mpiCounts[name], name).toBeLessThanOrEqual(budget);
      expect(mpiCounts[name], name).toBeGreaterThan(budget / 2);
    }
  });

  test('takes none without --mpi-trace', async () => {
    expect(await countMpiInstructions(false)).toEqual({ allreduce: 0, message: 0, requests: 0 });
  });
});
