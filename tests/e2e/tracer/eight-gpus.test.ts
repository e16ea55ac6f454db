// A node of eight gfx942 on two sockets, with a topology of full size.
import { statSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openCapture } from '../../../src/capture/open';
import { accountOf, expectTruth, LIFELIKE, workOf } from '../../support/checks/gpu-work.js';
import {
  buildApp,
  newestRuntime,
  type Run,
  type Runtime,
  runtimes,
  trace,
  untraced,
} from '../../support/index.js';
import { readResults } from '../../support/readers/json.js';

const env = { ...LIFELIKE, VGPU_MODEL: 'gfx942' };
const GPUS = [0, 1, 2, 3, 4, 5, 6, 7];
const SOCKETS = 2;

const build = (name: string, runtime?: Runtime, link?: ('hip' | 'roctx')[]) =>
  buildApp(name, { runtime, link, flags: ['--offload-arch=gfx942'] });

function processesOf(run: Run) {
  expect(run.exitCode, run.stderr).toBe(0);
  const { processes, close } = openCapture(run.file('.capture'));
  onTestFinished(close);
  return processes;
}

/** Each node's numbered entries in `folder`, as another program reads them from the driver. */
async function driverFiles(folder: string): Promise<Record<string, number>[][]> {
  const script = `
    const { readdirSync, readFileSync } = require('fs');
    const numbered = (path) => readdirSync(path).map((_, index) => path + index + '/');
    const read = (entry) => readFileSync(entry + 'properties', 'utf8');
    const nodes = numbered('/sys/class/kfd/kfd/topology/nodes/');
    console.log(JSON.stringify(nodes.map((node) => numbered(node + '${folder}/').map(read))));`;
  const nodes: string[][] = JSON.parse((await untraced([process.execPath, '-e', script], { env })).stdout);
  const parse = (text: string) =>
    Object.fromEntries([...text.matchAll(/^(\w+) (\d+)$/gm)].map(([, name, value]) => [name, Number(value)]));
  return nodes.map((entries) => entries.map(parse));
}

const inNumbers = (entry: Readonly<Record<string, bigint>>) =>
  Object.fromEntries(Object.entries(entry).map(([name, value]) => [name, Number(value)]));

describe.each(runtimes.filter(({ version }) => version >= '6.3'))('HIP $version', (runtime) => {
  test('kernels, copies and scratch are on the GPUs that had them', async () => {
    const flags = ['--kernel-trace', '--memory-copy-trace', '--scratch-memory-trace', '-f', 'capture', 'csv'];
    const run = await trace([...flags, '-A', 'type-relative'], [await build('whole_node', runtime)], { env });
    const [{ agents }] = processesOf(run);
    const work = workOf(run);
    expectTruth(work);
    expect(work.kernels.map(({ gpu, tag }) => [gpu, tag])).toEqual(
      GPUS.flatMap((gpu) => Array(2).fill([gpu, gpu + 1])),
    );

    const ownerOf = (agent: number) => (agents[agent].type === 'CPU' ? -1 : agents[agent].hipDevice);
    expect(
      work.copies.map(({ sourceAgent, agent, size }) => ({
        from: ownerOf(sourceAgent),
        to: ownerOf(agent),
        bytes: size,
      })),
    ).toEqual(accountOf(work));

    const queueOf = (row: Record<string, unknown>) => `${row.Agent_Id} ${row.Queue_Id}`;
    const spills = run.gpuLog().flatMap((it) => (it.op === 'dispatch' && it.private_segment ? [it] : []));
    const allocations = run.csv('scratch_memory_trace').filter((row) => row.Operation.endsWith('ALLOC'));
    expect(spills.map(({ gpu }) => gpu)).toEqual(GPUS);
    expect(allocations.map(queueOf)).toEqual(spills.map((it) => `GPU ${it.gpu} ${it.hsa_queue}`));
    for (const [index, row] of allocations.entries())
      expect(Number(row.Allocation_Size)).toBeGreaterThanOrEqual(64 * spills[index].private_segment);
  });
});

test('HIP 7 takes scratch back from a queue when its limit is lowered', async () => {
  const app = await build('scratch_limit', newestRuntime);
  const run = await trace(['--scratch-memory-trace'], [app], { env: { ...env, VGPU_COUNT: '1' } });
  expect(run.exitCode, run.stderr).toBe(0);
  const rows = run.csv('scratch_memory_trace').sort((a, b) => Number(a.Start_Timestamp - b.Start_Timestamp));
  const events = rows.map((row) => `${row.Operation.slice('SCRATCH_MEMORY_'.length)} ${row.Alloc_Flags}`);
  // Flag 1 is for one use, which is all that the lower limit allows.
  expect(events).toEqual(['ALLOC 0', 'ASYNC_RECLAIM 0', 'FREE 0', 'ALLOC 1', 'FREE 1']);
});

test("the agents have the driver's caches and links, which take little room", async () => {
  const run = await trace(['--kernel-trace', '-f', 'capture', 'json'], [await build('each_gpu')], { env });
  const [{ agents }] = processesOf(run);
  expect(agents.map(({ type, hipDevice }) => hipDevice ?? type)).toEqual(['CPU', 'CPU', ...GPUS]);
  for (const gpu of agents.slice(SOCKETS))
    expect(gpu).toMatchObject({ name: 'gfx942', properties: { cu_count: 304n, num_xcc: 8n } });

  const caches = await driverFiles('caches');
  expect(caches.map(({ length }) => length)).toEqual([0, 0, ...GPUS.map(() => 626)]);
  expect(agents.map((agent) => agent.caches.map(inNumbers))).toEqual(caches);
  const links = await driverFiles('io_links');
  expect(agents.map((agent) => agent.links.map(inNumbers))).toEqual(
    links.map((node) => node.map(({ recommended_sdma_engine_id_mask: _, ...link }) => link)),
  );
  const idsOf = (entries: { processor_id_low?: unknown }[]) =>
    entries.map((it) => Number(it.processor_id_low));
  const inJson: { caches: [] }[] = readResults(run.file('results.json')).agents;
  expect(inJson.map((agent) => idsOf(agent.caches))).toEqual(caches.map(idsOf));
  // As the driver's files, they would take more than 1 MB.
  expect(statSync(run.file('.capture')).size).toBeLessThan(128 << 10);
});

test('the smallest flight recorder keeps the agents and kernels of a process that starts when names have no more room', async () => {
  const [server, visitor] = [await build('server', undefined, ['hip', 'roctx']), await build('each_gpu')];
  // Texts fill their share of the room for names, and then the kernels of eight GPUs the rest.
  const fill = 'echo names 30000 | "$0"; for round in $(seq 9); do "$1"; done';
  const script = `${fill}; echo marks 100000 kernels 3 | ROCR_VISIBLE_DEVICES=7 "$0"`;
  const flags = ['--max-capture-size', '1M', '--kernel-trace', '--marker-trace', '-f', 'capture'];
  const run = await trace(flags, ['sh', '-c', script, server, visitor], { env });
  const working = processesOf(run).filter(({ counts }) => counts.has('KERNEL_DISPATCH'));
  expect(run.stderr).not.toContain('incomplete');
  const [{ agents }] = working;
  expect(agents.map(({ caches }) => caches.length)).toEqual([0, 0, ...GPUS.map(() => 626)]);
  expect(workOf(run, working[0].pid).kernels).toMatchObject(Array(3).fill({ gpu: 7, symbol: '_Z5servev' }));
});

test('a capture of the first release, which holds the files themselves, still has its caches and links', () => {
  const { processes, close } = openCapture('tests/fixtures/capture-1/version-1_results.capture');
  onTestFinished(close);
  expect(processes[0].agents[1]).toMatchObject({
    caches: [{ size: 16n }, { size: 8192n }],
    links: [{ node_to: 0n }, { node_to: 2n }],
  });
});
