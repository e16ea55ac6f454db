// What a late rank explains of each process's time, so that no other rule blames the process for it.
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
  /** For each of its slow steps that only waited, by number, the subject that it waited for. */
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
  // A late rank without steps is in no comparison by steps, which would have excused the others' slow ones.
  const isStepless = group.some(({ subject, phases }) => subject.index === late[0].subject && !phases[0]);
  for (const member of group) {
    const { subject, steady, waits, slowSteps } = member;
    if (!isJitter && lateOnes.has(subject.index)) continue;
    const excuse = excuses[subject.index];
    const seen = basis === 'inferred steps' ? undefined : waits;
    const waitedNs = Math.min(stakeNs, seen?.totalNs ?? stakeNs);
    excuse.communicationNs = seen ? Math.min(waitedNs, steady.parts.communication) : 0;
    // An inferred wait is only the least that it can have been. What idles all ranks alike shows on the late one.
    const isOpenEnded = basis === 'inferred steps' && !isJitter;
    excuse.idleNs = isOpenEnded ? Number.POSITIVE_INFINITY : waitedNs - excuse.communicationNs;
    for (const { number, ns, medianNs } of isStepless ? slowSteps : [])
      if (waitInStep(member, number) >= (ns - medianNs) / 2) excuse.waitedFor.set(number, late[0].subject);
  }
  for (const [i, { subject }] of members.entries())
    if (lateOnes.has(subject.index)) excuses[subject.index].behindNs = weight * race.behindNs[i];
}

/** -1 if there is none of that number. */
function roundOf(numbers: Uint32Array, number: number): number {
  const at = firstFrom(numbers, number);
  return numbers[at] === number ? at : -1;
}

const waitInStep = ({ waits }: Member, number: number): number =>
  waits?.steps?.waitNs[roundOf(waits.steps.numbers, number - 1)] ?? 0;

/** A wait may fall into the step after the one that caused it. */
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

/** A wait that was not traced shows as the host's own work, or as its pace of launching. */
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
