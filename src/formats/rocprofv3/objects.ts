// The objects of rocprofv3's JSON, which rocpd also keeps as `extdata`. `jsonText` spells them.
// Each `size` is that of a C struct of rocprofv3's. Readers only ask that a real entry's is above 0.

import type { Code } from '../../model/code';
import type { System } from '../../model/trace';
import { type WriteContext, wantsSummary } from '../output-options';
import { agentHandle } from './agents';
import type { JsonObject } from './json-text';

export { agentHandle, agentObject } from './agents';
export { jsonText } from './json-text';

const STORAGE_TYPES = { none: 0, file: 1, memory: 2 };
const NO_DIMENSIONS = { x: 0, y: 0, z: 0 };

/** For an id that has none, a placeholder. So too for kernels and host functions. */
export function codeObjectObject({ codeObjects }: Code, id: number): JsonObject {
  const code = codeObjects.get(id);
  const storage = code?.storage ?? { type: 'none' };
  return {
    size: code ? 88 : 0,
    code_object_id: code ? id : 0,
    agent_id: { handle: code ? agentHandle(code.agent) : 0 },
    uri: code?.uri ?? '',
    load_base: code?.loadBase ?? 0,
    load_size: code?.loadBytes ?? 0,
    load_delta: code?.loadDelta ?? 0,
    storage_type: STORAGE_TYPES[storage.type],
    ...(storage.type === 'file' && { storage_file: storage.descriptor }),
    ...(storage.type === 'memory' && { memory_base: storage.base, memory_size: storage.bytes }),
  };
}

export function kernelSymbolObject({ kernels, namesOf }: Code, id: number): JsonObject {
  const kernel = kernels.get(id);
  const names = kernel && namesOf(kernel.symbol);
  const noName = id === 0 ? '0' : '';
  return {
    size: kernel ? 88 : 0,
    kernel_id: kernel ? id : 0,
    code_object_id: kernel?.codeObject ?? 0,
    kernel_name: kernel?.symbol ?? '',
    kernel_object: kernel?.kernelObject ?? 0,
    kernarg_segment_size: kernel?.kernargBytes ?? 0,
    kernarg_segment_alignment: kernel?.kernargAlignment ?? 0,
    group_segment_size: kernel?.groupBytes ?? 0,
    private_segment_size: kernel?.privateBytes ?? 0,
    sgpr_count: kernel?.sgprs ?? 0,
    arch_vgpr_count: kernel?.vgprs ?? 0,
    accum_vgpr_count: kernel?.accumVgprs ?? 0,
    kernel_code_entry_byte_offset: kernel?.entryOffset ?? 0,
    kernel_address: { handle: kernel ? kernel.kernelObject + kernel.entryOffset : 0 },
    formatted_kernel_name: names?.formatted ?? noName,
    demangled_kernel_name: names?.demangled ?? noName,
    truncated_kernel_name: names?.truncated ?? noName,
  };
}

export function hostFunctionObject({ hostFunctions, kernels, namesOf }: Code, id: number): JsonObject {
  const host = hostFunctions.get(id);
  const names = host && namesOf(host.symbol);
  return {
    size: host ? 112 : 0,
    host_function_id: host ? id : 0,
    kernel_id: host?.kernel ?? 0,
    code_object_id: (host && kernels.get(host.kernel)?.codeObject) ?? 0,
    host_function: { handle: host?.address ?? 0 },
    modules: { handle: host?.module ?? 0 },
    device_function: host?.symbol ?? '',
    thread_limit: host?.threadLimit ?? 0,
    // Compilers register a kernel with null pointers for these five.
    thread_ids: NO_DIMENSIONS,
    block_ids: NO_DIMENSIONS,
    block_dims: NO_DIMENSIONS,
    grid_dims: NO_DIMENSIONS,
    workgroup_size: 0,
    formatted_host_function_name: names?.formatted ?? '',
    demangled_host_function_name: names?.demangled ?? '',
    truncated_host_function_name: names?.truncated ?? '',
  };
}

/** `metadata.config`. The Perfetto settings are rocprofv3's defaults: our writer has no buffer to set. */
export function configObject({ options, destination }: WriteContext): JsonObject {
  const { formats, summary } = options;
  return {
    output_path: destination.directory,
    output_file: destination.file,
    tmp_directory: options.tmpDirectory ?? destination.directory,
    raw_output_path: options.directory,
    raw_output_file: options.file,
    raw_tmp_directory: options.tmpDirectory ?? options.directory,
    perfetto_shmem_size_hint: 64,
    perfetto_buffer_size: 1_048_576,
    perfetto_buffer_fill_policy: 'discard',
    perfetto_backend: 'inprocess',
    summary: summary.all,
    summary_per_domain: summary.perDomain,
    summary_groups: summary.groups,
    summary_unit: summary.unit,
    summary_file: summary.file,
    csv_output: formats.has('csv'),
    json_output: formats.has('json'),
    pftrace_output: formats.has('pftrace'),
    otf2_output: formats.has('otf2'),
    summary_output: wantsSummary(summary),
    rocpd_output: formats.has('rocpd'),
    kernel_rename: options.kernelNames.rename,
    group_by_queue: options.groupByQueue,
  };
}

/** The host, as the JSON's `node` and the database's `info_node` both name its fields. */
export function nodeFields(system: System, hostname: string): Record<string, string> {
  return {
    machine_id: system.machineId,
    system_name: system.name,
    hostname,
    release: system.release,
    version: system.version,
    hardware_name: system.hardware,
    domain_name: system.domain,
  };
}
