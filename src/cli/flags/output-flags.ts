// The flags that say what to make of a trace. A run and `convert` share them.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { type OutputOptions, SUMMARY_UNITS, type SummaryOptions } from '../../formats/output-options';
import { FORMATS, type Format, MERGED_FORMATS } from '../../formats/registry';
import { AGENT_INDEXES, type AgentIndex } from '../../model/agent';
import type { KernelFilter } from '../../model/views/kernel-filter';
import { parsePath, parseRegex, parseWholeNumber, switchOption } from './flags';
import { addKernelFlags, kernelFilterOf, kernelFilterWords } from './kernel-flags';

const KB = 1024;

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
}

type Defaults = Pick<OutputOptions, 'directory' | 'file'> & { readonly formats: readonly Format[] };

/** What differs between the subcommands: the defaults, in words, and the cure for a word that `-f` took. */
interface Wording {
  readonly directory: string;
  readonly file: string;
  readonly formats: string;
  readonly swallowed: string;
}

/** The flags that shape any one file: `merge` takes no others. */
export function addFileFlags(command: Command, wording: Wording, choices: readonly Format[]): Command {
  function addFormats(text: string, earlier: Format[] = []): Format[] {
    const formats = text.toLowerCase().split(/[\s,;:]+/) as Format[];
    if (formats.every((format) => choices.includes(format))) return [...earlier, ...formats];
    throw new InvalidArgumentError(
      `Choose from ${choices.join(', ')}.${earlier.length > 0 ? ` ${wording.swallowed}` : ''}`,
    );
  }
  return addKernelFlags(command)
    .optionsGroup('Names:')
    .addOption(
      new Option('-A, --agent-index <mode>', 'how agents are numbered')
        .choices(AGENT_INDEXES)
        .default('relative'),
    )
    .addOption(switchOption('-M, --mangled-kernels', "keep kernels' symbols as they are"))
    .addOption(switchOption('-T, --truncate-kernels', 'name kernels without scope, template or parameters'))
    .addOption(switchOption('--kernel-rename', 'name kernels after the innermost pushed roctx range'))
    .addOption(switchOption('--roctx-rename', 'the older name of --kernel-rename'))
    .on('option:roctx-rename', () => command.setOptionValue('kernelRename', command.opts().roctxRename))
    .optionsGroup('Output:')
    .option('-d, --output-directory <folder>', `where to write (default: ${wording.directory})`, parsePath)
    .option('-o, --output-file <prefix>', `how file names begin (default: ${wording.file})`, parsePath)
    .option(
      '-f, --output-format <format...>',
      `${choices.join(', ')} (default: ${wording.formats})`,
      addFormats,
    )
    .addOption(switchOption('--group-by-queue', "Perfetto tracks for the GPU's queues, not for streams"))
    .addOption(
      switchOption('--allocations-only', "leave out frees, and use rocprofv3's early allocation records"),
    )
    .option('--tmp-dir <folder>', 'where temporary data goes (default: the output folder)', parsePath);
}

/** Those of a run, and of `convert`. */
export function addOutputFlags(command: Command, wording: Wording): Command {
  const addGroup = (text: string, earlier: string[] = []): string[] => [...earlier, parseRegex(text)];
  return addFileFlags(command, wording, FORMATS)
    .addOption(switchOption('--merge', `one ${MERGED_FORMATS.join(', ')} file for all processes and ranks`))
    .addOption(switchOption('--stats', 'also write statistics per name and per domain'))
    .addOption(switchOption('--output-config', 'also write the settings, as config.json'))
    .option(
      '--minimum-output-data <KB>',
      'write nothing for a process whose records are smaller than this',
      parseWholeNumber,
    )
    .optionsGroup('Summaries:')
    .addOption(switchOption('-S, --summary', 'print one table of all domains'))
    .addOption(switchOption('-D, --summary-per-domain', 'print a table for each domain'))
    .option('--summary-groups <regex...>', 'print a table of the domains that each matches', addGroup)
    .addOption(
      new Option('-u, --summary-units <unit>', 'of their times').choices(SUMMARY_UNITS).default('nsec'),
    )
    .option('--summary-output-file <name>', 'stderr (default), stdout, or a name for a .txt file', parsePath);
}

export function outputOptions(command: Command, defaults: Defaults): OutputOptions {
  return optionsOf(command.opts<OutputFlags>(), kernelFilterOf(command), defaults);
}

/** As if no output flag but `-f` had been given. */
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
    tmpDirectory: flags.tmpDir,
  };
}

/** The command that makes `formats` from a capture, with the other options of this run. */
export function convertCommand(capture: string, formats: readonly string[], options: OutputOptions): string {
  const { kernelNames, summary } = options;
  const switches = {
    '--merge': options.merge,
    '--stats': options.stats,
    '--output-config': options.outputConfig,
    '--group-by-queue': options.groupByQueue,
    '--allocations-only': options.allocationsOnly,
    '-M': kernelNames.mangled,
    '-T': kernelNames.truncate,
    '--kernel-rename': kernelNames.rename,
    '-S': summary.all,
    '-D': summary.perDomain,
  };
  return shellCommand([
    ...['rocprof-ts', 'convert', asArgument(capture)],
    ...(formats.length > 0 ? ['-f', ...formats] : []),
    ...Object.entries(switches).flatMap(([flag, on]) => (on ? [flag] : [])),
    ...kernelFilterWords(options.kernelFilter),
    ...(summary.groups.length > 0 ? ['--summary-groups', ...summary.groups] : []),
    ...(summary.unit === 'nsec' ? [] : ['-u', summary.unit]),
    ...(summary.file === 'stderr' ? [] : ['--summary-output-file', summary.file]),
    ...(options.agentIndex === 'relative' ? [] : ['-A', options.agentIndex]),
    ...(options.minimumBytes > 0 ? ['--minimum-output-data', `${options.minimumBytes / KB}`] : []),
  ]);
}

export function shellCommand(words: readonly string[]): string {
  return words
    .map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(' ');
}

/** So that it is not taken for a flag. */
export function asArgument(path: string): string {
  return path.startsWith('-') ? `./${path}` : path;
}
