// How each kernel, range, function and copy changed.
import type { KernelTiming } from '../../analysis/figures';
import { isCollective } from '../../analysis/kernels/collective-names';
import { type Judgement, judge } from '../../analysis/noise/noise';
import { groupBy } from '../../base/group-by';
import { median } from '../../base/median';
import type { Compared } from './common-ground';
import type { Change, Figures, Section } from './comparison';
import { matchesOf } from './like-with-like';

type Entry = KernelTiming & { readonly domain?: string; readonly bytes?: number | null };
type Side = readonly { readonly runs: number; readonly byName: ReadonlyMap<string, Entry> }[];

/** For each side, what turns the totals of a run into those of a step. Both are 1 without steps in common. */
export type PerStep = readonly [base: number, next: number];

/** Launches that differ by more than this share in number, and in their grids too, do other work. */
const SAME_COUNT = 0.02;
/** A function that keeps less than this share of its calls has left a loop. Its few calls are not like the many. */
const FEW_LEFT = 0.1;

export const shareOf = (logarithm: number): number => Number(Math.expm1(Math.min(logarithm, 100)).toFixed(6));

export const statusOf = ({ change, isReal }: Judgement): Change['status'] =>
  !isReal ? 'same' : change > 0 ? 'slower' : 'faster';

const entriesOf = (side: Side, name: string): Entry[] => side.flatMap(({ byName }) => byName.get(name) ?? []);

const haveAll = (entries: readonly Entry[], key: 'median_ns' | 'total_ns'): boolean =>
  entries.length > 0 && entries.every((entry) => Number.isFinite(entry[key]));

/** The largest change in time first. Null if a run did not trace the section. */
export function changesIn(
  section: Section,
  base: readonly Compared[],
  next: readonly Compared[],
  perStep: PerStep,
): Change[] | null {
  const all = [...base, ...next];
  if (all.some((report) => !report[section])) return null;
  // One side's HSA calls have not appeared just because the other did not trace them.
  const domains = all.map(({ calls }) => new Set(calls?.map(({ domain }) => domain)));
  const isShared = ({ domain }: Entry): boolean =>
    domain !== 'HSA_API' || domains.every((set) => set.has(domain));
  const sides = [base, next].map((reports) =>
    reports.map((report) => {
      const entries = (report[section] as readonly Entry[]).filter(isShared);
      return { runs: report.runs, byName: new Map(entries.map((entry) => [entry.name, entry])) };
    }),
  );
  const rows = Array.from(new Set(sides.flat().flatMap(({ byName }) => [...byName.keys()])), (name) => ({
    name,
    entries: sides.map((side) => entriesOf(side, name)),
    figures: sides.map((side) => figuresOf(side, name, section === 'copies')),
  }));
  const matches = rows.flatMap(({ name, entries: [before, after] }) => {
    if (!haveAll(before, 'median_ns') || !haveAll(after, 'median_ns')) return [];
    return matchesOf(before, after).map((match) => ({ name, ...match }));
  });
  const judged = judge(matches.map(({ pair }) => pair)).map((it, i) => ({ ...matches[i], ...it }));
  const byName = groupBy(judged, ({ name }) => name);
  return rows
    .map(({ name, entries, figures: [from, to] }): Change => {
      const ranks = byName.get(name) ?? [];
      const worst = ranks.toSorted((a, b) => severityOf(b) - severityOf(a) || b.change - a.change)[0];
      const addedNs = (to?.total_ns ?? 0) * perStep[1] - (from?.total_ns ?? 0) * perStep[0];
      const launchRatio = (Number(to?.calls) * perStep[1]) / (Number(from?.calls) * perStep[0]);
      const hasLeftLoop = section === 'calls' && launchRatio < FEW_LEFT && addedNs < 0;
      const doesOtherWork = hasLeftLoop || (worst?.isPooled && Math.abs(launchRatio - 1) > SAME_COUNT);
      const waits =
        section === 'kernels' && isCollective(name) && entries.flat().some(({ series }) => !series);
      return {
        name,
        status: worst ? statusOf(worst) : !from ? 'appeared' : to ? 'unknown' : 'vanished',
        base: from,
        new: to,
        median_change: worst && from && to ? medianChange(from, to) : null,
        change: worst ? shareOf(worst.change) : null,
        noise: worst ? shareOf(worst.noise) : null,
        added_ns: Math.round(addedNs),
        ...(ranks.length > 1 && worst.isReal && worst.rank !== null && { rank: worst.rank }),
        ...(doesOtherWork && { other_work: true }),
        ...(waits && { waits_for_peers: true }),
      };
    })
    .sort((a, b) => (Math.abs(b.added_ns) || 0) - (Math.abs(a.added_ns) || 0));
}

/** Orders judgements: a slower rank counts before a faster one, and that before one that is the same. */
const severityOf = ({ change, isReal }: Judgement): number => (isReal ? (change > 0 ? 2 : 1) : 0);

const medianChange = (from: Figures, to: Figures): number =>
  shareOf(Math.log(Math.max(1, to.median_ns) / Math.max(1, from.median_ns)));

function figuresOf(side: Side, name: string, hasBytes: boolean): Figures | null {
  const entries = entriesOf(side, name);
  if (entries.length === 0) return null;
  const perRun = (key: 'calls' | 'total_ns' | 'bytes'): number =>
    median(side.map(({ runs, byName }) => (byName.get(name)?.[key] ?? 0) / runs));
  return {
    calls: perRun('calls'),
    total_ns: haveAll(entries, 'total_ns') ? Math.round(perRun('total_ns')) : Number.NaN,
    median_ns: haveAll(entries, 'median_ns')
      ? Math.round(median(entries.map(({ median_ns }) => median_ns)))
      : Number.NaN,
    ...(hasBytes && {
      bytes: entries.some(({ bytes }) => bytes === null) ? null : Math.round(perRun('bytes')),
    }),
  };
}
