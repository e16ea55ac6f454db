import { readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { causeOf, UserError } from '../../base/errors';
import type { Identity } from '../../model/trace';

export function readOrEmpty(path: string): string {
  try {
    return readFileSync(path, 'latin1');
  } catch {
    return '';
  }
}

function workingFolder(): string {
  try {
    return process.cwd();
  } catch (error) {
    throw new UserError(`cannot find the working folder: ${causeOf(error)}. Change to one that exists.`);
  }
}

/** Who the launcher is, for naming what belongs to the whole run. `variables` are shell patterns. */
export function launcherIdentity(
  pid: number,
  command: readonly string[],
  variables: readonly string[],
): Identity {
  const status = readOrEmpty(`/proc/${pid}/stat`);
  // The name in parentheses can hold anything; after it come the state and these.
  const [parentPid = 0, groupId = 0, sessionId = 0] = status
    .slice(status.lastIndexOf(')'))
    .split(' ')
    .slice(2)
    .map(Number);
  const wanted = new RegExp(`^(${variables.join('|').replaceAll('*', '.*')})$`);
  const environment = Object.entries(process.env).filter(([name]) => wanted.test(name));
  return {
    hostname: hostname(),
    pid,
    parentPid,
    groupId,
    sessionId,
    siblings: Math.max(1, readOrEmpty(`/proc/${parentPid}/task/${parentPid}/children`).split(' ').length - 1),
    command,
    cwd: workingFolder(),
    environment: Object.fromEntries(environment) as Record<string, string>,
  };
}
