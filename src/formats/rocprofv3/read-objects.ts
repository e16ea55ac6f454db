// The inverse of objects.ts.
import { UserError } from '../../base/errors';
import type { Code, CodeObject, HostFunction, Kernel } from '../../model/code';
import type { System } from '../../model/trace';
import { bigintIn, type Loose, numberIn, textIn } from './loose';

/** The outputs index their lists by id. */
const MAX_ID = 1 << 22;

/** By ascending id, and without the placeholders. */
export function byId<T>(entries: readonly (readonly [id: number, entry: T])[]): Map<number, T> {
  const real = entries.filter(([id]) => id > 0).sort(([a], [b]) => a - b);
  if ((real.at(-1)?.[0] ?? 0) <= MAX_ID) return new Map(real);
  throw new UserError(`the id of a kernel or code object is above the limit of ${MAX_ID}.`);
}

export function readCode(
  lists: Readonly<Record<'codeObjects' | 'kernels' | 'hostFunctions', readonly Loose[]>>,
  agentOf: (handle: Loose) => number,
): Omit<Code, 'namesOf'> {
  return {
    codeObjects: byId(lists.codeObjects.map((it) => [numberIn(it?.code_object_id), codeObject(it, agentOf)])),
    kernels: byId(lists.kernels.map((it) => [numberIn(it?.kernel_id), readKernel(it)])),
    hostFunctions: byId(lists.hostFunctions.map((it) => [numberIn(it?.host_function_id), hostFunction(it)])),
  };
}

function codeObject(it: Loose, agentOf: (handle: Loose) => number): CodeObject {
  const storages: Record<number, CodeObject['storage']> = {
    1: { type: 'file', descriptor: numberIn(it?.storage_file) },
    2: { type: 'memory', base: numberIn(it?.memory_base), bytes: numberIn(it?.memory_size) },
  };
  return {
    agent: agentOf(it?.agent_id ?? it?.rocp_agent),
    uri: textIn(it?.uri),
    loadBase: numberIn(it?.load_base),
    loadBytes: numberIn(it?.load_size),
    loadDelta: Number(bigintIn(it?.load_delta)),
    storage: storages[numberIn(it?.storage_type)] ?? { type: 'none' },
    loadedNs: 0,
  };
}

export function readKernel(it: Readonly<Record<string, unknown>> | undefined): Kernel {
  return {
    symbol: textIn(it?.kernel_name).toWellFormed(),
    codeObject: numberIn(it?.code_object_id),
    kernelObject: numberIn(it?.kernel_object),
    entryOffset: Number(bigintIn(it?.kernel_code_entry_byte_offset)),
    kernargBytes: numberIn(it?.kernarg_segment_size),
    kernargAlignment: numberIn(it?.kernarg_segment_alignment),
    groupBytes: numberIn(it?.group_segment_size),
    privateBytes: numberIn(it?.private_segment_size),
    sgprs: numberIn(it?.sgpr_count),
    vgprs: numberIn(it?.arch_vgpr_count),
    accumVgprs: numberIn(it?.accum_vgpr_count),
  };
}

function hostFunction(it: Loose): HostFunction {
  return {
    symbol: textIn(it?.device_function),
    kernel: numberIn(it?.kernel_id),
    address: numberIn(it?.host_function?.handle),
    module: numberIn(it?.modules?.handle),
    threadLimit: numberIn(it?.thread_limit),
  };
}

export function readSystem(node: Loose): System {
  return {
    machineId: textIn(node?.machine_id),
    name: textIn(node?.system_name),
    release: textIn(node?.release),
    version: textIn(node?.version),
    hardware: textIn(node?.hardware_name),
    domain: textIn(node?.domain_name),
  };
}
