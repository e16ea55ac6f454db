// The machine's agents, and which of them a process sees.
import { readFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { openCapture } from '../../../src/capture/open';
import { buildApp, keepingJournal, type Run, type RunOptions, runtimes, trace } from '../../support/index.js';

const FORMATS = ['-f', 'csv', 'capture'];

function processesOf(run: Run) {
  expect(run.exitCode, run.stderr).toBe(0);
  const { processes, close } = openCapture(run.file('.capture'));
  onTestFinished(close);
  return processes;
}

async function visitGpus(env: RunOptions['env'], runtime = runtimes[0]) {
  const app = await buildApp('each_gpu', { runtime });
  const LD_PRELOAD = await buildApp('deny_files', { shared: true });
  const run = await trace(['--hip-trace', '--kernel-trace', ...FORMATS], [app], {
    env: { VGPU_COUNT: '3', LD_PRELOAD, ...env },
  });
  const [process] = processesOf(run);
  const busOf = (agent: number) => Number(process.agents[agent].properties.location_id >> 8n);
  const buses = run.stdout.split('\n').filter(Boolean).map(Number);

  // The program says which bus each of its devices is on. Both the agents and the dispatches must agree.
  const [byAgents, byDispatches]: number[][] = [[], []];
  for (const { hipDevice, logicalId } of process.agents) {
    if (hipDevice !== undefined) byAgents[hipDevice] = busOf(logicalId);
  }
  for (const batch of process.read('dispatches')) {
    for (let row = 0; row < batch.length; row++) byDispatches[batch.gridX[row] - 1] = busOf(batch.agent[row]);
  }
  expect({ byAgents, byDispatches }).toEqual({ byAgents: buses, byDispatches: buses });
  return { run, agents: process.agents, gpus: buses.map((bus) => bus - 0x10) };
}

test.for(runtimes)(
  'HIP $version: agent_info describes the machine, with only calls traced',
  async (runtime) => {
    const run = await trace(['--hip-trace'], [await buildApp('each_gpu', { runtime })]);
    const [cpu, , gpu] = run.csv('agent_info');
    expect(Object.keys(cpu)).toHaveLength(53);
    expect(cpu).toMatchObject({
      Agent_Type: 'CPU',
      Cu_Count: String(cpus().length),
      Name: cpus()[0].model.trim(),
    });
    expect(readFileSync('/proc/cpuinfo', 'utf8')).toContain(`cpu family\t: ${cpu.Family_Id}\n`);
    // As rocprofv3 writes it for the virtual GPU.
    expect(readFileSync(run.file('agent_info.csv'), 'utf8').split('\n')[3]).toBe(
      '2,2,"GPU",0,416,0,2147491840,8,64,0,64,64,1,104,8,8,1,16,4,32,90010,4098,29711,4352,0,129,2,3,8,24,3000,' +
        '1700,8,83,608215680,13,32,141,1024,4294967295,0,8531911666890178560,41001,1024,1024,1024,2147483647,' +
        '65535,65535,"gfx90a","AMD","Virtual gfx90a","aldebaran"',
    );
    expect(gpu).toMatchObject({ Lds_Size_In_Kb: '64', Cu_Per_Engine: '13', Grid_Max_Dim_X: '2147483647' });
  },
);

test('memory banks, caches, links and UUIDs are exact', async () => {
  const { agents } = await visitGpus({});
  expect(agents[2]).toMatchObject({
    uniqueId: 0x7667_7075_0000_0101n,
    memoryBanks: [{ heap_type: 1n, width: 4096n, size_in_bytes: 64n << 30n }],
    caches: [
      { level: 1n, size: 16n, type: 9n },
      { level: 2n, size: 8192n, type: 9n },
    ],
    links: [0n, 1n, 3n].map((node_to) => ({ node_from: 2n, node_to, type: node_to ? 11n : 2n })),
  });
});

test.for([
  { env: { ROCR_VISIBLE_DEVICES: '2,0' }, hsa: [1, 3], hip: [2, 0] },
  { env: { HIP_VISIBLE_DEVICES: '2,1,7,0' }, hsa: [1, 2, 3], hip: [2, 1] },
  { env: { HIP_VISIBLE_DEVICES: 'GPU-7667707500000101' }, hsa: [1, 2, 3], hip: [1] },
  { env: { HIP_VISIBLE_DEVICES: '', CUDA_VISIBLE_DEVICES: '1' }, hsa: [1, 2, 3], hip: [] },
  { env: { ROCR_VISIBLE_DEVICES: '2,1', CUDA_VISIBLE_DEVICES: '1' }, hsa: [2, 3], hip: [1] },
  // The runtime's node numbers then differ from the topology's.
  { env: { DENY_OPEN: '/dev/dri/renderD128' }, hsa: [2, 3], hip: [1, 2] },
])('every GPU keeps its number with $env', async ({ env, hsa, hip }) => {
  const { agents, gpus } = await visitGpus(env);
  expect(gpus).toEqual(hip);
  expect(agents.filter((agent) => agent.visibleToHsa).map(({ nodeId }) => nodeId)).toEqual([0, ...hsa]);
  expect(agents.slice(1).map(({ productName }) => productName)).toEqual(Array(3).fill('Virtual gfx90a'));
});

test('a node that cannot be read has no logical id', async () => {
  const { agents, gpus } = await visitGpus({ DENY_OPEN: '*/nodes/1/*', DENY_FOPEN: '*/nodes/1/*' });
  expect(gpus).toEqual([1, 2]);
  expect(agents.map(({ nodeId, logicalId, typeIndex }) => [nodeId, logicalId, typeIndex])).toEqual([
    [0, 0, 0],
    [2, 1, 0],
    [3, 2, 1],
  ]);
});

test("without the topology, the runtime's agents stand in", async () => {
  const [real, standIn] = [await visitGpus({}), await visitGpus({ DENY_OPEN: '*/topology/*' })];
  expect(standIn.agents.map(({ caches }) => caches.length)).toEqual([0, 0, 0, 0]);
  const columns = ['Node_Id', 'Agent_Type', 'Name', 'Product_Name', 'Cu_Count', 'Simd_Count', 'Gpu_Id'];
  columns.push('Gfx_Target_Version', 'Array_Count', 'Max_Waves_Per_Simd', 'Max_Engine_Clk_Fcompute');
  const cellsOf = ({ run }: typeof real) =>
    run.csv('agent_info').map((row) => columns.map((name) => row[name]));
  expect(cellsOf(standIn)).toEqual(cellsOf(real));
});

test('processes share one reading of the topology, also one that never starts a runtime', async () => {
  const apps = [await buildApp('each_gpu'), await buildApp('roctx_calls', { link: ['roctx'] })];
  const script = '"$1"; ROCR_VISIBLE_DEVICES=1 "$0"';
  const run = await trace(
    ['--hip-trace', '--marker-trace', ...FORMATS],
    keepingJournal(['sh', '-c', script, ...apps]),
  );
  const visible = processesOf(run).map(({ agents }) => agents.map(({ visibleToHsa }) => visibleToHsa));
  expect(visible).toEqual([
    [true, false, false],
    [true, false, true],
  ]);
  expect(run.files().filter((name) => name.endsWith('agent_info.csv'))).toHaveLength(2);
  expect(readFileSync(run.file('.journal'), 'latin1').split('1/caches/0/series')).toHaveLength(2);
});
