import { machine, release, type, version } from 'node:os';
import type { System } from '../../model/trace';
import { readOrEmpty } from './identity';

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
