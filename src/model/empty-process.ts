import { NO_CODE } from './code';
import { namesIn } from './names';
import type { Identity, Process } from './trace';

/** A process that recorded nothing. */
export function emptyProcess(identity: Identity): Process {
  return {
    ...identity,
    ...NO_CODE,
    originNs: 0n,
    startNs: 0,
    endNs: 0,
    fate: { how: 'unknown' },
    operations: [],
    agents: [],
    names: namesIn([]),
    threads: [],
    counts: new Map(),
    unfinished: [],
    read: () => [],
  };
}
