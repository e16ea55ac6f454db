/** The agents and the GPU code of every trace that is held in memory. */
import { AGENT_PROPERTIES, type Agent } from '../../../src/model/agent';
import { type Code, type CodeObject, type Kernel, NO_CODE } from '../../../src/model/code';

function agent(type: Agent['type'], nodeId: number, logicalId: number, typeIndex: number): Agent {
  const isGpu = type === 'GPU';
  const zeros = Object.fromEntries(AGENT_PROPERTIES.map((name) => [name, 0n])) as Agent['properties'];
  const properties = isGpu
    ? { simd_count: 416n, cu_count: 104n, max_waves_per_simd: 8n, wave_front_size: 64n }
    : { cpu_cores_count: 8n };
  return {
    ...{ type, nodeId, logicalId, typeIndex, uniqueId: BigInt(nodeId) },
    name: isGpu ? 'gfx90a' : 'Test CPU',
    vendorName: isGpu ? 'AMD' : 'CPU',
    productName: `Test ${type}`,
    modelName: '',
    properties: { ...zeros, ...properties },
    workgroupMaxDim: isGpu ? [1024, 1024, 1024] : [0, 0, 0],
    gridMaxDim: isGpu ? [2 ** 31 - 1, 65_535, 65_535] : [0, 0, 0],
    ...{ memoryBanks: [], caches: [], links: [] },
    visibleToHsa: true,
    hipDevice: isGpu ? typeIndex : undefined,
  };
}

/** Node 1 cannot be read, so that each mode of `-A` gives the GPUs other numbers. */
export const AGENTS: readonly Agent[] = [agent('CPU', 0, 0, 0), agent('GPU', 2, 1, 0), agent('GPU', 3, 2, 1)];

function codeObject(id: number): [number, CodeObject] {
  const load = { loadBase: id << 20, loadBytes: 8192, loadDelta: id << 20, loadedNs: 0 };
  return [
    id,
    { agent: id, uri: 'file:///home/user/app#offset=4096&size=8192', storage: { type: 'none' }, ...load },
  ];
}

function kernel(
  id: number,
  own: Pick<Kernel, 'symbol' | 'groupBytes' | 'sgprs' | 'vgprs' | 'accumVgprs'>,
): [number, Kernel] {
  const place = { codeObject: id, kernelObject: (id << 20) + 0x500, entryOffset: 0x1100 };
  return [id, { ...place, kernargBytes: 16, kernargAlignment: 16, privateBytes: 0, ...own }];
}

/** Kernel N is in code object N, on agent N. */
export const CODE: Code = {
  ...NO_CODE,
  codeObjects: new Map([codeObject(1), codeObject(2)]),
  kernels: new Map([
    kernel(1, { symbol: '_Z5scalePfi.kd', groupBytes: 260, sgprs: 16, vgprs: 8, accumVgprs: 0 }),
    kernel(2, { symbol: 'plain.kd', groupBytes: 0, sgprs: 32, vgprs: 12, accumVgprs: 4 }),
  ]),
};
