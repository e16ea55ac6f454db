// Every format, once. Its code is loaded only when it is asked for.
import { DOMAINS, type Domain, domainsLedBy } from '../model/domains';
import { type MergeWriter, type OutputOptions, type Writer, wantsSummary } from './output-options';
import type { Reader } from './reading/reader';

/** What the tracer records only if some format shows it. */
type Need = 'arguments' | 'streams';

interface FormatEntry {
  readonly needs?: readonly Need[];
  /** How the names of its main files end, after the prefix. */
  readonly endings: readonly string[];
  /** The formats that are slowest to write come first, so that threads finish together. */
  readonly turn?: number;
  /** It shows no call stacks, so it needs no symbols. */
  readonly omitsStacks?: true;
  readonly write?: () => Promise<Writer>;
  /** Writes several processes into one file. */
  readonly merge?: () => Promise<MergeWriter>;
  readonly read?: () => Promise<Reader>;
  /** How it shows the domains, in its own terms. It must also know what to do with one that is not named. */
  readonly draws?: object;
}

type ByDomain<T> = Readonly<Partial<Record<Domain, T>>>;

/** Regions of other domains are `runtime`. Records of `none` are left out. */
type Otf2Region = 'user' | 'cuda' | 'openmp' | 'transfer' | 'allocation' | 'none';

const LEGACY_ENDINGS: ByDomain<string> = {
  HSA_API: '.hsa_stats.csv',
  HIP_API: '.hip_stats.csv',
  KERNEL_DISPATCH: '.stats.csv',
  MEMORY_COPY: '.copy_stats.csv',
};

export const PARQUET_TABLES = [
  ...['kernels', 'copies', 'calls', 'ranges', 'communication', 'memory'],
  ...['steps', 'agents', 'unfinished', 'processes'],
] as const;

export const REGISTRY = {
  csv: {
    endings: [
      '_agent_info.csv',
      '_kernel_trace.csv',
      ...DOMAINS.map((it) => `_${it.toLowerCase()}_trace.csv`),
    ],
    turn: 6,
    omitsStacks: true,
    write: async (): Promise<Writer> => {
      const { writeCsv } = await import('./csv/write');
      return (process, files, { options, printed }) => writeCsv(process, files, options, printed);
    },
    read: async () => (await import('./csv/read')).csvReader,
  },
  json: {
    needs: ['arguments', 'streams'],
    endings: ['_results.json'],
    turn: 5,
    write: async () => (await import('./json/write')).writeJson,
    read: async () => (await import('./json/read')).jsonReader,
    // The order of its `summary`.
    draws: domainsLedBy(
      ...(['KERNEL_DISPATCH', 'HSA_API', 'HIP_API', 'MEMORY_COPY', 'MEMORY_ALLOCATION'] as const),
      ...(['MARKER_API', 'RCCL_API'] as const),
    ),
  },
  pftrace: {
    needs: ['streams'],
    endings: ['_results.pftrace'],
    turn: 4,
    write: async () => (await import('./perfetto/write')).writePerfetto,
    merge: async () => (await import('./perfetto/write')).mergePerfetto,
  },
  otf2: {
    endings: ['_results.otf2'],
    turn: 3,
    omitsStacks: true,
    write: async () => (await import('./otf2/write')).writeOtf2,
    merge: async () => (await import('./otf2/write')).mergeOtf2,
    draws: {
      MARKER_API: 'user',
      ROCDECODE_API: 'user',
      OMPT: 'openmp',
      MEMORY_COPY: 'transfer',
      MEMORY_ALLOCATION: 'allocation',
      SCRATCH_MEMORY: 'none',
      CUDA_API: 'cuda',
      OPERATOR: 'user',
      PYTHON_FRAME: 'user',
    } as ByDomain<Otf2Region>,
  },
  rocpd: {
    needs: ['arguments'],
    endings: ['_results.db'],
    turn: 1,
    write: async () => (await import('./rocpd/write')).writeRocpd,
    merge: async () => (await import('./rocpd/write')).mergeRocpd,
    read: async () => (await import('./rocpd/read')).rocpdReader,
  },
  chrome: {
    needs: ['arguments'],
    endings: ['.chrome.json'],
    turn: 2,
    omitsStacks: true,
    write: async () => (await import('./chrome/write')).writeChrome,
    read: async () => (await import('./chrome/read')).chromeReader,
    // The ids of legacy rocprof's "processes". Other calls take ids from 1000, and GPUs from 6.
    draws: { MARKER_API: 0, MEMORY_COPY: 1, HIP_API: 2, HSA_API: 3 } as ByDomain<number>,
  },
  'legacy-stats': {
    endings: Object.values(LEGACY_ENDINGS),
    turn: 7,
    omitsStacks: true,
    write: async () => (await import('./legacy-stats/write')).writeLegacyStats,
    // Other domains get no file.
    draws: LEGACY_ENDINGS,
  },
  folded: {
    endings: ['_results.folded'],
    turn: 8,
    write: async () => (await import('./folded/write')).writeFolded,
    merge: async () => (await import('./folded/write')).mergeFolded,
  },
  parquet: {
    needs: ['arguments', 'streams'],
    endings: PARQUET_TABLES.map((table) => `_${table}.parquet`),
    turn: 5,
    write: async () => (await import('./parquet/write')).writeParquet,
  },
  // Only a run writes one.
  capture: {
    needs: ['arguments', 'streams'],
    endings: ['_results.capture'],
    read: async (): Promise<Reader> => {
      const { openCapture } = await import('../capture/open');
      return {
        fingerprint: async () => undefined,
        read: async ([path], { tmpFolder }) => [openCapture(path, { tmpFolder })],
      };
    },
  },
} satisfies Record<string, FormatEntry>;

export type Format = keyof typeof REGISTRY;
type FormatWith<K extends keyof FormatEntry> = {
  [F in Format]: K extends keyof (typeof REGISTRY)[F] ? F : never;
}[Format];

/** The values of `-f`. */
export const FORMATS = Object.keys(REGISTRY) as readonly Format[];

export function formatsWith<K extends keyof FormatEntry>(key: K): FormatWith<K>[] {
  return FORMATS.filter((format): format is FormatWith<K> => key in REGISTRY[format]);
}

export const MERGED_FORMATS = formatsWith('merge');

export function isNeeded(need: Need, { formats }: OutputOptions): boolean {
  const needsOf = ({ needs = [] }: FormatEntry): readonly Need[] => needs;
  return FORMATS.some((format) => formats.has(format) && needsOf(REGISTRY[format]).includes(need));
}

export function showsStacks({ formats }: OutputOptions): boolean {
  return FORMATS.some((format) => formats.has(format) && !('omitsStacks' in REGISTRY[format]));
}

/** The formats, and those of other tools that are only read. */
export const READERS = {
  ...REGISTRY,
  pytorch: { read: async (): Promise<Reader> => (await import('./pytorch/read')).pytorchReader },
  rpd: { read: async () => (await import('./rpd/read')).rpdReader },
  'legacy-db': { read: async () => (await import('./legacy-db/read')).legacyDatabaseReader },
  'legacy-timeline': { read: REGISTRY.chrome.read },
};

/** The formats, and the two outputs that flags of their own ask for. */
export const OUTPUTS = {
  ...REGISTRY,
  summary: { endings: [], write: async () => (await import('./summary/write')).writeSummary },
  config: { endings: ['_config.json'], write: async () => (await import('./json/config')).writeConfig },
} satisfies Record<string, FormatEntry>;

export type Output = FormatWith<'write'> | 'summary' | 'config';

/** Those that each process gets for itself, in the order in which they are written. */
export function chosenOutputs({ formats, summary, outputConfig, merge }: OutputOptions): Output[] {
  const outputs: Output[] = formatsWith('write')
    .filter((format) => formats.has(format) && !(merge && 'merge' in REGISTRY[format]))
    .sort((a, b) => REGISTRY[a].turn - REGISTRY[b].turn);
  if (wantsSummary(summary)) outputs.push('summary');
  if (outputConfig) outputs.push('config');
  return outputs;
}
