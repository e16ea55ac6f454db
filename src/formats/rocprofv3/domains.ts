import type { Domain, Operation } from '../../model/operation';

/** How the formats treat a domain. Its files, arrays and categories are named after it. */
export interface DomainTraits {
  /** The size of rocprofv3's C struct for a record. */
  readonly size: number;
  /** Its place in JSON's `summary`. */
  readonly place: number;
  /** In OTF2. Without one, its records are left out. */
  readonly region?: 'runtime' | 'user' | 'openmp' | 'transfer' | 'allocation';
  /** Whether JSON and rocpd hold its calls' arguments. */
  readonly hasArguments?: true;
  /** The "process" of the Chrome timeline that has its calls. GPUs take the ids from 6. */
  readonly chrome?: readonly [pid: number, label: string];
  /** The ending of legacy rocprof's statistics file. */
  readonly legacyStats?: string;
}

const API = { size: 64, region: 'runtime', hasArguments: true } as const;

export const TRAITS: Readonly<Record<Domain, DomainTraits>> = {
  HSA_API: {
    size: 64,
    place: 1,
    region: 'runtime',
    chrome: [3, 'CPU HSA API'],
    legacyStats: '.hsa_stats.csv',
  },
  HIP_API: { ...API, size: 176, place: 2, chrome: [2, 'CPU HIP API'], legacyStats: '.hip_stats.csv' },
  MARKER_API: { size: 64, place: 5, region: 'user', chrome: [0, 'Markers and Ranges'] },
  KERNEL_DISPATCH: { size: 184, place: 0, region: 'runtime', legacyStats: '.stats.csv' },
  MEMORY_COPY: {
    size: 96,
    place: 3,
    region: 'transfer',
    chrome: [1, 'COPY'],
    legacyStats: '.copy_stats.csv',
  },
  SCRATCH_MEMORY: { size: 96, place: 7 },
  RCCL_API: { ...API, place: 6, chrome: [1000, 'CPU RCCL API'] },
  MEMORY_ALLOCATION: { size: 88, place: 4, region: 'allocation' },
  ROCDECODE_API: { ...API, place: 8, region: 'user', chrome: [1001, 'CPU rocDecode API'] },
  ROCJPEG_API: { ...API, place: 9, chrome: [1002, 'CPU rocJPEG API'] },
  OMPT: { ...API, place: 10, region: 'openmp', chrome: [1003, 'OpenMP'] },
  RUNTIME_INITIALIZATION: { ...API, place: 11, chrome: [1004, 'Runtime initialization'] },
  CODE_OBJECT: { ...API, place: 12, chrome: [1005, 'Code objects'] },
};

/** Whether JSON and rocpd hold this operation's arguments. Of the markers, the naming calls have some. */
export function showsArguments({ domain, kind }: Operation): boolean {
  return TRAITS[domain].hasArguments ?? kind === 'MARKER_NAME_API';
}
