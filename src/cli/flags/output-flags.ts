// The flags that say what to make of a trace. A run and `convert` share them.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { type OutputOptions, SUMMARY_UNITS, type SummaryOptions } from '../../formats/output-options';
import { FORMATS, type Format, MERGED_FORMATS } from '../../formats/registry';
import { AGENT_INDEXES, type AgentIndex } from '../../model/agent';
import type { KernelFilter } from '../../model/views/kernel-filter';
import { addFlags, type Flag, parsePath, parseRegex, parseWholeNumber } from './flags';
import { KERNEL_FLAGS, kernelFilterOf } from './kernel-flags';

const KB = 1024;
const FORMAT_SEPARATOR = /[\s,;:]+/;

interface OutputFlags {
  outputDirectory?: string;
  outputFile?: string;
  outputFormat?: Format[];
  tmpDir?: string;
  merge?: boolean;
  stats?: boolean;
  outputConfig?: boolean;
  minimumOutputData?: number;
  groupByQueue?: boolean;
  allocationsOnly?: boolean;
  agentIndex?: AgentIndex;
  mangledKernels?: boolean;
  truncateKernels?: boolean;
  kernelRename?: boolean;
  summary?: boolean;
  summaryPerDomain?: boolean;
  summaryGroups?: string[];
  summaryUnits?: SummaryOptions['unit'];
  summaryOutputFile?: string;
  stepRange?: string;
}

type Defaults = Pick<OutputOptions, 'directory' | 'file'> & { readonly formats: readonly Format[] };

/** What differs between the subcommands: the defaults, in words, and the cure for a word that `-f` took. */
interface Wording {
  readonly directory: string;
  readonly file: string;
  readonly formats: string;
  readonly swallowed: string;
}

const NAME_FLAGS: readonly Flag[] = [
  {
    spelling: '-A, --agent-index <mode>',
    help: 'how agents are numbered',
    choices: AGENT_INDEXES,
    default: 'relative',
    variable: { name: 'AGENT_INDEX' },
    inConvert: ({ agentIndex }) => agentIndex !== 'relative' && [agentIndex],
  },
  {
    spelling: '-M, --mangled-kernels',
    help: "keep kernels' symbols as they are",
    variable: { name: 'DEMANGLE_KERNELS', inverted: true },
    inConvert: ({ kernelNames }) => kernelNames.mangled,
  },
  {
    spelling: '-T, --truncate-kernels',
    help: 'name kernels without scope, template or parameters',
    variable: { name: 'TRUNCATE_KERNELS' },
    inConvert: ({ kernelNames }) => kernelNames.truncate,
  },
  {
    spelling: '--kernel-rename',
    help: 'name kernels after the innermost pushed roctx range',
    variable: { name: 'KERNEL_RENAME' },
    inConvert: ({ kernelNames }) => kernelNames.rename,
  },
  { spelling: '--roctx-rename', help: 'the older name of --kernel-rename' },
];

/** The flags that say which files to write, and where. `convertCommand` does not repeat them. */
function placeFlags(wording: Wording, choices: readonly Format[]): Flag[] {
  function addFormats(text: string, earlier: Format[] = []): Format[] {
    const formats = text.toLowerCase().split(FORMAT_SEPARATOR) as Format[];
    if (formats.every((format) => choices.includes(format))) return [...earlier, ...formats];
    throw new InvalidArgumentError(
      `Choose from ${choices.join(', ')}.${earlier.length > 0 ? ` ${wording.swallowed}` : ''}`,
    );
  }
  return [
    {
      spelling: '-d, --output-directory <folder>',
      help: `where to write (default: ${wording.directory})`,
      parse: parsePath,
      variable: { name: 'OUTPUT_PATH' },
    },
    {
      spelling: '-o, --output-file <prefix>',
      help: `how file names begin (default: ${wording.file})`,
      parse: parsePath,
      variable: { name: 'OUTPUT_FILE_NAME' },
    },
    {
      spelling: '-f, --output-format <format...>',
      help: `${choices.join(', ')} (default: ${wording.formats})`,
      parse: addFormats,
      variable: { name: 'OUTPUT_FORMAT', separator: FORMAT_SEPARATOR },
    },
  ];
}

const FILE_FLAGS: readonly Flag[] = [
  {
    spelling: '--group-by-queue',
    help: "Perfetto tracks for the GPU's queues, not for streams",
    variable: { name: 'GROUP_BY_QUEUE' },
    inConvert: ({ groupByQueue }) => groupByQueue,
  },
  {
    spelling: '--allocations-only',
    help: "leave out frees, and use rocprofv3's early allocation records",
    inConvert: ({ allocationsOnly }) => allocationsOnly,
  },
  {
    spelling: '--tmp-dir <folder>',
    help: 'where temporary data goes (default: the output folder)',
    parse: parsePath,
    variable: { name: 'TMPDIR' },
  },
];

const EXPORT_FLAGS: readonly Flag[] = [
  {
    spelling: '--merge',
    help: `one ${MERGED_FORMATS.join(', ')} file for all processes and ranks`,
    inConvert: ({ merge }) => merge,
  },
  {
    spelling: '--stats',
    help: 'also write statistics per name and per domain',
    variable: { name: 'STATS' },
    inConvert: ({ stats }) => stats,
  },
  {
    spelling: '--output-config',
    help: 'also write the settings, as config.json',
    variable: { name: 'OUTPUT_CONFIG_FILE' },
    inConvert: ({ outputConfig }) => outputConfig,
  },
  {
    spelling: '--minimum-output-data <KB>',
    help: 'write nothing for a process whose records are smaller than this',
    parse: parseWholeNumber,
    variable: { name: 'MINIMUM_OUTPUT_BYTES' },
    inConvert: ({ minimumBytes }) => minimumBytes > 0 && [`${minimumBytes / KB}`],
  },
];

const SUMMARY_FLAGS: readonly Flag[] = [
  {
    spelling: '-S, --summary',
    help: 'print one table of all domains',
    variable: { name: 'STATS_SUMMARY' },
    inConvert: ({ summary }) => summary.all,
  },
  {
    spelling: '-D, --summary-per-domain',
    help: 'print a table for each domain',
    variable: { name: 'STATS_SUMMARY_PER_DOMAIN' },
    inConvert: ({ summary }) => summary.perDomain,
  },
  {
    spelling: '--summary-groups <regex...>',
    help: 'print a table of the domains that each matches',
    parse: (text, earlier: string[] = []) => [...earlier, parseRegex(text)],
    variable: { name: 'STATS_SUMMARY_GROUPS', separator: '##@@##' },
    inConvert: ({ summary }) => summary.groups,
  },
  {
    spelling: '-u, --summary-units <unit>',
    help: 'of their times',
    choices: SUMMARY_UNITS,
    default: 'nsec',
    variable: { name: 'STATS_SUMMARY_UNITS' },
    inConvert: ({ summary }) => summary.unit !== 'nsec' && [summary.unit],
  },
  {
    spelling: '--summary-output-file <name>',
    help: 'stderr (default), stdout, or a name for a .txt file',
    parse: parsePath,
    variable: { name: 'STATS_SUMMARY_OUTPUT' },
    inConvert: ({ summary }) => summary.file !== 'stderr' && [summary.file],
  },
];

/** The flags that shape any one file: `merge` takes no others. */
export function addFileFlags(command: Command, wording: Wording, choices: readonly Format[]): Command {
  addFlags(command.optionsGroup('Which kernels:'), KERNEL_FLAGS);
  addFlags(command.optionsGroup('Names:'), NAME_FLAGS);
  command.on('option:roctx-rename', () => command.setOptionValue('kernelRename', command.opts().roctxRename));
  return addFlags(command.optionsGroup('Output:'), [...placeFlags(wording, choices), ...FILE_FLAGS]);
}

/** Adds the output flags of a run, and of `convert`. */
export function addOutputFlags(command: Command, wording: Wording): Command {
  addFlags(addFileFlags(command, wording, FORMATS), EXPORT_FLAGS);
  return addFlags(command.optionsGroup('Summaries:'), SUMMARY_FLAGS);
}

export function outputOptions(command: Command, defaults: Defaults): OutputOptions {
  return optionsOf(command.opts<OutputFlags>(), kernelFilterOf(command), defaults);
}

/** The options of a command that has no output flag but `-f`. */
export function plainOptions(formats: readonly Format[]): OutputOptions {
  return optionsOf({}, undefined, { directory: '.', file: '', formats });
}

function optionsOf(
  flags: OutputFlags,
  kernelFilter: KernelFilter | undefined,
  defaults: Defaults,
): OutputOptions {
  const formats = new Set(flags.outputFormat ?? defaults.formats);
  if (flags.merge && !MERGED_FORMATS.some((format) => formats.has(format))) formats.add('pftrace');
  return {
    directory: flags.outputDirectory || defaults.directory,
    file: flags.outputFile || defaults.file,
    formats,
    merge: flags.merge,
    stats: flags.stats ?? false,
    summary: {
      all: flags.summary ?? false,
      perDomain: flags.summaryPerDomain ?? false,
      groups: flags.summaryGroups ?? [],
      unit: flags.summaryUnits ?? 'nsec',
      file: flags.summaryOutputFile || 'stderr',
    },
    outputConfig: flags.outputConfig ?? false,
    agentIndex: flags.agentIndex ?? 'relative',
    kernelNames: {
      mangled: flags.mangledKernels ?? false,
      truncate: flags.truncateKernels ?? false,
      rename: flags.kernelRename ?? false,
    },
    kernelFilter,
    groupByQueue: flags.groupByQueue ?? false,
    allocationsOnly: flags.allocationsOnly ?? false,
    minimumBytes: (flags.minimumOutputData ?? 0) * KB,
    stepRange: flags.stepRange,
    tmpDirectory: flags.tmpDir,
  };
}

/** The command that makes `formats` from a capture, with the other options of this run. */
export function convertCommand(capture: string, formats: readonly string[], options: OutputOptions): string {
  const wordsOf = (...groups: (readonly Flag[])[]): string[][] =>
    groups.flat().map((flag) => convertWords(flag, options));
  const isBare = ([flag, value]: string[]): boolean => value === undefined && !flag?.includes('=');
  const switches = wordsOf(EXPORT_FLAGS, FILE_FLAGS, NAME_FLAGS, SUMMARY_FLAGS, KERNEL_FLAGS).filter(isBare);
  const others = wordsOf(KERNEL_FLAGS, SUMMARY_FLAGS, NAME_FLAGS, FILE_FLAGS, EXPORT_FLAGS).filter(
    (words) => !isBare(words),
  );
  return shellCommand([
    ...['rocprof-ts', 'convert', asArgument(capture)],
    ...(formats.length > 0 ? ['-f', ...formats] : []),
    ...[...switches, ...others].flat(),
  ]);
}

function convertWords({ spelling, inConvert }: Flag, options: OutputOptions): string[] {
  const value = inConvert?.(options);
  const { short, long = '' } = new Option(spelling);
  if (!value) return [];
  if (value === true) return [short ?? long];
  if (typeof value === 'string') return [`${long}=${value}`];
  return value.length > 0 ? [short ?? long, ...value] : [];
}

export function shellCommand(words: readonly string[]): string {
  return words
    .map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(' ');
}

/** Spells a path so that it is not taken for a flag. */
export function asArgument(path: string): string {
  return path.startsWith('-') ? `./${path}` : path;
}
