// What every run needs, whatever its runtime.
import { constants } from 'node:os';
import { causeOf } from '../../base/errors';
import { readOrEmpty } from '../../record/launch/identity';
import { type Finding, fault, good } from './finding';
import { type Probed, probe } from './probe';

export function examineMachine(environment: NodeJS.ProcessEnv): Finding[] {
  // The probe has a collector as a run has, or else throws that run's error.
  return [driver(probe(undefined, environment)), good('shared memory: a collector can start'), clock()];
}

function driver({ said: { driver: device, driverErrno }, ending }: Probed): Finding {
  if (!driverErrno)
    return fault(
      `a program does not start with the tracer (${ending}). Check LD_PRELOAD, or reinstall rocprof-ts.`,
    );
  const errno = Number(driverErrno);
  if (errno === 0) return good(`driver: ${device} opens`);
  const cure =
    errno === constants.errno.EACCES
      ? 'Join the group that owns it, usually render, and log in again.'
      : 'Load the amdgpu module. Give a container --device /dev/kfd --device /dev/dri, or on WSL 2 --device /dev/dxg.';
  return fault(`driver: cannot open ${device}: ${causeOf(errno)}. ${cure}`);
}

function clock(): Finding {
  const source = readOrEmpty('/sys/devices/system/clocksource/clocksource0/current_clocksource').trim();
  if (source === 'tsc') return good('clock source: tsc');
  return good(
    `clock source: ${source || 'unknown'}. Times are right, but a traced call costs more than with tsc.`,
  );
}
