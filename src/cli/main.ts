import { CommanderError } from 'commander';
import { UsageError, UserError } from '../errors';
import { Stub } from '../launch/stub';
import { say } from './console';
import { convert } from './convert';
import { doctor } from './doctor';
import { ExitStatus } from './exit-status';
import { parseCommandLine } from './options';
import { run } from './run';

/** Runs the command, and returns its exit status. */
export async function main(words: readonly string[]): Promise<number> {
  try {
    const stub = new Stub();
    if (words[0] === 'convert') return await convert(words.slice(1), stub);
    if (words[0] === 'doctor') return doctor(words.slice(1), stub);
    return await run(parseCommandLine(words), stub);
  } catch (error) {
    if (error instanceof CommanderError) {
      if (error.exitCode === 0) return ExitStatus.Success;
      say(
        error.message.replace(/\n(?=\(Did you mean)/, ' '),
        `see rocprof-ts${['convert', 'doctor'].includes(words[0]) ? ` ${words[0]}` : ''} --help`,
      );
      return ExitStatus.Usage;
    }
    if (!(error instanceof UserError)) throw error;
    say(`error: ${error.message}`);
    return error instanceof UsageError ? ExitStatus.Usage : ExitStatus.Failure;
  }
}
