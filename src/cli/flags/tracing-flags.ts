/** Each `--<name>-trace` flag that stands for one thing, and the tables under schemas/api that it turns on. */
export const SOURCES = {
  'hip-runtime': { help: 'hip* calls', tables: ['hip'] },
  'hip-compiler': { help: '__hip* calls, which the compiler generates', tables: ['hip_compiler'] },
  'hsa-core': { help: 'core hsa_* calls', tables: ['hsa_core'] },
  'hsa-amd': { help: 'hsa_amd_* calls', tables: ['hsa_amd'] },
  'hsa-image': { help: "calls of HSA's image extension", tables: ['hsa_image'] },
  'hsa-finalizer': { help: "calls of HSA's finalizer extension", tables: ['hsa_finalizer'] },
  marker: { help: 'roctx marks and ranges', tables: ['marker', 'marker_control', 'marker_name'] },
  kernel: { help: 'kernels, with their times on the GPU', tables: ['kernel'] },
  'memory-copy': { help: 'asynchronous copies', tables: ['copy'] },
  'memory-allocation': { help: 'allocations and frees', tables: ['allocation'] },
  'scratch-memory': { help: 'scratch memory that queues get and give back', tables: ['scratch'] },
  rccl: { help: "RCCL's calls", tables: ['rccl'] },
  rocdecode: { help: "rocDecode's calls", tables: ['rocdecode'] },
  rocjpeg: { help: "rocJPEG's calls", tables: ['rocjpeg'] },
  // ompt-flags.ts chooses its tables.
  ompt: { help: "OpenMP's events", tables: [] },
  kokkos: { help: "Kokkos's kernels and regions; sets --marker-trace and --kernel-rename", tables: [] },
  'runtime-init': { help: 'the start of each runtime and library; only if named', tables: ['runtime_init'] },
  'code-object': { help: 'loads and unloads of GPU code; only if named', tables: ['code_object'] },
} as const;

export type Source = keyof typeof SOURCES;

const BEYOND_RUNTIMES = [
  'marker',
  'kernel',
  'memory-copy',
  'memory-allocation',
  'scratch-memory',
  'rccl',
  'rocdecode',
  'rocjpeg',
  'ompt',
] as const;

/** The flags that stand for several others, in the order in which they expand. */
export const AGGREGATES = {
  sys: {
    short: '-s',
    help: "all of ROCm's calls, markers and GPU work",
    members: ['hip', 'hsa', ...BEYOND_RUNTIMES],
  },
  runtime: {
    short: '-r',
    help: 'the same without HSA calls and __hip* calls',
    members: ['hip-runtime', ...BEYOND_RUNTIMES],
  },
  hip: { help: 'all HIP calls', members: ['hip-runtime', 'hip-compiler'] },
  hsa: { help: 'all HSA calls', members: ['hsa-core', 'hsa-amd', 'hsa-image', 'hsa-finalizer'] },
} as const;

export type TracingFlag = Source | keyof typeof AGGREGATES;

/** An aggregate fills only the members that are still unset, so an explicit value wins wherever it stands. */
export function chooseSources(given: ReadonlyMap<TracingFlag, boolean>): Set<Source> {
  const values = new Map<TracingFlag, boolean>(given.size > 0 ? given : [['runtime', true]]);
  for (const [aggregate, { members }] of Object.entries(AGGREGATES)) {
    if (!values.get(aggregate as TracingFlag)) continue;
    for (const member of members) values.set(member, values.get(member) ?? true);
  }
  if (values.get('kokkos')) values.set('marker', values.get('marker') ?? true);
  return new Set((Object.keys(SOURCES) as Source[]).filter((source) => values.get(source)));
}
