// Says what a file is that no reader takes, and what to give in its place.
import { isSqlite, type Sample } from './formats';

export const WHAT_IS_READ =
  "Give a capture, a rocpd database, a results JSON, rocprofv3's CSV files, a PyTorch trace, or a folder of them.";

interface Kind {
  readonly what: string;
  readonly cure: string;
  /** In lower case, and without `.gz`. */
  readonly endings: readonly string[];
  /** How its content begins. A kind without it goes by its endings. */
  readonly magic?: RegExp;
  /** rocprof-ts writes it, so it needs no note beside a trace. */
  readonly isOutput?: true;
}

const OTHER_FORMAT = 'Give the capture, rocpd database, JSON or CSV files of the same run.';
const PYTORCH = "Give a trace of PyTorch's profiler, which is read from NVIDIA's GPUs too.";
const NSIGHT_DATABASE: Kind = { what: 'a database of Nsight Systems', cure: PYTORCH, endings: ['.sqlite'] };

function packed(what: string, command: string, endings: string[], magic: string): Kind {
  return {
    what,
    cure: `Unpack it with \`${command}\`, and give what it holds.`,
    endings,
    magic: RegExp(magic),
  };
}

const KINDS: readonly Kind[] = [
  packed('a zip archive', 'unzip', ['.zip'], '^PK\x03\x04'),
  packed('a tar archive', 'tar xf', ['.tar', '.tgz'], '^[^]{257}ustar[\0 ]'),
  packed('packed with zstd', 'unzstd', ['.zst', '.tzst'], '^[(]\xb5\x2f\xfd'),
  packed('packed with xz', 'unxz', ['.xz', '.txz'], '^\xfd7zXZ\0'),
  packed('packed with bzip2', 'bunzip2', ['.bz2', '.tbz2'], '^BZh\\d1AY&SY'),
  packed('packed with LZ4', 'unlz4', ['.lz4'], '^\x04\x22\x4d\x18'),
  packed('a 7-Zip archive', '7z x', ['.7z'], '^7z\xbc\xaf\x27\x1c'),
  packed('gzipped twice', 'gunzip', [], '^\x1f\x8b\x08'),
  {
    what: 'a pointer of Git LFS',
    cure: 'Fetch the file itself with `git lfs pull`.',
    endings: [],
    magic: /^version https:\/\/git-lfs/,
  },
  {
    what: "rocprofv2's list of GPU operations or ranges",
    cure: 'Give the CSV file of its --kernel-trace, or its JSON timeline.',
    endings: [],
    magic: /^Domain,(Operation,(Kernel_Name,)?Start_Timestamp,Stop_Timestamp|ROCTX_ID),/,
  },
  {
    what: 'a web page',
    cure: 'If it was to be a trace, download the raw file.',
    endings: [],
    magic: /^\s*<(!doctype html|html)/i,
    isOutput: true,
  },
  {
    what: 'a Perfetto trace',
    cure: OTHER_FORMAT,
    endings: ['.pftrace', '.perfetto-trace', '.perfetto_trace'],
    isOutput: true,
  },
  { what: 'a Parquet table', cure: OTHER_FORMAT, endings: ['.parquet'], isOutput: true },
  { what: 'part of an OTF2 archive', cure: OTHER_FORMAT, endings: ['.otf2'], isOutput: true },
  {
    what: 'an XPlane profile, of JAX or TensorFlow',
    cure: 'Run the program under rocprof-ts, and give its capture.',
    endings: ['.xplane.pb'],
  },
  { what: 'a report of Nsight Systems', cure: PYTORCH, endings: ['.nsys-rep', '.qdrep', '.qdstrm'] },
  { what: 'a report of Nsight Compute', cure: PYTORCH, endings: ['.ncu-rep'] },
];

export const UNREAD_ENDINGS = [...KINDS, NSIGHT_DATABASE].flatMap(({ endings }) => endings);

export interface Unread {
  /** Whole sentences, of which the first begins with the path. */
  readonly message: string;
  readonly isOutput: boolean;
}

export function hasEnding(path: string, endings: readonly string[]): boolean {
  const name = path.toLowerCase().replace(/\.gz$/, '');
  return endings.some((ending) => name.endsWith(ending));
}

/** Asked of a file that no format takes. Undefined if nothing tells what it is. */
export function unreadKindOf({ path, head }: Sample): Unread | undefined {
  const kind = KINDS.find(({ magic, endings }) => !magic && hasEnding(path, endings));
  if (kind) return unread(path, kind);
  const before = textBeforeJson(head);
  if (!before) return undefined;
  const message = `${path} has ${before} before its JSON. Remove all that is not JSON.`;
  return { message, isOutput: !hasEnding(path, ['.json']) };
}

/** Asked before the formats, which would take some of these for their own. A database's schema is in its first pages. */
export function unreadByContent(sample: Sample): Unread | undefined {
  const { path, head } = sample;
  const isNsight =
    isSqlite(sample) && /TABLE "?(StringIds|CUPTI_ACTIVITY_KIND_|TARGET_INFO_|ENUM_NSYS_)/.test(head);
  const kind = isNsight ? NSIGHT_DATABASE : KINDS.find(({ magic }) => magic?.test(head));
  return kind && unread(path, kind);
}

function unread(path: string, { what, cure, isOutput }: Kind): Unread {
  return { message: `${path} is ${what}, which is not read. ${cure}`, isOutput: isOutput ?? false };
}

function textBeforeJson(head: string): string | undefined {
  const at = head.search(/(^|\*\/|-->)[ \t]{0,80}(\{\s{0,80}"|\[\s{0,80}\{)/m);
  const before = head.slice(0, Math.max(at, 0)).trim();
  if (!before || /^[{[]/.test(before)) return undefined;
  if (/^(```|~~~)/m.test(before)) return 'a Markdown fence';
  return /^(\/\/|\/\*|#|<!--)/.test(before) ? 'a comment' : 'other text';
}
