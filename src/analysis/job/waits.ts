// How long one process waited for other ranks, in each round of its run. This needs no common clock.
import { firstFrom } from '../../base/first-from';
import type { MeasuredPhase, ProcessParts } from '../gpu/process-parts';
import type { Span } from '../steps/steady';
import type { Communicator, Exchanges } from './exchanges';

/** With more collectives than this, only a sample is kept. */
const MOST_ROUNDS = 2048;

/** The steps of a process, or the stretches from the end of one collective to that of its communicator's next. */
export interface Rounds {
  /** Ascending. Ranks have the same round under the same number. */
  readonly numbers: Uint32Array;
  readonly lengthNs: Float32Array;
  /** The time spent waiting for other ranks, through any communicator. The rest of a round is the rank's own work. */
  readonly waitNs: Float32Array;
}

export interface CollectiveRounds extends Rounds {
  readonly communicator: Communicator;
  /**
   * `count` is the number of its rounds in the steady state, and `collectives` that of its collectives in the trace.
   */
  readonly count: number;
  readonly collectives: number;
}

/** How a process waited for other ranks in its steady state. */
export interface Waits {
  /** MPI comes first. */
  readonly libraries: readonly Communicator['library'][];
  /** The keys of the communicators of its collectives, and the ranks that it received from. */
  readonly communicators: readonly string[];
  readonly peers: readonly number[];
  /** The whole wait, without the time in which its GPU was computing. */
  readonly totalNs: number;
  readonly steps?: Rounds;
  readonly collectives: readonly CollectiveRounds[];
}

/** Undefined for a process that exchanged nothing in its steady state. */
export function waitsOf(exchanges: Exchanges, { phases: [main], steady }: ProcessParts): Waits | undefined {
  const { communicators, collectives, receives, sends } = exchanges;
  const isSteady = (ns: number): boolean => ns >= steady.fromNs && ns <= steady.toNs;
  const [used, peers] = [new Set<Communicator>(), new Set<number>()];
  for (let row = 0; row < collectives.length; row++)
    if (isSteady(collectives.arrival[row])) used.add(communicators[collectives.communicator[row]]);
  for (const { length, arrival, peer } of [receives, sends])
    for (let row = 0; row < length; row++) if (isSteady(arrival[row]) && peer[row] >= 0) peers.add(peer[row]);
  const usesMpi = peers.size > 0 || [...used].some(({ library }) => library === 'MPI');
  const usesRccl = steady.parts.communication > 0 || [...used].some(({ library }) => library === 'RCCL');
  if (!usesMpi && !usesRccl) return undefined;
  const inMpi = mpiTimeOf(exchanges);
  const { idle, communication } = steady.parts;
  return {
    libraries: [...(usesMpi ? ['MPI' as const] : []), ...(usesRccl ? ['RCCL' as const] : [])],
    communicators: Array.from(used, ({ key }) => key),
    peers: [...peers],
    totalNs: Math.min(idle, inMpi.between(steady.fromNs, steady.toNs)) + communication,
    steps: main && stepRounds(main, inMpi),
    collectives: collectiveRounds(exchanges, steady),
  };
}

/**
 * A rank with neither GPU work nor steps is steady from the end of its first exchange to that of its last. That leaves
 * out `MPI_Init`, the wait for the others' start-up and `MPI_Finalize`. Any other process keeps what it has.
 */
export function settledBy(exchanges: Exchanges, parts: ProcessParts, hasGpuWork: boolean): ProcessParts {
  if (hasGpuWork || parts.phases.length > 0) return parts;
  let [beganNs, firstNs, toNs] = [Infinity, Infinity, -Infinity];
  for (const { length, arrival, departure } of [exchanges.collectives, exchanges.sends, exchanges.receives]) {
    for (let row = 0; row < length; row++) {
      if (departure[row] < firstNs) [beganNs, firstNs] = [arrival[row], departure[row]];
      if (departure[row] > toNs) toNs = departure[row];
    }
  }
  if (toNs < firstNs) return parts;
  const fromNs = firstNs < toNs ? firstNs : beganNs;
  return { ...parts, steady: { fromNs, toNs, parts: { ...parts.steady.parts, idle: toNs - fromNs } } };
}

/** The time that some spans cover. */
class Cover {
  private readonly starts: number[] = [];
  private readonly ends: number[] = [];
  private readonly before: number[] = [];

  /** Spans come by start. */
  add(start: number, end: number): void {
    const { starts, ends, before } = this;
    const last = ends.length - 1;
    if (last >= 0 && start <= ends[last]) ends[last] = Math.max(ends[last], end);
    else {
      before.push(last < 0 ? 0 : before[last] + ends[last] - starts[last]);
      starts.push(start);
      ends.push(end);
    }
  }

  between(fromNs: number, toNs: number): number {
    return this.until(toNs) - this.until(fromNs);
  }

  private until(ns: number): number {
    const at = firstFrom(this.starts, ns) - 1;
    return at < 0 ? 0 : this.before[at] + Math.min(ns, this.ends[at]) - this.starts[at];
  }
}

/** When the thread with the most exchanges was in MPI. A thread that only listens for messages holds nothing up. */
export function mpiTimeOf({ communicators, collectives, sends, inMpi }: Exchanges): Cover {
  const counts = new Map<number, number>();
  for (const { length, thread, communicator } of [collectives, sends]) {
    for (let row = 0; row < length; row++) {
      if (communicators[communicator[row]].library === 'MPI')
        counts.set(thread[row], (counts.get(thread[row]) ?? 0) + 1);
    }
  }
  const main = [...counts].sort(([, a], [, b]) => b - a)[0]?.[0] ?? inMpi.thread[0];
  const cover = new Cover();
  for (let row = 0; row < inMpi.length; row++)
    if (inMpi.thread[row] === main) cover.add(inMpi.start[row], inMpi.end[row]);
  return cover;
}

/**
 * One round for each step. Time in MPI counts only up to the GPU's idle time, since a wait beside compute costs
 * nothing.
 */
function stepRounds({ starts, ends, parts, warmUp, skipped = 0 }: MeasuredPhase, inMpi: Cover): Rounds {
  const rounds = newRounds(starts.length - warmUp);
  for (let step = warmUp; step < starts.length; step++) {
    const mpiNs = Math.min(parts.idle[step], inMpi.between(starts[step], ends[step]));
    rounds.numbers[step - warmUp] = skipped + step;
    rounds.lengthNs[step - warmUp] = ends[step] - starts[step];
    rounds.waitNs[step - warmUp] = mpiNs + parts.communication[step];
  }
  return rounds;
}

export const newRounds = (count: number): Rounds => ({
  numbers: new Uint32Array(count),
  lengthNs: new Float32Array(count),
  waitNs: new Float32Array(count),
});

function collectiveRounds(exchanges: Exchanges, { fromNs, toNs }: Span): CollectiveRounds[] {
  const { length, communicator, sequence, arrival, departure, holdsAll } = exchanges.collectives;
  const [inMpi, inRccl] = [mpiTimeOf(exchanges), new Cover()];
  const all = exchanges.communicators.map((it) => ({
    it,
    collectives: 0,
    count: 0,
    leftNs: Number.NaN,
    kept: [] as (readonly [number: number, fromNs: number, toNs: number])[],
  }));
  const keptShare = MOST_ROUNDS / length;
  for (let row = 0; row < length; row++) {
    const series = all[communicator[row]];
    series.collectives++;
    if (series.it.library === 'RCCL') inRccl.add(arrival[row], departure[row]);
    if (!holdsAll[row] || !(departure[row] > (series.leftNs || 0))) continue;
    if (series.leftNs >= fromNs && arrival[row] <= toNs) {
      series.count++;
      if (lotOf(sequence[row]) < keptShare) series.kept.push([sequence[row], series.leftNs, departure[row]]);
    }
    series.leftNs = departure[row];
  }
  return all
    .filter(({ kept }) => kept.length > 0)
    .map(({ it, collectives, count, kept }) => {
      const rounds = newRounds(kept.length);
      for (const [at, [number, from, to]] of kept.entries()) {
        rounds.numbers[at] = number;
        rounds.lengthNs[at] = to - from;
        rounds.waitNs[at] = Math.min(to - from, inMpi.between(from, to) + inRccl.between(from, to));
      }
      return { ...rounds, communicator: it, count, collectives };
    });
}

/**
 * A number from 0 to 1 for sampling, the same on all ranks. The golden ratio spreads it evenly over any loop of
 * collectives.
 */
const lotOf = (sequence: number): number => (sequence * 0.618_033_988_749_895) % 1;
