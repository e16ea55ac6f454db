// What tracing the GPU adds to a launch, a graph node and a copy, and its memory over many dispatches.
import { join } from 'node:path';
import { execa } from 'execa';
import { buildApp } from '../../support/apps.js';
import { gpuEnvironment } from '../../support/machine.js';
import { cliPeakMib } from '../cli-memory.js';
import { firstRelease } from '../first-release.js';
import {
  expectRecords,
  fewerRepeats,
  type Group,
  interleave,
  median,
  medianTimes,
  type Scale,
  type Times,
} from '../measure.js';
import type { Row } from '../report.js';
import { countInCsv, underOurs } from '../tracers/ours.js';

type Workload = 'launch' | 'graph' | 'copy';
type Sample = Times & { peakMib: number };

/** What programs/gpu_loop.hip does before it starts its clocks. */
const WARM_UP = { launch: 500, graph: 500, copy: 1 };

const gpuLoop = await buildApp('../bench/programs/gpu_loop');
const bareIntercept = await buildApp('../bench/programs/bare_intercept', { shared: true });

function startLoop([file, ...words]: string[], HSA_TOOLS_LIB?: string) {
  return execa(file, words, { env: { ...gpuEnvironment(), VGPU_KERNEL_NS: '0', HSA_TOOLS_LIB } });
}

async function untraced(workload: Workload, count: number, tool?: string): Promise<Sample> {
  return JSON.parse((await startLoop([gpuLoop, workload, `${count}`], tool)).stdout);
}

async function traced(workload: Workload, count: number, folder: string, cli?: string) {
  const stub = startLoop([
    ...underOurs(['-r', '-f', 'csv'], folder, cli),
    gpuLoop,
    workload,
    `${count}`,
    'traced',
  ]);
  const cliMib = await cliPeakMib(stub);
  const [file, name] =
    workload === 'copy' ? ['memory_copy', 'MEMORY_COPY_HOST_TO_DEVICE'] : ['kernel', 'empty'];
  const found = await countInCsv(join(folder, `run_${file}_trace.csv`), name);
  expectRecords('rocprof-ts', found, count + WARM_UP[workload]);
  return { ...(JSON.parse((await stub).stdout) as Sample), cliMib };
}

async function times(scale: Scale): Promise<Row[]> {
  // So many that what the CLI does once in a run weighs little.
  const kernels = scale.million / 2;
  const copies = scale.million / 50;
  const first = firstRelease(scale);
  const samples = await interleave<string, Sample>(scale, {
    launch: () => untraced('launch', kernels),
    'launch, ours': (folder) => traced('launch', kernels, folder),
    'launch, first': (folder) => traced('launch', kernels, folder, first),
    'launch, floor': () => untraced('launch', kernels, bareIntercept),
    graph: () => untraced('graph', kernels),
    'graph, ours': (folder) => traced('graph', kernels, folder),
    'graph, first': (folder) => traced('graph', kernels, folder, first),
    'graph, floor': () => untraced('graph', kernels, bareIntercept),
    copy: () => untraced('copy', copies),
    'copy, ours': (folder) => traced('copy', copies, folder),
  });
  const added = (workload: Workload, by: string) =>
    medianTimes(samples[`${workload}, ${by}`], samples[workload]);
  const kernelRows = (measure: string, workload: Workload): Row[] => {
    const row = { measure, unit: 'ns', ours: added(workload, 'ours') };
    return [
      { ...row, beside: 'an untraced launch', other: medianTimes(samples.launch), target: { atMost: 1 } },
      { ...row, beside: 'the first release', other: added(workload, 'first'), target: { atMost: 1 } },
      { ...row, beside: 'a bare intercept queue', other: added(workload, 'floor') },
    ];
  };
  return [
    ...kernelRows('Added to an empty launch', 'launch'),
    ...kernelRows('Added to a graph node', 'graph'),
    {
      measure: 'Added to a copy that is waited for',
      unit: 'ns',
      ours: added('copy', 'ours'),
      beside: 'an untraced copy',
      other: medianTimes(samples.copy),
    },
  ];
}

async function peaks(scale: Scale): Promise<Row[]> {
  const { short, long } = await interleave(fewerRepeats(scale), {
    short: (folder) => traced('launch', scale.million / 10, folder),
    long: (folder) => traced('launch', scale.million, folder),
  });
  const row = (who: string, peak: 'peakMib' | 'cliMib'): Row => ({
    measure: `${who} peak memory, 1 million dispatches`,
    unit: 'MiB',
    ours: median(long.map((sample) => sample[peak])),
    beside: '100,000 dispatches',
    other: median(short.map((sample) => sample[peak])),
    target: { atMost: 1.1 },
  });
  return [row('Program', 'peakMib'), row('CLI', 'cliMib')];
}

export const launches: Group = async (scale) => [...(await times(scale)), ...(await peaks(scale))];
