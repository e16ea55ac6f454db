import { machine, release, type, version } from 'node:os';
import { readOrEmpty } from '../../base/procfs';
import type { System } from '../../model/trace';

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
