// The flags that say what to make of a trace. A run and `convert` share them.
import { type Command, InvalidArgumentError, Option } from 'commander';
import {
  FORMATS,
  type Format,
  type OutputOptions,
  SUMMARY_UNITS,
  type SummaryOptions,
} from '../formats/options';
import { AGENT_INDEXES, type AgentIndex } from '../model/agent';
import { parsePath, parseRegex, parseWholeNumber, switchOption } from './flags';
import { addKernelFlags, kernelFilterOf, kernelFilterWords } from './kernel-flags';

const KB = 1024;

interface OutputFlags {
  outputDirectory?: string;
  outputFile?: string;
  outputFormat?: Format[];
  tmpDir?: string;
  stats?: boolean;
  outputConfig?: boolean;
  minimumOutputData?: number;
  groupByQueue?: boolean;
  allocationsOnly?: boolean;
  agentIndex: AgentIndex;
  mangledKernels?: boolean;
  truncateKernels?: boolean;
  kernelRename?: boolean;
  summary?: boolean;
  summaryPerDomain?: boolean;
  summaryGroups?: string[];
  summaryUnits: SummaryOptions['unit'];
  summaryOutputFile?: string;
}

/** What differs between the subcommands: the defaults, in words, and the cure for a word that `-f` took. */
interface Wording {
  readonly directory: string;
  readonly file: string;
  readonly formats: string;
  readonly swallowed: string;
}

export function addOutputFlags(command: Command, wording: Wording): Command {
  function addFormats(text: string, earlier: Format[] = []): Format[] {
    const formats = text.toLowerCase().split(/[\s,;:]+/) as Format[];
    if (formats.every((format) => FORMATS.includes(format))) return [...earlier, ...formats];
    throw new InvalidArgumentError(
      `Choose from ${FORMATS.join(', ')}.${earlier.length > 0 ? ` ${wording.swallowed}` : ''}`,
    );
  }
  const addGroup = (text: string, earlier: string[] = []): string[] => [...earlier, parseRegex(text)];
  return addKernelFlags(command)
    .optionsGroup('Output:')
    .option('-d, --output-directory <folder>', `where to write (default: ${wording.directory})`, parsePath)
    .option('-o, --output-file <prefix>', `how file names begin (default: ${wording.file})`, parsePath)
    .option(
      '-f, --output-format <format...>',
      `${FORMATS.join(', ')} (default: ${wording.formats})`,
      addFormats,
    )
    .addOption(switchOption('--stats', 'also write statistics per name and per domain'))
    .addOption(switchOption('--output-config', 'also write the settings, as config.json'))
    .option(
      '--minimum-output-data <KB>',
      'write nothing for a process whose records are smaller than this',
      parseWholeNumber,
    )
    .addOption(switchOption('--group-by-queue', "Perfetto tracks for the GPU's queues, not for streams"))
    .addOption(
      switchOption('--allocations-only', "leave out frees, and use rocprofv3's early allocation records"),
    )
    .option('--tmp-dir <folder>', 'where temporary data goes (default: the output folder)', parsePath)
    .optionsGroup('Summaries:')
    .addOption(switchOption('-S, --summary', 'print one table of all domains'))
    .addOption(switchOption('-D, --summary-per-domain', 'print a table for each domain'))
    .option('--summary-groups <regex...>', 'print a table of the domains that each matches', addGroup)
    .addOption(
      new Option('-u, --summary-units <unit>', 'of their times').choices(SUMMARY_UNITS).default('nsec'),
    )
    .option('--summary-output-file <name>', 'stderr (default), stdout, or a name for a .txt file', parsePath)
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
    .on('option:roctx-rename', () => command.setOptionValue('kernelRename', command.opts().roctxRename));
}

export function outputOptions(
  command: Command,
  defaults: { readonly directory: string; readonly file: string; readonly formats: readonly Format[] },
): OutputOptions {
  const flags = command.opts<OutputFlags>();
  return {
    directory: flags.outputDirectory || defaults.directory,
    file: flags.outputFile || defaults.file,
    formats: new Set(flags.outputFormat ?? defaults.formats),
    stats: flags.stats ?? false,
    summary: {
      all: flags.summary ?? false,
      perDomain: flags.summaryPerDomain ?? false,
      groups: flags.summaryGroups ?? [],
      unit: flags.summaryUnits,
      file: flags.summaryOutputFile || 'stderr',
    },
    outputConfig: flags.outputConfig ?? false,
    agentIndex: flags.agentIndex,
    kernelNames: {
      mangled: flags.mangledKernels ?? false,
      truncate: flags.truncateKernels ?? false,
      rename: flags.kernelRename ?? false,
    },
    kernelFilter: kernelFilterOf(command),
    groupByQueue: flags.groupByQueue ?? false,
    allocationsOnly: flags.allocationsOnly ?? false,
    minimumBytes: (flags.minimumOutputData ?? 0) * KB,
    tmpDirectory: flags.tmpDir,
  };
}

/** The command that makes `formats` from a capture, with the other options of this run. */
export function convertCommand(capture: string, formats: readonly Format[], options: OutputOptions): string {
  const { kernelNames, summary } = options;
  const switches = {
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
    ...['rocprof-ts', 'convert', capture.startsWith('-') ? `./${capture}` : capture],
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
