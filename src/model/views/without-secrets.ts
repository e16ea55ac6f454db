// native/protocol/secrets.h decides what a secret is.
import { addon } from '../../base/addon/addon';
import type { Identity, Trace } from '../trace';

export function commandWithoutSecrets(command: readonly string[]): string[] {
  const words = command.map((word) => `${word}\0`).join('');
  return addon.hideSecrets(words).split('\0').slice(0, -1);
}

export function identityWithoutSecrets<T extends Identity>(who: T): T {
  const variables = Object.entries(who.environment).map(([name, value]) => {
    const [variable] = commandWithoutSecrets([`${name}=${value}`]);
    return [name, variable.slice(variable.indexOf('=') + 1)];
  });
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
