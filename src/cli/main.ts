import { CommanderError } from 'commander';
import { UsageError, UserError } from '../base/errors';
import { Stub } from '../record/launch/stub';
import { say } from './console';
import { ExitStatus } from './exit-status';
import { runPasses } from './run/passes';
import { runSubcommand, subcommandNamed } from './subcommands';

/** Runs the command, and returns its exit status. */
export async function main(words: readonly string[]): Promise<number> {
  const subcommand = subcommandNamed(words[0]);
  try {
    const stub = new Stub();
    if (subcommand) return await runSubcommand(subcommand, words.slice(1), stub);
    return await runPasses(words, stub);
  } catch (error) {
    if (error instanceof CommanderError) {
      if (error.exitCode === 0) return ExitStatus.Success;
      say(
        error.message.replace(/\n(?=\(Did you mean)/, ' '),
        `see rocprof-ts${subcommand ? ` ${subcommand.name}` : ''} --help`,
      );
      return ExitStatus.Usage;
    }
    if (!(error instanceof UserError)) throw error;
    say(`error: ${error.message}`);
    return error instanceof UsageError ? ExitStatus.Usage : ExitStatus.Failure;
  }
}
