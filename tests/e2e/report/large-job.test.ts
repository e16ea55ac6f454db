// A job is measured in shares, on several threads.
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import type { Asked } from '../../../src/analysis/measure';
import { runsOf } from '../../../src/analysis/runs';
import type { Terms } from '../../../src/analysis/shares/measure-share';
import { forEachShare } from '../../../src/analysis/shares/parallel';
import { subjectsOf } from '../../../src/analysis/subjects';
import { openTraces } from '../../../src/formats/read';
import { analyse } from '../../../src/report/analyse';
import { projectRoot } from '../../setup/cache.mjs';
import { tempFolder } from '../../support/index.js';
import { copyAsJob, traceHost } from '../../support/made-up/large-job.js';

const NAMING = { mangled: false, truncate: false, rename: false };
let host: string[];

beforeAll(async () => {
  host = await traceHost(tempFolder(), 1000, ['--memory-allocation-trace', '--call-stacks']);
}, 120_000);

function jobOf(ranks: number, ranksOfAHost: number) {
  const folder = tempFolder();
  copyAsJob(host, folder, ranks, ranksOfAHost);
  return folder;
}

async function runsIn(folder: string) {
  const { trace } = await openTraces([folder]);
  onTestFinished(() => trace.close());
  return runsOf(trace);
}

async function analysisOf(folder: string, asked: Asked) {
  const all = { curves: true, series: true, ...asked };
  const { report, charts } = analyse(await runsIn(folder), NAMING, tempFolder(), undefined, all);
  const { utilisation, memory, histograms } = charts();
  return { report, utilisation, memory, histograms };
}

test.each([
  ['five hosts', 8],
  ['one crowded host', 40],
  ['a crowded host and another', 32],
])('threads change nothing in the report of %s', async (_, ranksOfAHost) => {
  const folder = jobOf(40, ranksOfAHost);
  const alone = await analysisOf(folder, { threads: 1, shareRecords: 3000 });
  expect(alone.report.processes).toHaveLength(40);
  expect(await analysisOf(folder, { threads: 3, shareRecords: 3000 })).toEqual(alone);
});

test('a crowded host has the figures that it has as one share', async () => {
  const folder = jobOf(24, 24);
  const [whole, divided] = [await analysisOf(folder, {}), await analysisOf(folder, { shareRecords: 3000 })];
  expect(whole.report.gpus).toHaveLength(8);
  expect(whole.report.memory?.length).toBeGreaterThanOrEqual(8);
  expect(divided).toEqual(whole);
});

// The calling thread repeats a task that failed on a helper, so the tests above would pass without any.
test('another thread measures a share, and as this one does', async () => {
  const { subjects } = subjectsOf(await runsIn(jobOf(16, 8)), NAMING);
  const terms: Terms = {
    ...{ asked: {}, tmpFolder: tempFolder(), hasStacks: true, sortBytes: 1 << 20, lastNs: 1e9 },
    ...{ largestKernels: new Set(), largestRanges: new Set() },
  };
  const shares = new Array(3000).fill(subjects.slice(-1));
  const [own] = forEachShare('measure', [shares[0]], terms, NAMING, 1);
  // Each input is asked for once for the helpers, and again if this thread takes the task.
  const asked = new Array(shares.length).fill(0);
  let index = 0;
  for (const result of forEachShare('measure', shares, terms, NAMING, 2, (at) => void asked[at]++))
    if (asked[index++] === 1) return expect(result.root).toEqual(own.root);
  expect.unreachable('no helper gave a result');
});

test('a job may have more files than a process may open', async () => {
  const command = [join(projectRoot, 'bin/rocprof-ts'), 'report', jobOf(200, 8), '--json'];
  const { stdout } = await execa('prlimit', ['--nofile=160', ...command]);
  expect(JSON.parse(stdout)).toMatchObject({ complete: true, runs: 1, processes: { length: 200 } });
});
