// A realistic loop, traced and not. The processes take turns at short batches, so that drift meets them all.
import { mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import { execa } from 'execa';
import { buildApp } from '../../support/apps.js';
import { gpuEnvironment } from '../../support/machine.js';
import { cliOf } from '../cli-memory.js';
import { firstRelease } from '../first-release.js';
import { expectRecords, type Group, inScratchFolder, median, type Scale } from '../measure.js';
import type { Row } from '../report.js';
import { countInCsv, underOurs } from '../tracers/ours.js';

const ROUNDS = 200;
const BATCHES = 20;
const SETS = 10;
/** Student's t for 95%, with one degree of freedom fewer than the sets. */
const T = 2.262;

const pacedLoop = await buildApp('../bench/programs/paced_loop');
const stampsOnly = await buildApp('../bench/programs/stamps_only', { shared: true });

function startLoop([file, ...words]: string[], HSA_TOOLS_LIB?: string) {
  const subprocess = execa(file, words, {
    env: { ...gpuEnvironment(), VGPU_KERNEL_NS: '20000', HSA_TOOLS_LIB },
  });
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

type Side = 'plain' | 'floor' | 'first' | 'ours';

/** A process for each side. Each has a layout in memory of its own, so the sets are what varies independently. */
async function oneSet(scale: Scale, scratch: string): Promise<Record<Side, number[]>> {
  const batches = scale.isQuick ? 1 : BATCHES;
  const folders = [0, 1].map(() => mkdtempSync(join(scratch, 'set-')));
  const loops = [
    startLoop([pacedLoop]),
    startLoop([pacedLoop], stampsOnly),
    startLoop([...underOurs(['-r'], folders[0], firstRelease(scale)), pacedLoop]),
    startLoop([...underOurs(['-r'], folders[1]), pacedLoop]),
  ];
  const times: number[][] = loops.map(() => []);
  for (const loop of loops) await loop.batch();
  for (let batch = 0; batch < batches; batch++) {
    const order = [...loops.keys()];
    for (const side of batch % 2 ? order : order.reverse()) times[side].push(await loops[side].batch());
  }
  await Promise.all(loops.map((loop) => loop.end()));
  for (const folder of folders) {
    for (const [file, name] of Object.entries({ kernel: 'scale', memory_copy: 'DEVICE_TO_HOST' })) {
      const found = await countInCsv(join(folder, `run_${file}_trace.csv`), name);
      expectRecords('rocprof-ts', found, (batches + 1) * ROUNDS);
    }
  }
  const [plain, floor, first, ours] = times;
  return { plain, floor, first, ours };
}

async function slowdown(scale: Scale, scratch: string): Promise<Row[]> {
  const sets: Record<Side, number[]>[] = [];
  while (sets.length < (scale.isQuick ? 2 : SETS)) sets.push(await oneSet(scale, scratch));
  const plainNs = median(sets.map(({ plain }) => median(plain)));
  const meanOf = (values: number[]): number => values.reduce((a, b) => a + b) / values.length;
  const slowdowns = (side: Side): number[] =>
    sets.map((set) => median(set[side].map((time, batch) => time / set.plain[batch])));
  const row = (side: Side, beside: string): Row => {
    const others = slowdowns(side);
    const points = slowdowns('ours').map((ours, set) => 100 * (ours - others[set]));
    const mean = meanOf(points);
    const margin = T * Math.sqrt(meanOf(points.map((it) => (it - mean) ** 2)) / (points.length - 1));
    return {
      measure: `Launch, copy and synchronise: ${mean.toFixed(1)} ± ${margin.toFixed(1)} points more`,
      unit: 'ns',
      ours: meanOf(slowdowns('ours')) * plainNs,
      beside,
      other: meanOf(others) * plainNs,
    };
  };
  const twoPointsOverFloor = Number((1 + 0.02 / meanOf(slowdowns('floor'))).toFixed(3));
  return [
    row('plain', 'untraced'),
    { ...row('floor', 'only having the GPU stamp'), target: { atMost: twoPointsOverFloor } },
    { ...row('first', 'the first release'), target: { atMost: 1 } },
  ];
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
  inScratchFolder(async (folder) => [...(await slowdown(scale, folder)), await idleCollector(scale, folder)]);
