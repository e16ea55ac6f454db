// What the parsers of all subcommands share.
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { UserError } from '../../base/errors';
import type { OutputOptions } from '../../formats/output-options';
import { print } from '../console';

export const SEPARATOR_HINT = 'Put -- before the program: rocprof-ts -d trace -- ./app';

/** Throws commander's own error after `--help`, and for a flag that it refuses. */
export function newCommand(name: string): Command {
  return new Command(name)
    .configureHelp({ optionTerm: ({ flags }) => flags.replace(' [yes|no]', '') })
    .configureOutput({ writeOut: print, outputError: () => {}, getOutHelpWidth: () => 100 })
    .exitOverride();
}

/** rocprofv3 reads `-d=out` as `-d out`, where commander would keep the sign. */
export function parseWords(command: Command, words: readonly string[]): Command {
  const split = words.flatMap((word, index) =>
    words.slice(0, index).includes('--') ? word : (/^(-[A-Za-z])=(.*)$/s.exec(word)?.slice(1) ?? word),
  );
  return command.parse(split, { from: 'user' });
}

export function switchValue(text: string): boolean | undefined {
  if (/^(y|yes|t|true|on|1)$/i.test(text)) return true;
  return /^(n|no|f|false|off|0)$/i.test(text) ? false : undefined;
}

export function parseSwitch(text: string): boolean {
  const value = switchValue(text);
  if (value !== undefined) return value;
  throw new InvalidArgumentError(`It takes yes or no. ${SEPARATOR_HINT}`);
}

export function switchOption(flags: string, help: string): Option {
  return new FlagOption({ spelling: flags, help });
}

/** The `ROCPROF_*` variable that stands for a flag. */
export interface Variable {
  /** After `ROCPROF_`. */
  readonly name: string;
  /** Between the values of a list. */
  readonly separator?: string | RegExp;
  /** The switch is on when the variable is off. */
  readonly inverted?: boolean;
}

/** All that is said about one flag. Its help, its key in an input file and its completion follow from this. */
export interface Flag {
  /** As in the help. Without a value, it is a switch, which also takes yes or no. */
  readonly spelling: string;
  readonly help: string;
  // biome-ignore lint/suspicious/noExplicitAny: each parser has its own type of value.
  readonly parse?: (text: string, earlier: any) => unknown;
  readonly choices?: readonly string[];
  readonly default?: string;
  /** The flag that it cannot be used with, in camel case. */
  readonly conflicts?: string;
  readonly hidden?: boolean;
  readonly variable?: Variable;
  /**
   * Its part in a `convert` command that repeats a run's options. A string follows it after `=`, and the items
   * of a list as words of their own. Anything false or empty leaves it out.
   */
  readonly inConvert?: (options: OutputOptions) => boolean | string | readonly string[] | undefined;
}

export class FlagOption extends Option {
  readonly variable?: Variable;

  constructor({ spelling, help, parse, choices, conflicts, hidden = false, variable, ...rest }: Flag) {
    const takesValue = /[<[]/.test(spelling);
    super(takesValue ? spelling : `${spelling} [yes|no]`, help);
    this.variable = variable;
    this.hideHelp(hidden);
    if (!takesValue) this.argParser(parseSwitch);
    if (parse) this.argParser(parse);
    if (choices) this.choices(choices);
    if (rest.default) this.default(rest.default);
    if (conflicts) this.conflicts(conflicts);
  }
}

export function addFlags(command: Command, flags: readonly Flag[]): Command {
  for (const flag of flags) command.addOption(new FlagOption(flag));
  return command;
}

export function isSwitch({ flags }: Option): boolean {
  return flags.endsWith(' [yes|no]');
}

/** Whether the flag takes either yes or no, or a list of the parts to trace, as --ompt-trace does. */
export function isAlsoSwitch(option: Option): boolean {
  return option.variadic && option.optional && option.name().endsWith('-trace');
}

export function optionNamed({ options }: Command, flag: string): Option {
  const option = options.find(({ long }) => long === flag);
  if (!option) throw new Error(`${flag} is not defined`);
  return option;
}

/** The value that the user gave a flag. Undefined if it has only its default. */
export function givenValue(command: Command, option: Option): unknown {
  const name = option.attributeName();
  return command.getOptionValueSource(name) === 'default' ? undefined : command.getOptionValue(name);
}

/** The choice that `text` spells in any case, or else `text`. */
export function choiceOf({ argChoices }: Option, text: string): string {
  return argChoices?.find((choice) => choice === text.trim().toLowerCase()) ?? text;
}

/** Sets a flag as if it had been given once for each value. */
export function setFlag(command: Command, { long }: Option, values: readonly string[]): void {
  if (values.some((value) => value.includes('\0')))
    throw new InvalidArgumentError('It holds a NUL character.');
  command.parseOptions(values.map((value) => `${long}=${value}`));
}

/** Commander checks for conflicts only among the words that it parses, and so misses jobs and variables. */
export function refuseConflicts(command: Command): void {
  const given = command.options.filter((option) => givenValue(command, option) !== undefined);
  for (const option of given as (Option & { conflictsWith: string[] })[]) {
    const rival = given.find((other) => option.conflictsWith.includes(other.attributeName()));
    if (rival) throw new UserError(`${option.long} cannot be used with ${rival.long}. Keep one of the two.`);
  }
}

/** For flags that come from a variable or a file: an error in `action` names that `place`. */
export function blamingFlags<T>(place: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof CommanderError || error instanceof UserError)) throw error;
    const cause = error.message
      .replace(/^error: option '.*?' argument /, '')
      .replace(` ${SEPARATOR_HINT}`, '');
    throw new UserError(`${place}: ${cause}`);
  }
}

/** With `-d $UNSET --stats`, the next flag would become the value. */
const looksLikeFlag = (text: string): boolean => /^-(-|[A-Za-z]$)/.test(text);

/** Refuses a path that would silently name another place than the one meant. */
export function parsePath(text: string): string {
  // In this process, /dev/fd/N is one of Node's descriptors and not the shell's.
  if (/^\/(dev|proc\/self)\/fd\/(?![12]$)/.test(text))
    throw new InvalidArgumentError("That descriptor is the program's. Name a file or a named pipe.");
  if (text.includes('\ufffd')) throw new InvalidArgumentError('It is not UTF-8. Choose a name that is.');
  if (!looksLikeFlag(text)) return text;
  throw new InvalidArgumentError(`That looks like a flag. Give a value, or write ./${text} if it is one.`);
}

export function parseWholeNumber(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It takes a whole number.');
}

export function parseRegex(text: string): string {
  if (looksLikeFlag(text))
    throw new InvalidArgumentError(`That looks like a flag. Give a value, or write (${text}) if it is one.`);
  try {
    return new RegExp(text) && text;
  } catch (error) {
    throw new InvalidArgumentError(`${(error as Error).message}.`);
  }
}
