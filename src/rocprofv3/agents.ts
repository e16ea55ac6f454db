import { AGENT_PROPERTIES, type Agent } from '../model/agent';
import type { JsonObject } from './json-text';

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
