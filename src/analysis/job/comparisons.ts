// The ways to lay a group of ranks side by side: by their steps, or by the collectives of each communicator.
import { groupBy } from '../../base/group-by';
import { upperMedian } from '../../base/median';
import type { ProcessMeasures } from '../process-measures';
import { type Race, type Runner, raceOf } from './race';
import { waitsFromSteps } from './step-waits';
import type { Rounds } from './waits';

/** Hosts that show no exchanges are aligned by their wall clocks. */
const NTP_ERROR_NS = 1_000_000;

export type Member = Pick<ProcessMeasures, 'subject' | 'phases' | 'steady' | 'gpus' | 'waits' | 'slowSteps'>;

export interface Comparison {
  readonly basis: 'steps' | 'collectives' | 'inferred steps';
  readonly members: readonly Member[];
  readonly runners: readonly Runner[];
  readonly race: Race;
  /** How many real rounds each round of `race` stands for. It is above 1 if they are a sample. */
  readonly weight: number;
}

function compared(
  basis: Comparison['basis'],
  group: readonly Member[],
  members: readonly Member[],
  rounds: readonly Rounds[],
  count?: number,
): Comparison[] {
  const hasGpus = group.some(({ gpus }) => gpus.length > 0);
  const runners = members.map(({ gpus }, i) => ({ rounds: rounds[i], counts: gpus.length > 0 || !hasGpus }));
  if (members.length < 2 || !runners.some(({ counts }) => counts)) return [];
  const race = raceOf(runners);
  const isSampled = count !== undefined && rounds.some(({ numbers }) => numbers.length < count);
  const { length } = race.numbers;
  return length > 0 ? [{ basis, members, runners, race, weight: isSampled ? count / length : 1 }] : [];
}

/** Compares the ranks that have the usual number of steps. A job that dies leaves some with one more. */
export function bySteps(group: readonly Member[]): Comparison[] {
  const stepping = group.filter(({ waits }) => waits?.steps);
  const countOf = ({ phases }: Member): number => phases[0].starts.length;
  const usual = upperMedian(stepping.map(countOf));
  const members = stepping.filter((it) => Math.abs(countOf(it) - usual) <= 1);
  const rounds = members.map(({ waits }) => waits?.steps as Rounds);
  return compared('steps', group, members, rounds);
}

/**
 * Compares ranks by waits that are inferred from their steps. Even ranks that use RCCL may also meet in an untraced
 * library.
 */
export function byInferredSteps(group: readonly Member[]): Comparison[] {
  if (group.some(({ phases, waits }) => phases.length === 0 || waits?.libraries.includes('MPI'))) return [];
  const members = group.map((it) => ({ ...it, waits: undefined }));
  const errorNs = group.every(({ subject }) => subject.clock === group[0].subject.clock) ? 0 : NTP_ERROR_NS;
  return (['workEnds', 'ends'] as const).flatMap((doneAt) => {
    const rounds = waitsFromSteps(group, doneAt, errorNs);
    return rounds ? compared('inferred steps', group, members, rounds) : [];
  });
}

/**
 * Compares ranks by collectives. This also finds a late rank without steps, and ranks that are late in different parts
 * of a step.
 */
export function byCollectives(group: readonly Member[]): Comparison[] {
  const all = group.flatMap((member) => (member.waits?.collectives ?? []).map((it) => ({ member, ...it })));
  // RCCL's kernels may overlap compute. Only the comparison by steps allows for that, so it is preferred.
  const hasSteps = group.every(({ waits }) => waits?.steps);
  const usable = all.filter(({ communicator }) => communicator.library === 'MPI' || !hasSteps);
  return [...groupBy(usable, ({ communicator }) => communicator.key).values()].flatMap((sides) => {
    const [{ communicator, collectives }] = sides;
    // RCCL's collectives are numbered by counting them, so they match only if all ranks have equally many.
    if (communicator.library === 'RCCL' && sides.some((it) => it.collectives !== collectives)) return [];
    const count = sides.reduce((least, it) => Math.min(least, it.count), Number.POSITIVE_INFINITY);
    const members = sides.map(({ member }) => member);
    return compared('collectives', group, members, sides, count);
  });
}
