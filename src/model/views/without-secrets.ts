// native/protocol/secrets.h decides what a secret is.
import { addon } from '../../base/addon/addon';
import { entryOf } from '../../base/memoized';
import type { Identity, Trace } from '../trace';

export function commandWithoutSecrets(command: readonly string[]): string[] {
  const words = command.map((word) => `${word}\0`).join('');
  return addon.hideSecrets(words).split('\0').slice(0, -1);
}

/** By `NAME=value`. The ranks of a job have much the same environment, and so share its strings. */
const shownValues = new Map<string, string>();
const MOST_REMEMBERED = 8192;

function shownValueOf(variable: string): string {
  const [shown] = commandWithoutSecrets([variable]);
  return shown.slice(shown.indexOf('=') + 1);
}

export function identityWithoutSecrets<T extends Identity>(who: T): T {
  if (shownValues.size > MOST_REMEMBERED) shownValues.clear();
  const variables = Object.entries(who.environment).map(([name, value]) => [
    name,
    entryOf(shownValues, `${name}=${value}`, shownValueOf),
  ]);
  return { ...who, command: commandWithoutSecrets(who.command), environment: Object.fromEntries(variables) };
}

/** The first release and rocprofv3 recorded secrets, and what is made from their files must not carry them on. */
export function withoutSecrets(trace: Trace): Trace {
  if (trace.settings.keepsSecrets) return trace;
  return {
    ...trace,
    launcher: identityWithoutSecrets(trace.launcher),
    processes: trace.processes.map(identityWithoutSecrets),
  };
}
