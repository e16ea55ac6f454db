import type { Agent } from '../../../model/agent';
import type { Fact } from './facts';
import { bareDevice, type Device, parseProperties, parseTopology, quotient, targetVersion } from './topology';

/** Far above any real node's number. */
const MAX_NODE = 1 << 16;

/** What all processes of a run share. */
export interface Machine {
  readonly topology: readonly Device[];
  /** The agents of every process's runtime. */
  readonly reported: readonly Device[];
}

export interface ProcessAgents {
  readonly agents: readonly Agent[];
  /** The index in `agents` for each of the runtime's node numbers, which records use. */
  readonly agentOfNode: ReadonlyMap<number, number>;
}

/** What a process's facts say of the machine, and of its runtime's view of it. */
export class AgentFacts {
  private readonly files = new Map<string, string>();
  /** By the runtime's node number. */
  private readonly reported = new Map<number, Device>();
  /** The GPUs of the runtime's last start, in its order, and HIP's choice among them. */
  private gpus: Device[] = [];
  private hipChoice?: string;

  static machineOf(processes: readonly AgentFacts[]): Machine {
    return {
      topology: parseTopology(new Map(processes.flatMap(({ files }) => [...files]))),
      reported: processes.flatMap(({ reported }) => [...reported.values()]),
    };
  }

  addFile(fact: Fact): void {
    this.files.set(fact.text(0), fact.text(1));
  }

  addRuntimeStart(fact: Fact): void {
    this.gpus = [];
    this.hipChoice = fact.number(0) ? fact.text(0) : undefined;
  }

  addAgent(fact: Fact): void {
    const device = deviceIn(fact);
    if (device.nodeId > MAX_NODE) return;
    this.reported.set(device.nodeId, device);
    if (device.type === 'GPU') this.gpus.push(device);
  }

  finish({ topology, reported }: Machine): ProcessAgents {
    const own = [...this.reported.values()].sort((a, b) => a.nodeId - b.nodeId);
    const devices = [
      ...topology.map((device) => withProduct(device, reported)),
      ...own.filter((agent) => !topology.some((device) => isSame(device, agent))),
    ];
    const hipGpus = chosenByHip(this.gpus, this.hipChoice);
    const nodeIds = new Set<number>();
    const agents = devices.map((device, logicalId): Agent => {
      // Outputs use the node id as a key, so an agent that the topology lacks must not repeat another's.
      let { nodeId } = device;
      while (nodeIds.has(nodeId)) nodeId++;
      nodeIds.add(nodeId);
      const hipDevice = hipGpus.findIndex((gpu) => isSame(device, gpu));
      return {
        ...device,
        nodeId,
        logicalId,
        typeIndex: devices.slice(0, logicalId).filter(({ type }) => type === device.type).length,
        visibleToHsa: device.type === 'CPU' || this.gpus.some((gpu) => isSame(device, gpu)),
        hipDevice: hipDevice < 0 ? undefined : hipDevice,
      };
    });
    const indexOf = (agent: Device): number => devices.findIndex((device) => isSame(device, agent));
    return { agents, agentOfNode: new Map(own.map((agent) => [agent.nodeId, indexOf(agent)])) };
  }
}

/**
 * The runtime's numbers skip every GPU whose render device it cannot open, though the topology may show it.
 * So they only serve for CPUs, which come first.
 */
function isSame(a: Device, b: Device): boolean {
  if (a.type !== b.type) return false;
  const [ours, theirs] = [a.properties, b.properties];
  if (a.type === 'CPU') return a.nodeId === b.nodeId;
  if (ours.gpu_id && theirs.gpu_id) return ours.gpu_id === theirs.gpu_id;
  return ours.domain === theirs.domain && ours.location_id === theirs.location_id;
}

/**
 * Only a runtime knows a GPU's product and family. A GPU that no runtime saw takes them from another with the same
 * chip.
 */
function withProduct(device: Device, reported: readonly Device[]): Device {
  if (device.type === 'CPU') return device;
  const known =
    reported.find((agent) => isSame(device, agent)) ??
    reported.find(
      ({ type, properties }) => type === 'GPU' && properties.device_id === device.properties.device_id,
    );
  if (!known) return device;
  const properties = { ...device.properties, family_id: known.properties.family_id };
  return { ...device, name: device.name || known.name, productName: known.productName, properties };
}

/** HIP takes a list of indexes or parts of UUIDs, up to the first entry that names no GPU. */
function chosenByHip(gpus: readonly Device[], choice: string | undefined): readonly Device[] {
  if (choice === undefined) return gpus;
  const uuidOf = ({ uniqueId }: Device): string => `GPU-${uniqueId.toString(16).padStart(16, '0')}`;
  const chosen = new Set<Device>();
  for (const entry of choice.split(',')) {
    const gpu = gpus.find((gpu, index) =>
      entry.startsWith('GPU-') ? uuidOf(gpu).startsWith(entry) : entry === String(index),
    );
    if (!gpu) break;
    chosen.add(gpu);
  }
  return [...chosen];
}

/** The runtime's account of an agent, in the topology's terms. */
function deviceIn(fact: Fact): Device {
  const [name, productName] = [fact.text(0), fact.text(1)];
  const told = parseProperties(fact.text(3));
  const { cu_count = 0n, simd_per_cu = 0n, num_shader_banks = 0n, simd_arrays_per_engine = 0n } = told;
  const properties = fact.number(1)
    ? { cpu_cores_count: cu_count, max_engine_clk_ccompute: told.max_engine_clk }
    : {
        ...told,
        simd_count: cu_count * simd_per_cu,
        array_count: num_shader_banks * simd_arrays_per_engine,
        max_waves_per_simd: quotient(told.max_waves_per_cu, simd_per_cu),
        max_engine_clk_fcompute: told.max_engine_clk,
        gfx_target_version: targetVersion(name),
        unique_id: BigInt(`0x${/^GPU-([\da-f]{16})$/.exec(fact.text(2))?.[1] ?? 0}`),
      };
  return { ...bareDevice(fact.number(0), properties), name, productName };
}
