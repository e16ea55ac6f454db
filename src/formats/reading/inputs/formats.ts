// How each format that can be read is recognised. Its reader is in `registry.ts`, under the same name.
import { basename } from 'node:path';
import { FILE_MAGIC } from '../../../capture/journal/layout';
import { headerOf } from '../../csv/table';

/** What a file is recognised by. */
export interface Sample {
  readonly path: string;
  /** At least its first 64 KiB, as Latin-1: unpacked if it is gzipped, and without a byte order mark. */
  readonly head: string;
}

interface Recogniser {
  /**
   * The endings, without `.gz`, of the files in a folder that are worth a look. A file that the user names may have
   * any.
   */
  readonly endings: readonly string[];
  /** Its reader seeks in the file, which therefore cannot be gzipped. */
  readonly isReadInPlace?: true;
  matches(sample: Sample): boolean | Promise<boolean>;
}

export const isJson = ({ head }: Sample): boolean => /^\s*[{[]/.test(head);
export const isSqlite = ({ head }: Sample): boolean => head.startsWith('SQLite format 3\0');

/** A member of its header, or a category or key that only its events have. */
const KINETO =
  /"(deviceProperties|distributedInfo|baseTimeNanoseconds|[Ee]xternal id)"\s*:|"cat"\s*:\s*"(cpu_op|cuda_runtime|python_function|user_annotation|gpu_memcpy|kernel)"/;

/** The names that rocprof and rocprofv2 give to a timeline's "processes". */
const TIMELINE_LABEL = /"name"\s*:\s*"(GPU\d+|CPU \w+ API|COPY|Markers and Ranges)"|"BeginNs"/;
const isTimeline = (file: Sample): boolean =>
  isJson(file) && /"ph"\s*:/.test(file.head) && TIMELINE_LABEL.test(file.head);
const isOurTimeline = ({ head }: Sample): boolean => /^\{"traceEvents":\[\{\},?\r?\n/.test(head);

async function isDatabaseWith(file: Sample, tables: readonly string[]): Promise<boolean> {
  if (!isSqlite(file) || file.head.includes('rocpd_info_')) return false;
  return (await import('../../sqlite/open')).hasAnyTable(file.path, tables);
}

/** The first row that matches wins. Of two files that hold one run, that of the earlier row is read. */
const ROWS = {
  capture: {
    endings: ['.capture'],
    isReadInPlace: true,
    // A capture that is cut in its header is for its reader to explain.
    matches: ({ head }) => head !== '' && FILE_MAGIC.startsWith(head.slice(0, FILE_MAGIC.length)),
  },

  pytorch: { endings: ['.json'], matches: (file) => isJson(file) && KINETO.test(file.head) },

  json: {
    endings: ['.json'],
    matches: (file) =>
      isJson(file) &&
      file.head.includes('"rocprofiler-sdk-tool"') &&
      !/config\.json/.test(basename(file.path)),
  },

  rpd: {
    endings: ['.rpd'],
    isReadInPlace: true,
    // One that is cut cannot be opened, so its name must tell.
    matches: (file) => (isSqlite(file) && file.path.endsWith('.rpd')) || isDatabaseWith(file, ['rocpd_op']),
  },

  'legacy-db': {
    endings: ['.db'],
    isReadInPlace: true,
    matches: (file) => isDatabaseWith(file, ['KERN', 'A', 'OPS', 'HIP', 'HSA', 'rocTX']),
  },

  rocpd: { endings: ['.db'], isReadInPlace: true, matches: isSqlite },

  'legacy-timeline': { endings: ['.json'], matches: (file) => isTimeline(file) && !isOurTimeline(file) },

  csv: {
    endings: ['.csv'],
    matches: async (file) => !isJson(file) && (await headerOf(file.path))?.sort !== undefined,
  },

  chrome: { endings: ['.json'], matches: isOurTimeline },
} as const satisfies Record<string, Recogniser>;

export type InputFormat = keyof typeof ROWS;
export const RECOGNISERS: Readonly<Record<InputFormat, Recogniser>> = ROWS;
export const INPUT_FORMATS = Object.keys(ROWS) as readonly InputFormat[];

export async function formatOf(sample: Sample): Promise<InputFormat | undefined> {
  for (const format of INPUT_FORMATS) if (await RECOGNISERS[format].matches(sample)) return format;
  return undefined;
}
