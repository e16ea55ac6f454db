// The driver's topology files, as agents.
import {
  AGENT_PROPERTIES,
  type Agent,
  CACHE_PROPERTIES,
  LINK_PROPERTIES,
  MEMORY_BANK_PROPERTIES,
} from '../../../model/agent';

/** What is known of an agent before it has its place among a process's. */
export type Device = Omit<Agent, 'logicalId' | 'typeIndex' | 'visibleToHsa' | 'hipDevice'>;

export type Properties = Readonly<Partial<Record<string, bigint>>>;

/** Lines of a name and a number. */
export function parseProperties(text: string): Properties {
  return Object.fromEntries(
    Array.from(text.matchAll(/^(\w+) (\d{1,20})$/gm), ([, name, value]) => [
      name,
      BigInt.asUintN(64, BigInt(value)),
    ]),
  );
}

function pick<Name extends string>(names: readonly Name[], from: Properties): Record<Name, bigint> {
  return Object.fromEntries(names.map((name) => [name, from[name] ?? 0n])) as Record<Name, bigint>;
}

export const quotient = (a: bigint = 0n, b: bigint = 0n): bigint => (b ? a / b : 0n);

/** A device with no names or parts yet. Works out the properties that the driver leaves out. */
export function bareDevice(nodeId: number, given: Properties): Device {
  const isGpu = Boolean(given.simd_count);
  const units = isGpu ? quotient(given.simd_count, given.simd_per_cu) : given.cpu_cores_count;
  const engines = quotient(given.array_count, given.simd_arrays_per_engine);
  return {
    type: isGpu ? 'GPU' : 'CPU',
    nodeId,
    name: '',
    vendorName: isGpu ? 'AMD' : 'CPU',
    productName: '',
    modelName: '',
    uniqueId: given.unique_id ?? 0n,
    properties: pick(AGENT_PROPERTIES, {
      ...given,
      num_xcc: given.num_xcc || 1n,
      cu_count: units,
      num_shader_banks: engines,
      cu_per_engine: quotient(units, engines),
      max_waves_per_cu: (given.simd_per_cu ?? 0n) * (given.max_waves_per_simd ?? 0n),
      // The limits are the same on every GPU.
      ...(isGpu && { workgroup_max_size: 1024n, grid_max_size: 0xffff_ffffn }),
    }),
    workgroupMaxDim: isGpu ? [1024, 1024, 1024] : [0, 0, 0],
    gridMaxDim: isGpu ? [0x7fff_ffff, 0xffff, 0xffff] : [0, 0, 0],
    memoryBanks: [],
    caches: [],
    links: [],
  };
}

/** The entry in a numbered folder, or those of the series that begins there. See native/tracer/hsa/topology.h. */
function entriesAt(files: ReadonlyMap<string, string>, folder: string): Properties[] {
  const single = files.get(`${folder}/properties`);
  if (single !== undefined) return [parseProperties(single)];
  const series = files.get(`${folder}/series`) ?? '';
  const [varying, ...steps] = series.split('\n', 1)[0].split(' ');
  const shared = parseProperties(series);
  let value = 0n;
  return steps
    .filter((step) => /^\d{1,20}$/.test(step))
    .map((step) => {
      value = BigInt.asUintN(64, value + BigInt(step));
      return { ...shared, [varying]: value };
    });
}

/** The nodes that could be read, in order. `files` are those of the `kTopology` facts, by path. */
export function parseTopology(files: ReadonlyMap<string, string>): Device[] {
  const cpuInfo = (key: string): string =>
    new RegExp(`^${key}\\s*: (.*)`, 'm').exec(files.get('cpuinfo') ?? '')?.[1].trim() ?? '';

  function partsIn<Name extends string>(folder: string, names: readonly Name[]): Record<Name, bigint>[] {
    const parts = [];
    for (;;) {
      const next = entriesAt(files, `${folder}/${parts.length}`);
      if (next.length === 0) return parts;
      for (const properties of next) parts.push(pick(names, properties));
    }
  }

  function deviceAt(node: number): Device {
    const given = parseProperties(
      `${files.get(`${node}/properties`)}\ngpu_id ${files.get(`${node}/gpu_id`)}`,
    );
    const cpuFamily = given.simd_count ? {} : parseProperties(`family_id ${cpuInfo('cpu family')}`);
    const device = bareDevice(node, { ...given, ...cpuFamily });
    const cpuName = device.type === 'CPU' ? cpuInfo('model name') : undefined;
    return {
      ...device,
      name: cpuName ?? targetName(Number(device.properties.gfx_target_version)),
      productName: cpuName ?? '',
      modelName: files.get(`${node}/name`)?.trim() ?? '',
      memoryBanks: partsIn(`${node}/mem_banks`, MEMORY_BANK_PROPERTIES),
      caches: partsIn(`${node}/caches`, CACHE_PROPERTIES),
      links: partsIn(`${node}/io_links`, LINK_PROPERTIES),
    };
  }

  return [...files.keys()]
    .flatMap((path) => /^(\d{1,6})\/properties$/.exec(path)?.[1] ?? [])
    .map(Number)
    .sort((a, b) => a - b)
    .map(deviceAt);
}

/** 90010 is `gfx90a`. Empty for 0, which is what old drivers leave. */
function targetName(version: number): string {
  const [major, minor, step] = [Math.floor(version / 10_000), Math.floor(version / 100) % 100, version % 100];
  return version ? `gfx${major}${minor.toString(16)}${step.toString(16)}` : '';
}

/** The inverse of `targetName`. */
export function targetVersion(name: string): bigint {
  const [, major = '0', minor = '0', step = '0'] = /^gfx(\d+)([\da-f])([\da-f])$/.exec(name) ?? [];
  return BigInt(major) * 10_000n + BigInt(`0x${minor}`) * 100n + BigInt(`0x${step}`);
}
