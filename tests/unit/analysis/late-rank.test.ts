// The rank that holds a job up is named, and those that wait for it are not blamed.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { runsOf } from '../../../src/analysis/runs';
import { analyse } from '../../../src/report/analyse';
import { IdealJob, type Rank } from '../../support/made-up/ideal-job';
import { SEEDED } from '../../support/made-up/memory-trace';
import { tempFolder } from '../../support/temp';

const MS = 1e6;
const tmp = tempFolder();

type Meeting = (job: IdealJob) => void;
type Work = (rank: Rank, step: number) => void;

const allReduce: Meeting = (job) => job.allReduce();
const rccl: Meeting = (job) => {
  job.rcclAllReduce();
  for (const rank of job.ranks) rank.synchronize();
};
const halo: Meeting = (job) => {
  const pairs = job.ranks.slice(1).map((rank, i) => [job.ranks[i], rank] as const);
  job.pass([...pairs, ...pairs.map(([from, to]) => [to, from] as const)]);
};
const ring: Meeting = (job) => job.pass(job.ranks.map((rank, i) => [rank, job.ranks.at(i - 1) as Rank]));
/** The rows of a grid that is two wide, and then its columns. */
const grid: Meeting = (job) => {
  for (let row = 0; row < job.ranks.length; row += 2) job.allReduce(job.ranks.slice(row, row + 2), 10 + row);
  for (const column of [0, 1])
    job.allReduce(
      job.ranks.filter(({ number }) => number % 2 === column),
      1 + column,
    );
};

/** Each of 20 steps has `work`, 10 ms of kernels, a wait for them and `meet`. */
function jobOf(
  meet: Meeting,
  work: Work,
  size = 4,
  ranks = (job: IdealJob) => job.ranks,
  waits = true,
): IdealJob {
  const job = new IdealJob(size);
  for (let step = 1; step <= 20; step++) {
    for (const rank of job.ranks) {
      const usesGpu = ranks(job).includes(rank);
      if (usesGpu) rank.push('step');
      work(rank, step);
      if (usesGpu) rank.launch(10 * MS);
      if (usesGpu && waits) rank.synchronize();
    }
    meet(job);
    for (const rank of ranks(job)) rank.pop();
  }
  return job;
}

const reportOf = (job: IdealJob, hasMpi = true) =>
  analyse(runsOf(job.trace(hasMpi)), { mangled: false, truncate: false, rename: false }, tmp).report;
const findingsOf = (job: IdealJob, hasMpi = true) => reportOf(job, hasMpi).findings;

const loading =
  (...late: number[]): Work =>
  (rank) =>
    rank.range('load', () => rank.work(late.includes(rank.number) ? 40 * MS : 0));

const only = (rank: number, evidence: RegExp) => [
  { rule: 'late-rank', rank, evidence: expect.stringMatching(evidence) },
];

describe.each([
  { name: 'MPI', meet: allReduce, hasMpi: true },
  { name: 'RCCL', meet: rccl, hasMpi: false },
  { name: 'the steps alone', meet: allReduce, hasMpi: false },
])('by $name', ({ meet, hasMpi }) => {
  const findingsFor = (work: Work, size?: number) => findingsOf(jobOf(meet, work, size), hasMpi);

  test.each([2, 4])('a rank of %i that is late on the host is the only finding', (size) => {
    const findings = findingsFor(loading(1), size);
    expect(findings).toMatchObject(
      only(
        1,
        /^Rank 1, on node1, came last in (\d+) of \1 steps, by a median of 40.0 ms.* on the host.*"load"/,
      ),
    );
    const steps = Number(/of (\d+) steps/.exec(findings[0].evidence)?.[1]);
    expect(steps).toBeGreaterThanOrEqual(18);
    expect(Number(findings[0].at_stake_ns) / (steps * 40 * MS)).toBeCloseTo(1, 2);
  });

  test('a rank that is late on the GPU is given with its kernel', () => {
    const refining: Work = (rank) =>
      rank.range('mesh', () => rank.launch(rank.number === 3 ? 30 * MS : MS, 'refine'));
    expect(findingsFor(refining)).toMatchObject(only(3, /its own GPU.* with refine.* the range "mesh"/));
  });

  test('a program needs no ranges for that', () => {
    const job = new IdealJob(4);
    for (let step = 1; step <= 20; step++) {
      for (const rank of job.ranks) {
        rank.work(rank.number === 1 ? 40 * MS : 0);
        rank.launch(8 * MS);
        rank.launch(2 * MS, 'refine');
        rank.synchronize();
      }
      meet(job);
    }
    expect(findingsOf(job, hasMpi)).toMatchObject(only(1, /by a median of 40.0 ms.* on the host/));
  });

  test('an even job has no finding, and one that is slow everywhere has no late rank', () => {
    expect(findingsFor(loading())).toEqual([]);
    expect(findingsFor(loading(0, 1, 2, 3)).map(({ rule }) => rule)).toEqual(['gpu-idle']);
  });

  test('ranks that are late in turn are jitter', () => {
    const findings = findingsFor((rank, step) => rank.work(step % 4 === rank.number ? 20 * MS : 0));
    expect(findings.map(({ rule }) => rule)).toEqual(['rank-jitter']);
    expect(findings[0]).not.toHaveProperty('rank');
  });

  test('noise that is alike on all ranks names none', () => {
    const noise = fc.array(fc.integer({ min: 0, max: 2 * MS }), { minLength: 80, maxLength: 80 });
    fc.assert(
      fc.property(fc.noBias(noise), (delays) => {
        const findings = findingsFor((rank, step) => rank.work(delays[4 * (step - 1) + rank.number]));
        expect(findings.map(({ rule }) => rule)).not.toContain('late-rank');
      }),
      { ...SEEDED, numRuns: 10 },
    );
  });

  test.each([
    [0, 3000],
    [2, 600],
  ])('a stall of rank %i, of %i ms, does not hide that rank 2 is always late', (stalled, ms) => {
    const findings = findingsFor((rank, step) => {
      loading(2)(rank, step);
      if (step === 8 && rank.number === stalled) rank.range('save', () => rank.work(ms * MS));
    });
    expect(findings.toSorted((a, b) => a.rule.localeCompare(b.rule))).toMatchObject([
      ...only(2, /by a median of 40.0 ms.* the range "load"/),
      { rule: 'slow-step', evidence: expect.stringMatching(`^In rank ${stalled}: Step 8 `) },
    ]);
  });

  test('one stall is a slow step of the rank that had it', () => {
    const saving: Work = (rank, step) => {
      if (step === 8 && rank.number === 2) rank.range('save', () => rank.work(300 * MS));
    };
    expect(findingsFor(saving)).toMatchObject([
      { rule: 'slow-step', evidence: expect.stringMatching(/^In rank 2: Step 8 .*"save"/) },
    ]);
  });
});

test.each([
  { name: 'a halo exchange', meet: halo },
  { name: 'a ring', meet: ring },
  { name: 'a grid of communicators', meet: grid },
])('in $name, the cause is named, and no rank that passed the delay on', ({ meet }) => {
  for (const late of [0, 3, 5])
    expect(findingsOf(jobOf(meet, loading(late), 6))).toMatchObject(only(late, /^(?!.*Also late).*"load"/));
});

test('a delay that reaches only a few ranks is found', () => {
  const pipeline: Meeting = (job) => {
    for (const [i, rank] of job.ranks.slice(1).entries()) job.pass([[job.ranks[i], rank]]);
  };
  expect(findingsOf(jobOf(pipeline, loading(6), 8))).toMatchObject(
    only(6, /Rank 7 waited .* in MPI, [78]\d%/),
  );
  expect(findingsOf(jobOf(halo, loading(30), 64))).toMatchObject(only(30, /ranks that the delay reached/));
  expect(findingsOf(jobOf(pipeline, loading(), 8))).toEqual([]);
});

test('hosts that run ahead of their GPUs do not hide the one that cannot', () => {
  const findings = findingsOf(jobOf((job) => job.rcclAllReduce(), loading(2), 4, undefined, false));
  expect(findings).toMatchObject(only(2, /in RCCL.* on the host.*"load"/));
});

test('two ranks that are equally late are both named', () => {
  expect(findingsOf(jobOf(allReduce, loading(1, 6), 8))).toMatchObject(only(1, /Also late: rank 6\./));
});

test('groups that never meet are judged apart', () => {
  const halves: Meeting = (job) => {
    job.allReduce(job.ranks.slice(0, 2), 1);
    job.allReduce(job.ranks.slice(2), 2);
  };
  const rulesFor = (work: Work) => findingsOf(jobOf(halves, work)).map(({ rule, rank }) => [rule, rank]);
  expect(rulesFor(loading(3))).toEqual([['late-rank', 3]]);
  expect(rulesFor(loading(2, 3))).toEqual([['gpu-idle', undefined]]);
});

test('ranks that do not keep step are not taken to wait for each other', () => {
  const apart = jobOf(() => {}, loading(2));
  expect(findingsOf(apart).map(({ rule }) => rule)).toEqual(['gpu-idle']);
});

test('nor are ranks that go at one pace, of which one began later', () => {
  const staggered: Work = (rank, step) => rank.work(step === 1 && rank.number === 2 ? 20 * MS : 0);
  const writing: Meeting = (job) => {
    for (const rank of job.ranks) rank.work(40 * MS);
  };
  expect(findingsOf(jobOf(writing, staggered)).map(({ rule }) => rule)).toEqual(['gpu-idle']);
});

test('the steps alone tell the late rank, also if the exchange takes as long as its delay', () => {
  const slowLinks: Meeting = (job) => {
    job.allReduce();
    for (const rank of job.ranks) rank.work(40 * MS);
  };
  expect(findingsOf(jobOf(slowLinks, loading(2)), false)).toContainEqual(
    expect.objectContaining(only(2, /"load"/)[0]),
  );
});

test('ranks that use RCCL, and wait for one in a library that was not traced, tell it by their steps', () => {
  const job = new IdealJob(4);
  for (let step = 1; step <= 20; step++) {
    for (const rank of job.ranks) rank.push('step');
    job.rcclAllReduce();
    for (const rank of job.ranks) {
      loading(2)(rank, step);
      rank.launch(10 * MS);
      rank.synchronize();
    }
    job.allReduce();
    for (const rank of job.ranks) rank.pop();
  }
  expect(findingsOf(job, false)).toMatchObject(only(2, /going by when each rank ends.*"load"/));
});

test('a rank without GPU work is named if it is late, and only then', () => {
  const others = (job: IdealJob) => job.ranks.filter(({ number }) => number !== 2);
  const writing: Work = (rank) => rank.work(rank.number === 2 ? 40 * MS : 0);
  expect(findingsOf(jobOf(allReduce, () => {}, 4, others))).toEqual([]);
  expect(findingsOf(jobOf(allReduce, writing, 4, others))).toMatchObject(only(2, /last to \d+ of \d+ coll/));
});

test('a late rank does not hide what the collectives themselves cost', () => {
  const slowLinks: Meeting = (job) => {
    job.rcclAllReduce(30 * MS);
    for (const rank of job.ranks) rank.synchronize();
  };
  const findings = findingsOf(jobOf(slowLinks, loading(2)));
  expect(findings.map(({ rule }) => rule)).toEqual(['late-rank', 'exposed-communication']);
  expect(Number(findings[1].at_stake_ns) / Number(findings[0].at_stake_ns)).toBeCloseTo(30 / 40, 1);
});

test.each([
  [60, ['late-rank', 'gpu-idle']],
  [200, ['gpu-idle', 'late-rank']],
])('beside %i ms on every host, inferred waits blame no GPU that waited', (ms, rules) => {
  const work: Work = (rank) => rank.work((ms + (rank.number === 2 ? 40 : 0)) * MS);
  const findings = findingsOf(jobOf(allReduce, work), false);
  expect(findings.map(({ rule }) => rule)).toEqual(rules);
  expect(findings[rules.indexOf('gpu-idle')].evidence).toMatch(/^GPU \d of node2 was idle/);
});

test('a rank that is seldom last is named only if the others hardly ever are', () => {
  const rulesFor = (othersMs: number) => {
    const work: Work = (rank, step) => {
      if (step % 2 === 0 && step < 18) rank.work(rank.number === 2 ? 20 * MS : 0);
      else rank.work(rank.number === [0, 1, 3][step % 3] ? othersMs * MS : 0);
    };
    return findingsOf(jobOf(allReduce, work)).map(({ rule }) => rule);
  };
  expect(rulesFor(0)).toContain('late-rank');
  expect(rulesFor(4)).not.toContain('late-rank');
});

test("the tests of a loop that polls count once, and leave the host's own work its share", () => {
  const job = new IdealJob(1);
  const [rank] = job.ranks;
  for (let step = 0; step < 20; step++) {
    rank.launch(MS);
    rank.synchronize();
    for (let test = 0; test < 10; test++) {
      rank.work(MS);
      rank.call('MPI_Test', rank.host + 2 * MS, {});
    }
    rank.call('MPI_Recv', 0, { comm_size: 1, bytes: 8, peer: 0 });
    rank.work(70 * MS);
  }
  expect(findingsOf(job)[0].evidence).toMatch(
    /own code \(71%\), MPI_Test \(20%\), a loop that polls MPI \(9.0%\)/,
  );
});
