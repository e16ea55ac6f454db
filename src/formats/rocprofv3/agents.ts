import {
  AGENT_PROPERTIES,
  type Agent,
  CACHE_PROPERTIES,
  LINK_PROPERTIES,
  MEMORY_BANK_PROPERTIES,
} from '../../model/agent';
import type { JsonObject } from './json-text';
import { bigintIn, type Loose, listIn, numberIn, textIn } from './loose';

/** The fields of the driver's packed words, from bit 0. One bit wide, unless a width follows. */
const FIELDS: Readonly<Record<string, string>> = {
  sdma_fw_version: 'uCodeSDMA:10 uCodeRes:22',
  fw_version: 'uCode:10 Major:6 Minor:8 Stepping:8',
  capability: `HotPluggable HSAMMUPresent SharedWithGraphics QueueSizePowerOfTwo QueueSize32bit QueueIdleEvent
    VALimit WatchPointsSupported WatchPointsTotalBits:4 DoorbellType:2 AQLQueueDoubleMap DebugTrapSupported
    WaveLaunchTrapOverrideSupported WaveLaunchModeSupported PreciseMemoryOperationsSupported
    DEPRECATED_SRAM_EDCSupport Mem_EDCSupport RASEventNotify ASICRevision:4 SRAM_EDCSupport SVMAPISupported
    CoherentHostAccess DebugSupportedFirmware`,
};
const BANK_FLAGS = 'HotPluggable NonVolatile';
const CACHE_TYPE = 'Data Instruction CPU HSACU';
const LINK_FLAGS = 'Override NonCoherent NoAtomics32bit NoAtomics64bit NoPeerToPeerDMA';
const UUID_BYTES = Array.from({ length: 16 }, (_, index) => `value${index}:8`).join(' ');

/** For an index into `Process.agents`. A handle is opaque, and 0 (for NaN) means none. */
export function agentHandle(agent: number): number {
  return agent >= 0 ? agent + 1 : 0;
}

export function agentObject(agent: Agent): JsonObject {
  const { properties, memoryBanks, caches, links } = agent;
  const isGpu = agent.type === 'GPU';
  const hip = Number(!isGpu || agent.hipDevice !== undefined);
  const values = AGENT_PROPERTIES.map((name) => [
    name,
    FIELDS[name] ? unpack(properties[name], FIELDS[name]) : properties[name],
  ]);
  return {
    size: 312,
    id: { handle: agentHandle(agent.logicalId) },
    type: isGpu ? 2 : 1,
    ...Object.fromEntries(values.slice(0, 2)),
    mem_banks_count: memoryBanks.length,
    caches_count: caches.length,
    io_links_count: links.length,
    ...Object.fromEntries(values.slice(2)),
    workgroup_max_dim: dimensions(agent.workgroupMaxDim),
    grid_max_dim: dimensions(agent.gridMaxDim),
    name: agent.name,
    vendor_name: agent.vendorName,
    product_name: agent.productName,
    model_name: agent.modelName,
    node_id: agent.nodeId,
    logical_node_id: agent.logicalId,
    logical_node_type_id: agent.typeIndex,
    // RCCL and rocDecode see GPUs through HIP.
    runtime_visibility: { hsa: Number(agent.visibleToHsa), hip, rccl: hip, rocdecode: hip },
    uuid: { bytes: unpack(agent.uniqueId, UUID_BYTES) },
    mem_banks: memoryBanks.map((bank) => ({ ...bank, flags: unpack(bank.flags, BANK_FLAGS) })),
    caches: caches.map((cache) => ({ ...cache, type: unpack(cache.type, CACHE_TYPE) })),
    io_links: links.map((link) => ({ ...link, flags: unpack(link.flags, LINK_FLAGS) })),
    gpu_index: isGpu ? agent.typeIndex : -1,
  };
}

/** The inverse of `agentObject`, for agents in the order of their logical ids. What is missing is blank. */
export function readAgents(objects: readonly Loose[]): Agent[] {
  const counts = { CPU: 0, GPU: 0, hip: 0 };
  return objects.map((it, logicalId) => {
    const type = numberIn(it?.type) === 2 ? 'GPU' : 'CPU';
    const isSeenBy = (runtime: string): boolean => numberIn(it?.runtime_visibility?.[runtime]) !== 0;
    const sizes = (of: Loose) => [numberIn(of?.x) || 0, numberIn(of?.y) || 0, numberIn(of?.z) || 0] as const;
    return {
      type,
      logicalId,
      nodeId: numberIn(it?.node_id) || logicalId,
      // A file that was made from a CSV file lists only the GPUs that its rows mention.
      typeIndex: Math.max(counts[type]++, numberIn(it?.logical_node_type_id) || 0),
      name: textIn(it?.name),
      vendorName: textIn(it?.vendor_name),
      productName: textIn(it?.product_name),
      modelName: textIn(it?.model_name),
      uniqueId: BigInt.asUintN(64, pack(it?.uuid?.bytes, UUID_BYTES)),
      properties: valuesIn(it, AGENT_PROPERTIES, FIELDS),
      workgroupMaxDim: sizes(it?.workgroup_max_dim),
      gridMaxDim: sizes(it?.grid_max_dim),
      memoryBanks: listIn(it?.mem_banks).map((bank) =>
        valuesIn(bank, MEMORY_BANK_PROPERTIES, { flags: BANK_FLAGS }),
      ),
      caches: listIn(it?.caches).map((cache) => valuesIn(cache, CACHE_PROPERTIES, { type: CACHE_TYPE })),
      links: listIn(it?.io_links).map((link) => valuesIn(link, LINK_PROPERTIES, { flags: LINK_FLAGS })),
      visibleToHsa: isSeenBy('hsa'),
      hipDevice: type === 'GPU' && isSeenBy('hip') ? counts.hip++ : undefined,
    };
  });
}

/** A device of PyTorch's `deviceProperties`, or any other of which so little is known. It may be NVIDIA's. */
interface Device {
  readonly productName: string;
  readonly computeUnits?: number;
  readonly waveSize?: number;
  readonly memoryBytes?: number;
}

/** The host as agent 0, and then device `n` as agent `n + 1`. */
export function agentsOfDevices(devices: readonly Device[]): Agent[] {
  const gpus = devices.map(({ productName, computeUnits, waveSize, memoryBytes }): object => ({
    ...{ type: 2, name: productName, product_name: productName },
    vendor_name: /^(AMD|NVIDIA)\b/.exec(productName)?.[0],
    ...{ cu_count: computeUnits, wave_front_size: waveSize, local_mem_size: memoryBytes },
  }));
  return readAgents([{ type: 1 }, ...gpus] as Loose[]);
}

function valuesIn<Name extends string>(
  object: Loose,
  names: readonly Name[],
  packed: Readonly<Record<string, string>>,
): Record<Name, bigint> {
  const values = names.map((name) => [
    name,
    bigintIn(object?.[name]) ?? pack(object?.[name], packed[name] ?? ''),
  ]);
  return Object.fromEntries(values);
}

function pack(values: Loose, fields: string): bigint {
  return fields.split(/\s+/).reduceRight((word, field) => {
    const [name, width = '1'] = field.split(':');
    return (word << BigInt(width)) | BigInt.asUintN(Number(width), bigintIn(values?.[name]) ?? 0n);
  }, 0n);
}

function dimensions([x, y, z]: readonly number[]): JsonObject {
  return { x, y, z };
}

function unpack(word: bigint, fields: string): JsonObject {
  const values: Record<string, bigint> = {};
  let rest = word;
  for (const field of fields.split(/\s+/)) {
    const [name, width = '1'] = field.split(':');
    values[name] = BigInt.asUintN(Number(width), rest);
    rest >>= BigInt(width);
  }
  return values;
}
