// Finds the ranks that were started below one rocprof-ts and never reached it.
import { entryOf } from '../../base/memoized';
import { counted } from '../../base/text/text';
import type { Identity, Problem, Trace } from '../trace';
import { localRanks, rankOf } from './rank';
import { isChosenRank, rankList, ranksWhere } from './rank-ranges';

export const LAUNCHER_FIRST = 'put the launcher first, as in srun rocprof-ts … -- ./app';
const ELSEWHERE = `Ranks on other hosts cannot reach us: ${LAUNCHER_FIRST}`;
const NEVER_LOADED =
  'Such a worker of this host never loaded ROCm, or ended before it did. If that is meant, choose the others with --profile-mpi-ranks.';

/** Ranks that were started together. */
interface MpiWorld {
  readonly first: number;
  readonly count: number;
  readonly step?: string;
  /** They are the workers of one host, as `torchrun` tells. */
  readonly isLocal?: boolean;
}

/** The ranks that must have turned up along with `process`. None if it only inherited our rank. */
function worldOf({ environment }: Identity, launcher: Identity): MpiWorld | undefined {
  const place = rankOf(environment);
  if (!place) return undefined;
  const ours = rankOf(launcher.environment);
  const step = environment.SLURM_STEP_ID;
  const isOurStep = step === launcher.environment.SLURM_STEP_ID;
  if (isOurStep && place.rank === ours?.rank && place.size === ours.size) return undefined;
  const local = localRanks(environment);
  if (local) return { ...local, step, isLocal: true };
  // Where srun started several of us, the other ranks may be below the others.
  const hasPeers = step !== undefined && isOurStep && ours !== undefined && ours.size > 1;
  return hasPeers || place.isSizeUnknown || place.rank >= place.size
    ? undefined
    : { first: 0, count: place.size, step };
}

/** A problem for each job that was started below the launcher, and of which ranks never turned up. */
export function* missingRanks({ processes, launcher, settings }: Trace): Generator<Problem> {
  const worlds = new Map<string, MpiWorld & { readonly seen: Set<number | undefined> }>();
  for (const process of processes) {
    const world = worldOf(process, launcher);
    if (!world) continue;
    const known = entryOf(worlds, JSON.stringify(world), () => ({ ...world, seen: new Set<number>() }));
    known.seen.add(rankOf(process.environment)?.rank);
  }
  for (const { first, count, seen, isLocal } of worlds.values()) {
    const missing = ranksWhere(first, count, (rank) => !seen.has(rank) && isChosenRank(rank, settings.ranks));
    if (missing.length === 0) continue;
    const message = `no trace came from ${counted(missing.length, 'rank')} of ${count} (${rankList(missing)}). ${isLocal ? NEVER_LOADED : ELSEWHERE}`;
    yield { kind: 'ranks', message };
  }
}
