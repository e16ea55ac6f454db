// Which ranks of a run ended badly, and when. first-death.ts tells which of a job's began it.

import { groupBy } from '../../base/group-by';
import { type Fate, STOPPED_STATUSES } from '../outcome/endings';
import { activityOf, originText } from '../outcome/unfinished-lines';
import type { Death, Process, Trace, UnfinishedCall } from '../trace';
import { hasWorked } from '../trace';
import { launcherPlace, placeIn } from './jobs';
import { runIdOf } from './run-id';

/** What the collector saw of a process's end. */
export interface Sighting {
  /** When the process was first found gone, on the clock of its records. */
  readonly goneNs?: number;
  /** Another process of the run sent it SIGKILL while it still lived. */
  readonly isKilledByPeer?: boolean;
}

const STOP_SIGNALS = ['SIGTERM', 'SIGINT', 'SIGHUP'];
const ABORT = 'MPI_Abort';

/** `sightings` are by process. `lastNs` is the `CLOCK_BOOTTIME` up to which the collector is known to have run. */
export function deathsIn(trace: Trace, sightings: readonly Sighting[], lastNs: bigint): Death[] {
  const { launcher, processes, launchedAt, unixOffsetNs = 0n } = trace;
  const own = launcherPlace(trace);
  const run = runIdOf(trace);
  const unixMs = (ns: bigint): number => Number((ns + unixOffsetNs) / 1000n) / 1000;
  const common = { run, host: launcher.hostname, fromMs: launchedAt.getTime() };
  const isCut = trace.fate.how === 'unknown';
  const placed = processes.flatMap((process, index) => {
    const place = placeIn(process.environment);
    if (!place || process.fate.how === 'exec') return [];
    const isOwn = place.rank === own?.rank && place.size === own.size;
    // With one rocprof-ts on each node, all their ranks are one job. Two jobs below one rocprof-ts must get different
    // ids.
    const id = isOwn ? own.id : own ? place.id : `${run} ${place.id}`;
    const { rank, size } = place;
    return [
      {
        process,
        ...sightings[index],
        isOwn,
        place: { id, rank, size, starter: isOwn ? own.starter : undefined },
      },
    ];
  });
  const deaths = [...groupBy(placed, ({ place }) => JSON.stringify(place)).values()].flatMap((ofRank) => {
    const main = mainOf(ofRank.map(({ process }) => process));
    const { process, place, isOwn, goneNs, isKilledByPeer } = ofRank.find(
      (it) => it.process === main,
    ) as Placed;
    const fate = isOwn && !hasWorked(process) ? trace.fate : process.fate;
    const verdict = verdictOn(fate, isCut, isKilledByPeer, process);
    if (!verdict) return [];
    const { originNs, endNs, pid } = process;
    // A process stamps its own exit. Any other end is known only from when the collector found it gone.
    const seenNs = fate.how === 'exited' ? endNs : (goneNs ?? Number(lastNs - originNs));
    // A rank that aborts may outlive those that the launcher kills for it.
    const diedNs = abortOf(process)?.startNs ?? Math.max(endNs, seenNs);
    const atNs = fate === process.fate ? originNs + BigInt(diedNs) : lastNs;
    return [{ ...place, ...common, toMs: unixMs(atNs), pid, ...verdict, activity: lastActivity(process) }];
  });
  type Placed = (typeof placed)[number];
  const untraced = own && placed.length === 0 && verdictOn(trace.fate, isCut);
  if (!untraced) return deaths;
  const { id, rank, size, starter } = own;
  return [{ id, rank, size, starter, ...common, toMs: unixMs(lastNs), pid: 0, ...untraced }];
}

const abortOf = ({ unfinished }: Process): UnfinishedCall | undefined =>
  unfinished.find(({ name }) => name === ABORT);

/** What was open when the rank died. `MPI_Abort` may return, so calls that began after it are left out. */
function lastActivity(process: Process): string | undefined {
  const abort = abortOf(process);
  if (!abort) return activityOf(process);
  const unfinished = process.unfinished.filter((it) => it !== abort && it.startNs <= abort.startNs);
  return activityOf({ ...process, unfinished });
}

/** Children inherit a rank's variables. The rank itself is the last process that did work and whose parent did none. */
function mainOf(processes: readonly Process[]): Process {
  const working = processes.some(hasWorked) ? processes.filter(hasWorked) : processes;
  const pids = new Set(working.map(({ pid }) => pid));
  return working.findLast(({ parentPid }) => !pids.has(parentPid)) ?? working[0];
}

/** How and why a rank died. Undefined for one that ended well, or lives on. */
function verdictOn(
  fate: Fate,
  isCut: boolean,
  isKilledByPeer = false,
  process?: Process,
): Pick<Death, 'how' | 'cause'> | undefined {
  const abort = process && abortOf(process);
  // MPICH's launcher kills the rank that aborts along with the others.
  if (abort) return { how: `called ${ABORT}${originText(process, abort)}`, cause: 'own' };
  if (fate.how === 'exited') {
    const cause = STOPPED_STATUSES.includes(fate.status) ? 'stopped' : 'own';
    return fate.status === 0 ? undefined : { how: `exited with status ${fate.status}`, cause };
  }
  const signal = fate.how === 'killed' ? fate.signal : undefined;
  if (isCut && !signal) return { how: 'was killed along with rocprof-ts', cause: 'with-tracer' };
  if (fate.how !== 'killed') return undefined;
  const cause = STOP_SIGNALS.includes(signal ?? '')
    ? 'stopped'
    : isKilledByPeer && signal === 'SIGKILL'
      ? 'killed'
      : 'own';
  return { how: signal ? `was killed by ${signal}` : 'was killed', cause };
}
