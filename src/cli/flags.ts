// What the parsers of all subcommands share.
import { Command, InvalidArgumentError, Option } from 'commander';
import { print } from './console';

export const SEPARATOR_HINT = 'Put -- before the program: rocprof-ts --hip-trace -- ./app';

/** Throws commander's own error after `--help`, and for a flag that it refuses. */
export function newCommand(name: string): Command {
  return new Command(name)
    .configureHelp({ optionTerm: ({ flags }) => flags.replace(' [yes|no]', '') })
    .configureOutput({ writeOut: print, outputError: () => {}, getOutHelpWidth: () => 100 })
    .exitOverride();
}

function parseSwitch(text: string): boolean {
  if (/^(y|yes|t|true|on|1)$/i.test(text)) return true;
  if (/^(n|no|f|false|off|0)$/i.test(text)) return false;
  throw new InvalidArgumentError(`It takes yes or no. ${SEPARATOR_HINT}`);
}

export function switchOption(flags: string, help: string): Option {
  return new Option(`${flags} [yes|no]`, help).argParser(parseSwitch);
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
