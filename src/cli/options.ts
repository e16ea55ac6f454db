import { Command, InvalidArgumentError, Option } from 'commander';
import { UsageError } from '../errors';
import { AGENT_INDEXES, type AgentIndex } from '../model/agent';
import { type Config, FORMATS, type Format } from './config';
import { print } from './console';
import { AGGREGATES, chooseSources, SOURCES, type TracingFlag } from './tracing-flags';
import { versionText } from './version';

const DEFAULT_FORMATS: readonly Format[] = ['csv', 'capture'];
const SEPARATOR_HINT = 'Put -- before the program: rocprof-ts --hip-trace -- ./app';

const EXAMPLES = `
A switch also takes yes or no: --hip-trace --hip-compiler-trace=no

Examples:
  rocprof-ts --stats -- ./app
  rocprof-ts --sys-trace --hsa-core-trace=no -- ./app
  rocprof-ts --kernel-trace -d results -o run_%rank% -f csv -- python3 train.py`;

interface Flags {
  outputDirectory?: string;
  outputFile?: string;
  outputFormat?: Format[];
  tmpDir?: string;
  stats?: boolean;
  quiet?: boolean;
  agentIndex: AgentIndex;
  mangledKernels?: boolean;
  truncateKernels?: boolean;
  kernelRename?: boolean;
}

function parseSwitch(text: string): boolean {
  if (/^(y|yes|t|true|on|1)$/i.test(text)) return true;
  if (/^(n|no|f|false|off|0)$/i.test(text)) return false;
  throw new InvalidArgumentError(`It takes yes or no. ${SEPARATOR_HINT}`);
}

function addFormats(text: string, earlier: Format[] = []): Format[] {
  const formats = text.toLowerCase().split(/[\s,;:]+/) as Format[];
  if (formats.every((format) => FORMATS.includes(format))) return [...earlier, ...formats];
  // The flag takes several words, so it swallows a program that follows it.
  const hint = earlier.length > 0 ? ` ${SEPARATOR_HINT}` : '';
  throw new InvalidArgumentError(`Choose from ${FORMATS.join(', ')}.${hint}`);
}

/** With `-d $UNSET --stats`, the next flag would silently become the folder. */
function parsePath(text: string): string {
  if (!text.startsWith('--')) return text;
  throw new InvalidArgumentError(`That looks like a flag. Give a value, or write ./${text} if it is one.`);
}

function switchOption(flags: string, help: string): Option {
  return new Option(`${flags} [yes|no]`, help).argParser(parseSwitch);
}

const tracingOptions = new Map(
  Object.entries({ ...AGGREGATES, ...SOURCES }).map(([name, flag]) => [
    name as TracingFlag,
    switchOption(`${'short' in flag ? `${flag.short}, ` : ''}--${name}-trace`, flag.help),
  ]),
);

function defineCommand(): Command {
  const command = new Command('rocprof-ts')
    .usage('[options] -- program [arguments]')
    .description('Traces an AMD GPU program, and writes the files that rocprofv3 would.')
    .allowExcessArguments()
    .configureHelp({ optionTerm: ({ flags }) => flags.replace(' [yes|no]', '') })
    .configureOutput({ writeOut: print, outputError: () => {}, getOutHelpWidth: () => 100 })
    .exitOverride()
    .addHelpText('after', EXAMPLES);
  command.optionsGroup('What to trace (default: -r):');
  for (const option of tracingOptions.values()) command.addOption(option);
  return command
    .optionsGroup('Output:')
    .option('-d, --output-directory <folder>', 'where to write (default: the working folder)', parsePath)
    .option('-o, --output-file <prefix>', 'how file names begin (default: %hostname%/%pid%)', parsePath)
    .option(
      '-f, --output-format <format...>',
      `${FORMATS.join(', ')} (default: ${DEFAULT_FORMATS.join(' ')})`,
      addFormats,
    )
    .addOption(switchOption('--stats', 'also write statistics per name and per domain'))
    .option('--tmp-dir <folder>', 'where the capture grows (default: the output folder)', parsePath)
    .addOption(switchOption('--quiet', 'print no closing lines'))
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
    .optionsGroup('About:')
    .version(versionText(), '-v, --version', 'print the version')
    .helpOption('-h, --help', 'print this help');
}

/** Throws commander's own error after `--help` and `--version`, and for a flag that it refuses. */
export function parseCommandLine(words: readonly string[]): Config {
  const separator = words.includes('--') ? words.indexOf('--') : words.length;
  const command = words.slice(separator + 1);
  const parser = defineCommand().parse(words.slice(0, separator), { from: 'user' });
  if (parser.args.length > 0) throw new UsageError(`'${parser.args[0]}' is not an option. ${SEPARATOR_HINT}`);
  if (command.length === 0) throw new UsageError(`there is no program to run. ${SEPARATOR_HINT}`);

  const given = new Map<TracingFlag, boolean>();
  for (const [name, option] of tracingOptions) {
    const value = parser.getOptionValue(option.attributeName());
    if (value !== undefined) given.set(name, value);
  }
  const flags = parser.opts<Flags>();
  return {
    command,
    sources: chooseSources(given),
    tmpDirectory: flags.tmpDir,
    output: {
      directory: flags.outputDirectory || '.',
      file: flags.outputFile || '%hostname%/%pid%',
      formats: new Set(flags.outputFormat ?? DEFAULT_FORMATS),
      stats: flags.stats ?? false,
      agentIndex: flags.agentIndex,
      kernelNames: {
        mangled: flags.mangledKernels ?? false,
        truncate: flags.truncateKernels ?? false,
        rename: flags.kernelRename ?? false,
      },
      quiet: flags.quiet ?? false,
    },
  };
}
