/** The driver's names and rocprofv3's, in the order of its outputs. Capabilities and versions are packed words. */
export const AGENT_PROPERTIES = [
  ...['cpu_cores_count', 'simd_count', 'cpu_core_id_base', 'simd_id_base'],
  ...['max_waves_per_simd', 'lds_size_in_kb', 'gds_size_in_kb', 'num_gws'],
  ...['wave_front_size', 'num_xcc', 'cu_count', 'array_count'],
  ...['num_shader_banks', 'simd_arrays_per_engine', 'cu_per_simd_array', 'simd_per_cu'],
  ...['max_slots_scratch_cu', 'gfx_target_version', 'vendor_id', 'device_id'],
  ...['location_id', 'domain', 'drm_render_minor', 'num_sdma_engines'],
  ...['num_sdma_xgmi_engines', 'num_sdma_queues_per_engine', 'num_cp_queues', 'max_engine_clk_ccompute'],
  ...['max_engine_clk_fcompute', 'sdma_fw_version', 'fw_version', 'capability'],
  ...['cu_per_engine', 'max_waves_per_cu', 'family_id', 'workgroup_max_size'],
  ...['grid_max_size', 'local_mem_size', 'hive_id', 'gpu_id'],
] as const;

/** `flags` has, from bit 0: hot-pluggable, non-volatile. */
export const MEMORY_BANK_PROPERTIES = [
  ...['heap_type', 'flags', 'width', 'mem_clk_max'],
  ...['size_in_bytes'],
] as const;

/** `size` is in KiB. `type` has, from bit 0: data, instruction, CPU, GPU. */
export const CACHE_PROPERTIES = [
  ...['processor_id_low', 'size', 'level', 'cache_line_size'],
  ...['cache_lines_per_tag', 'association', 'latency', 'type'],
] as const;

/** `flags` has, from bit 0: override, non-coherent, no 32-bit atomics, no 64-bit atomics, no peer DMA. */
export const LINK_PROPERTIES = [
  ...['type', 'version_major', 'version_minor', 'node_from'],
  ...['node_to', 'weight', 'min_latency', 'max_latency'],
  ...['min_bandwidth', 'max_bandwidth', 'recommended_transfer_size', 'flags'],
] as const;

/** 0 where a property does not apply or is not known. */
type Values<Names extends readonly string[]> = Readonly<Record<Names[number], bigint>>;

/** A CPU or GPU node of the driver's topology. */
export interface Agent {
  readonly type: 'CPU' | 'GPU';
  /** The driver's number. */
  readonly nodeId: number;
  /** From 0 over the nodes that can be read, CPUs included. */
  readonly logicalId: number;
  /** From 0 among those of its type. */
  readonly typeIndex: number;
  /** A GPU's instruction set, such as `gfx90a`, or a CPU's model. */
  readonly name: string;
  readonly vendorName: string;
  /** Empty for a GPU if no runtime of the run saw one like it. */
  readonly productName: string;
  readonly modelName: string;
  /** The first 8 bytes of its UUID, little-endian. The other 8 are 0. */
  readonly uniqueId: bigint;
  readonly properties: Values<typeof AGENT_PROPERTIES>;
  readonly workgroupMaxDim: readonly [x: number, y: number, z: number];
  readonly gridMaxDim: readonly [x: number, y: number, z: number];
  readonly memoryBanks: readonly Values<typeof MEMORY_BANK_PROPERTIES>[];
  readonly caches: readonly Values<typeof CACHE_PROPERTIES>[];
  readonly links: readonly Values<typeof LINK_PROPERTIES>[];
  /** True of every CPU, and of no GPU in a process that never started the runtime. */
  readonly visibleToHsa: boolean;
  /** The number that `hipSetDevice` takes. Absent for a CPU, and for a GPU that is hidden from HIP. */
  readonly hipDevice?: number;
  /** Set if the input only mentions the agent, by this label. Its type is then inferred, and the rest is blank. */
  readonly mentionedAs?: AgentLabel;
}

/** The values of `-A`. */
export const AGENT_INDEXES = ['absolute', 'relative', 'type-relative'] as const;
export type AgentIndex = (typeof AGENT_INDEXES)[number];

/** How outputs call an agent: `['Agent', 2]`, or `['GPU', 1]`. */
type AgentLabel = readonly [word: string, number: number];

export function agentLabel(agent: Agent, index: AgentIndex): AgentLabel {
  if (agent.mentionedAs) return agent.mentionedAs;
  if (index === 'type-relative') return [agent.type, agent.typeIndex];
  return ['Agent', index === 'absolute' ? agent.nodeId : agent.logicalId];
}
