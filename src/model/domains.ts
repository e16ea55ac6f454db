// The domains: the groups of records that each get a file and statistics. Their flags, variables, settings,
// file names and places in each format all follow from the rows here.
import type { Table } from './batch';

/** What one `--<name>-trace` flag turns on. */
export interface Source {
  readonly name: string;
  readonly help: string;
  /** Rows of schemas/api/tables.tsv. */
  readonly tables: readonly string[];
  /** Its key in `config.json`. In capitals and after `ROCPROF_`, this is also its variable. */
  readonly setting: string;
}

interface DomainRow {
  /** For people to read. */
  readonly title: string;
  /** The table that holds its records. */
  readonly table: Table;
  /** The size of rocprofiler-sdk's struct for one record, as of ROCm 7.0. */
  readonly recordBytes: number;
  /** Whether JSON and rocpd hold its calls' arguments. */
  readonly hasArguments?: true;
  /** rocprofv3 cannot trace it, so it has no variable, and `-r` and `-s` leave it out. */
  readonly onlyIfNamed?: true;
  readonly sources: readonly Source[];
}

function source(name: string, help: string, tables: string[], key = name.replaceAll('-', '_')): Source {
  return { name, help, tables, setting: `${key}_trace` };
}

const CALLS = { table: 'calls', recordBytes: 64 } as const;

/** The calls of a library, whose flag and API table are both named `name`. */
function library(name: string, title: string): DomainRow {
  const sources = [source(name, `${title}'s calls`, [name], `${name}_api`)];
  return { ...CALLS, title, hasArguments: true, sources };
}

const ROWS = {
  HSA_API: {
    ...CALLS,
    title: 'HSA',
    sources: [
      source('hsa-core', 'core hsa_* calls', ['hsa_core'], 'hsa_core_api'),
      source('hsa-amd', 'hsa_amd_* calls', ['hsa_amd'], 'hsa_amd_ext_api'),
      source('hsa-image', "calls of HSA's image extension", ['hsa_image'], 'hsa_image_ext_api'),
      source(
        'hsa-finalizer',
        "calls of HSA's finalizer extension",
        ['hsa_finalizer'],
        'hsa_finalizer_ext_api',
      ),
    ],
  },
  HIP_API: {
    title: 'HIP',
    table: 'calls',
    recordBytes: 176,
    hasArguments: true,
    sources: [
      source('hip-runtime', 'hip* calls', ['hip'], 'hip_runtime_api'),
      source(
        'hip-compiler',
        '__hip* calls, which the compiler generates',
        ['hip_compiler'],
        'hip_compiler_api',
      ),
    ],
  },
  MARKER_API: {
    ...CALLS,
    title: 'Markers and Ranges',
    sources: [
      source('marker', 'roctx marks and ranges', ['marker', 'marker_control', 'marker_name'], 'marker_api'),
    ],
  },
  KERNEL_DISPATCH: {
    title: 'Kernels',
    table: 'dispatches',
    recordBytes: 184,
    sources: [source('kernel', 'kernels, with their times on the GPU', ['kernel'])],
  },
  MEMORY_COPY: {
    title: 'Copies',
    table: 'copies',
    recordBytes: 96,
    sources: [source('memory-copy', 'asynchronous copies', ['copy'])],
  },
  SCRATCH_MEMORY: {
    title: 'Scratch memory',
    table: 'memory',
    recordBytes: 96,
    sources: [source('scratch-memory', 'scratch memory that queues get and give back', ['scratch'])],
  },
  RCCL_API: library('rccl', 'RCCL'),
  MEMORY_ALLOCATION: {
    title: 'Allocations',
    table: 'memory',
    recordBytes: 88,
    sources: [source('memory-allocation', 'allocations and frees', ['allocation'])],
  },
  ROCDECODE_API: library('rocdecode', 'rocDecode'),
  ROCJPEG_API: library('rocjpeg', 'rocJPEG'),
  OMPT: {
    ...CALLS,
    title: 'OpenMP',
    hasArguments: true,
    // The categories that --ompt-trace is given choose its tables.
    sources: [source('ompt', "OpenMP's events", [])],
  },
  RUNTIME_INITIALIZATION: {
    ...CALLS,
    title: 'Runtime initialization',
    hasArguments: true,
    onlyIfNamed: true,
    sources: [source('runtime-init', 'the start of each runtime and library', ['runtime_init'])],
  },
  CODE_OBJECT: {
    ...CALLS,
    title: 'Code objects',
    hasArguments: true,
    onlyIfNamed: true,
    sources: [source('code-object', 'loads and unloads of GPU code', ['code_object'])],
  },
  MPI_API: { ...library('mpi', 'MPI'), onlyIfNamed: true },
  // Only other tools' traces have these, so they have no sources. See catalog/read-only.ts.
  CUDA_API: { ...CALLS, title: 'CUDA', sources: [] },
  OPERATOR: { ...CALLS, title: 'Operators', hasArguments: true, sources: [] },
  PYTHON_FRAME: { ...CALLS, title: 'Python frames', hasArguments: true, sources: [] },
} satisfies Record<string, DomainRow>;

export type Domain = keyof typeof ROWS;
export const DOMAIN_ROWS: Readonly<Record<Domain, DomainRow>> = ROWS;

/** In the order of rocprofv3's files. A new domain goes after the last traced one, as numbers in the outputs follow from this order. */
export const DOMAINS = Object.keys(ROWS) as readonly Domain[];

/** Those that the tracer can record. The others follow them. */
export const TRACED_DOMAINS = DOMAINS.filter((domain) => DOMAIN_ROWS[domain].sources.length > 0);

export const TABLE_OF_DOMAIN = Object.fromEntries(
  DOMAINS.map((domain) => [domain, DOMAIN_ROWS[domain].table]),
) as Readonly<Record<Domain, Table>>;

/** Every domain: these, and then the others in their usual order. */
export function domainsLedBy(...first: readonly Domain[]): Domain[] {
  return [...new Set([...first, ...DOMAINS])];
}

/** Every source, in the order of rocprofv3's flags and settings. */
export const SOURCES = domainsLedBy(
  ...(['HIP_API', 'HSA_API', 'MARKER_API', 'KERNEL_DISPATCH', 'MEMORY_COPY', 'MEMORY_ALLOCATION'] as const),
).flatMap((domain) => DOMAIN_ROWS[domain].sources.map((it) => ({ ...it, domain })));
