// The entry of the command's bundle.

import { CommanderError } from 'commander';
import { addon } from '../base/addon/addon';
import { UsageError, UserError } from '../base/errors';
import { commandWithoutSecrets } from '../model/views/without-secrets';
import { Stub } from '../record/launch/stub';
import { say } from './console';
import { ExitStatus } from './exit-status';
import { runSubcommand, subcommandNamed } from './subcommands';

/** The stub has us ignore these signals. The handlers are for where it cannot: see native/stub/ignore_signals.h. */
const IGNORED = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGUSR1', 'SIGUSR2', 'SIGALRM', 'SIGXCPU'];

export function start(): void {
  for (const signal of IGNORED) process.on(signal, () => {});
  void main(process.argv.slice(2)).then(addon.exitNow);
}

/** Runs the command, and returns its exit status. */
async function main(words: readonly string[]): Promise<number> {
  const subcommand = subcommandNamed(words[0]);
  try {
    const stub = new Stub();
    if (subcommand) return await runSubcommand(subcommand, words.slice(1), stub);
    return await (await import('./run/passes')).runPasses(words, stub);
  } catch (error) {
    if (error instanceof CommanderError) {
      if (error.exitCode === 0) return ExitStatus.Success;
      say(
        ...commandWithoutSecrets([error.message.replace(/\n(?=\(Did you mean)/, ' ')]),
        `see rocprof-ts${subcommand ? ` ${subcommand.name}` : ''} --help`,
      );
      return ExitStatus.Usage;
    }
    if (!(error instanceof UserError)) throw error;
    say(`error: ${error.message}`);
    return error instanceof UsageError ? ExitStatus.Usage : ExitStatus.Failure;
  }
}
