// What the parsers of all subcommands share.
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { UserError } from '../errors';
import { print } from './console';

export const SEPARATOR_HINT = 'Put -- before the program: rocprof-ts --hip-trace -- ./app';

/** Throws commander's own error after `--help`, and for a flag that it refuses. */
export function newCommand(name: string): Command {
  return new Command(name)
    .configureHelp({ optionTerm: ({ flags }) => flags.replace(' [yes|no]', '') })
    .configureOutput({ writeOut: print, outputError: () => {}, getOutHelpWidth: () => 100 })
    .exitOverride();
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
  return new Option(`${flags} [yes|no]`, help).argParser(parseSwitch);
}

export function isSwitch({ flags }: Option): boolean {
  return flags.endsWith(' [yes|no]');
}

export function optionNamed({ options }: Command, flag: string): Option {
  const option = options.find(({ long }) => long === flag);
  if (!option) throw new Error(`${flag} is not defined`);
  return option;
}

/** As if the flag had been given once for each value. */
export function setFlag(command: Command, { long }: Option, values: readonly string[]): void {
  if (values.some((value) => value.includes('\0')))
    throw new InvalidArgumentError('It holds a NUL character.');
  command.parseOptions(values.map((value) => `${long}=${value}`));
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

/** Refuses what would silently name another place than the one meant. */
export function parsePath(text: string): string {
  // Here those numbers are Node's own descriptors.
  if (/^\/(dev|proc\/self)\/fd\/(?![12]$)/.test(text))
    throw new InvalidArgumentError("That descriptor is the program's. Name a file or a named pipe.");
  if (text.includes('\ufffd')) throw new InvalidArgumentError('It is not UTF-8. Choose a name that is.');
  // With `-d $UNSET --stats`, the next flag would become the folder.
  if (!text.startsWith('--')) return text;
  throw new InvalidArgumentError(`That looks like a flag. Give a value, or write ./${text} if it is one.`);
}

export function parseWholeNumber(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It takes a whole number.');
}

export function parseRegex(text: string): string {
  try {
    return new RegExp(text) && text;
  } catch (error) {
    throw new InvalidArgumentError(`${(error as Error).message}.`);
  }
}
