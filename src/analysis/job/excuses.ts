// The part of each process's time that a late rank explains. Other rules must not blame the process for that part.
import { firstFrom } from '../../base/first-from';
import { HostTime } from '../idle/idle-attribution';
import type { Cause, IdleCauses } from '../idle/idle-causes';
import type { Comparison, Member } from './comparisons';

export interface Excuse {
  /** Its waits for late ranks: with its GPU in a collective, and with its GPU idle. */
  communicationNs: number;
  idleNs: number;
  /** Its own work while others waited for it. */
  behindNs: number;
  /** The slow steps in which it only waited: from the step's number to the index of the subject that it waited for. */
  readonly waitedFor: Map<number, number>;
}

export const noExcuse = (): Excuse => ({ communicationNs: 0, idleNs: 0, behindNs: 0, waitedFor: new Map() });

interface Verdict {
  readonly late: readonly { readonly subject: number }[];
  readonly isJitter: boolean;
  readonly stakeNs: number;
}

export function excuse(
  { basis, members, race, weight }: Comparison,
  { late, isJitter, stakeNs }: Verdict,
  group: readonly Member[],
  excuses: readonly Excuse[],
): void {
  const lateOnes = new Set(late.map(({ subject }) => subject));
  // A late rank without steps was never compared by steps, so the others' slow steps are excused here.
  const isStepless = group.some(({ subject, phases }) => subject.index === late[0].subject && !phases[0]);
  for (const member of group) {
    const { subject, steady, waits, slowSteps } = member;
    if (!isJitter && lateOnes.has(subject.index)) continue;
    const excuse = excuses[subject.index];
    const seen = basis === 'inferred steps' ? undefined : waits;
    const waitedNs = Math.min(stakeNs, seen?.totalNs ?? stakeNs);
    excuse.communicationNs = seen ? Math.min(waitedNs, steady.parts.communication) : 0;
    // An inferred wait is a lower bound, so all idle time is excused. A cause that all ranks share still shows on the
    // late rank.
    const isOpenEnded = basis === 'inferred steps' && !isJitter;
    excuse.idleNs = isOpenEnded ? Number.POSITIVE_INFINITY : waitedNs - excuse.communicationNs;
    for (const { number, ns, medianNs } of isStepless ? slowSteps : [])
      if (waitInStep(member, number) >= (ns - medianNs) / 2) excuse.waitedFor.set(number, late[0].subject);
  }
  for (const [i, { subject }] of members.entries())
    if (lateOnes.has(subject.index)) excuses[subject.index].behindNs = weight * race.behindNs[i];
}

/** The index of the round with this number, or -1. */
function roundOf(numbers: Uint32Array, number: number): number {
  const at = firstFrom(numbers, number);
  return numbers[at] === number ? at : -1;
}

const waitInStep = ({ waits }: Member, number: number): number =>
  waits?.steps?.waitNs[roundOf(waits.steps.numbers, number - 1)] ?? 0;

/** Excuses the slow steps that only waited for another rank. The wait may come one step after its cause. */
export function excuseSlowSteps({ members, race }: Comparison, excuses: readonly Excuse[]): void {
  for (const [i, member] of members.entries()) {
    for (const { number, ns, medianNs } of member.slowSteps) {
      const halfNs = (ns - medianNs) / 2;
      const round = [number - 1, number - 2]
        .map((it) => roundOf(race.numbers, it))
        .find((it) => race.lastByNs[it] >= halfNs);
      if (round === undefined || race.last[round] === i) continue;
      if (!member.waits || waitInStep(member, number) >= halfNs)
        excuses[member.subject.index].waitedFor.set(number, members[race.last[round]].subject.index);
    }
  }
}

/**
 * The causes under which a wait for another rank can appear. An untraced wait looks like host work or slow launching.
 */
const WAITS: readonly Cause[] = ['waiting', 'queued', 'host', 'launch'];

/** The idle time that is left for other rules. */
export function unexcused(causes: IdleCauses, { idleNs, behindNs }: Excuse): IdleCauses {
  const left = { ...causes };
  function take(ns: number, cause: Cause): number {
    const takenNs = Math.min(ns, left[cause].ns);
    if (takenNs > 0) left[cause] = new HostTime().merge(left[cause], 1 - takenNs / left[cause].ns);
    return ns - takenNs;
  }
  take(behindNs, 'host');
  WAITS.reduce(take, idleNs);
  return left;
}
