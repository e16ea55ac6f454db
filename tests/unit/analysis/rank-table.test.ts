// Each rank's time, in jobs on an ideal clock.
import { expect, test } from 'vitest';
import { runsOf } from '../../../src/analysis/runs';
import { analyse } from '../../../src/report/analyse';
import { markdown } from '../../../src/report/markdown';
import { reportDocument } from '../../../src/report/of-report';
import type { Report } from '../../../src/report/report';
import { plainText } from '../../../src/report/text';
import { IdealJob } from '../../support/made-up/ideal-job';
import { tempFolder } from '../../support/temp';

const MS = 1e6;
const NAMING = { mangled: false, truncate: false, rename: false };
const tmp = tempFolder();

interface Plan {
  size?: number;
  by?: 'MPI' | 'RCCL' | 'untraced';
  hostMs?: (rank: number, step: number) => number;
  usesGpu?: (rank: number) => boolean;
}

/** Each of 12 steps has the host's work, 10 ms of kernels and a reduction, which takes RCCL 5 ms. */
function reportOf({ size = 4, by = 'MPI', hostMs = () => 0, usesGpu = () => true }: Plan): Report {
  const job = new IdealJob(size);
  const working = job.ranks.filter(({ number }) => usesGpu(number));
  for (const rank of working) rank.launch(1000);
  for (let step = 0; step < 12; step++) {
    for (const rank of working) rank.push('step');
    for (const rank of job.ranks) rank.work(hostMs(rank.number, step) * MS);
    for (const rank of working) rank.launch(10 * MS);
    if (by === 'RCCL') job.rcclAllReduce(5 * MS);
    for (const rank of working) rank.synchronize();
    if (by !== 'RCCL') job.allReduce();
    for (const rank of working) rank.pop();
  }
  return analyse(runsOf(job.trace(by === 'MPI')), NAMING, tmp).report;
}

/** By rank: compute, communication, waiting and other, in ms for each step. */
const perStep = ({ ranks = [], steps }: Report) =>
  ranks.map((it) =>
    [it.compute_ns, it.communication_ns, it.waiting_ns, it.other_ns].map(
      (ns) => ns && Math.round(ns / MS / (12 - (steps?.warm_up ?? 0))),
    ),
  );
const tableIn = (report: Report) => plainText(reportDocument(report, 3), 120).split('\n\n')[1].split('\n');
const namesIn = (report: Report) => tableIn(report).map((line) => line.split('  ')[0]);

test.each([
  ['MPI', 0],
  ['RCCL', 5],
  ['untraced', null],
] as const)('the others wait for a late rank: %s', (by, communication) => {
  const waits = [10, communication, 40, 0];
  const report = reportOf({ by, hostMs: (rank) => (rank === 2 ? 40 : 0) });
  expect(perStep(report)).toEqual([waits, waits, [10, communication, 0, 40], waits]);
});

test('ranks that are late in turn all wait, and that is no communication', () => {
  const report = reportOf({ by: 'RCCL', hostMs: (rank, step) => (step % 4 === rank ? 40 : 0) });
  expect(perStep(report).map((it) => it.slice(0, 3))).toEqual(Array(4).fill([10, 5, 30]));
});

test('ranks that are slow alike do not wait', () => {
  expect(perStep(reportOf({ by: 'RCCL', hostMs: () => 40 }))).toEqual(Array(4).fill([10, 5, 0, 40]));
});

test('waits that were not traced are unknown, unless the steps show a late rank', () => {
  const plan: Plan = { by: 'untraced', usesGpu: (rank) => rank > 0, hostMs: (rank) => (rank ? 0 : 30) };
  expect(perStep(reportOf(plan))).toEqual(Array(3).fill([10, null, null, 20]));
});

test('a rank without GPU work has its row', () => {
  const report = reportOf({ size: 3, usesGpu: (rank) => rank > 0, hostMs: (rank) => (rank ? 0 : 30) });
  // Its first step comes before its first exchange.
  expect(perStep(report)).toEqual([
    [0, 0, 0, Math.round((11 * 30) / (12 - (report.steps?.warm_up ?? 0)))],
    [10, 0, 20, 0],
    [10, 0, 20, 0],
  ]);
  expect(namesIn(report)).toEqual([
    'Rank',
    'Rank 0 on node0, no GPU work',
    'Rank 1 on node1',
    'Rank 2 on node2',
  ]);
});

test("a rank without GPU work is measured without MPI's start and end, and the others' start-up", () => {
  const job = new IdealJob(2);
  const [idle, working] = job.ranks;
  for (const rank of job.ranks) rank.call('MPI_Init', 500 * MS, {});
  working.work(300 * MS);
  job.allReduce();
  for (let step = 0; step < 12; step++) {
    working.launch(10 * MS);
    working.synchronize();
    job.allReduce();
  }
  for (const rank of job.ranks) rank.call('MPI_Finalize', rank.host + 500 * MS, {});
  const { ranks = [] } = analyse(runsOf(job.trace()), NAMING, tmp).report;
  const { span_ns, waiting_ns } = ranks[idle.number];
  expect([span_ns, waiting_ns].map((ns) => Math.floor(Number(ns) / MS))).toEqual([120, 120]);
});

test('a large job shows its medians and outliers, and JSON has all ranks', () => {
  const late: Record<number, number> = { 71: 40, 13: 20, 90: 5 };
  const report = reportOf({ size: 96, hostMs: (rank) => late[rank] ?? 0, usesGpu: (rank) => rank % 8 > 0 });
  expect(report.ranks?.map(({ rank }) => rank)).toEqual([...Array(96).keys()]);
  expect(namesIn(report)).toEqual([
    'Rank (3 of 96)',
    'Median of 84',
    'Median of 12, no GPU work',
    'Rank 71 on node71',
    'Rank 13 on node13',
    'Rank 90 on node90',
  ]);
  expect(markdown(reportDocument(report, 3))).toMatch(/### Ranks\n\n(\|.*\n){7}\nAnd 93 more/);
});

test('one rank alone has no table', () => {
  expect(reportOf({ size: 1 }).ranks).toBeUndefined();
});
