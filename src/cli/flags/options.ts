// The command line of a traced run.

import { readFileSync } from 'node:fs';
import { machine, release, type } from 'node:os';
import { join } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import { distance } from 'fastest-levenshtein';
import { version } from '../../../package.json';
import { addon } from '../../base/addon/addon';
import { UsageError } from '../../base/errors';
import { CHOSEN_VARIABLE } from '../../model/job/rank';
import type { RankRanges } from '../../model/job/rank-ranges';
import { DEFAULT_FILE } from '../results/output-names';
import { SUBCOMMANDS } from '../subcommands';
import type { Config } from './config';
import {
  addFlags,
  type Flag,
  FlagOption,
  newCommand,
  parsePath,
  parseWords,
  SEPARATOR_HINT,
  switchOption,
} from './flags';
import { addForeignFlags, refuseForeignFlags } from './foreign-flags';
import { omptTables, withCategories } from './ompt-flags';
import { addOutputFlags, outputOptions } from './output-flags';
import { addReportingFlags, LOG_LEVELS, type LogLevel, reportingOf } from './reporting-flags';
import { addSelectionFlags, choicesOf } from './selection-flags';
import { addSessionFlags, sessionOf } from './session-flags';
import { chooseSources, TRACING_FLAGS } from './tracing-flags';
import { applyVariables, type Environment } from './variables';

const DEFAULTS = { directory: '.', file: DEFAULT_FILE, formats: ['csv', 'capture'] } as const;

const EXAMPLES = `
A switch also takes yes or no: --hip-trace --hip-compiler-trace=no
rocprofv3's ROCPROF_* variables work too. Its other flags are accepted, or refused with the reason.

Other commands, each with its own --help:
${SUBCOMMANDS.map(({ name, summary }) => `  rocprof-ts ${name.padEnd(12)}${summary}`).join('\n')}

Examples:
  rocprof-ts --stats -- ./app
  rocprof-ts --sys-trace --hsa-core-trace=no -f pftrace -S -- ./app
  rocprof-ts --kernel-trace -d results -o run_%rank% -f csv -- python3 train.py
  rocprof-ts --capture-range step:3-5 -f pftrace -- python3 train.py
  rocprof-ts -i jobs.yaml -d results -- ./app
  mpirun -n 8 rocprof-ts --profile-mpi-ranks 0-1 -- ./app`;

const tracingOptions = new Map(
  TRACING_FLAGS.map(({ name, short, help, variable }) => {
    const flag = { spelling: `${short ? `${short}, ` : ''}--${name}-trace`, help, variable };
    return [name, new FlagOption(name === 'ompt' ? withCategories(flag) : flag)];
  }),
);

function parseRanks(text: string): RankRanges {
  return text.split(',').map((part) => {
    const [, first, last = first] = /^\s*(\d{1,9})(?:\s*-\s*(\d{1,9}))?\s*$/.exec(part) ?? [];
    if (Number(first) <= Number(last)) return [Number(first), Number(last)];
    throw new InvalidArgumentError('It takes ranks and rising ranges of ranks, as in 0-3,8.');
  });
}

function parseVariableName(text: string): string {
  if (/^[A-Za-z_]\w*$/.test(text)) return text;
  throw new InvalidArgumentError("It takes a variable's name, without the $.");
}

const RUN_FLAGS: readonly Flag[] = [
  {
    spelling: '-i, --input <file>',
    help: 'take flags from JSON or YAML, and run once for each job in it',
    parse: parsePath,
  },
  {
    spelling: '--profile-mpi-ranks <ranks>',
    help: 'trace only these ranks, as in 0-3,8',
    parse: parseRanks,
    variable: { name: 'MPI_RANKS' },
  },
  {
    spelling: '--mpi-world-rank-variable <name>',
    help: 'the variable that holds the rank',
    parse: parseVariableName,
  },
  {
    spelling: '--mpi-world-size-variable <name>',
    help: 'the variable that holds the number of ranks',
    parse: parseVariableName,
  },
  { spelling: '--echo', help: 'print the command, and run nothing' },
  {
    spelling: '--preload [library...]',
    help: "put libraries first in the program's LD_PRELOAD",
    variable: { name: 'PRELOAD', separator: ':' },
  },
];

const LOG_FLAG: Flag = {
  spelling: '--log-level <level>',
  help: 'fatal is --quiet; env, config and info say more',
  choices: LOG_LEVELS,
  variable: { name: 'LOG_LEVEL' },
};

/** We are built without ROCm, so this is the installed one. The program may well load another. */
function installedRocm(): string {
  try {
    return readFileSync(join(process.env.ROCM_PATH ?? '/opt/rocm', '.info/version'), 'utf8').trim();
  } catch {
    return 'none';
  }
}

/** rocprofv3's keys, for scripts that read them. */
function versionText(): string {
  return Object.entries({
    version,
    git_revision: addon.gitRevision || 'unknown',
    library_arch: 'x86_64-linux-gnu',
    system_name: type(),
    system_processor: machine(),
    system_version: release(),
    compiler_id: addon.compilerId,
    compiler_version: addon.compilerVersion,
    rocm_version: installedRocm(),
  })
    .map(([key, value]) => `${key}: ${value}`)
    .join('\n');
}

export function defineCommand(): Command {
  const command = newCommand('rocprof-ts')
    .usage('[options] -- program [arguments]')
    .description('Traces an AMD GPU program, and writes the files that rocprofv3 would.')
    .allowExcessArguments()
    .addHelpText('after', EXAMPLES);
  command.optionsGroup('What to trace (default: -r):');
  for (const option of tracingOptions.values()) command.addOption(option);
  command.addOption(
    switchOption('--call-stacks', 'the C++ and Python lines behind each launch, copy and wait'),
  );
  command.addOption(switchOption('--record-environment', 'keep every variable and argument, secrets too'));
  addFlags(command.optionsGroup('The run:'), RUN_FLAGS);
  addSelectionFlags(command);
  addSessionFlags(command);
  const wording = { ...DEFAULTS, directory: 'the working folder', formats: DEFAULTS.formats.join(' ') };
  addForeignFlags(command);
  return addReportingFlags(addOutputFlags(command, { ...wording, swallowed: SEPARATOR_HINT }))
    .addOption(new FlagOption(LOG_FLAG))
    .optionsGroup('About:')
    .addOption(switchOption('--doctor', 'the same as rocprof-ts doctor'))
    .version(versionText(), '-v, --version', 'print the version')
    .helpOption('-h, --help', 'print this help');
}

const separatorIn = (words: readonly string[]): number =>
  words.includes('--') ? words.indexOf('--') : words.length;

export function programOf(words: readonly string[]): string[] {
  return words.slice(separatorIn(words) + 1);
}

export function parseFlags(words: readonly string[]): Command {
  const parser = parseWords(defineCommand(), words.slice(0, separatorIn(words)));
  refuseForeignFlags(parser);
  const [stray] = parser.args;
  if (stray === undefined) return parser;
  const meant = stray === words[0] && SUBCOMMANDS.find(({ name }) => isTypoOf(name, stray));
  throw new UsageError(
    `'${stray}' is not an option. ${meant ? `Did you mean ${meant.name}?` : SEPARATOR_HINT}`,
  );
}

/** A short name allows fewer wrong letters, or `ls` would pass for `list`. */
const isTypoOf = (name: string, word: string): boolean => distance(name, word) <= (name.length > 4 ? 2 : 1);

/** `amend` may add to the flags, as a job does. */
export function parseCommandLine(
  words: readonly string[],
  environment: Environment = {},
  amend?: (parser: Command) => void,
): Config {
  const parser = parseFlags(words);
  amend?.(parser);
  return configOf(parser, programOf(words), environment);
}

/** The tracing flags that were set. A variable that says no counts only if there is no other, and then trims -r. */
function givenTracingFlags(parser: Command): Map<string, boolean> {
  const given = new Map<string, boolean>();
  const fromDefault = new Map<string, boolean>([['runtime', true]]);
  for (const [name, option] of tracingOptions) {
    const value = parser.getOptionValue(option.attributeName());
    const yields = value === false && parser.getOptionValueSource(option.attributeName()) === 'env';
    if (value !== undefined) (yields ? fromDefault : given).set(name, value !== false);
  }
  return given.size > 0 ? given : fromDefault;
}

export function configOf(parser: Command, command: readonly string[], environment: Environment): Config {
  if (command.length === 0) throw new UsageError(`there is no program to run. ${SEPARATOR_HINT}`);
  applyVariables(parser, environment, DEFAULTS.formats);
  const given = givenTracingFlags(parser);
  const flags = parser.opts<{
    callStacks?: boolean;
    recordEnvironment?: boolean;
    profileMpiRanks?: RankRanges;
    preload?: string[] | true;
    mpiWorldRankVariable?: string;
    mpiWorldSizeVariable?: string;
    logLevel?: LogLevel;
    echo?: boolean;
  }>();
  if (flags.logLevel === 'fatal') parser.setOptionValue('quiet', true);
  const sources = chooseSources(given);
  if (sources.has('kokkos')) parser.setOptionValue('kernelRename', parser.opts().kernelRename ?? true);
  const output = outputOptions(parser, DEFAULTS);
  // Folded stacks are made of kernels and their stacks.
  const isFolded = output.formats.has('folded');
  if (isFolded && given.get('kernel') !== false) sources.add('kernel');
  return {
    command,
    sources,
    omptTables: sources.has('ompt') ? omptTables(parser.opts().omptTrace) : [],
    choices: choicesOf(parser),
    session: sessionOf(parser),
    callStacks: flags.callStacks || isFolded,
    recordEnvironment: flags.recordEnvironment ?? false,
    ranks: flags.profileMpiRanks ?? [],
    rankVariables: {
      ...(flags.mpiWorldRankVariable && { [CHOSEN_VARIABLE.rank]: flags.mpiWorldRankVariable }),
      ...(flags.mpiWorldSizeVariable && { [CHOSEN_VARIABLE.size]: flags.mpiWorldSizeVariable }),
    },
    preload: Array.isArray(flags.preload) ? flags.preload : [],
    output,
    reporting: reportingOf(parser),
    logLevel: flags.logLevel,
    echo: flags.echo ?? false,
  };
}
