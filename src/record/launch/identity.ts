// Who the launcher is, and on which machine.
import { hostname, machine, release, type, version } from 'node:os';
import { causeOf, UserError } from '../../base/errors';
import { processStatus, readOrEmpty } from '../../base/procfs';
import { CHOSEN_VARIABLE, hasPeers, rankOf } from '../../model/job/rank';
import type { Identity, System } from '../../model/trace';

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
  const { parentPid, groupId, sessionId } = processStatus(pid);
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

/** If the launcher is one of several ranks, its nearest ancestor that is not that rank: a daemon of `mpirun`, say. */
export function starterOf({ parentPid, environment }: Identity): number | undefined {
  const own = rankOf(environment);
  if (!own || !hasPeers(own)) return undefined;
  const chosen = Object.values(CHOSEN_VARIABLE).map((holder) => [holder, environment[holder]]);
  for (let pid = parentPid; pid > 0; pid = processStatus(pid).parentPid) {
    const variables = readOrEmpty(`/proc/${pid}/environ`)
      .split('\0')
      .map((entry) => entry.split('='));
    const its = rankOf(Object.fromEntries([...variables, ...chosen]));
    if (its?.rank !== own.rank || its.size !== own.size) return pid;
  }
  return undefined;
}

export function thisSystem(): System {
  return {
    machineId: readOrEmpty('/etc/machine-id').trim(),
    name: type(),
    release: release(),
    version: version(),
    hardware: machine(),
    domain: readOrEmpty('/proc/sys/kernel/domainname').trim(),
  };
}
