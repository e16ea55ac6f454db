// A realistic loop, traced and not. Two processes take turns at short batches, so that drift meets both.
import { mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import { execa } from 'execa';
import { buildApp } from '../../support/apps.js';
import { gpuEnvironment } from '../../support/machine.js';
import { cliOf } from '../cli-memory.js';
import { expectRecords, type Group, inScratchFolder, median, type Scale } from '../measure.js';
import type { Row } from '../report.js';
import { countInCsv, underOurs } from '../tracers/ours.js';

const ROUNDS = 200;
const BATCHES = 20;
const PAIRS = 10;
/** Student's t for 95%, with one degree of freedom fewer than the pairs. */
const T = 2.262;

const pacedLoop = await buildApp('../bench/programs/paced_loop');

function startLoop([file, ...words]: string[]) {
  const subprocess = execa(file, words, { env: { ...gpuEnvironment(), VGPU_KERNEL_NS: '20000' } });
  const lines = createInterface({ input: subprocess.stdout })[Symbol.asyncIterator]();
  return {
    pid: subprocess.pid as number,
    /** The time of one round. */
    async batch(): Promise<number> {
      subprocess.stdin.write(`${ROUNDS}\n`);
      return Number((await lines.next()).value) / ROUNDS;
    },
    async end(): Promise<void> {
      subprocess.stdin.end();
      await subprocess;
    },
  };
}

/** One pair of processes. Each has a layout in memory of its own, so the pairs are what varies independently. */
async function pair(scratch: string, batches: number): Promise<{ plain: number; ratio: number }> {
  const folder = mkdtempSync(join(scratch, 'pair-'));
  const loops = [startLoop([pacedLoop]), startLoop([...underOurs(['-r'], folder), pacedLoop])];
  const times: number[][] = [[], []];
  await Promise.all(loops.map((loop) => loop.batch()));
  for (let batch = 0; batch < batches; batch++) {
    for (const side of batch % 2 ? [0, 1] : [1, 0]) times[side].push(await loops[side].batch());
  }
  await Promise.all(loops.map((loop) => loop.end()));
  for (const [file, name] of [
    ['kernel', 'scale'],
    ['memory_copy', 'DEVICE_TO_HOST'],
  ])
    expectRecords(
      'rocprof-ts',
      await countInCsv(join(folder, `run_${file}_trace.csv`), name),
      (batches + 1) * ROUNDS,
    );
  return { plain: median(times[0]), ratio: median(times[1].map((traced, i) => traced / times[0][i])) };
}

async function slowdown({ isQuick }: Scale, scratch: string): Promise<Row> {
  const pairs = [];
  for (let done = 0; done < (isQuick ? 2 : PAIRS); done++)
    pairs.push(await pair(scratch, isQuick ? 1 : BATCHES));
  const mean = pairs.reduce((sum, { ratio }) => sum + ratio, 0) / pairs.length;
  const variance = pairs.reduce((sum, { ratio }) => sum + (ratio - mean) ** 2, 0) / (pairs.length - 1);
  const margin = T * Math.sqrt(variance / pairs.length);
  const other = median(pairs.map(({ plain }) => plain));
  return {
    measure: `Launch, copy and synchronise (95%: ${(mean - margin).toFixed(3)} to ${(mean + margin).toFixed(3)}x)`,
    unit: 'ns',
    ours: mean * other,
    beside: 'untraced',
    other,
    target: { atMost: 1.05 },
  };
}

/** All of the CLI's threads, while a program that has traced some work waits for its input. */
async function idleCollector({ isQuick }: Scale, folder: string): Promise<Row> {
  const loop = startLoop([...underOurs(['-r'], folder), pacedLoop]);
  await loop.batch();
  const tasks = `/proc/${cliOf(loop.pid)}/task`;
  const cpuNs = () =>
    readdirSync(tasks).reduce(
      (sum, task) => sum + Number(readFileSync(`${tasks}/${task}/schedstat`, 'utf8').split(' ')[0]),
      0,
    );
  await setTimeout(isQuick ? 0 : 1000);
  const [before, began] = [cpuNs(), performance.now()];
  await setTimeout(isQuick ? 100 : 10_000);
  const ours = (cpuNs() - before) / (performance.now() - began);
  await loop.end();
  return {
    measure: 'The collector while the program idles',
    unit: 'µs/s',
    ours,
    beside: '1% of a core',
    other: 10_000,
    target: { atMost: 1 },
  };
}

export const loop: Group = (scale) =>
  inScratchFolder(async (folder) => [await slowdown(scale, folder), await idleCollector(scale, folder)]);
