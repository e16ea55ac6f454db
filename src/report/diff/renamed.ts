// Libraries pick kernels by name, so a slower choice shows as one that vanished and one that appeared.
import { type Family, familyOf } from '../../analysis/kernels/families';
import { ASSUMED_SPREAD, judge, type Pair } from '../../analysis/noise/noise';
import { groupBy } from '../../base/group-by';
import { type PerStep, shareOf, statusOf } from './changes';
import type { Change, FamilyChange } from './comparison';

/** Less of the kernels' time than this is taken for tuning, which tries other kernels in each run. */
const LEAST_SHARE = 0.01;
/** For what was replaced by kernels of another family. */
export const ACROSS = 'mixed';

const lostWork = (it: Change): boolean => !it.new || it.other_work === true;
const gainedWork = (it: Change): boolean => !it.base || it.other_work === true;
const isRenamed = (kernels: readonly Change[]): boolean => kernels.some(lostWork) && kernels.some(gainedWork);

/** For each family in which kernels changed name, the time of those that vanished and of what took their place. */
export function renamedFamilies(kernels: readonly Change[], perStep: PerStep): FamilyChange[] {
  const timed = kernels.filter((it) => Number.isFinite(it.added_ns) && !it.waits_for_peers);
  if (!isRenamed(timed)) return [];
  const byFamily = groupBy(timed, ({ name }) => familyOf(name));
  byFamily.delete('collective');
  const groups = new Map<Family | typeof ACROSS, Change[]>([...byFamily].filter(([, it]) => isRenamed(it)));
  const others = [...byFamily.values()].filter((it) => !isRenamed(it)).flat();
  if (isRenamed(others)) groups.set(ACROSS, others);

  const baseNs = (it: Change): number => (it.base?.total_ns ?? 0) * perStep[0];
  // Work also moves to and from kernels that kept their names. What those cost for each launch is judged elsewhere.
  const movedNs = (it: Change): number =>
    it.base?.calls && it.new && !it.other_work
      ? baseNs(it) * ((it.new.calls * perStep[1]) / (it.base.calls * perStep[0]) - 1)
      : it.added_ns;
  const sum = (all: readonly Change[], of: (kernel: Change) => number): number =>
    all.reduce((total, it) => total + of(it), 0);
  const [allNs, netNs] = [sum(timed, baseNs), sum([...byFamily.values()].flat(), movedNs)];

  const families = Array.from(groups, ([name, members]) => {
    const [vanished, appeared] = [members.filter(lostWork), members.filter(gainedWork)];
    // A fused kernel takes on the work of other families, so none adds more than all together do.
    const addedNs = Math.min(sum(members, movedNs), Math.max(0, netNs));
    const calls = [sum(vanished, (it) => it.base?.calls ?? 0), sum(appeared, (it) => it.new?.calls ?? 0)];
    return { name, vanished, appeared, fromNs: sum(vanished, baseNs), addedNs, calls };
  }).filter(({ fromNs, addedNs }) => Math.max(fromNs, addedNs) >= LEAST_SHARE * allNs);
  const samplesOf = (calls: number, ns: number): Pair[0] => [
    { calls: Math.max(1, calls), ns, spread: ASSUMED_SPREAD },
  ];
  const judged = judge(
    families.map(
      ({ fromNs, addedNs, calls }): Pair => [
        samplesOf(calls[0], fromNs),
        samplesOf(calls[1], fromNs + addedNs),
      ],
    ),
  );
  return families
    .map(({ name, vanished, appeared, fromNs, addedNs }, i) => ({
      name,
      status: statusOf(judged[i]),
      vanished: vanished.map(({ name }) => name),
      appeared: appeared.map(({ name }) => name),
      base_ns: Math.round(fromNs),
      added_ns: Math.round(addedNs),
      change: shareOf(judged[i].change),
      noise: shareOf(judged[i].noise),
    }))
    .sort((a, b) => b.added_ns - a.added_ns);
}
