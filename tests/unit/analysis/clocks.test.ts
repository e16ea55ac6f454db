// Clocks whose true offsets and drifts are known, fitted to what their ranks exchanged.
import { tmpdir } from 'node:os';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Fit } from '../../../src/analysis/clocks/evidence';
import { timeOn } from '../../../src/model/job/retiming';
import { SEEDED } from '../../support/made-up/memory-trace';
import { fitOf, type Job, LATENCY_NS, type Plan, simulate } from '../../support/made-up/simulated-job';

const USUAL: Plan = {
  ...{ hosts: 4, ranksPerHost: 2, steps: 400, stepNs: 5e6, seed: 7 },
  ...{ messages: 'halo', collectives: 'world', driftPpm: 100, wanderPpm: 0, lateNs: 0 },
};

function fitted(plan: Partial<Plan>, spoil?: (job: Job) => void) {
  const job = simulate({ ...USUAL, ...plan });
  spoil?.(job);
  const fit = fitOf(job, tmpdir()) as Fit;
  const onHost = (host: number, ns: number) => Math.round(timeOn(fit.scales[host], job.readings[host](ns)));
  const at = (rank: number, ns: number) => onHost(Math.floor(rank / job.plan.ranksPerHost), ns);
  const moments = Array.from({ length: 201 }, (_, i) =>
    job.readings.map((_, host) => onHost(host, (i * job.lengthNs) / 200)),
  );
  return {
    fit,
    /** The most by which two hosts disagree on one moment. */
    errorNs: Math.max(...moments.map((all) => Math.max(...all) - Math.min(...all))),
    midwayErrorNs: Math.max(...moments.slice(1, -1).map((all) => Math.max(...all) - Math.min(...all))),
    errorsNs: job.readings.map((_, host) => Math.max(...moments.map((all) => Math.abs(all[host] - all[0])))),
    broken:
      job.messages.filter(([from, sent, to, received]) => at(to, received) < at(from, sent)).length +
      job.collectives.filter(
        (stays) =>
          Math.min(...stays.map(([rank, , ns]) => at(rank, ns))) <
          Math.max(...stays.map(([rank, ns]) => at(rank, ns))),
      ).length,
  };
}

const plans = fc
  .record({
    hosts: fc.integer({ min: 2, max: 9 }),
    ranksPerHost: fc.integer({ min: 1, max: 2 }),
    steps: fc.constantFrom(2, 3, 20, 150),
    stepNs: fc.constantFrom(1e5, 1e7, 3e8),
    seed: fc.nat(),
    messages: fc.constantFrom('none', 'halo', 'ring'),
    collectives: fc.constantFrom('none', 'world', 'pairs'),
    driftPpm: fc.constantFrom(0, 20, 450),
    wanderPpm: fc.constantFrom(0, 2),
    lateNs: fc.constantFrom(0, 3e6),
  })
  .filter(({ messages, collectives }) => messages !== 'none' || collectives !== 'none');

test('the bound holds, and no effect comes before its cause', () => {
  fc.assert(
    fc.property(plans, (plan) => {
      const { fit, errorNs, errorsNs, broken } = fitted(plan);
      expect(broken).toBe(0);
      expect(fit.bound?.errorNs).toBeLessThan(Number.POSITIVE_INFINITY);
      expect(fit.bound?.errorNs).toBeGreaterThanOrEqual(errorNs);
      for (const [host, ns] of errorsNs.entries())
        expect(fit.bound?.errorsNs[host]).toBeGreaterThanOrEqual(ns);
    }),
    { ...SEEDED, numRuns: 150 },
  );
});

test('the bound is a few latencies, though the clocks drift apart by a hundred', () => {
  const { fit, errorNs } = fitted({});
  expect(errorNs).toBeLessThan(LATENCY_NS);
  expect(fit.bound?.errorNs).toBeLessThan(6 * LATENCY_NS);
  expect(fit.scales.every(({ bends }) => bends.length === 0)).toBe(true);
});

test('clocks that do not drift keep their durations', () => {
  expect(fitted({ driftPpm: 0 }).fit.scales.map(({ rate }) => rate)).toEqual([0, 0, 0, 0]);
});

test('a rank that is always late is not taken for a clock that is ahead, though the bound allows it', () => {
  const { fit, errorNs } = fitted({ ranksPerHost: 1, messages: 'none', lateNs: 1e7 });
  expect(errorNs).toBeLessThan(2 * LATENCY_NS);
  expect(fit.bound?.errorNs).toBeGreaterThan(0.99e7);
});

test.each([2, 60])('an hour in which the drifts swing by %i ppm is fitted in pieces', (wanderPpm) => {
  const { fit, errorNs, midwayErrorNs, broken } = fitted({
    steps: 3600,
    stepNs: 1e9,
    ranksPerHost: 1,
    wanderPpm,
  });
  expect(broken).toBe(0);
  expect(fit.scales[1].bends.length).toBeGreaterThan(2);
  expect(fit.bound?.errorNs).toBeGreaterThanOrEqual(errorNs);
  expect(fit.bound?.wander).toBeGreaterThan(wanderPpm * 1e-6);
  // Before the first exchange and after the last, nothing holds the clocks.
  expect(midwayErrorNs).toBeLessThan(50_000);
});

test('messages that go one way are put in order, and bound nothing', () => {
  const { fit, broken } = fitted({ messages: 'chain', collectives: 'none' });
  expect(broken).toBe(0);
  expect(fit.bound?.errorNs).toBe(Number.POSITIVE_INFINITY);
});

test('a clock that jumps gives no bound, and does not drag the others along', () => {
  const { fit, errorsNs } = fitted({ ranksPerHost: 1 }, ({ exchanges }) => {
    for (const times of [exchanges[3].collectives.arrival, exchanges[3].collectives.departure])
      for (let row = 380; row < times.length; row++) times[row] += 1e9;
  });
  expect(fit.bound).toBeUndefined();
  expect(Math.max(...errorsNs)).toBeLessThan(2 * LATENCY_NS);
});

test('messages are not counted off where sends may be missing', () => {
  const job = simulate({ ...USUAL, collectives: 'none' });
  expect(fitOf(job, tmpdir(), false)).toBeUndefined();
  const exchanges = job.exchanges.map((it) => ({
    ...it,
    sends: { ...it.sends, length: it.sends.length - 2 },
  }));
  expect(fitOf({ ...job, exchanges }, tmpdir())).toBeUndefined();
});

test('communicators that are only guessed count if they fit, and else not at all', () => {
  const guessed = (job: Job, isForeign: boolean): Job => {
    const other = simulate({ ...job.plan, seed: 8, lateNs: 1e4 });
    const exchanges = job.exchanges.map((it, rank) => ({
      ...(isForeign && rank >= 4 ? other.exchanges[rank] : it),
      communicators: it.communicators.map((one) => ({ ...one, isGuessed: true })),
    }));
    return { ...job, exchanges };
  };
  const job = simulate({ ...USUAL, messages: 'none', stepNs: 1e5 });
  expect(fitOf(guessed(job, false), tmpdir())).toMatchObject({ isGuessed: true, bound: {} });
  expect(fitOf(guessed(job, true), tmpdir())).toBeUndefined();
});
