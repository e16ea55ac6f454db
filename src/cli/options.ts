// The command line of a traced run.
import { type Command, InvalidArgumentError } from 'commander';
import { UsageError } from '../errors';
import type { RankRanges } from '../model/rank';
import { addReportingFlags, reportingOf } from './conclude';
import type { Config } from './config';
import { newCommand, SEPARATOR_HINT, switchOption } from './flags';
import { addOutputFlags, outputOptions } from './output-flags';
import { addSelectionFlags, selectionOf } from './selection-flags';
import { SUBCOMMANDS } from './subcommands';
import { AGGREGATES, chooseSources, SOURCES, type TracingFlag } from './tracing-flags';
import { versionText } from './version';

const DEFAULTS = { directory: '.', file: '%hostname%/%pid%', formats: ['csv', 'capture'] } as const;

const EXAMPLES = `
A switch also takes yes or no: --hip-trace --hip-compiler-trace=no

Other commands, each with its own --help:
${SUBCOMMANDS.map(({ name, summary }) => `  rocprof-ts ${name.padEnd(12)}${summary}`).join('\n')}

Examples:
  rocprof-ts --stats -- ./app
  rocprof-ts --sys-trace --hsa-core-trace=no -f pftrace -S -- ./app
  rocprof-ts --kernel-trace -d results -o run_%rank% -f csv -- python3 train.py`;

const tracingOptions = new Map(
  Object.entries({ ...AGGREGATES, ...SOURCES }).map(([name, flag]) => [
    name as TracingFlag,
    switchOption(`${'short' in flag ? `${flag.short}, ` : ''}--${name}-trace`, flag.help),
  ]),
);

function parseRanks(text: string): RankRanges {
  return text.split(',').map((part) => {
    const [, first, last = first] = /^\s*(\d{1,9})(?:\s*-\s*(\d{1,9}))?\s*$/.exec(part) ?? [];
    if (Number(first) <= Number(last)) return [Number(first), Number(last)];
    throw new InvalidArgumentError('It takes ranks and rising ranges of ranks, as in 0-3,8.');
  });
}

function defineCommand(): Command {
  const command = newCommand('rocprof-ts')
    .usage('[options] -- program [arguments]')
    .description('Traces an AMD GPU program, and writes the files that rocprofv3 would.')
    .allowExcessArguments()
    .addHelpText('after', EXAMPLES);
  command.optionsGroup('What to trace (default: -r):');
  for (const option of tracingOptions.values()) command.addOption(option);
  command.addOption(switchOption('--record-environment', "every variable, not only ROCm's and the job's"));
  command
    .option('--profile-mpi-ranks <ranks>', 'trace only these ranks, as in 0-3,8', parseRanks)
    .option('--preload [library...]', "put libraries first in the program's LD_PRELOAD");
  addSelectionFlags(command);
  const wording = { ...DEFAULTS, directory: 'the working folder', formats: DEFAULTS.formats.join(' ') };
  return addReportingFlags(addOutputFlags(command, { ...wording, swallowed: SEPARATOR_HINT }))
    .optionsGroup('About:')
    .version(versionText(), '-v, --version', 'print the version')
    .helpOption('-h, --help', 'print this help');
}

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
  const flags = parser.opts<{
    recordEnvironment?: boolean;
    profileMpiRanks?: RankRanges;
    preload?: string[] | true;
  }>();
  return {
    command,
    sources: chooseSources(given),
    choices: selectionOf(parser),
    recordEnvironment: flags.recordEnvironment ?? false,
    ranks: flags.profileMpiRanks ?? [],
    preload: Array.isArray(flags.preload) ? flags.preload : [],
    output: outputOptions(parser, DEFAULTS),
    reporting: reportingOf(parser),
  };
}
